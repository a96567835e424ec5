"""The points of a grid that lie inside triangles, found a row at a time."""

from collections.abc import Iterator

import numpy as np

from trompe.geometry.arrays import Floats, Ints, starts_of, unroll

# To bound memory, and stay near the cache.
AT_ONCE = 1 << 17


def grid_points(triangles: Floats) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Batches of (triangle, x, y), for all whole x and y inside (n, 3, 2) triangles of either winding.

    A point on an edge that two triangles share belongs to one of them.
    """
    by_height = np.take_along_axis(triangles, np.argsort(triangles[..., 1:], axis=1), axis=1)
    first_rows, last_rows = np.ceil(by_height[:, ::2, 1]).astype(np.int64).T
    for owners, steps in _unrolled_in_batches(last_rows - first_rows):
        low, middle, high = by_height[owners].swapaxes(0, 1)
        y = first_rows[owners] + steps
        is_below = (y < middle[:, 1])[:, None]
        short_edge = np.where(is_below, low, middle), np.where(is_below, middle, high)
        ends = np.ceil([_crossing(low, high, y), _crossing(*short_edge, y)]).astype(np.int64)
        lefts = ends.min(axis=0)
        for spans, offsets in _unrolled_in_batches(ends.max(axis=0) - lefts):
            yield owners[spans], lefts[spans] + offsets, y[spans]


def signed_areas(triangles: Floats) -> Floats:
    """Of (n, 3, 2); negative for a clockwise one."""
    (ax, ay), (bx, by) = (triangles[:, 1:] - triangles[:, :1]).transpose(1, 2, 0)
    return np.asarray((ax * by - ay * bx) / 2)


def _crossing(low: Floats, high: Floats, y: Ints) -> Floats:
    return np.asarray(low[:, 0] + (y - low[:, 1]) / (high[:, 1] - low[:, 1]) * (high[:, 0] - low[:, 0]))


def _unrolled_in_batches(counts: Ints) -> Iterator[tuple[Ints, Ints]]:
    starts = np.unique(starts_of(counts) // AT_ONCE, return_index=True)[1].tolist()
    for start, stop in zip(starts, [*starts[1:], len(counts)], strict=False):
        runs, offsets = unroll(counts[start:stop])
        yield start + runs, offsets
