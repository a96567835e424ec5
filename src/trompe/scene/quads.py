"""What the descriptions of billboards and labels share."""

from typing import Any

from trompe.arguments import vector
from trompe.errors import TrompeError
from trompe.scene.options import HUGE, Option, within

UNITS = ("m", "px")
PIVOT = Option("(2,)f4", (0.5, 0.5), within(-HUGE, HUGE, 2))

Pair = tuple[float, float]


def distance_range(name: str, value: Any) -> Pair | None:
    if value is None:
        return None
    start, end = vector(name, value, 2).tolist()
    if not 0 <= start <= end <= HUGE:
        raise TrompeError(f"{name} must be two distances from 0 up, the nearer first, not {(start, end)}")
    return start, end


def fade_limits(fade_near: Pair | None, fade_far: Pair | None) -> tuple[float, ...]:
    """Four distances, as `distance_fade` in quad.wgsl takes them."""
    return *(fade_near or (-1, -1)), *(fade_far or (1e30, 1e30))
