"""The endless grids that decals are binned in: a few, so that each decal has one with cells about its size.

A grid is named by the exponent of its cells' side, a power of two. Places in it are counted in *steps*, eight
to a cell, which wrap round at 32 bits on the host as they do in bins.wgsl.
"""

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.records import share_constants

MAX_GRIDS = 4
STEP_BITS = 3
# A grid takes decals from a quarter of its cells' size to twice it.
FINER, COARSER = 2, 1
# Cells are halved once for each of these that the number of decals is within.
HALVED_UP_TO = (2_000, 8_000, 30_000)
# Floors and walls lie at round numbers, where they would straddle two layers of cells.
OFFSET_STEPS = 3.37
# The shader's positions are only floats.
MARGIN_STEPS = 1 / 16

# Powers of the plastic-like root of x^5 = x + 1, which spread a lattice evenly (Roberts, 2018).
_SPREADS = [int(2**32 / 1.1673039782614187**power) | 1 for power in (1, 2, 3, 4)]
share_constants(
    "GridConstants",
    STEP_BITS=STEP_BITS,
    **dict(zip(("SPREAD_X", "SPREAD_Y", "SPREAD_Z", "SPREAD_KEY"), _SPREADS, strict=True)),
)


def halvings_for(crowd: int) -> int:
    """The fewer decals there may be, the finer cells they can afford, and the shorter their lists."""
    return sum(crowd <= most for most in HALVED_UP_TO)


def fitting_exponents(extents: Floats) -> Ints:
    """For (n, 3) sides of upright boxes: about the middle one, unless that would cut the longest too fine."""
    x, y, z = extents.T
    middle = np.maximum(np.minimum(x, y), np.minimum(np.maximum(x, y), z))
    side = np.maximum(middle, np.maximum(np.maximum(x, y), z) / 4)
    return np.asarray(np.rint(np.log2(np.maximum(side, 1e-12))), np.int64)


def with_grids_for(grids: list[int], exponents: Ints) -> list[int]:
    """`grids`, and while there is room, more for the commonest sizes that they do not suit."""
    grids = list(grids)
    sizes, counts = np.unique(exponents, return_counts=True)
    while len(grids) < MAX_GRIDS:
        gaps = np.subtract.outer(sizes, grids)
        unsuited = counts * ~((gaps >= -FINER) & (gaps <= COARSER)).any(axis=1)
        if not unsuited.any():
            break
        must_take_largest = len(grids) == MAX_GRIDS - 1 and not can_hold(grids, sizes)
        grids.append(int(sizes[-1] if must_take_largest else sizes[unsuited.argmax()]))
    return grids


def can_hold(grids: list[int], exponents: Ints) -> bool:
    return not len(exponents) or any(exponents.max() <= grid + COARSER for grid in grids)


def choose_grids(grids: list[int], exponents: Ints) -> Ints:
    """For each size, the index of the finest grid that does not cut it too fine."""
    rising = np.argsort(grids)
    return rising[np.searchsorted(np.array(grids)[rising], exponents - COARSER)]


def in_steps(points: Floats, exponents: Ints) -> Floats:
    """(n, 3) points, each in the grid of its exponent."""
    return np.asarray(points * np.exp2(STEP_BITS - exponents)[:, None] + OFFSET_STEPS)


def cell_centres(steps: Floats, exponents: Ints) -> Floats:
    """In the world, for the cells that hold (n, 3) steps."""
    middles = np.floor(steps / 2**STEP_BITS) + 0.5 - OFFSET_STEPS / 2**STEP_BITS
    return np.asarray(middles * np.exp2(exponents)[:, None])


def wrapped(steps: Floats) -> NDArray[np.uint32]:
    """Rounded down."""
    return np.floor(np.fmod(steps, 2.0**32)).astype(np.int64).astype(np.uint32)


def cell_hashes(cells: NDArray[np.uint32], keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """For (3, n) cells. The low four bits are the place in a 4x4 patch, in any of the three planes."""
    x, y, z = cells & np.uint32(0xFFFFFFFF >> STEP_BITS)
    spread_x, spread_y, spread_z, spread_key = np.array(_SPREADS, np.uint32)
    patches = (x >> 2) * spread_x + (y >> 2) * spread_y + (z >> 2) * spread_z + keys * spread_key
    return np.asarray(patches >> 4 << 4 | (x + z) & 3 | ((y + z) & 3) << 2, np.uint32)


def buckets_of(hashes: NDArray[np.uint32], bits: int) -> Ints:
    """The cells of a patch stay side by side, as neighbouring pixels will read them."""
    return np.asarray(hashes >> (32 - bits) ^ hashes & 15, np.int64)
