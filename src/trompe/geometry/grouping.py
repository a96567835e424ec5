"""Ordering points so that each run of them is compact.

This is sort-tile-recursive packing (Leutenegger, Lopez and Edgington, 1997): sort along the longest axis
and cut into slabs, then do the same within each slab along the next.
"""

import math

import numpy as np

from trompe.geometry.arrays import Floats, Ints


def compact_groups(points: Floats, size: int) -> Ints:
    """Indices of (n, 3) finite points as (groups, size). The last group is padded with -1."""
    count = len(points)
    groups = -(-count // size)
    extents = _spreads(points) if count else np.zeros(3)
    axes = np.argsort(-extents, kind="stable")
    # A point's index replaces the last bits of its coordinate. Sorting these keys is three times as quick as
    # `argsort`, and settles ties alike on every machine.
    index_bits = (1 << count.bit_length()) - 1
    order = np.arange(count)
    for axis, run in zip(axes, _runs(groups, extents[axes]), strict=False):
        values = points[:, axis].take(order).astype(np.float64, copy=False)
        # Floats that are not negative sort as their bits do.
        keys = (values - values.min()).view(np.int64)
        keys &= ~index_bits
        keys |= order
        whole = count - count % (run * size)
        keys[:whole].reshape(-1, run * size).sort(axis=1)
        keys[whole:].sort()
        order = keys & index_bits
    return np.concatenate([order, np.full(groups * size - count, -1)]).reshape(groups, size)


def _runs(groups: int, extents: Floats) -> list[int]:
    """How many groups are sorted together along each axis in turn. Each is a whole number of the next."""
    if groups <= 1:
        return []
    inner = _runs(-(-groups // _slabs(groups, extents[0], extents[1:])), extents[1:])
    step = inner[0] if inner else 1
    return [-(-groups // step) * step, *inner]


def _spreads(points: Floats) -> Floats:
    """The range along each axis of a sample of the points, but for a few strays."""
    sample = points[:: max(len(points) // 4096, 1)].T.copy()
    sample.sort()
    strays = sample.shape[1] // 100
    return np.asarray(sample[:, -1 - strays] - sample[:, strays], np.float64)


def _slabs(groups: int, extent: float, others: Floats) -> int:
    """Into how many slabs to cut `groups` along an axis, for them to end up near cubes."""
    for used in range(len(others), 0, -1):
        side = (extent * others[:used].prod() / groups) ** (1 / (used + 1))
        if 0 < 2 * side <= others[used - 1]:
            return min(max(math.ceil(extent / side), 1), groups)
    return groups
