"""The settings that a whole collection of billboards shares: their choices, and checks of them."""

from typing import Any

import numpy as np

from trompe.arguments import finite_array, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.scene.options import HUGE

UNITS = ("m", "px")
FACINGS = ("view", "eye", "upright", "axis", "velocity")
ALPHAS = ("cutout", "blend", "add")
NORMALS = ("flat", "round", "up")
PER_PIXEL = "per_pixel"

# Flat on the ground, or as good as.
MAX_LEAN = 100

Pair = tuple[float, float]


def lean(name: str, value: Any) -> Floats:
    wind = vector(name, value)
    if np.abs(wind).max() > MAX_LEAN:
        raise TrompeError(
            f"{name} must be from {-MAX_LEAN} to {MAX_LEAN} along each axis, not {wind.tolist()}; "
            "it is a slope, and (0.3, 0, 0) is a breeze"
        )
    return wind


def depth_test_mode(name: str, value: Any) -> bool | str:
    if isinstance(value, str) and value != PER_PIXEL:
        raise TrompeError(f"{name} must be True, False or {PER_PIXEL!r}, not {value!r}")
    return PER_PIXEL if isinstance(value, str) else bool(value)


def distance_span(name: str, value: Any) -> Pair | None:
    if value is None:
        return None
    start, end = vector(name, value, 2).tolist()
    if not 0 <= start <= end <= HUGE:
        raise TrompeError(f"{name} must be two distances from 0 up, the nearer first, not {(start, end)}")
    return start, end


def scale_curve(name: str, value: Any) -> tuple[Pair, Pair] | None:
    if value is None:
        return None
    points = finite_array(name, value)
    if points.shape != (2, 2) or points.min() < 0 or points.max() > HUGE or points[0, 0] > points[1, 0]:
        raise TrompeError(
            f"{name} must be ((distance, scale), (distance, scale)), the nearer first and none below 0, "
            f"not {value!r}"
        )
    near, near_scale, far, far_scale = points.ravel().tolist()
    return (near, near_scale), (far, far_scale)
