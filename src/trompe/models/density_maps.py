"""The ways to say how thickly points are scattered, as one map of points per square metre."""

import numpy as np

from trompe.arguments import number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.grey_maps import load_grey_map
from trompe.models.images import ImageLike


def density_map(density: float | ImageLike | None, peak: float | None, count: int | None) -> Floats:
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
    grey = load_grey_map("density", density)
    if grey.is_picture:  # Nothing was painted where it is transparent.
        np.nan_to_num(grey.values, copy=False)
    grey.require(np.isfinite(grey.values) & (grey.values >= 0), "be 0 or more", "put 0 where nothing grows")
    if peak is not None:
        return grey.fractions("peak") * number("peak", peak, 0)
    if count is None and (grey.is_picture or grey.white > 1):
        raise TrompeError(f"{grey.label}: its greys have no unit; give peak, the density of white, or count")
    return grey.values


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
