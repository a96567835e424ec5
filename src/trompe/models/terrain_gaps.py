"""Gaps in a grid of heights. Small ones are filled from their rims, and the rest have no ground."""

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats
from trompe.models.map_frames import gdal

# A gap is small if it has at most this share of the samples, which is taken to be between these numbers.
SMALL_SHARE, SMALL_LIMITS = 1 / 400, (16, 2500)

# Samples a side of the grid on which large gaps are filled.
COARSE_SIDE = 128


def fill_gaps(heights: Floats, notes: list[str]) -> Bools | None:
    """Put a height in the place of each NaN. Returns which cells have ground, or None if all do.

    Large gaps get rough heights too, so that every query has an answer.
    """
    if not np.isnan(heights.min()):
        return None
    from rasterio.features import sieve

    known = ~np.isnan(heights)
    largest = min(int(np.clip(heights.size * SMALL_SHARE, *SMALL_LIMITS)), heights.size // 3)
    with gdal():
        is_ground = sieve(known.view(np.uint8), largest + 1).view(bool) | known
    cells = is_ground[1:] & is_ground[:-1]
    cells = cells[:, 1:] & cells[:, :-1]
    if not cells.any():
        raise TrompeError("heights has too few samples with data to make any ground; check its no-data value")
    if has_holes := not cells.all():
        step = -(-max(heights.shape) // COARSE_SIDE)
        coarse = np.nan_to_num(
            _filled(heights[::step, ::step], COARSE_SIDE * 2), nan=heights.flat[known.argmax()]
        )
        rough = coarse.repeat(step, 0).repeat(step, 1)[: len(heights), : heights.shape[1]]
        np.copyto(heights, rough, where=~is_ground)
        notes.append(f"{1 - cells.mean():.1%} of the terrain has no heights, and is left out")
    if count := np.count_nonzero(small := is_ground & ~known):
        heights[small] = _filled(heights, largest)[small]
        notes.append(f"the terrain lacks {count:,} of its heights, which are filled in from their neighbours")
    return cells if has_holes else None


def _filled(heights: Floats, distance: int) -> Floats:
    """Each NaN is replaced by a mean of the nearest heights within `distance` samples."""
    from rasterio.fill import fillnodata

    return np.asarray(fillnodata(heights.astype(np.float32), ~np.isnan(heights), distance))
