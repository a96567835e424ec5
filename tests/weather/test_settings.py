"""The options of snow and rain, and how bad ones are refused."""

import numpy as np
import pytest
from pictures import front, scene_of

import trompe as tp

BAD = [
    ("count", -1),
    ("count", 2.5),
    ("count", 10**9),
    ("density", np.nan),
    ("density", 1e6),
    ("color", "snowy"),
    ("color", (255, 255, 255)),
    ("opacity", 2),
    ("size", 0),
    ("velocity", (0, -1)),
    ("velocity", (0, np.inf, 0)),
    ("wind", 5),
    ("wind", (1e9, 0, 0)),
    ("spread", 1),
    ("turbulence", -1),
    ("shutter", 60),
    ("distance", 0),
    ("extent", (1, 0, 1)),
    ("extent", (1, 1)),
    ("shelter_distance", "far"),
    ("shelter_layers", -1),
    ("seed", 0.5),
]


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *((tp.Snow, *bad) for bad in [*BAD, ("cover", 1.5)]),
        *(
            (tp.Rain, *bad)
            for bad in [("splashes", 2), ("splash_size", 0), ("wetness", -1), ("puddles", None)]
        ),
    ],
)
def test_a_bad_option_is_refused_by_name_and_changes_nothing(kind, name, value):
    with pytest.raises(tp.TrompeError, match=name):
        kind(**{name: value})
    weather = kind()
    before = getattr(weather, name)
    with pytest.raises(tp.TrompeError, match=name):
        setattr(weather, name, value)
    np.testing.assert_equal(getattr(weather, name), before)


def test_options_that_clash_are_refused():
    with pytest.raises(tp.TrompeError, match="one or the other"):
        tp.Snow(100, density=1)
    with pytest.raises(tp.TrompeError, match="extent"):
        tp.Rain(origin=(0, 0, 0))


def test_count_and_density_follow_from_each_other():
    snow = tp.Snow(density=2, extent=(10, 5, 4))
    assert snow.count == 400
    snow.count = 100
    snow.extent = 10
    assert (snow.count, snow.density) == (100, 0.1)
    assert tp.Rain(density=3, distance=10).count == round(3 * 4 / 3 * np.pi * 1000)


def test_a_distance_that_would_draw_too_many_is_refused_unless_the_amount_is_the_default():
    snow = tp.Snow(density=4)
    with pytest.raises(tp.TrompeError, match=r"distance=1000 .* limit of 50,000,000"):
        snow.distance = 1000
    assert snow.distance is None
    assert tp.Snow(distance=1000).count == 1_000_000
    assert tp.Snow(density=4, extent=5000, distance=20).density == 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda n: tp.Snow(1, wind=(n, 0, 0)), "9 directions"),
        (lambda n: tp.Rain(0, wetness=1), "9 of the scene's Rain"),
    ],
)
def test_too_many_kinds_of_weather_are_refused(make, message):
    with pytest.raises(tp.TrompeError, match=message):
        tp.Renderer((8, 8), "fast").render(scene_of(*map(make, range(9))), front())
