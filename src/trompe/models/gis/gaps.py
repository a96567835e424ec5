"""Gaps in a grid of heights. Small ones are filled from their rims, and the rest have no ground."""

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats
from trompe.models.gis.map_frames import gdal

# A gap is small if it has at most this share of the samples, which is taken to be between these numbers.
SMALL_SHARE, SMALL_LIMITS = 1 / 400, (16, 2500)

# Each makes a filled sample the mean of its neighbours. GDAL's own would pass over the whole grid.
SMOOTHING_PASSES = 30


def fill_gaps(heights: Floats, notes: list[str]) -> Bools | None:
    """Put a height in the place of each NaN. Returns which cells have ground, or None if all do.

    Large gaps get rough heights too, so that every query has an answer.
    """
    if not np.isnan(heights.min()):
        return None
    from rasterio.features import sieve
    from rasterio.fill import fillnodata

    known = ~np.isnan(heights)
    largest = min(int(np.clip(heights.size * SMALL_SHARE, *SMALL_LIMITS)), heights.size // 3)
    with gdal():
        is_ground = sieve(known.view(np.uint8), largest + 1).view(bool) | known
    cells = is_ground[1:] & is_ground[:-1]
    cells = cells[:, 1:] & cells[:, :-1]
    if not cells.any():
        raise TrompeError("heights has too few samples with data to make any ground; check its no-data value")
    _spread(heights)
    if count := np.count_nonzero(small := is_ground & ~known):
        heights[small] = fillnodata(heights.astype(np.float32), known | ~is_ground, largest)[small]
        _smooth(heights, small)
        notes.append(f"the terrain lacks {count:,} of its heights, which are filled in from their neighbours")
    if cells.all():
        return None
    notes.append(f"{1 - cells.mean():.1%} of the terrain has no heights, and is left out")
    return np.asarray(cells)


def _smooth(heights: Floats, chosen: Bools) -> None:
    indices = np.flatnonzero(chosen)
    rows, columns = np.divmod(indices, heights.shape[1])
    steps = ((-1, 0), (1, 0), (0, -1), (0, 1))
    around = [
        np.ravel_multi_index((rows + down, columns + east), heights.shape, "clip") for down, east in steps
    ]
    for _ in range(SMOOTHING_PASSES):
        heights.put(indices, sum(heights.take(each) for each in around) / 4)


def _spread(heights: Floats) -> None:
    """Give each NaN a height from nearby. Far into a gap, whole blocks share one."""
    if np.isnan(heights.min()):
        quarters = [heights[row::2, column::2] for row, column in np.ndindex(2, 2)]
        coarse = quarters[0].copy()
        parts = [coarse[: len(quarter), : quarter.shape[1]] for quarter in quarters]
        for part, quarter in zip(parts, quarters, strict=True):
            np.fmax(part, quarter, out=part)
        _spread(coarse)
        for part, quarter in zip(parts, quarters, strict=True):
            np.copyto(quarter, part, where=np.isnan(quarter))
