"""Flakes and streaks in the air."""

import numpy as np
import pytest
from pictures import both_qualities, centroid, changed_pixels, coverage, difference, front, linear, scene_of
from shapes import panel

import trompe as tp

DAY = 86_400.0
PLAIN = {"lit": False, "shelter": False, "opacity": 1, "spread": 0, "turbulence": 0}
MAP_PLACE = np.array([500_000.0, 300.0, 4_100_000.0])


def shot(things, camera=None, time=0.0, quality="fast", size=64, culling=True, **options):
    scene = scene_of(*(things if isinstance(things, list) else [things]), **options)
    return tp.Renderer((size, size), quality, culling=culling).render(scene, camera or front(), time)


def alpha(frame):
    return linear(frame)[..., 3]


def one_flake(**options):
    """In a box that the front camera sees whole, at 32 pixels to the metre."""
    return tp.Snow(1, origin=(-1, -1, -1), extent=2, **PLAIN | {"size": 0.1} | options)


def time_in_the_middle(snow, start=0.0):
    """When its one flake is well clear of the box's sides."""
    for time in start + 0.173 * np.arange(60):
        weights = alpha(shot(snow, time=time))
        if weights.max() > 0.8 and np.abs(centroid(weights) - 32).max() < 14:
            return time
    raise AssertionError("the flake never came")


def slab(centre=(0, 0, 0), height=8.0):
    """Parallel rays through the 2 m behind `centre`."""
    centre = np.array(centre, float)
    return tp.Camera.orthographic(np.add(centre, (0, 0, 1)), centre, height=height, near=1, far=3)


@both_qualities
@pytest.mark.parametrize("size", [0.15, 0.04], ids=["larger than a pixel", "smaller"])
def test_density_and_size_give_the_coverage_that_they_should(quality, size):
    density = 0.05 / (2 * np.pi * (size / 2) ** 2)
    snow = tp.Snow(density=density, size=size, **PLAIN)
    frames = [shot(snow, slab((40 * step, 0, 0)), quality=quality, size=96) for step in range(4)]
    assert np.mean([alpha(frame) for frame in frames]) == pytest.approx(1 - np.exp(-0.05), rel=0.1)


def test_a_fixed_volume_holds_exactly_its_count():
    snow = tp.Snow(40, origin=(-1, -1, -1), extent=2, size=0.04, **PLAIN)
    frames = [shot(snow, time=time, size=192) for time in (0, 0.4, 0.9, 1.3)]
    assert frames[0].stats.flakes == 40
    # A few are fading at the sides.
    assert 36 < np.mean([*map(coverage, frames)]) / (np.pi * (0.02 * 96) ** 2) <= 40.5


def test_less_than_a_flake_to_a_cell_is_still_the_right_density():
    snow = tp.Snow(density=0.01, size=0.5, distance=24, **PLAIN)
    views = [
        tp.Camera.orthographic((50 * step, 0, 0), (50 * step, 0, -1), height=12, far=8) for step in range(24)
    ]
    flakes = np.mean([alpha(shot(snow, view)) for view in views]) * 12**2 / (np.pi * 0.25**2)
    assert flakes == pytest.approx(0.01 * 12**2 * 8, rel=0.2)


@pytest.mark.parametrize("start", [0, DAY, 30 * DAY, -DAY, 1.8e9])
def test_a_flake_moves_at_its_velocity_at_any_date(start):
    snow = one_flake(velocity=(0, -1.1, 0), wind=(0.7, 0, 0), size=0.25)
    time = time_in_the_middle(snow, start)
    places = [centroid(alpha(shot(snow, time=time + step / 60))) for step in range(5)]
    np.testing.assert_allclose(np.diff(places, axis=0), [np.array([0.7, 1.1]) * 32 / 60] * 4, atol=0.06)


@pytest.mark.parametrize("start", [0, DAY, 30 * DAY, 255.9995])
def test_endless_swaying_snow_is_equally_smooth_at_any_date(start):
    snow = tp.Snow(size=0.3, density=0.5, lit=False, shelter=False)
    camera = tp.Camera((0, 0, 0), (0, 0, -1))
    now, soon, later = (shot(snow, camera, start + step) for step in (0, 0.002, 0.008))
    assert 0 < difference(now, soon) < 0.02
    assert difference(now, later) / difference(now, soon) == pytest.approx(4, rel=0.3)


def test_flakes_pass_from_cell_to_cell_unchanged():
    velocity = np.array([1.5, -2.0, 0.7])
    snow = tp.Snow(size=0.2, density=2, velocity=velocity, **PLAIN)
    assert difference(shot(snow, slab()), shot(snow, slab(velocity * 7.3), time=7.3)) < 0.01


def test_flakes_stay_in_the_world_as_the_camera_moves():
    snow = tp.Snow(size=0.2, density=2, lit=False, shelter=False)
    here, there = (alpha(shot(snow, slab((x, 0, 0)), 5.0)) for x in (-1, 3))
    assert here[:, 32:].mean() > 0.03
    np.testing.assert_allclose(here[:, 32:], there[:, :32], atol=0.02)


def test_neighbouring_cells_are_not_copies():
    picture = alpha(shot(tp.Snow(size=0.1, density=4, distance=24, **PLAIN), slab(height=6), size=128))
    assert np.corrcoef(picture[:, :64].ravel(), picture[:, 64:].ravel())[0, 1] < 0.15


def test_each_flake_has_its_own_speed_within_the_spread():
    speeds = []
    for seed in range(8):
        snow = one_flake(velocity=(0.41, -1, 0.3), spread=0.5, seed=seed)
        time = time_in_the_middle(snow)
        before, after = (centroid(alpha(shot(snow, time=time + step))) for step in (0, 0.05))
        speeds.append((after - before)[1] / 32 / 0.05)
    assert 0.45 < min(speeds) < max(speeds) < 1.55
    assert np.std(speeds) > 0.15


def test_turbulence_sways_a_flake_no_further_than_it_says():
    snow = tp.Snow(1, origin=(-8, -8, -8), extent=16, size=0.5, velocity=(0, 0, 0), seed=1, **PLAIN)
    rest = centroid(alpha(shot(snow, front(16))))
    snow.turbulence = 1
    strays = np.abs([centroid(alpha(shot(snow, front(16), time))) - rest for time in np.arange(12) * 0.9]) / 4
    assert 0.4 < strays[:, 0].max() <= 1.03
    assert strays[:, 1].max() <= 1.03


@pytest.mark.parametrize("velocity", [*np.eye(3) * 3, *np.eye(3) * -3])
@pytest.mark.parametrize("length", [1, 1000], ids=["small", "longer than the draw distance"])
def test_flakes_stay_in_their_volume_at_any_velocity(velocity, length):
    box = {"origin": (-0.5, -0.25, -length / 2), "extent": (1, 0.75, length), "distance": 3}
    snow = tp.Snow(density=300, velocity=velocity, lit=False, shelter=False, **box)
    camera = tp.Camera.orthographic((0, 0, 1), (0, 0, 0), height=2)
    for time in (-7.7, 1234.5):
        picture = alpha(shot(snow, camera, time))
        quarters = picture[16:40, 16:48].reshape(2, 12, 2, 16).sum(axis=(1, 3))
        assert quarters.min() > 0.15 * quarters.sum() > 0
        assert picture.sum() == pytest.approx(picture[14:42, 14:50].sum())


@both_qualities
def test_far_flakes_fade_out_without_turning_grey(quality):
    snow = tp.Snow(size=0.3, density=1, distance=20, **PLAIN)

    def between(near, far):
        camera = tp.Camera.orthographic((0, 0, 0), (0, 0, -1), height=6, near=near, far=far)
        return shot(snow, camera, quality=quality)

    near, far, beyond = between(5, 9), between(15, 19), between(20, 40)
    assert coverage(beyond) == 0 < coverage(far) < 0.4 * coverage(near)
    assert far.rgba[far.rgba[..., 3] > 8][:, :3].min() >= 243
    snow.density, snow.color = 100, "#808080"
    thick = between(1, 20).rgba
    assert thick[..., 3].min() >= 250
    assert np.abs(thick[..., :3] - 128.0).max() <= 4


@both_qualities
@pytest.mark.parametrize("shutter", [0.05, 0.1])
def test_a_streak_is_as_long_as_the_shutter_is_open_and_trails_its_drop(quality, shutter):
    velocity = np.array([3, -4, 0])
    drop = one_flake(velocity=velocity)
    time = time_in_the_middle(drop)
    head = centroid(alpha(shot(drop, time=time, quality=quality)))
    drop.shutter = shutter
    weights = alpha(shot(drop, time=time, quality=quality))
    heading, length = np.array([0.6, 0.8]), 5 * shutter * 32
    np.testing.assert_allclose(centroid(weights), head - heading * length / 2, atol=0.3)
    along = (np.argwhere(weights > 0.05)[:, ::-1] + 0.5 - head) @ heading
    assert np.ptp(along) == pytest.approx(length + 3.2, abs=1.5)


def test_rain_seen_along_its_fall_is_dots():
    rain = tp.Rain(size=0.1, density=3, velocity=(0, 0, -8), **PLAIN)
    dots = shot(tp.Rain(size=0.1, density=3, velocity=(0, 0, -8), shutter=1e-9, **PLAIN), slab())
    assert coverage(shot(rain, slab())) == pytest.approx(coverage(dots), rel=0.15)


def test_culling_does_not_change_the_picture():
    random = np.random.default_rng(0)
    for _ in range(6):
        options = {"wind": random.uniform(-9, 9, 3), "turbulence": random.uniform(0, 1.5), "shutter": 0.05}
        snow = tp.Snow(4000, size=0.15, distance=12, lit=False, shelter=False, **options)
        eye = random.uniform(-99, 99, 3)
        camera = tp.Camera(eye, eye + random.normal(size=3), fov=random.uniform(10, 120))
        culled, whole = (shot(snow, camera, 3.0, culling=culling) for culling in (True, False))
        assert coverage(whole) > 0
        assert changed_pixels(culled, whole) == 0
        assert culled.stats.flakes < 0.7 * whole.stats.flakes


def test_map_coordinates_do_not_jitter():
    snow = tp.Snow(size=0.3, density=1, lit=False, shelter=False)
    here, there = (alpha(shot(snow, slab(np.add(MAP_PLACE, (x, 0, 0))), 5.0)) for x in (0, 0.125))
    assert here.mean() > 0.03
    np.testing.assert_allclose(here[:, 1:], there[:, :-1], atol=0.02)


def test_flakes_take_the_light_and_the_fog():
    snow = tp.Snow(size=0.3, density=100, shelter=False)
    red_sky = {"sun": None, "sky": tp.Sky("red", "black", np.pi / 2)}
    np.testing.assert_allclose(linear(shot(snow, **red_sky))[32, 32], (0.5, 0, 0, 1), atol=0.03)
    foggy = shot(snow, fog=tp.Fog("blue", near=-2, far=-1), **red_sky)
    np.testing.assert_allclose(linear(foggy)[32, 32], (0, 0, 1, 1), atol=0.03)


@both_qualities
def test_walls_hide_flakes_and_glass_tints_those_behind_it(quality):
    snow = tp.Snow(3000, origin=(-1, -1, -2), extent=(2, 2, 1), size=0.3, **PLAIN)
    wall = tp.Actor(panel(0.5, color="black", unlit=True), (-0.5, 0, 0))
    glass = tp.Actor(panel(0.5, color="red", opacity=0.5, unlit=True), (0.5, 0, 0))
    frame = shot([snow, wall, glass], quality=quality)
    np.testing.assert_allclose(linear(frame)[32, [16, 48]], [(0, 0, 0, 1), (1, 0.5, 0.5, 1)], atol=0.03)
    assert frame.ids[4, 32, 0] == -1


@pytest.mark.parametrize("nothing", [{"count": 0}, {"density": 0}, {"visible": False}, {"layers": 0}])
def test_nothing_is_drawn_of_no_flakes(nothing):
    frame = shot(tp.Snow(**nothing))
    assert coverage(frame) == frame.stats.flakes == 0


def test_a_changed_setting_gives_what_a_new_weather_would():
    snow, renderer = tp.Snow(size=0.2, lit=False, shelter=False), tp.Renderer((64, 64), "fast")
    scene = scene_of(snow)
    options = {"size": 0.2, "lit": False, "shelter": False}
    for name, value in [
        ("count", 90_000),
        ("color", "red"),
        ("wind", (3, 0, 0)),
        ("distance", 15),
        ("seed", 4),
    ]:
        before = renderer.render(scene, front(), 2.0)
        setattr(snow, name, value)
        options[name] = value
        after = renderer.render(scene, front(), 2.0)
        assert changed_pixels(after, before) > 0
        assert changed_pixels(after, shot(tp.Snow(**options), time=2.0)) == 0
