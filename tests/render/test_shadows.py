"""Sun shadows, against where a ray says that they fall."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import both_qualities, centroid, changed_pixels, draw, linear, towards
from shapes import ball, bars, box, floor, leaves

import trompe as tp
from trompe.geometry.transforms import look_along, normalize
from trompe.render.shadow_layout import HANDOVER, RATIO, TILES, lay_out, rectangles
from trompe.scene.view import View

SUN = tp.Sun((1, 1, 0), "white", 3, shadows=True, shadow_distance=60)
GROUND = tp.Actor(floor(500))
# Eight pixels a metre.
ABOVE = tp.Camera.orthographic((0, 8, 0), height=8)


def shade(casters, camera=ABOVE, quality="high", sun=SUN):
    """How much of the sun each pixel of the ground has lost."""
    lit = draw(GROUND, camera, quality, sun=tp.Sun(sun.direction, sun.color, sun.intensity), sky=None)
    frame = draw([GROUND, *casters], camera, quality, sun=sun, sky=None)
    return np.where(
        frame.ids[..., 0] == 0, 1 - linear(frame)[..., 1] / np.maximum(linear(lit)[..., 1], 1e-6), 0
    )


@both_qualities
@pytest.mark.parametrize("height", [4, 100])
def test_a_caster_out_of_view_shades_the_ground_down_the_suns_rays(height, quality):
    lost = shade([tp.Actor(floor(1, double_sided=True), (height + 1.5, height, -1))], quality=quality)
    assert_allclose(centroid(lost), (44, 24), atol=0.5)
    assert lost.sum() == pytest.approx(16**2, rel=0.05)


@both_qualities
def test_a_cut_out_casts_its_own_shape(quality):
    lost = shade([tp.Actor(floor(2, texture=bars(64, 32, 16)), (7, 7, 0))], quality=quality)
    assert_allclose(lost[32, [20, 28, 36, 44]], (1, 0, 1, 0), atol=0.05)


def test_glass_casts_a_partial_shadow():
    lost = shade([tp.Actor(floor(2, opacity=0.4), (7, 7, 0))])
    assert lost[20:44, 20:44].mean() == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("option", [{"casts_shadow": False}, {"visible": False}, {"layers": 0}])
def test_an_actor_can_cast_no_shadow(option):
    assert shade([tp.Actor(box(), (7, 7, 0), **option)]).max() < 0.02


@both_qualities
@pytest.mark.parametrize("elevation", [5, 30, 90])
def test_the_ground_does_not_shade_itself(elevation, quality):
    camera = tp.Camera((0, 2, 0), (0, 0, -6))
    lit, shadowed = (
        draw(GROUND, camera, quality, sun=tp.Sun(towards(70, elevation), shadows=on)) for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=1) == 0


@both_qualities
def test_a_ball_does_not_shade_its_own_sunny_side(quality):
    actor, camera = tp.Actor(ball(rings=32)), tp.Camera((0, 0, 3))
    lit, shadowed = (
        draw(actor, camera, quality, sun=tp.Sun((1, 1, 0.3), shadows=on)) for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=12) < 10


@pytest.mark.parametrize("height", [1.4, 4.8, 16, 35])
def test_a_shadow_is_whole_in_every_cascade_and_between_them(height):
    camera = tp.Camera.orthographic((0, height, 0), height=8)
    assert shade([tp.Actor(floor(1), (9, 9, 0))], camera).sum() == pytest.approx(16**2, rel=0.06)


def test_shadows_end_at_the_shadow_distance():
    assert shade([tp.Actor(floor(1), (9, 9, 0))], tp.Camera.orthographic((0, 70, 0), height=8)).max() < 0.02


@both_qualities
def test_a_shadow_stays_still_as_the_camera_slides(quality):
    caster = [tp.Actor(box(), (9, 9, 0), rotation=(10, 30, 0))]
    # So high that a texel of the shadow map is about a pixel, and its crawling would show.
    first, second = (
        shade(caster, tp.Camera.orthographic((x, 25, 0), (x, 0, 0), height=4), quality) for x in (0, 3 / 16)
    )
    assert first.sum() > 200
    assert_allclose(first[:, 3:], second[:, :-3], atol=0.03)


def test_shadows_reach_as_far_as_the_land():
    land, hill = tp.Actor(floor(20_000)), tp.Actor(box(), (0, 0, -9000), scale=1500)
    camera = tp.Camera((0, 4000, 0), (0, 0, -9000))
    lit, shadowed = (draw([land, hill], camera, sun=tp.Sun((2, 1, 0), shadows=on)) for on in (False, True))
    assert changed_pixels(lit, shadowed, by=20) > 10
    assert lit.depth[np.isfinite(lit.depth)].max() > 9000


def village(oak):
    """Ground, a house, trees as meshes and as impostors, and grass."""
    rng, scene = np.random.default_rng(1), tp.Scene(sun=tp.Sun((4, 5, 6), shadows=True))
    scene.add(tp.Actor(floor(300)))
    house = scene.add(tp.Actor(box(), (3, 1, -8), scale=2))
    trees = scene.add(tp.Scatter(oak, rng.uniform(-150, 150, (3000, 3)) * (1, 0, 1), near=ball(), scale=1.5))
    spots = rng.uniform(-1, 1, (20, 3)) * (1, 0, 1) + (-2, 0.5, -5)
    grass = scene.add(tp.Billboards(bars(64, 32, 16), spots, alpha="cutout", lit=True, casts_shadow=True))
    return scene, house, trees, grass


@pytest.fixture(scope="module")
def bush():
    return tp.bake(ball(), views=16, resolution=32)


def walking(step):
    eye = np.array([0.37 * step, 3, -0.9 * step])
    return tp.Camera(eye, eye + towards(180 + 7 * step, -15))


def assert_as_fresh(renderer, scene, camera, time=0.0):
    """Returns the share of a fresh frame's tiles that were drawn."""
    kept = renderer.render(scene, camera, time)
    fresh = tp.Renderer(renderer.size, renderer.quality).render(scene, camera, time)
    assert (kept.rgba == fresh.rgba).all()
    return kept.stats.shadow_tiles / fresh.stats.shadow_tiles


def test_kept_maps_equal_fresh_ones_wherever_the_camera_has_been(bush):
    scene, renderer = village(bush)[0], tp.Renderer((160, 90), "fast")
    renderer.render(scene, walking(0))
    assert assert_as_fresh(renderer, scene, walking(0)) == 0
    assert 0 < assert_as_fresh(renderer, scene, walking(1)) < 0.35
    for camera in (walking(30), tp.Camera((0, 400, 300)), tp.Camera.orthographic((9, 9, 9)), walking(2)):
        assert_as_fresh(renderer, scene, camera)


def test_a_change_redraws_only_the_tiles_that_it_touches(bush):
    (scene, house, trees, grass), renderer = village(bush), tp.Renderer((160, 90), "fast")
    camera, last = walking(0), []

    def check(most, time=0.0):
        assert 0 < assert_as_fresh(renderer, scene, camera, time) <= most
        last.append(renderer.render(scene, camera, time).rgba)
        assert len(last) == 1 or (last[-1] != last[-2]).any()

    check(1)
    house.position = (2, 1, -9)
    check(0.3)
    trees.add([(0, 1, -12)])
    check(0.9)
    grass.wind = (0.5, 0, 0)
    check(0.6)
    check(0.6, time=0.7)
    scene.sun = tp.Sun((4, 5, 5), shadows=True)
    check(1)


def test_rectangles_cover_their_tiles_and_stay_on_one_page():
    tiles = np.array([(x, x // 2 + y) for x in range(-5, 9) for y in (-1, 0)])
    covers = rectangles(tiles)
    assert all(any((low <= tile).all() and (tile <= high).all() for low, high in covers) for tile in tiles)
    assert all((low // TILES == high // TILES).all() for low, high in covers)
    assert len(covers) < len(tiles) / 4


@pytest.mark.parametrize("seed", range(40))
def test_every_point_in_view_has_its_tile_and_no_two_tiles_share_a_place(seed):
    rng = np.random.default_rng(seed)
    size = 10 ** rng.uniform(-1, 4)
    bounds = np.outer((-1, 1), rng.uniform(0.05, 1, 3) * size)
    camera = tp.Camera(
        rng.normal(size=3) * size * 10 ** rng.uniform(-1, 1), fov=rng.uniform(5, 150), near=size / 1e4
    )
    camera.height = size * rng.uniform(0.01, 2) if seed % 3 == 0 else None
    view, axes = View.of_camera(camera, (160, 90)), look_along(normalize(rng.normal(size=3)))
    layout = lay_out(view, axes, bounds, np.inf)

    distances = size * 10 ** rng.uniform(-3, 1.5, (20_000, 1))
    across = rng.uniform(-1, 1, (20_000, 2)) * view.half_extent * (distances if view.perspective else 1)
    # Those in the box that are in view, and those in view that are in the box.
    in_box = (rng.uniform(*bounds, (20_000, 3)) - view.origin) @ view.axes.T
    edges = np.multiply(view.half_extent, -in_box[:, 2:] if view.perspective else 1)
    seen = np.vstack([np.hstack([across, -distances]), in_box[(np.abs(in_box[:, :2]) < edges).all(axis=1)]])
    offsets, distances = seen @ view.axes, -seen[:, 2:]
    points = offsets + view.origin
    ranges = np.linalg.norm(offsets, axis=1) if view.perspective else distances[:, 0] - layout.start
    ranges /= layout.first_end * (1 - HANDOVER * rng.random(len(ranges)))
    numbers = np.ceil(np.log(ranges.clip(1)) / np.log(RATIO)).clip(max=len(layout.cascades) - 1)
    is_shown = ((bounds[0] <= points) & (points <= bounds[1])).all(axis=1) & (distances[:, 0] > view.near)
    assert is_shown.any()
    for number, (width, back, tiles) in enumerate(layout.cascades):
        on_map = points[is_shown & (numbers == number)] @ axes.T
        needed = np.floor(on_map[:, :2] * (1, -1) / width * TILES + rng.uniform(-0.2, 0.2, 2))
        assert set(map(tuple, needed)) <= set(map(tuple, tiles))
        assert len(np.unique(tiles % TILES, axis=0)) == len(tiles)
        assert (on_map[:, 2] > back).all()


@both_qualities
def test_a_sunny_corner_has_no_dark_line(quality):
    things, camera = [GROUND, tp.Actor(box(), (0, 0, -4), scale=6)], tp.Camera((0, 2, 12), (0, 0, 0), fov=8)
    lit, shadowed = (
        draw(things, camera, quality, sun=tp.Sun((1, 4, 5), shadows=on), sky=None) for on in (False, True)
    )
    assert changed_pixels(lit, shadowed, by=12) == 0


@both_qualities
def test_far_ground_keeps_the_long_shadows_of_low_things(quality):
    """The walls are a few texels tall, so a lookup that was lifted off the ground would pass over them."""
    walls = [
        tp.Actor(floor(1, double_sided=True), (x, 2, 0), rotation=(0, 0, 90), scale=(2, 1, 300))
        for x in range(-200, 200, 40)
    ]
    sun, camera = tp.Sun((5, 1, 0), "white", 3, shadows=True), tp.Camera((0, 1500, 0), fov=6)
    # They shade half of it, and may lose two thirds of a texel of their 4 m.
    texel = {"high": 1, "fast": 2}[quality]
    assert 0.5 * (1 - 2 / 3 * texel / 4) < shade(walls, camera, quality, sun).mean() < 0.52


def test_far_crowns_are_about_as_deep_in_shade_as_near_ones():
    rng, sun = np.random.default_rng(0), (9, 3, 1)
    crown = tp.bake(leaves(600, 0.1), views=36, resolution=64)
    wood = tp.Scatter(crown, rng.uniform(-30, 30, (60, 3)) * (1, 0, 1) + (0, 5, 0), scale=5 / crown.radius)
    shares = []
    for distance in (100, 1500):
        camera = tp.Camera((0, distance, distance / 2), fov=3000 / distance)
        things = [tp.Actor(floor(5000)), wood]
        lit, shadowed = (draw(things, camera, sun=tp.Sun(sun, shadows=on), sky=None) for on in (False, True))
        on_trees = lit.ids[..., 0] == 1
        shares.append(linear(shadowed)[on_trees].sum() / linear(lit)[on_trees].sum())
    assert shares[1] == pytest.approx(shares[0], rel=0.25)
    assert shares[0] < 0.8
