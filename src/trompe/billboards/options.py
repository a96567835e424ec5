"""The settings that a whole collection of billboards shares: their choices, and checks of them."""

from typing import Any

from trompe.arguments import finite_array, vector
from trompe.errors import TrompeError

UNITS = ("m", "px")
FACINGS = ("view", "eye", "upright", "axis", "velocity")
ALPHAS = ("cutout", "blend", "add")
NORMALS = ("flat", "round", "up")

# Far beyond any camera, and small enough for a shader to multiply.
HUGE = 1e12

Pair = tuple[float, float]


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
