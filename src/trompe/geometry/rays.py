"""Many rays against boxes and triangles. A point of a ray is `origin + distance * direction`."""

from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.bvh import Bvh

# Boxes and triangles are grown by this share, so that no ray slips between two that touch.
TOLERANCE = 1e-9


class Rays(NamedTuple):
    """origins, directions: (n, 3). limits: (n,), how far each goes."""

    origins: Floats
    directions: Floats
    limits: Floats

    def take(self, which: Ints | slice) -> "Rays":
        return Rays(*(values[which] for values in self))


def through_boxes(rays: Rays, bvh: Bvh) -> tuple[Ints, Ints]:
    """Every (ray, item) where the ray meets the item's box, by rising ray."""
    origins, directions = np.ascontiguousarray(rays.origins.T), np.ascontiguousarray(rays.directions.T)
    slack = TOLERANCE * (1 + np.abs(origins))
    inverses = 1 / np.where(np.abs(directions) < 1e-100, 1e-100, directions)
    columns = np.array([origins + slack, origins - slack, inverses])

    def meet(which: Ints, lows: Floats, highs: Floats) -> Bools:
        after, before, inverse = columns.take(which, axis=2)[:, :, None]
        lows -= after
        lows *= inverse
        highs -= before
        highs *= inverse
        enters = np.minimum(lows, highs).max(axis=0, initial=0)
        leaves = np.maximum(lows, highs, out=highs).min(axis=0)
        return np.asarray((enters <= leaves) & (enters <= rays.limits[which]))

    return bvh.pairs(len(rays.limits), meet)


def through_triangles(rays: Rays, corners: Floats) -> tuple[Ints, Floats, Floats]:
    """Each ray against its own of (n, 3, 3) triangles, from either side (Möller and Trumbore, 1997).

    Returns which of them meet, at what distance, and the (k, 3) weights of the corners there.
    """
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    offsets = rays.origins - corners[:, 0]
    across_second, across_first = np.cross(rays.directions, second), np.cross(offsets, first)
    with np.errstate(divide="ignore", invalid="ignore"):
        scales = 1 / np.vecdot(first, across_second)
        u, v = np.vecdot(offsets, across_second) * scales, np.vecdot(rays.directions, across_first) * scales
        distances = np.vecdot(second, across_first) * scales
        inside = (np.minimum(u, v) >= -TOLERANCE) & (u + v <= 1 + TOLERANCE)
    met = np.flatnonzero(inside & (distances >= 0) & (distances <= rays.limits))
    return met, distances[met], np.column_stack([1 - u[met] - v[met], u[met], v[met]])
