"""Clipped decals, against areas, formulas and rays."""

import numpy as np
import pytest
import trimesh
from pictures import scene_of
from shapes import SQUARE, baked, ball, box, disc, floor, leaves, panel, quads, toy

import trompe as tp

WHITE = np.full((4, 4, 3), 255, np.uint8)
AWAY = (0, 0, -1)


def areas(mesh):
    a, b, c = mesh.positions[mesh.indices.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def samples(mesh, count=2000):
    """A function that blends per-vertex values at random points of the triangles, as a GPU does."""
    random = np.random.default_rng(0)
    corners = mesh.indices[random.choice(len(mesh.indices), count, p=areas(mesh) / areas(mesh).sum())]
    weights = random.dirichlet((1, 1, 1), count)
    return lambda values: np.einsum("nc,nck->nk", weights, values[corners])


def test_size_two_covers_two_metres_unmirrored_and_lifted():
    mesh = tp.clip_decals(tp.Decals(WHITE, (1, 0, 0), AWAY, size=2, color="#804020", opacity=0.5), panel(5))
    assert areas(mesh).sum() == pytest.approx(4)
    np.testing.assert_allclose(mesh.uvs, (mesh.positions[:, :2] - (0, 1)) / (2, -2), atol=1e-6)
    np.testing.assert_allclose(mesh.positions[:, 2], 0.002)
    np.testing.assert_allclose(mesh.normals - (0, 0, 1), 0)
    np.testing.assert_allclose(mesh.colors - np.divide((128, 64, 32, 127.5), 255), 0, atol=1e-6)


def test_bare_arrays_a_trimesh_a_model_and_a_scene_give_the_same():
    shape, decals = trimesh.creation.icosphere(2), tp.Decals(WHITE, (0, 0, 1), AWAY)
    model = tp.Model.from_arrays(shape.vertices, shape.faces)
    first, *others = (
        tp.clip_decals(decals, onto)
        for onto in (shape, (shape.vertices, shape.faces), model, scene_of(tp.Actor(model)))
    )
    assert areas(first).sum() > 1
    for other in others:
        np.testing.assert_allclose(other.positions[other.indices], first.positions[first.indices])


@pytest.mark.parametrize("scale", [(1, 2, 0.5), (-1, 2, 0.5)])
def test_a_turned_stretched_or_mirrored_actor_on_a_map_is_clipped_as_if_baked(scale):
    place, turned = np.array([500_000, 0, 4_100_000]), {"rotation": (20, 30, 40), "scale": scale}
    options = {"directions": AWAY, "size": (1, 1, 4)}
    baked_in = ball().transformed(tp.Actor(None, **turned).world_from_model)
    expected = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), **options), baked_in)
    mesh = tp.clip_decals(tp.Decals(WHITE, place, **options), scene_of(tp.Actor(ball(), place, **turned)))
    assert areas(mesh).sum() == pytest.approx(areas(expected).sum(), rel=1e-3)
    np.testing.assert_allclose(
        *(areas(each) @ each.normals[each.indices].mean(axis=1) for each in (mesh, expected)), atol=0.01
    )
    a, b, c = mesh.positions[mesh.indices.T]
    assert (np.cross(b - a, c - a)[:, 2] > -1e-9).all()


def test_a_thin_wall_is_clean_behind_and_with_occlusion_so_is_the_next():
    walls = scene_of(tp.Actor(box((1, 1, 0.01))), tp.Actor(panel(3), (0, 0, -0.5)))
    for occlusion, behind in ((False, 9), (True, 5)):
        mesh = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), AWAY, size=(3, 3, 2), occlusion=occlusion), walls)
        np.testing.assert_allclose(np.bincount(mesh.objects, areas(mesh)), (4, behind))


def test_a_two_sided_two_sided_is_painted_on_the_side_that_is_hit_or_on_both():
    two_sided = panel(double_sided=True)
    mesh = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), (0, 0, 1)), two_sided)
    a, b, c = mesh.positions[mesh.indices.T]
    assert (np.cross(b - a, c - a)[:, 2] < 0).all()
    assert (mesh.positions[:, 2] < 0).all()
    assert areas(mesh).sum() == pytest.approx(1)
    both = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), AWAY, fade_angles=(180, 180)), two_sided)
    assert areas(both).sum() == pytest.approx(2)
    assert (both.positions[:, 2] * both.normals[:, 2] > 0).all()


def test_stray_normals_light_the_triangles_but_neither_fade_nor_sink_them():
    model = quads(SQUARE, normals=[(0, 0.6, -0.8)] * 4)
    mesh = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), AWAY), model)
    assert areas(mesh).sum() == pytest.approx(1)
    assert (mesh.colors[:, 3] == 1).all()
    np.testing.assert_allclose(mesh.positions[:, 2], 0.001)
    np.testing.assert_allclose(mesh.normals - (0, 0.6, -0.8), 0, atol=1e-6)


def test_a_projectors_picture_stays_straight_between_vertices():
    camera = tp.Camera((0, 2, 6), (0, 0, 0), fov=20)
    mesh = tp.clip_decals(tp.Decals.from_camera(WHITE, camera), floor(), lift=0)
    blend = samples(mesh)
    x, y, z = camera.axes @ (blend(mesh.positions) - camera.position).T
    expected = 0.5 + np.column_stack([x, -y]) / -z[:, None] / (2 * np.tan(np.radians(10)))
    assert np.abs(blend(mesh.uvs) - expected).max() < 1e-3
    assert (mesh.uvs.min(), mesh.uvs.max()) == pytest.approx((0, 1))
    assert len(mesh.indices) < 3000


def test_nothing_behind_a_projector_is_painted():
    decals = tp.Decals(WHITE, (0, 0, -1), AWAY, fov=60, fade_angles=(180, 180))
    assert tp.clip_decals(decals, panel()).indices.shape == (0, 3)


def test_fades_are_true_between_the_vertices_of_large_triangles():
    options = {"size": (3, 3, 1.2), "fade_ends": 0.3, "fade_angles": (20, 70)}
    mesh = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0.5), AWAY, **options), ball(rings=3), lift=0)
    blend = samples(mesh)
    depths, normals = (1.1 - blend(mesh.positions)[:, 2]) / 1.2, blend(mesh.normals)
    whole, gone = np.cos(np.radians([20, 70]))
    expected = np.clip((normals[:, 2] / np.linalg.norm(normals, axis=1) - gone) / (whole - gone), 0, 1)
    expected *= np.clip(np.minimum(depths, 1 - depths) / 0.3, 0, 1)
    assert expected.std() > 0.2
    assert np.abs(blend(mesh.colors)[:, 3] - expected).max() < 0.07


@pytest.mark.parametrize("lens", [{"fov": 30, "far": 20}, {"size": (2, 2, 20), "occlusion": True}])
def test_what_is_painted_is_what_rays_from_the_projector_meet(lens):
    scene = scene_of(tp.Actor(leaves(40, 0.2)), tp.Actor(ball(0.5, rings=6)), tp.Actor(panel(9), (0, 0, -2)))
    eyes = np.array([(0, 0, 4), (0.5, 0.3, 5)])
    mesh = tp.clip_decals(
        tp.Decals(WHITE, eyes, AWAY, **lens, fade_angles=(180, 180), fade_ends=0), scene, lift=0
    )
    a, b, c = mesh.positions[mesh.indices.T]
    middles, eyes = (a + b + c) / 3, eyes[mesh.ids]
    origins = eyes if "fov" in lens else middles * (1, 1, 0) + (0, 0, 4)
    lit = np.vecdot(np.cross(b - a, c - a), origins - middles) > 0
    hits = scene.raycast(origins, middles - origins)
    np.testing.assert_allclose(hits.points[areas(mesh) > 1e-8], middles[areas(mesh) > 1e-8], atol=0.01)
    # The lit sides' pictures fit together into one whole for each projector.
    (ax, ay), (bx, by) = (mesh.uvs[mesh.indices[:, 1:]] - mesh.uvs[mesh.indices[:, :1]]).transpose(1, 2, 0)
    np.testing.assert_allclose(np.bincount(mesh.ids, np.abs(ax * by - ay * bx) / 2 * lit), 1, atol=5e-3)


def test_shadows_too_many_to_cut_exactly_are_sampled(monkeypatch):
    scene = scene_of(tp.Actor(leaves(40, 0.2)), tp.Actor(panel(9), (0, 0, -2)))
    decals = tp.Decals(WHITE, (0, 0, 4), AWAY, fov=30)
    exact = tp.clip_decals(decals, scene)
    monkeypatch.setattr("trompe.geometry.shadowing.MAX_GRAINS", 10_000)
    for pairs in (0, 500):
        monkeypatch.setattr("trompe.geometry.shadowing.MAX_EXACT_PAIRS", pairs)
        sampled = tp.clip_decals(decals, scene)
        assert len(sampled.indices) > 2 * len(exact.indices)
        np.testing.assert_allclose(
            *(np.bincount(each.objects, areas(each)) for each in (sampled, exact)), 0.01
        )


def test_a_cut_outs_holes_take_no_paint_and_let_it_through():
    scene = scene_of(tp.Actor(panel(texture=disc(64))), tp.Actor(panel(), (0, 0, -0.5)))
    mesh = tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), AWAY, size=(2, 2, 2), occlusion=True), scene)
    np.testing.assert_allclose(np.bincount(mesh.objects, areas(mesh)), (np.pi, 4 - np.pi), atol=0.03)


def test_only_receivers_are_painted_and_an_attached_decal_follows_its_own():
    actors = [tp.Actor(panel(), layers=2), tp.Actor(panel()), tp.Actor(panel(), visible=False)]
    scene = scene_of(*actors)
    assert set(tp.clip_decals(tp.Decals(WHITE, (0, 0, 0), AWAY, receiver_layers=1), scene).objects) == {1}
    attached = tp.Decals(WHITE, (0, 0, 0), AWAY, attach_to=actors[0])
    actors[0].position = (0.25, 0, 0)
    mesh = tp.clip_decals(attached, scene)
    assert set(mesh.objects) == {0}
    assert mesh.positions[:, 0].max() == pytest.approx(0.75)


def test_a_scatters_near_models_are_painted():
    toys = tp.Scatter(baked(toy()), [(0, 0, 0), (5, 0, 0)], near=box())
    assert areas(tp.clip_decals(tp.Decals(WHITE, (5, 0, 0.5), AWAY, size=0.5), scene_of(toys))).sum() == 0.25


def test_triangles_come_bottom_up_and_rise_whatever_their_number():
    orders = np.random.default_rng(0).integers(0, 3, 257)
    decals = tp.Decals([WHITE, WHITE], np.zeros((257, 3)), AWAY, order=orders, image_index=orders % 2)
    mesh = tp.clip_decals(decals, tp.Model.merged([panel(), panel(color="red")]))
    assert list(dict.fromkeys(mesh.ids)) == list(np.argsort(orders, kind="stable"))
    assert (np.diff(mesh.positions[mesh.indices[:, 0], 2]) > -1e-12).all()
    np.testing.assert_array_equal(mesh.image_indices, orders[mesh.ids] % 2)


def test_lifetimes_count_only_at_a_time():
    decals = tp.Decals(WHITE, (0, 0, 0), AWAY, born=1, lifetime=4, fade_out=2)
    alphas = [set(tp.clip_decals(decals, panel(), time=time).colors[:, 3]) for time in (None, 0, 4, 6)]
    assert alphas == [{1}, set(), {0.5}, set()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"decals": WHITE}, "decals must be a trompe.Decals"),
        ({"onto": "wall.glb"}, "onto must be a Scene, a Model or a pair"),
        ({"onto": (np.eye(3), [(0, 1, 3)])}, "3"),
        ({"lift": -1}, "lift must be at least 0"),
        ({"time": np.nan}, "time must be a finite number"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.clip_decals(**{"decals": tp.Decals(WHITE), "onto": panel()} | arguments)


def test_what_faces_the_camera_casts_no_shadow_and_the_arrays_are_stored_by_row():
    card = tp.Actor(panel(0.5), (0, 0, 1), facing="eye", layers=2)
    decals = tp.Decals(WHITE, (0, 0, 0), AWAY, size=(2, 2, 4), occlusion=True, receiver_layers=1)
    scene = scene_of(tp.Actor(panel(5)), card)
    mesh = tp.clip_decals(decals, scene)
    assert areas(mesh).sum() == pytest.approx(4)
    assert all(values.flags.c_contiguous for values in vars(mesh).values())
    card.facing = None
    assert areas(tp.clip_decals(decals, scene)).sum() == pytest.approx(3)
