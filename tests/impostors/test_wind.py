"""Trees in the wind, against the formula and against each other's forms."""

import copy
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import assert_same_frame, both_qualities, centroid, changed_pixels, coverage, overlap, scene_of
from shapes import baked, box, disc, floor, toy, tree

import trompe as tp

HEIGHT, YEAR = 4.0, 365 * 86400.0
GALE, STEADY = tp.Wind((20, 0, 0)), tp.Wind((20, 0, 0), gustiness=0)
FRONT = tp.Camera.orthographic((0, 2, 10), (0, 2, 0), height=4.8, far=100)
AS_MESH = {"switch_size": 0}


@cache
def pole():
    """With enough rings to curve."""
    return tp.Model.merged([box((0.12, 0.125, 0.12), (0, y, 0)) for y in np.arange(0.125, HEIGHT, 0.25)])


def poles(form, positions=((0, 0, 0),), **options):
    near = {"near": pole(), **AS_MESH} if form == "mesh" else {}
    return tp.Scatter(
        baked(pole(), views=25, resolution=(16, 64)), positions, **{"sway": 1} | options, **near
    )


def render(drawables, wind, time=0.0, camera=FRONT, quality="high", size=(96, 96), **options):
    scene = scene_of(*np.ravel([drawables]), wind=wind)
    return tp.Renderer(size, quality, **options).render(scene, camera, time)


def steady_lean(speed, height):
    """From docs/format.md."""
    return 0.6 * speed / (speed + 15 * height**0.75)


def offsets(frame):
    """Each row's height in FRONT, and the X of what it shows, in metres."""
    alpha = frame.rgba[10:86, :, 3]
    return 4.4 - (np.arange(10, 86) + 0.5) / 20, alpha @ (np.arange(96) - 47.5) / alpha.sum(axis=1) / 20


@both_qualities
@pytest.mark.parametrize("form", ["mesh", "card"])
def test_a_steady_wind_bends_a_parabola_from_the_foot(form, quality):
    heights, found = offsets(render(poles(form, yaw=50), STEADY, quality=quality))
    assert_allclose(found, HEIGHT * steady_lean(20, HEIGHT) * (heights / HEIGHT) ** 2, atol=0.045)


@both_qualities
@pytest.mark.parametrize("form", ["mesh", "card"])
def test_depth_and_ids_follow_a_bend_towards_the_eye(form, quality):
    still, bent = (
        render(poles(form), each, quality=quality) for each in (None, tp.Wind((9, 0, 20), gustiness=0))
    )
    row, speed = 14, np.hypot(9, 20)
    move = HEIGHT * steady_lean(speed, HEIGHT) * (3.675 / HEIGHT) ** 2 / speed
    column = 48 + round(20 * 9 * move)
    assert (still.ids[row, column, 0], bent.ids[row, column, 0]) == (-1, 0)
    assert still.depth[row, 48] - bent.depth[row, column] == pytest.approx(20 * move, abs=0.06)


@both_qualities
@pytest.mark.parametrize("eye", [(0, 2, 9), (6, 8, 3)])
def test_a_card_stays_on_its_mesh_in_gusts(eye, quality):
    def frames(wind):
        options = {"yaw": 70, "scale": (1, 1.1, 0.9), "sway": 1}
        forms = (
            tp.Scatter(baked(tree()), [(0, 0, 0)], **options, near=near, **AS_MESH) for near in (tree(), None)
        )
        return [render(each, wind, 7.3, tp.Camera(eye, (0, 2, 0)), quality) for each in forms]

    (still_mesh, still_card), (mesh, card) = frames(None), frames(GALE)
    assert overlap(mesh, still_mesh) < 0.75
    assert overlap(mesh, card) > overlap(still_mesh, still_card) - 0.12
    assert coverage(card) / coverage(mesh) == pytest.approx(
        coverage(still_card) / coverage(still_mesh), abs=0.1
    )


def test_splats_bend_too():
    post = baked(box((0.6, 2, 0.6), (0, 2, 0)), views=25, resolution=16)
    posts = tp.Scatter(post, np.outer(np.arange(-15, 15), (4.03, 0.1, 0)), sway=10)
    far = tp.Camera.orthographic((0, 0, 60), (0, 0, 0), height=20, far=200)
    still, bent = (render(posts, each, 0, far, "fast", (400, 60)) for each in (None, STEADY))
    assert bent.stats.splats > bent.stats.cards == 0
    moves = [centroid(bent.ids[..., 1] == item) - centroid(still.ids[..., 1] == item) for item in range(30)]
    # The mean of a parabola is a third of its top, and a metre is three pixels.
    assert np.mean(moves, axis=0)[0] == pytest.approx(HEIGHT * steady_lean(200, HEIGHT), rel=0.1)


def test_only_plants_sway_unless_told():
    assert tp.Scatter(baked(tree()), [(0, 0, 0)]).sway.tolist() == [1]
    solid = tp.Scatter(baked(toy()), [(0, 0, 0)])
    assert_same_frame(render(solid, GALE), render(solid, None))
    assert not scene_of(solid, wind=GALE).is_animated
    solid.update(sway=2)
    assert changed_pixels(render(solid, GALE), render(solid, None)) > 100
    assert scene_of(solid, wind=GALE).is_animated


def test_each_instance_has_its_own_sway():
    frame = render(poles("card", [(-1.5, 0, 0), (0, 0, 0)], sway=(0, 0.5)), STEADY)
    tops = [(np.flatnonzero(frame.ids[10, :, 1] == item).mean() - 47.5) / 20 for item in (0, 1)]
    assert_allclose(tops, (-1.5, HEIGHT * steady_lean(10, HEIGHT) * 0.94), atol=0.05)


@pytest.mark.parametrize(("start", "east"), [(0, 0), (255.9, 0), (YEAR, 0), (YEAR, 5e6)])
def test_it_is_smooth_at_any_date_and_place(start, east):
    camera = tp.Camera.orthographic((east, 2, 10), (east, 2, 0), height=4.8, far=100)
    scene, renderer = scene_of(poles("mesh", [(east, 0, 0)]), wind=tp.Wind((8, 0, 0))), tp.Renderer((96, 96))
    tops = [offsets(renderer.render(scene, camera, start + step / 30))[1][:8].mean() for step in range(24)]
    assert np.ptp(tops) > 0.05
    assert np.abs(np.diff(tops, 2)).max() < 0.02


def test_gusts_travel_downwind_and_average_to_the_mean():
    wind = tp.Wind((3, -1, 4), gustiness=1)
    places = np.random.default_rng(0).uniform(-900, 900, (4000, 3))
    now = wind.velocity_at(places, YEAR)
    assert_allclose(wind.velocity_at(np.add(places, (12, 0, 16)), YEAR + 2), now, atol=1e-4)
    assert_allclose(now.mean(axis=0), (3, -1, 4), atol=0.1)
    assert 0 <= now[:, 0].min() < 0.5 < 5.5 < now[:, 0].max() <= 6


def test_trees_lean_most_where_the_gusts_are():
    wind, xs = tp.Wind((4, 0, 0), gustiness=1), np.arange(-30, 31, 2.5)
    places, camera = np.outer(xs, (1, 0, 0)), tp.Camera.orthographic((0, 2, 10), (0, 2, 0), height=4.8)
    tops = render(poles("card", places), wind, 11, camera, size=(1300, 96)).ids[10, :, 1]
    leans = [(np.flatnonzero(tops == item).mean() - 649.5) / 20 for item in range(len(xs))] - xs
    assert np.corrcoef(leans, wind.velocity_at(places, 11)[:, 0])[0, 1] > 0.65


@both_qualities
def test_culling_loses_no_tree_that_bends_into_view(quality):
    trees = tp.Scatter(baked(tree()), [(-3.9, 0, 0)], sway=10)
    frames = [render(trees, STEADY, quality=quality, culling=each) for each in (True, False)]
    assert_same_frame(*frames)


def sunny_wood(**options):
    places = np.random.default_rng(1).uniform(-150, 150, (300, 3)) * (1, 0, 1)
    trees = tp.Scatter(baked(tree()), [(0, 0, 0), *places], **options)
    sky = tp.Sky(occluded=False)
    return scene_of(tp.Actor(floor(200)), trees, sun=tp.Sun((0, 1, 1), shadows=True), sky=sky, wind=GALE)


@pytest.mark.parametrize("options", [{}, {"near": tree()}], ids=["card", "mesh"])
def test_a_near_shadow_moves_with_its_tree(options):
    scene, renderer = sunny_wood(**options), tp.Renderer((96, 96), "fast")
    camera = tp.Camera((0, 9, -3), (0, 0, -3), up=(0, 0, -1), fov=40)
    found = []
    for scene.wind in (None, STEADY):
        frame = renderer.render(scene, camera)
        ground = frame.rgba[:60, :, 0]
        found.append(centroid((frame.ids[:60, :, 0] == 0) & (ground < ground.max() - 30))[0])
    height = np.ptp(tree().bounds[:, 1])
    expected = height * steady_lean(20, height) * (2.8 / height) ** 2
    assert np.diff(found)[0] * 18 * np.tan(np.radians(20)) / 96 == pytest.approx(expected, rel=0.3)


def test_far_shadows_are_kept_and_all_equal_fresh_ones():
    scene, renderer = sunny_wood(), tp.Renderer((96, 64), "fast")
    camera = tp.Camera((3, 2, 9), (0, 2, 0))
    first, *_, last = (renderer.render(scene, camera, time) for time in (0, 0.02, 0.3, 0.61))
    assert 0 < last.stats.shadow_tiles < 0.8 * first.stats.shadow_tiles
    assert_same_frame(last, tp.Renderer((96, 64), "fast").render(copy.copy(scene), camera, 0.61))
    for scene.wind in (tp.Wind((0, 0, 9)), None):
        assert_same_frame(
            renderer.render(scene, camera, 1), tp.Renderer((96, 64), "fast").render(scene, camera, 1)
        )


@pytest.mark.parametrize("form", ["mesh", "card"])
def test_a_decal_stays_on_a_bent_tree(form):
    mark = tp.Decals(disc(), (0, 3.5, 0.12), (0, 0, -1), size=(0.6, 0.6, 0.6), color="red")
    pictures = (render([poles(form), mark], each).rgba.astype(int) for each in (None, STEADY))
    still, bent = ((each[..., 0] > each[..., 1] + 60).sum() for each in pictures)
    assert still > 30
    assert bent == pytest.approx(still, rel=0.25)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tp.Wind(4), "velocity"),
        (lambda: tp.Wind((200, 0, 0)), "at most 150"),
        (lambda: tp.Wind(gustiness=2), "gustiness"),
        (lambda: tp.Wind(gust_size=0), "gust_size"),
        (lambda: tp.Scene(wind=(4, 0, 0)), "Wind"),
        (lambda: poles("card", sway=-1), "sway"),
        (lambda: tp.Billboards(disc(), sway=11), "sway"),
    ],
)
def test_bad_values_are_named(make, message):
    with pytest.raises(tp.TrompeError, match=message):
        make()


def test_grass_leans_with_the_scenes_wind_and_markers_do_not():
    blade = np.full((16, 2, 4), 255, np.uint8)
    options = {"size": (0.2, 3), "pivot": (0.5, 0)}
    grass, marker = (tp.Billboards(blade, (0, 0, 0), facing=each, **options) for each in ("upright", "view"))
    assert_same_frame(render(marker, STEADY), render(marker, None))
    x, y = centroid(render(grass, STEADY).rgba[..., 3])
    assert (x - 48) / (88 - y) == pytest.approx(steady_lean(20, 3), abs=0.02)
    assert changed_pixels(render(grass, GALE, 0), render(grass, GALE, 0.4)) > 50
