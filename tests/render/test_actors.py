"""Placing actors, changing them, and culling them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import assert_same_frame, both_qualities, changed_pixels, coverage, draw, front, scene_of
from shapes import SQUARE, ball, box, floor, panel, quads, toy

import trompe as tp

CAMERA = tp.Camera((2, 3, 7), (0, 1, 0))
QUARTER_TURN = np.array([(0, 0, 1, 0), (0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, 0, 1)])


def assert_alike(first, second):
    assert coverage(first) > 50
    assert changed_pixels(first, second, by=2) <= 2


@pytest.mark.parametrize("rotation", [90, (0, 90, 0), (0, 1, 0, 1), -270])
def test_every_way_to_give_a_yaw_agrees_with_the_matrix(rotation):
    turned = tp.Actor(toy().transformed(QUARTER_TURN))
    assert_alike(draw(tp.Actor(toy(), rotation=rotation), CAMERA), draw(turned, CAMERA))


@both_qualities
def test_a_mirrored_actor_keeps_its_outside_out(quality):
    other = tp.Actor(toy(), (2, 0, -2))
    mirrored = tp.Actor(toy().transformed(np.diag([-1, 1, 1, 1])))
    assert_alike(
        draw([tp.Actor(toy(), scale=(-1, 1, 1)), other], CAMERA, quality),
        draw([mirrored, other], CAMERA, quality),
    )


def test_a_child_moves_and_hides_with_its_ancestors():
    root = tp.Actor(None)
    child = tp.Actor(toy(), (1, 0, 0), parent=tp.Actor(None, (0, 0.25, 0), rotation=90, parent=root))
    renderer, scene = tp.Renderer((64, 64)), scene_of(child)
    renderer.render(scene, CAMERA)
    root.position, root.scale = (1, -1, 0), 2
    assert_allclose(child.world_from_model[:3, 3], (1, -0.5, -2), atol=1e-12)
    assert_alike(
        renderer.render(scene, CAMERA), draw(tp.Actor(toy(), (1, -0.5, -2), rotation=90, scale=2), CAMERA)
    )
    root.visible = False
    assert coverage(renderer.render(scene, CAMERA)) == 0
    child.parent = None
    assert_alike(renderer.render(scene, CAMERA), draw(tp.Actor(toy(), (1, 0, 0)), CAMERA))


def test_an_actor_cannot_be_its_own_ancestor():
    parent = tp.Actor(None)
    child = tp.Actor(None, parent=parent)
    with pytest.raises(tp.TrompeError, match="ancestor"):
        parent.parent = child
    assert parent.parent is None


def test_a_scene_of_pivots_alone_is_empty():
    assert coverage(draw(tp.Actor(None), CAMERA, sun=tp.Sun(shadows=True))) == 0


@pytest.mark.parametrize(("mask", "seen"), [(1, {0}), (2, {1}), (3, {0, 1}), (1 << 31, {2}), (0, set())])
def test_a_camera_sees_the_layers_that_it_shares(mask, seen):
    actors = [tp.Actor(box(), (2 * i - 2, 0, 0), layers=bit) for i, bit in enumerate([1, 2, 1 << 31])]
    assert set(draw(actors, tp.Camera((0, 0, 8), layers=mask)).ids[..., 0].flat) - {-1} == seen


def test_ids_outlast_removals():
    first, second = tp.Actor(box(), (-1, 0, 0)), tp.Actor(box(), (1, 0, 0))
    renderer, scene = tp.Renderer((32, 32)), scene_of(first, second)
    renderer.render(scene, front(4))
    scene.remove(first)
    first.position = (-1, 1, 0)
    assert set(renderer.render(scene, front(4)).ids[..., 0].flat) == {-1, 1}
    assert scene[1] is second
    assert scene.id_of(scene.add(first)) == 2
    assert set(renderer.render(scene, front(4)).ids[..., 0].flat) == {-1, 1, 2}


def test_edits_reach_every_renderer_that_draws_the_scene():
    random, models = np.random.default_rng(0), [toy(), box(), None]
    scene, renderers = scene_of(tp.Actor(floor())), [tp.Renderer((48, 48)), tp.Renderer((48, 48))]
    actors = [scene.add(tp.Actor(toy())) for _ in range(5)]
    for step in range(24):
        name, value = [
            ("position", random.uniform(-2, 2, 3)),
            ("rotation", random.uniform(0, 360, 3)),
            ("scale", random.choice([-1, 0.5, 1.5], 3)),
            ("model", models[random.integers(3)]),
            ("visible", random.random() < 0.7),
        ][step % 5]
        setattr(actors[random.integers(5)], name, value)
        frame = renderers[step % 3 == 0].render(scene, CAMERA)
        assert_same_frame(frame, tp.Renderer((48, 48)).render(scene, CAMERA))


@both_qualities
@pytest.mark.parametrize(
    "camera", [tp.Camera((0, 0, 10), far=25), front(12)], ids=["perspective", "parallel"]
)
def test_frustum_culling_does_not_change_the_picture(camera, quality):
    random, plank = np.random.default_rng(0), box((3, 0.1, 0.1))
    actors = [
        tp.Actor(plank, random.uniform(-20, 20, 3), rotation=random.uniform(0, 360, 3)) for _ in range(300)
    ]
    culled, whole = (draw(actors, camera, quality, (80, 48), culling=on) for on in (True, False))
    assert_same_frame(culled, whole)
    assert culled.stats.actor_meshes == whole.stats.actor_meshes_drawn == 300
    assert culled.stats.actor_meshes_outside > 150
    assert culled.stats.triangles == 12 * culled.stats.actor_meshes_drawn


@both_qualities
@pytest.mark.parametrize("camera", [tp.Camera((0, 0, 10)), front(12)], ids=["perspective", "parallel"])
def test_occlusion_culling_sees_through_a_slit_a_pixel_wide(camera, quality):
    random, pebbles = np.random.default_rng(0), [ball(0.3, rings=12), ball(0.2, rings=12, color="red")]
    wall = tp.Actor(quads([SQUARE * 4 + (x, 0, 0) for x in (-4.1, 4.1)]))
    actors = [
        tp.Actor(
            pebbles[i % 2], random.uniform((-6, -6, -6), (6, 6, 0.5)), scale=(random.choice([-1, 1]), 1, 1)
        )
        for i in range(200)
    ]
    culled, whole = (draw([wall, *actors], camera, quality, (75, 61), culling=on) for on in (True, False))
    assert_same_frame(culled, whole)
    assert culled.stats.actor_meshes_occluded > 30
    assert culled.stats.triangles == 4 + 576 * (culled.stats.actor_meshes_drawn - 1)


def test_more_copies_than_a_shader_may_loop_over_all_survive_culling():
    tile = panel(0.5)
    actors = [tp.Actor(tile, (x - 129.5, y - 129.5, 0)) for x, y in np.ndindex(260, 260)]
    frame = draw([*actors, tp.Actor(panel(200), (0, 0, -5))], front(260), "fast", (260, 260))
    assert sorted(frame.ids[..., 0].flat) == list(range(260 * 260))


@pytest.mark.parametrize("culling", [False, True])
def test_more_meshes_than_one_buffer_holds_are_drawn_in_rounds(culling, monkeypatch):
    pebble = ball(0.3, rings=12)
    actors = [tp.Actor(pebble, place) for place in np.random.default_rng(0).uniform(-4, 4, (200, 3))]
    things, options = [tp.Actor(panel(4)), *actors], {"culling": culling, "sun": tp.Sun(shadows=True)}
    at_once = draw(things, front(9), "fast", **options)
    monkeypatch.setattr("trompe.render.meshes.painter.MAX_PARTS_AT_ONCE", 70)
    assert_same_frame(in_rounds := draw(things, front(9), "fast", **options), at_once)
    assert in_rounds.stats.draws > at_once.stats.draws


@both_qualities
def test_a_fine_mesh_keeps_its_bright_emission_under_a_decal(quality):
    lamp = tp.Actor(ball(rings=40, color="black", emissive="white", emissive_strength=4))
    shade = tp.Decals(np.zeros((4, 4, 3), np.uint8), [(0, 0, 1)], (0, 0, -1), opacity=0.75)
    assert draw([lamp, shade], front(3), quality, sun=None).rgba[32, 32].min() >= 254


def test_glass_occludes_nothing():
    pebble = ball(0.3, rings=12)
    actors = [tp.Actor(pebble, place) for place in np.random.default_rng(0).uniform(-3, -1, (100, 3))]
    stats = draw([tp.Actor(panel(9, opacity=0.5)), *actors], tp.Camera((0, 0, 10))).stats
    assert stats.actor_meshes_occluded == 0
