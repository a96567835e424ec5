"""Weather's patterns repeat in space and time, so that float32 can hold them at any place and any date."""

from trompe.geometry.arrays import Floats
from trompe.gpu.records import share_constants

METRES = 256.0
SECONDS = 256.0

share_constants("Periods", PERIOD_METRES=METRES, PERIOD_SECONDS=SECONDS)


def anchor_of(origin: Floats) -> Floats:
    """What a shader adds to a position, for one that stays still as the camera moves."""
    return origin % METRES


def clock_of(time: float) -> int:
    """The time in 2**32nds of the period. A whole multiple of it overflows into the right phase."""
    return int(time / SECONDS % 1 * 2**32) % 2**32
