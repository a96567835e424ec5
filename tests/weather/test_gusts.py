"""Snow and rain in the scene's wind."""

from functools import partial

import numpy as np
import pytest
from pictures import assert_same_frame, centroid, coverage, scene_of
from shapes import box, floor

import trompe as tp

CAMERA = tp.Camera((0, 2, 0), (0, 2, -1))


def render(*drawables, wind=None, time=3.0, **options):
    return tp.Renderer((96, 64), "fast", **options).render(scene_of(*drawables, wind=wind), CAMERA, time)


@pytest.mark.parametrize("kind", [tp.Snow, tp.Rain])
def test_a_steady_wind_adds_to_a_weathers_own(kind):
    ground, make = tp.Actor(floor()), partial(kind, shelter=kind is tp.Rain)
    both = render(make(wind=(1, 0, 0)), ground, wind=tp.Wind((2, 0, -1), gustiness=0))
    assert_same_frame(both, render(make(wind=(3, 0, -1)), ground))


@pytest.mark.parametrize("kind", [tp.Snow, tp.Rain])
def test_culling_loses_no_flake_that_a_gust_carries_into_view(kind):
    wind = tp.Wind((9, 0, 3), gustiness=1)
    assert_same_frame(*(render(kind(density=2), wind=wind, culling=each) for each in (True, False)))


def test_a_flake_moves_as_fast_as_the_gust_that_it_is_in():
    wind = tp.Wind((2, 0, 0), gust_size=5)
    options = {"velocity": (0, 0, 0), "spread": 0, "turbulence": 0, "lit": False, "shelter": False}
    flake = tp.Snow(1, origin=(-20, -0.5, -0.01), extent=(40, 1, 0.02), size=0.2, **options)
    camera = tp.Camera.orthographic((0, 0, 10), (0, 0, 0), height=2)
    scene, renderer, times = scene_of(flake, wind=wind), tp.Renderer((1000, 50), "fast"), np.arange(30) / 10
    xs = np.array(
        [centroid(renderer.render(scene, camera, time).rgba[..., 3])[0] / 25 - 20 for time in times]
    )
    # The gust is looked up on the flake's path, which is where the mean wind alone would have carried it.
    path = xs.mean() + 2 * (times - times.mean())
    expected = [wind.velocity_at((x, 0, 0), time)[0, 0] for x, time in zip(path, times, strict=True)]
    assert np.ptp(expected) > 1
    np.testing.assert_allclose(np.gradient(xs, times)[1:-1], expected[1:-1], atol=0.45)


def test_a_wall_far_upwind_does_not_keep_all_snow_off():
    wall = tp.Actor(box((0.1, 10, 12)), (-30, 10, 0))
    open_air, in_lee = (coverage(render(tp.Snow(distance=8), *each, wind=tp.Wind())) for each in ([], [wall]))
    assert in_lee == pytest.approx(open_air, rel=0.05)
