"""What each billboard has of its own."""

from typing import Any

import numpy as np

from trompe.arguments import require
from trompe.geometry.arrays import Floats
from trompe.scene.options import (
    COLOR,
    HUGE,
    IMAGE_INDEX,
    OPACITY,
    POSITIONS,
    ROLL,
    Option,
    Options,
    directions,
    sides,
    within,
)

# As many as one dispatch has threads for.
MAX_BILLBOARDS = 4_000_000
# In place of a width: the one that keeps the picture's shape.
NATURAL_WIDTH = -1.0

PIVOT = Option("(2,)f4", (0.5, 0.5), within(-HUGE, HUGE, 2))


def _sizes(name: str, value: Any, count: int) -> Floats:
    sizes = sides(name, value, count, most=2)
    require(name, sizes, (sizes >= 0) & (sizes <= HUGE), f"be from 0 to {HUGE:g}")
    return sizes if sizes.shape[1] == 2 else np.column_stack([np.full(len(sizes), NATURAL_WIDTH), sizes])


OPTIONS = Options(
    "billboard",
    positions=POSITIONS,
    size=Option("(2,)f4", (NATURAL_WIDTH, 1), _sizes),
    pivot=PIVOT,
    roll=ROLL,
    color=COLOR,
    opacity=OPACITY,
    image_index=IMAGE_INDEX,
    born=Option("f8", 0, within(-HUGE, HUGE)),
    axis=Option("(3,)f4", (0, 1, 0), directions),
    velocity=Option("(3,)f4", (0, 0, 0), within(-HUGE, HUGE, 3)),
)
