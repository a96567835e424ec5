"""Projection, transparency, and what a frame holds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import (
    assert_same_frame,
    both_qualities,
    brightness,
    centroid,
    changed_pixels,
    coverage,
    draw,
    front,
    linear,
    middle,
    scene_of,
)
from PIL import Image
from shapes import SQUARE, baked, box, cut_out, floor, globe, panel, quads, toy, tree

import trompe as tp
from trompe.gpu.device import device

SPOT = panel(0.5, unlit=True)
MEADOW = tp.Camera((1, 3, 12), (0, 1, 0), far=200)


def glass(color, z, opacity=0.5):
    return tp.Actor(panel(color=color, opacity=opacity, unlit=True), (0, 0, z))


def meadow(origin=(0, 0, 0), shadows=True):
    """Something of every kind."""
    places = np.random.default_rng(0).uniform((-30, 0, -150), (30, 0, 4), (200, 3))
    return scene_of(
        tp.Actor(floor(), origin),
        tp.Actor(tree(), np.add(origin, (-2, 0, 3))),
        tp.Actor(panel(opacity=0.5), np.add(origin, (2, 1, 5))),
        tp.Scatter(baked(tree()), places + origin, near=tree(), switch_size=20),
        sun=tp.Sun(shadows=shadows),
    )


@both_qualities
def test_perspective_projection(quality):
    frame = draw(tp.Actor(SPOT, (1.5, 0.75, 0)), tp.Camera((0, 0, 4), fov=60), quality, (128, 64))
    scale = 32 / np.tan(np.radians(30)) / 4
    assert_allclose(centroid(frame.rgba[..., 3]), (64 + 1.5 * scale, 32 - 0.75 * scale), atol=0.5)
    assert coverage(frame) == pytest.approx(scale**2, rel=0.05)


@both_qualities
@pytest.mark.parametrize("z", [5, -60])
def test_orthographic_projection_ignores_distance(z, quality):
    expected = np.zeros((32, 64))
    expected[4:12, 44:52] = 255
    assert_array_equal(draw(tp.Actor(SPOT, (2, 1, z)), front(4), quality, (64, 32)).rgba[..., 3], expected)


def test_from_straight_above_north_is_up():
    camera = tp.Camera.orthographic((0, 9, 0), height=8)
    assert_allclose(centroid(draw(tp.Actor(box(), (1, 0, -2)), camera).rgba[..., 3]), (40, 16), atol=0.1)


def test_the_cameras_up_rolls_the_picture():
    camera = tp.Camera.orthographic((0, 0, 9), height=8, up=(1, 0, 0))
    assert_allclose(centroid(draw(tp.Actor(SPOT, (2, 0, 0)), camera).rgba[..., 3]), (32, 16), atol=0.1)


@pytest.mark.parametrize("make", [tp.Camera, tp.Camera.orthographic])
@pytest.mark.parametrize(("distance", "shows"), [(1.9, False), (2.1, True), (4.9, True), (5.1, False)])
def test_near_and_far_planes_clip(make, distance, shows):
    assert (coverage(draw(tp.Actor(SPOT), make((0, 0, distance), near=2, far=5))) > 0) == shows


def test_a_framing_camera_fits_the_model():
    alpha = draw(tp.Actor(toy()), tp.Camera.framing(toy().bounds)).rgba[..., 3]
    assert alpha.any(axis=1).sum() > 40
    assert alpha.sum() == alpha[1:-1, 1:-1].sum()


@both_qualities
@pytest.mark.parametrize("make", [tp.Camera, tp.Camera.orthographic])
def test_depth_is_metres_along_the_view_axis_and_ids_name_the_object(make, quality):
    near, far = tp.Actor(panel(), (-1.5, 0, 3)), tp.Actor(panel(), (1.5, 0, -2))
    frame = draw([near, far], make((0, 0, 10)), quality)
    assert frame.depth.dtype == np.float32
    for object_id, item, depth in [(0, 0, 7), (1, 0, 12), (-1, -1, np.inf)]:
        where = frame.ids[..., 0] == object_id
        assert where.any()
        assert_allclose(frame.depth[where], depth, rtol=1e-5)
        assert (frame.ids[where, 1] == item).all()


def true_depth(scene, camera, size):
    """By rays through the pixels' centres."""
    x, y = np.meshgrid(np.arange(size) + 0.5 - size / 2, size / 2 - 0.5 - np.arange(size))
    across = np.stack([x, y], axis=-1).reshape(-1, 2) / size @ camera.axes[:2]
    if camera.height is None:
        hits = scene.raycast(
            camera.position, across * 2 * np.tan(np.radians(camera.fov / 2)) - camera.axes[2]
        )
    else:
        hits = scene.raycast(camera.position + across * camera.height, -camera.axes[2])
    return ((camera.position - hits.points) @ camera.axes[2]).reshape(size, size), hits.objects.reshape(
        size, size
    )


@both_qualities
@pytest.mark.parametrize("make", [tp.Camera, tp.Camera.orthographic])
def test_depth_is_true_at_the_centre_of_a_pixel_right_up_to_edges(make, quality):
    boxes = [tp.Actor(box(2), (x, 1.5, -x), rotation=(10, 35, 20)) for x in (-1.5, 1)]
    scene, camera = scene_of(tp.Actor(floor(30)), *boxes), make((1, 5, 9), (0, 1, 0), up=(0.2, 1, 0))
    frame, (depth, objects) = (
        tp.Renderer((64, 64), quality).render(scene, camera),
        true_depth(scene, camera, 64),
    )
    same = (frame.ids[..., 0] == objects) & (objects >= 0)
    assert (frame.ids[..., 0] == objects).mean() > 0.98
    assert np.isclose(frame.depth[same], depth[same], rtol=3e-4).mean() > 0.98


def test_depth_is_never_between_two_parts_of_one_mesh():
    slats = [SQUARE * (width, 1, 1) + (x, 0, 1) for x, width in [(-0.5, 0.01), (0, 0.02), (0.5, 0.2)]]
    depth = draw(tp.Actor(quads([2 * SQUARE, *slats]), rotation=(0, 0, 8)), front()).depth
    assert set(depth.round(3).flat) == {9, 10}


@both_qualities
@pytest.mark.parametrize(("opacity", "seen"), [(0.1, 0), (0.45, 0), (0.55, 1), (0.9, 1), (0.99, 1)])
def test_depth_and_ids_see_through_what_is_less_than_half_opaque(opacity, seen, quality):
    scene = scene_of(tp.Actor(panel()), pane := glass("red", 2, opacity), glass("blue", -2, 0.9))
    renderer = tp.Renderer((8, 8), quality)
    frame = renderer.render(scene, front())
    pane.position = (0, 0, 5)
    renderer.render(scene, front())
    assert (frame.ids[..., 0] == seen).all()
    assert_allclose(frame.depth, 10 - 2 * seen, rtol=1e-5)


@both_qualities
def test_distant_blended_leaves_have_as_many_ids_as_they_cover(quality):
    leaves = cut_out(np.kron(np.random.default_rng(0).random((128, 128)) < 0.3, np.ones((4, 4))))
    leaves[leaves[..., 3] > 0, 3] = 230
    frame = draw(tp.Actor(panel(texture=leaves, alpha_mode="blend")), front(), quality, (30, 30))
    assert (frame.ids[..., 0] == 0).mean() == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("opacity", [0.1, 0.6])
def test_glass_stops_as_much_of_the_sun_as_it_is_opaque(opacity):
    pane = tp.Actor(panel(3, opacity=opacity), (6, 0, 6))
    light = {"sun": tp.Sun((1, 0, 1), shadows=True, shadow_distance=30), "sky": None}
    under, bare = (brightness(draw([tp.Actor(panel()), *more], front(), **light)) for more in ([pane], []))
    assert under / bare == pytest.approx(1 - opacity, abs=0.03)


def test_surfaces_a_centimetre_apart_do_not_fight_far_away():
    # OpenGL maps depth through -1 to 1, which throws away the precision that floats have near 0.
    distance = 300 if device().adapter.info["backend_type"] == "OpenGL" else 5000
    wall = panel(3000)
    frame = draw([tp.Actor(wall, (0, 0, 0.01)), tp.Actor(wall)], tp.Camera((0, 0, distance)), "fast")
    assert (frame.ids[..., 0] == 0).all()


@both_qualities
def test_an_empty_scene_is_transparent(quality):
    frame = draw([], front(), quality, (5, 3), sun=tp.Sun(shadows=True)).wait()
    assert_array_equal(frame.rgba, np.zeros((3, 5, 4), np.uint8), strict=True)
    assert np.isinf(frame.depth).all()
    assert (frame.ids == -1).all()
    assert frame.stats.draws == frame.stats.triangles == 0


def test_edges_have_straight_alpha():
    rgba = draw(tp.Actor(panel(0.5, color="#ff8040", unlit=True), rotation=(0, 0, 20)), front()).rgba
    assert set(rgba[..., 3].flat) > {0, 255}
    assert np.abs(rgba[rgba[..., 3] > 0][:, :3] - np.array([255, 128, 64])).max() <= 3


@both_qualities
def test_glass_has_straight_alpha(quality):
    assert_allclose(middle(draw(glass("#ff8040", 0, 0.25), front(), quality)), (255, 128, 64, 64), atol=3)


@both_qualities
@pytest.mark.parametrize("order", [1, -1])
def test_glass_blends_far_to_near_whatever_the_order_of_adding(order, quality):
    frame = draw([glass("red", 2), glass("lime", 1), glass("blue", 0)][::order], front(), quality)
    assert_allclose(linear(frame)[32, 32], (0.5, 0.25, 0.125, 0.875), atol=0.01)


@both_qualities
@pytest.mark.parametrize(("eye", "color"), [(10, (0.5, 0, 0.25)), (-10, (0.25, 0, 0.5))])
def test_layers_of_one_blended_mesh_are_ordered_too(eye, color, quality):
    sheets = [(x, y, z) for z in (1, -1) for x, y in [(-1, -1), (1, -1), (0, 1)]]
    model = tp.Model.from_arrays(
        sheets, colors=["red"] * 3 + ["blue"] * 3, opacity=0.5, unlit=True, double_sided=True
    )
    assert_allclose(
        linear(draw(tp.Actor(model), tp.Camera((0, 0, eye)), quality))[32, 32, :3], color, atol=0.01
    )


@both_qualities
@pytest.mark.parametrize("kind", ["mesh", "impostor"])
def test_glass_tints_what_is_behind_it_but_not_what_is_in_front(kind, quality):
    solid = tp.Actor(globe()) if kind == "mesh" else tp.Scatter(baked(globe()), (0, 0, 0))
    bare, behind, before = (
        linear(draw([*extra, solid], front(), quality))[32, 32]
        for extra in ([], [glass("red", -2)], [glass("red", 2)])
    )
    assert_allclose(behind, bare, atol=0.01)
    assert_allclose(before, (bare + np.array([1, 0, 0, 1])) / 2, atol=0.01)


@both_qualities
def test_a_frame_keeps_its_picture_after_later_renders(quality):
    renderer, scene = tp.Renderer((64, 64), quality), meadow()
    kept = renderer.render(scene, MEADOW)
    for _ in range(4):
        renderer.render(scene_of(tp.Actor(SPOT)), front())
    fresh = tp.Renderer((64, 64), quality).render(scene, MEADOW)
    assert_same_frame(kept, fresh)
    assert kept.stats.triangles == fresh.stats.triangles


@both_qualities
def test_the_picture_is_the_same_whatever_was_drawn_before(quality):
    renderer, scene = tp.Renderer((64, 64), quality), meadow()
    first = renderer.render(scene, MEADOW)
    renderer.render(scene, tp.Camera((0, 90, -20), (0, 0, -50)))
    assert_same_frame(renderer.render(scene, MEADOW), first)
    renderer.render(scene_of(tp.Scatter(baked(toy()), (0, 0, 0)), background="red"), front())
    assert coverage(renderer.render(tp.Scene(), front())) == 0
    assert_same_frame(renderer.render(scene, MEADOW), first)


def test_a_renderer_can_be_resized_and_change_quality():
    renderer, scene = tp.Renderer((64, 64)), meadow()
    for size, quality in [((64, 64), "high"), ((97, 33), "high"), ((97, 33), "fast"), ((1, 1), "high")]:
        renderer.size, renderer.quality = size, quality
        frame = renderer.render(scene, MEADOW)
        assert frame.rgba.shape == (size[1], size[0], 4)
        assert_same_frame(frame, tp.Renderer(size, quality).render(scene, MEADOW))


@both_qualities
@pytest.mark.parametrize("shadows", [False, True])
def test_map_coordinates_give_the_same_picture(shadows, quality):
    origin = np.array([500_000.123, 312.7, 4_100_000.456])
    moved = tp.Camera(MEADOW.position + origin, MEADOW.target + origin, far=200)
    renderer = tp.Renderer((64, 64), quality)
    here, there = (
        renderer.render(meadow(shadows=shadows), MEADOW),
        renderer.render(meadow(origin, shadows), moved),
    )
    # The shadow maps' texels are fixed in the world, so they fall elsewhere.
    assert changed_pixels(here, there, by=40 if shadows else 1) <= (40 if shadows else 2)
    assert (here.ids != there.ids).sum() <= 2


def test_a_model_whose_own_vertices_are_map_coordinates_is_not_rounded():
    origin = np.array([500_000.123, 0, 4_100_000.456])
    here = draw(tp.Actor(box(0.3)), tp.Camera((1, 1, 1)))
    assert changed_pixels(here, draw(tp.Actor(box(0.3, origin)), tp.Camera(origin + 1, origin)), by=1) <= 2


def test_a_saved_png_is_the_picture(tmp_path):
    frame = draw(glass("red", 0), front(4))
    frame.save(tmp_path / "new" / "glass.PNG")
    assert_array_equal(Image.open(tmp_path / "new" / "glass.PNG"), frame.rgba)
    frame.save(str(tmp_path / "glass.jpg"))
    assert Image.open(tmp_path / "glass.jpg").getpixel((0, 0)) == (255, 255, 255)
    with pytest.raises(tp.TrompeError, match=r"glass\.txt.*\.png"):
        frame.save(tmp_path / "glass.txt")
