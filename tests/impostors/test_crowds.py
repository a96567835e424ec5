"""Playing an animated impostor, against the model in the same pose."""

import copy
import pickle

import numpy as np
import pytest
from figures import baked_walker, walker
from numpy.testing import assert_allclose, assert_array_equal
from pictures import assert_same_frame, both_qualities, changed_pixels, coverage, overlap, scene_of
from shapes import baked, floor, toy

import trompe as tp
from trompe.impostors.crowd import _hilbert_curve
from trompe.models.levels.making import levels_of
from trompe.models.mesh import Mesh

YEAR = 365 * 86400.0
SIDE = tp.Camera.orthographic((10, 0.9, 0), (0, 0.9, 0), height=3.6, far=100)
ABOVE = tp.Camera((0, 14, 40), (0, 0, 0))


def one(form="card", **options):
    near = {"near": walker(), "switch_size": 0} if form == "mesh" else {}
    return tp.Scatter(baked_walker(), [(0, 0, 0)], **near, **options)


def actor(clip, progress):
    return tp.Actor(baked_walker().clip(clip).posed(walker(), progress))


def render(*drawables, time=0.0, camera=SIDE, quality="high", size=(80, 80), culling=True, **options):
    return tp.Renderer(size, quality, culling=culling).render(scene_of(*drawables, **options), camera, time)


def crowd(count, seed=0, **options):
    rng = np.random.default_rng(seed)
    places = rng.uniform(-40, 40, (count, 3)) * (1, 0.02, 1)
    return tp.Scatter(
        baked_walker(), places, yaw=rng.uniform(0, 360, count), phase=rng.random(count), **options
    )


@both_qualities
def test_a_card_shows_the_pose_that_is_nearest_in_time(quality):
    progresses = [0, 0.125, 0.25, 0.375]
    meshes = [render(actor("Walk", each)) for each in progresses]
    for index, progress in enumerate(progresses):
        card = render(one(phase=0.5), time=progress + 0.53, quality=quality)
        overlaps = [overlap(card, mesh) for mesh in meshes]
        assert overlaps[index] == max(overlaps) > 0.65


@pytest.mark.parametrize(
    ("options", "time", "clip", "progress"),
    [
        ({}, 0.3, "Walk", 0.3),
        ({"phase": 0.2, "speed": 1.5}, 1.41, "Walk", 0.315),
        ({"speed": -1}, 0.3, "Walk", 0.7),
        ({"speed": 0, "phase": 0.4}, 77, "Walk", 0.4),
        ({"speed": 1.25}, YEAR + 0.24, "Walk", 0.3),
        ({}, -YEAR - 0.7, "Walk", 0.3),
        ({"animation": "Fall"}, 0.6, "Fall", 0.75),
        ({"animation": "Fall"}, YEAR, "Fall", 1),
        ({"animation": "fall", "start": YEAR + 0.7}, YEAR + 1.3, "Fall", 0.75),
        ({"animation": 1, "start": 5}, 2, "Fall", 0),
    ],
)
def test_the_near_mesh_is_the_posed_model_and_the_card_its_nearest_pose(options, time, clip, progress):
    assert one(**options).progress(time) == pytest.approx([progress], abs=1e-5)
    mesh, expected = render(one("mesh", **options), time=time), render(actor(clip, progress))
    assert overlap(mesh, expected) > 0.97
    both = np.isfinite(mesh.depth) & np.isfinite(expected.depth)
    assert np.median(np.abs(mesh.depth[both] - expected.depth[both])) < 0.003
    assert np.abs(mesh.rgba.astype(int) - expected.rgba)[both].mean() < 3
    held = one(animation=clip, phase=progress, speed=0)
    assert_same_frame(render(one(**options), time=time), render(held))


def test_instances_keep_their_ids_and_their_own_clips():
    figures = tp.Scatter(
        baked_walker(), [(0, 0, -1), (0, 0, 0.5), (0, 0, 1.4)], animation=["Walk", "Walk", "Fall"]
    )
    figures.remove([0])
    figures.update([1], animation="Fall")
    figures.update([2], animation="Walk", speed=2)
    assert (figures.animation.tolist(), figures.speed.tolist()) == (["Fall", "Walk"], [1, 2])
    items = render(figures, time=3).ids[..., 1]
    assert set(np.unique(items)) == {-1, 1, 2}
    lying, standing = (np.ptp(np.nonzero(items == item)[0]) for item in (1, 2))
    assert lying < standing / 2


def test_playing_uploads_nothing_and_moving_only_what_moved(monkeypatch):
    sent = []
    monkeypatch.setattr(
        "trompe.impostors.drawing.crowd_table.write_buffer", lambda _, array, at: sent.append(array)
    )
    scene, renderer = scene_of(figures := crowd(640)), tp.Renderer((32, 32), "fast")
    renderer.render(scene, ABOVE)
    sent.clear()
    renderer.render(scene, ABOVE, 0.5)
    assert not sent
    figures.update(positions=figures.positions + 1)
    renderer.render(scene, ABOVE)
    assert sum(each.nbytes for each in sent) == 640 * 16


@both_qualities
def test_the_picture_does_not_depend_on_the_edits_or_on_culling(quality):
    edited, direct = crowd(3000), crowd(3000, scale=np.linspace(0.5, 3, 3000))
    options = {"sun": tp.Sun(shadows=True), "sky": tp.Sky(occluded=False)}
    scene, renderer = scene_of(edited, tp.Actor(floor()), **options), tp.Renderer((160, 90), quality)
    edited.update(positions=edited.positions[::-1], phase=0)
    renderer.render(scene, ABOVE)
    edited.update(positions=direct.positions, scale=direct.scale, phase=direct.phase)
    for edit in (
        lambda each: each.remove(each.ids[::7]),
        lambda each: each.update(each.ids[:9], positions=np.outer(range(9), (1, 0, 3))),
        lambda each: each.update(each.ids[:9], animation="Fall", rotation=(40, 0, 0)),
    ):
        renderer.render(scene, ABOVE, 0.4)
        edit(edited), edit(direct)
    fresh = render(
        direct, tp.Actor(floor()), time=0.4, camera=ABOVE, quality=quality, size=(160, 90), **options
    )
    assert_same_frame(renderer.render(scene, ABOVE, 0.4), fresh)
    camera = tp.Camera((0, 2, 0), (9, 1, 3))
    culled, whole = (render(direct, camera=camera, quality=quality, culling=each) for each in (True, False))
    assert changed_pixels(culled, whole, by=1) == 0
    assert_array_equal(culled.ids, whole.ids)


def test_chunks_hold_their_instances_and_are_compact():
    figures = crowd(20_000, scale=np.random.default_rng(0).uniform(0.5, 2, (20_000, 3)))
    figures.add([(5e6, 0, 0)], rotation=(90, 0, 0))
    items, chunks = figures.items, figures.items.chunks
    chunk, slot = np.nonzero(chunks.slots >= 0)
    rows = chunks.slots[chunk, slot]
    assert_array_equal(np.sort(rows), np.arange(20_001))
    centres = items.centres(rows, items["rotation"][rows], items["scale"][rows])
    radii = items["scale"][rows].max(axis=1) * figures.impostor.radius
    assert (np.abs(centres - chunks.centres[:, chunk]) + radii <= chunks.half_sizes[:, chunk] + 0.01).all()
    spans = np.ptp(figures.positions[chunks.slots[:-1]], axis=1)
    assert np.median(spans[:, 0] * spans[:, 2]) < 2 * 80**2 / len(chunks)


def test_each_cell_of_the_curve_is_beside_the_last():
    cells = np.array(np.divmod(np.argsort(_hilbert_curve()), 256))
    assert (np.abs(np.diff(cells)).sum(axis=0) == 1).all()


def test_map_coordinates_give_the_same_picture():
    far = np.array([5e5, 300, -5e6])
    figures, moved = crowd(50), crowd(50)
    moved.update(positions=figures.positions + far)
    there = render(moved, camera=tp.Camera(ABOVE.position + far, far))
    assert changed_pixels(render(figures, camera=ABOVE), there, by=4) < 3


def test_splats_play_too():
    figures = crowd(400, animation="Fall")
    camera = tp.Camera.orthographic((0, 0, 99), (0, 0, 0), height=40, far=300)
    standing, lying = (
        render(figures, time=time, camera=camera, quality="fast", size=(240, 120)) for time in (-9, 9)
    )
    assert standing.stats.splats > standing.stats.cards == 0
    assert coverage(lying) < 0.7 * coverage(standing)


@pytest.mark.parametrize("form", ["card", "mesh"])
def test_a_shadow_has_the_pose(form):
    camera = tp.Camera((-1, 5, 0), (-1, 0, 0), up=(1, 0, 0), fov=30)
    options = {"sun": tp.Sun((1, 1, 0), shadows=True), "sky": tp.Sky(occluded=False)}

    def shadow(frame):
        return (frame.ids[..., 0] == 0) & (frame.rgba[..., 0] < frame.rgba[..., 0].max() - 30)

    scene, renderer = scene_of(tp.Actor(floor()), one(form), **options), tp.Renderer((80, 80), "fast")
    poses = (0, 0.25)
    truths = [
        shadow(render(tp.Actor(floor()), actor("Walk", each), camera=camera, **options)) for each in poses
    ]
    for index, time in enumerate(poses):
        found = shadow(renderer.render(scene, camera, time))
        errors = [(found ^ each).sum() for each in truths]
        assert errors[index] < 0.6 * errors[1 - index]


def test_rays_meet_each_instance_in_its_pose():
    places = [(0, 0, 0), (0, 0, 4)]
    figures = tp.Scatter(baked_walker(), places, animation=["Walk", "Fall"], near=walker())
    actors = [actor("Walk", 0.5), actor("Fall", 0.625)]
    actors[1].position = places[1]
    origins = np.random.default_rng(0).uniform((5, 0, -1), (5, 2, 5), (3000, 3))
    found, expected = (scene_of(*each).raycast(origins, (-1, 0, 0), time=0.5) for each in ([figures], actors))
    assert expected.hit.sum() > 50
    assert (found.hit != expected.hit).sum() < 0.2 * expected.hit.sum()
    both = found.hit & expected.hit
    assert_array_equal(found.items[both], expected.objects[both])


def test_levels_of_detail_keep_their_joints():
    """A straight tube needs no rings, until it bends."""
    heights, angles = (each.ravel() for each in np.mgrid[0:2:41j, 0 : 2 * np.pi : 25j])
    positions = np.column_stack([0.2 * np.cos(angles), heights, 0.2 * np.sin(angles)])
    corners = np.arange(41 * 25).reshape(41, 25)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([np.add(corners, (0, 25, 1)), np.add(corners, (1, 25, 26))]).astype(np.uint32)
    tube = tp.Model((Mesh(positions, triangles, origins=np.arange(len(positions))),))
    moves = np.outer(np.abs(heights - 1.3), (1, 0, 0))
    (mesh,) = levels_of(tube, moves)[-1].model.meshes
    assert len(mesh.indices) < len(triangles) / 4
    spans = mesh.positions[mesh.indices, 1]
    assert not ((spans.min(axis=1) < 1.24) & (spans.max(axis=1) > 1.36)).any()


def test_own_levels_are_posed_too():
    figure = tp.Scatter(
        baked_walker(), [(0, 0, 0)], near=[walker(), walker().transformed(np.eye(4))], switch_size=9
    )
    assert overlap(render(figure, time=0.3), render(actor("Walk", 0.3))) > 0.97


def test_an_empty_crowd_copies_and_count():
    figures = tp.Scatter(baked_walker(), animation="Fall", near=walker())
    assert coverage(render(figures, sun=tp.Sun(shadows=True))) == 0
    figures.add([(0, 0, 0), (0, 0, 1)])
    figures.count = 1
    frame = render(figures, time=0.5)
    assert frame.ids[..., 1].max() == 0
    for other in (copy.copy(figures), pickle.loads(pickle.dumps(figures))):
        assert_same_frame(render(other, time=0.5), frame)
    figures.clear()
    assert coverage(render(figures)) == 0
    assert_allclose(figures.progress(1), [])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: one(animation="Swim"), "no animation 'Swim'; choose from .*Walk.*Fall"),
        (lambda: one(animation=2), "from 0 to 1"),
        (lambda: one(animation=["Walk", "Fall"]), "1 items"),
        (lambda: one(animation=[None]), "animation"),
        (lambda: one(phase=np.nan), "phase"),
        (lambda: one(speed=1e9), "speed"),
        (lambda: one(near=toy()), "lacks 'Walk'"),
        (lambda: tp.Scatter(baked(toy()), animation="Walk"), "is still; bake it with"),
        (lambda: tp.Scatter(baked(toy())).update(phase=0.5), "phase needs an animated impostor"),
        (lambda: one().add(np.broadcast_to(0.0, (2_000_000, 3))), "limit of 1,500,000"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(tp.TrompeError, match=message):
        make()
