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
    axes = np.argsort(-extents, kind="stable")
    for axis, run in zip(axes, _runs(groups, extents[axes]), strict=False):
        values = points[order, axis]
        whole = count - count % (run * size)
        ranks = np.argsort(values[:whole].reshape(-1, run * size), axis=1)
        ranks += np.arange(0, whole, run * size)[:, None]
        order = order[np.concatenate([ranks.ravel(), whole + np.argsort(values[whole:])])]
    return np.concatenate([order, np.full(groups * size - count, -1)]).reshape(groups, size)


def _runs(groups: int, extents: Floats) -> list[int]:
    """How many groups are sorted together along each axis in turn. Each is a whole number of the next."""
    if groups <= 1:
        return []
    inner = _runs(-(-groups // _slabs(groups, extents[0], extents[1:])), extents[1:])
    step = inner[0] if inner else 1
    return [-(-groups // step) * step, *inner]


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
