"""The sky's occlusion, against the formulas for form factors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import assert_same_frame, both_qualities, brightness, changed_pixels, draw, linear, scene_of
from shapes import baked, box, floor, panel, quads, tree

import trompe as tp
from trompe.geometry.transforms import quaternion_from_yaw
from trompe.render.painter import FrameJob
from trompe.render.sky_occlusion import MAPS


def overcast(occluded=True, ground="black"):
    """With a black ground nothing bounces, so a surface's brightness is the share of the sky that it sees."""
    return {"sun": None, "sky": tp.Sky("white", ground, 2, reflects=False, occluded=occluded)}


def seen(drawables, camera, quality="fast", ground="black"):
    """How much of its light each pixel keeps."""
    frames = (draw(drawables, camera, quality, **overcast(each, ground)) for each in (True, False))
    kept, whole = (linear(frame)[..., 1] for frame in frames)
    return kept / np.maximum(whole, 1e-6)


def above(x=0.0, z=0.0, y=3.0, height=8.0):
    return tp.Camera.orthographic((x, y, z), (x, -1, z), height=height)


def wall(height, yaw=0):
    """Long and of no thickness, so that it does not show from above. It faces +Z."""
    corners = [(-400, 0, 0), (400, 0, 0), (400, height, 0), (-400, height, 0)]
    return tp.Actor(quads([corners]), rotation=quaternion_from_yaw(np.array([yaw], float))[0])


def grove(**options):
    positions = [(x, 0, z) for x in range(-12, 13, 2) for z in range(-12, 13, 2)]
    return tp.Scatter(baked(tree()), positions, **options)


@both_qualities
@pytest.mark.parametrize("half", [0.05, 5, 3000])
def test_open_ground_keeps_all_of_the_sky(half, quality):
    camera = tp.Camera((0, half / 20, 0), (half, 0, half / 2), near=half / 1000)
    frames = [draw(tp.Actor(floor(half)), camera, quality, **overcast(each)) for each in (True, False)]
    assert changed_pixels(*frames, by=1) == 0


def test_an_open_slope_does_not_hide_the_sky_twice():
    x = np.linspace(-200, 200, 9)
    slope = tp.Actor(tp.Terrain(np.tile(0.5 * x, (9, 1)), 400).model)
    assert_allclose(seen(slope, above(y=20)), 1, atol=0.07)


def test_no_dark_line_runs_along_the_edge_of_a_slope():
    slope = tp.Actor(tp.Terrain([[0, 60], [40, 100]], 400, detail=0).model)
    camera = tp.Camera.orthographic((0, 500, 0), (0, 0, 0), height=396, up=(0, 0, -1))
    frames = [draw(slope, camera, size=(150, 150), **overcast(each)) for each in (True, False)]
    assert np.ptp(frames[0].rgba[..., 1].astype(int) - frames[1].rgba[..., 1]) <= 3


@pytest.mark.parametrize("yaw", [0, 40, 90])
def test_the_foot_of_a_tall_wall_sees_half_of_the_sky(yaw):
    x, z = 2.5 * np.sin(np.radians(yaw)), 2.5 * np.cos(np.radians(yaw))
    kept = seen([tp.Actor(floor(400)), wall(100, yaw)], above(x, z, height=1))
    assert kept.mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("distance", [5, 10, 20])
def test_the_sky_opens_away_from_a_wall(distance):
    kept = seen([tp.Actor(floor(400)), wall(10)], above(z=distance, height=2))
    assert kept.mean() == pytest.approx((1 + distance / np.hypot(distance, 10)) / 2, abs=0.07)


def test_a_wall_does_not_darken_its_own_face():
    camera = tp.Camera.orthographic((0, 5, 10), (0, 5, 0), height=8)
    assert_allclose(seen([tp.Actor(floor(400)), wall(10)], camera), 1, atol=0.1)


@pytest.mark.parametrize("degrees", [30, 45, 60])
def test_the_floor_of_a_valley_sees_the_cosine_of_its_sides(degrees):
    x = np.linspace(-100, 100, 101)
    heights = np.tile(np.maximum(np.abs(x) - 2, 0) * np.tan(np.radians(degrees)), (101, 1))
    valley = tp.Actor(tp.Terrain(heights, (200, 1000)).model)
    assert seen(valley, above(height=1)).mean() == pytest.approx(np.cos(np.radians(degrees)), abs=0.09)


@pytest.mark.parametrize("casts_shadow", [True, False], ids=["ground casts", "ground does not"])
def test_a_roof_hides_the_sky_below_it_and_not_above(casts_shadow):
    things = [tp.Actor(floor(30), casts_shadow=casts_shadow), tp.Actor(floor(4), (0, 4, 0))]
    # The form factor of a square that is twice as wide as it is high.
    hidden = 4 / np.pi * np.arctan(0.5**0.5) * 0.5**0.5
    assert seen(things, above(height=2)).mean() == pytest.approx(1 - hidden, abs=0.08)
    assert_allclose(seen(things, above(y=6, height=7)), 1, atol=0.03)


def test_what_casts_no_shadow_hides_no_sky():
    things = [tp.Actor(floor(30)), tp.Actor(floor(4), (0, 4, 0), casts_shadow=False)]
    assert_allclose(seen(things, above()), 1, atol=0.01)


def test_light_that_bounces_keeps_deep_shade_from_black():
    things = [tp.Actor(floor(30)), tp.Actor(floor(30), (0, 4, 0))]
    assert seen(things, above()).max() < 0.02
    assert 0.05 < seen(things, above(), ground="#b0b0b0").mean() < 0.2


def test_metal_does_not_reflect_a_hidden_sky():
    things = [tp.Actor(floor(30, metallic=1, roughness=0.3)), tp.Actor(floor(30), (0, 4, 0))]
    hidden, open_sky = (
        brightness(draw(things, above(), sun=None, sky=tp.Sky(occluded=each))) for each in (True, False)
    )
    assert hidden < 0.1 * open_sky


def test_it_follows_the_suns_shadows_unless_it_is_given():
    def is_dark(shadows, occluded):
        things = [tp.Actor(floor(30)), tp.Actor(floor(30), (0, 4, 0))]
        sun = tp.Sun(intensity=0, shadows=shadows)
        return brightness(draw(things, above(), "fast", sun=sun, sky=tp.Sky(occluded=occluded))) < 0.05

    assert [is_dark(False, each) for each in (None, True, False)] == [False, True, False]
    assert [is_dark(True, each) for each in (None, True, False)] == [True, True, False]


def test_an_empty_scene_is_drawn():
    assert not draw([], above(), **overcast()).rgba.any()


def test_impostors_hide_as_much_as_their_meshes():
    ground, trees, model = tp.Actor(floor(200)), grove(), tree()
    meshes = [tp.Actor(model, position) for position in trees.get("positions")]
    under_cards, under_meshes = (seen([ground, *each], above(y=0.3)).mean() for each in ([trees], meshes))
    assert under_meshes < 0.7
    assert under_cards == pytest.approx(under_meshes, abs=0.08)


def test_a_lit_billboard_is_as_shaded_as_a_mesh():
    shed = [tp.Actor(floor(30)), tp.Actor(floor(4), (0, 4, 0))]
    camera = tp.Camera.orthographic((0, 2, 3), (0, 2, 0), height=0.5)
    mesh = seen([*shed, tp.Actor(panel(0.3), (0, 2, 0), casts_shadow=False)], camera).mean()
    white = np.full((2, 2, 4), 255, np.uint8)
    billboard = seen([*shed, tp.Billboards(white, [(0, 2, 0)], size=1, lit=True)], camera).mean()
    assert mesh < 0.8
    assert billboard == pytest.approx(mesh, abs=0.1)


def street():
    houses = [tp.Actor(box(4), (x, 4, z)) for x in range(-60, 61, 12) for z in (-8, 8)]
    return scene_of(tp.Actor(floor(600)), *houses, **overcast()), houses


def walking(x):
    return tp.Camera((x, 1.7, 0), (x + 10, 1, 0))


def count_maps(monkeypatch):
    drawn, draw_depth = [], FrameJob.draw_depth
    monkeypatch.setattr(FrameJob, "draw_depth", lambda *it: drawn.append(it[1]) or draw_depth(*it))
    return drawn


def test_nothing_jumps_when_a_level_moves():
    scene, renderer = street()[0], tp.Renderer((96, 64), "fast")
    before, after = (renderer.render(scene, walking(8 + each)) for each in (-1e-6, 1e-6))
    assert changed_pixels(before, after, by=2) == 0


def test_a_walk_draws_a_map_a_frame_at_most_and_ends_as_a_fresh_frame_does(monkeypatch):
    (scene, _), renderer, counts = street(), tp.Renderer((48, 32), "fast"), []
    drawn = count_maps(monkeypatch)
    for x in np.arange(0, 10, 0.25):
        drawn.clear()
        frame = renderer.render(scene, walking(x))
        counts.append(len(drawn))
    assert (max(counts[1:]), sum(counts[1:])) == (1, MAPS)
    assert_same_frame(frame, tp.Renderer((48, 32), "fast").render(scene, walking(x)))


def test_changes_show_at_once_and_small_things_redraw_nothing(monkeypatch):
    (scene, houses), renderer = street(), tp.Renderer((48, 32), "fast")
    person = scene.add(tp.Actor(box(0.9), (5, 0.9, 0)))
    renderer.render(scene, walking(0))
    drawn = count_maps(monkeypatch)
    person.position = (6, 0.9, 1)
    renderer.render(scene, walking(0))
    assert not drawn
    houses[12].position = (12, 9, 0)
    assert_same_frame(
        renderer.render(scene, walking(0)), tp.Renderer((48, 32), "fast").render(scene, walking(0))
    )


def test_a_flight_spreads_its_maps_over_the_frames(monkeypatch):
    (scene, _), renderer, counts = street(), tp.Renderer((48, 32), "fast"), []
    drawn = count_maps(monkeypatch)
    for x in range(-7, 40, 2):
        drawn.clear()
        renderer.render(scene, walking(x))
        counts.append(len(drawn))
    assert sum(counts[2:]) > 2 * MAPS
    assert max(counts[2:]) <= MAPS / 2
