"""Ordering points so that each run of them is compact.

This is sort-tile-recursive packing (Leutenegger, Lopez and Edgington, 1997): sort along the longest axis
and cut into slabs, then do the same within each slab along the next.
"""

import math

import numpy as np

from trompe.geometry.arrays import Floats, Ints


def compact_groups(points: Floats, size: int) -> Ints:
    """Indices of (n, 3) points as (groups, size). Only the last group is short, and is padded with -1."""
    count = len(points)
    groups = -(-count // size)
    order = np.arange(count)
    extents = np.array([_spread(points[:, axis]) for axis in range(3)]) if count else np.zeros(3)
    run = groups
    axes = np.argsort(-extents, kind="stable").tolist()
    while run > 1:
        axis = axes.pop(0)
        values = points[order, axis]
        whole = count - count % (run * size)
        ranks = np.argsort(values[:whole].reshape(-1, run * size), axis=1)
        ranks += np.arange(0, whole, run * size)[:, None]
        order = order[np.concatenate([ranks.ravel(), whole + np.argsort(values[whole:])])]
        run = -(-run // _slabs(run, extents[axis], extents[axes]))
    return np.concatenate([order, np.full(groups * size - count, -1)]).reshape(groups, size)


def _spread(values: Floats) -> float:
    """The range of a sample of the values, but for a few strays."""
    sample = np.sort(values[:: max(len(values) // 4096, 1)])
    strays = len(sample) // 100
    return float(sample[-1 - strays] - sample[strays])


def _slabs(groups: int, extent: float, others: Floats) -> int:
    """Into how many slabs to cut `groups` along an axis, for them to end up near cubes."""
    for used in range(len(others), 0, -1):
        side = (extent * others[:used].prod() / groups) ** (1 / (used + 1))
        if 0 < 2 * side <= others[used - 1]:
            return min(max(math.ceil(extent / side), 1), groups)
    return groups
