"""Maps of points per square metre, which say where `Terrain.scatter` puts them."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats
from trompe.models.gis.layers import Site, read_layer
from trompe.models.gis.rasters import is_raster, pixel_centres
from trompe.models.images import ImageLike

# Cells a side, in which the share that `where` allows is measured.
SHARE_CELLS = 512


def density_map(
    density: float | ImageLike | None, peak: float | None, count: int | None, site: Site
) -> Floats:
    """(rows, columns) points per square metre; with a `count`, only their proportions matter."""
    if density is None and count is None:
        raise TrompeError("scatter needs a density, in points per square metre, or a count; give one")
    is_number = isinstance(density, int | float | np.number) or getattr(density, "shape", None) == ()
    if count is not None and (is_number or peak is not None):
        raise TrompeError(
            f"count and {'density' if is_number else 'peak'} both say how many; give one of them"
        )
    if density is None or is_number:
        if peak is not None:
            raise TrompeError("peak is the density of white in a map; leave it out, or give a map as density")
        return np.full((1, 1), 1 if density is None else number("density", density, 0))
    grey = read_layer("density", cast(ImageLike, density), site, classes=False).grey
    if grey.is_picture or is_raster(density):  # Nothing grows where it is transparent, or has no data.
        np.nan_to_num(grey.values, copy=False)
    grey.require(np.isfinite(grey.values) & (grey.values >= 0), "be 0 or more", "put 0 where nothing grows")
    if peak is not None:
        return grey.fractions("peak") * number("peak", peak, 0)
    if count is None and (grey.is_picture or grey.white > 1):
        raise TrompeError(f"{grey.label}: its greys have no unit; give peak, the density of white, or count")
    return grey.values.astype(np.float64, copy=False)


def cropped(densities: Floats, corners: Floats, region: Floats) -> tuple[Floats, Floats]:
    """The part of a map that holds `region`, and its (2, 2) corners. Cells are split for a close fit."""
    cell = (corners[1] - corners[0]) / densities.shape[::-1]
    splits = np.ceil(32 * cell / (region[1] - region[0]))
    low, high = (region - corners[0]) / cell * splits
    ends = np.array([np.floor(low), np.minimum(np.ceil(high), splits * densities.shape[::-1])])
    columns, rows = (np.arange(*ends[:, axis]) // splits[axis] for axis in (0, 1))
    return densities[np.ix_(rows.astype(np.intp), columns.astype(np.intp))], corners[0] + ends * cell / splits


def on_one_grid(densities: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Both maps on a grid about as fine as the finer. Density's cells are only split, so its edges stay."""
    for axis in (0, 1):
        densities = densities.repeat(max(round(share.shape[axis] / densities.shape[axis]), 1), axis)
        have, want = share.shape[axis], densities.shape[axis]
        if have != want:
            edges = np.arange(want + 1) * have / want
            cell = np.minimum(edges.astype(np.intp), have - 1)
            beyond = np.expand_dims(cell + 1 - edges, 1 - axis)
            totals = share.cumsum(axis).take(cell, axis) - beyond * share.take(cell, axis)
            share = np.diff(totals, axis=axis) * (want / have)
    return densities, share


def checked_region(region: ArrayLike, terrain: Floats) -> Floats:
    corners = finite_array("region", region)
    if corners.shape != (2, 2):
        raise TrompeError(f"region must be the least (x, z) and the greatest, not of shape {corners.shape}")
    corners = corners.clip(*terrain)
    if (corners[1] <= corners[0]).any():
        raise TrompeError(
            "region does not overlap the terrain; give its least (x, z) first, with north as -Z"
        )
    return corners


def sampled_share(allowed: Callable[[Floats, Floats], Bools], corners: Floats) -> Floats:
    """About how much of each part of a rectangle is allowed."""
    along = pixel_centres(corners[0], corners[1], 2 * SHARE_CELLS)
    samples = allowed(*(each.ravel() for each in np.meshgrid(*along.T)))
    return np.asarray(samples.reshape(SHARE_CELLS, 2, SHARE_CELLS, 2).mean(axis=(1, 3)))
