"""A k-d tree whose shape depends only on where its points are, and never on the edits that put them there.

A region with too many points is cut at a round number near the middle of their box. Few edits change that
number, so most edits rebuild only the leaves that they touch. A leaf packs its points into compact groups.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.grouping import compact_groups

CHUNK = 64
# A group lists its points in bit-reversed order, so that the first few are spread all over it.
SPREAD = np.array([int(f"{slot:06b}"[::-1], 2) for slot in range(CHUNK)])
# An edit groups a whole leaf again, which favours small leaves. But each leaf has one chunk that is not full.
MAX_LEAF_POINTS = 16_384
# Points that are closer than this share of their coordinates, or of a metre, are never cut apart.
LEAST_EXTENT = 1e-9


class Cut(NamedTuple):
    axis: int
    at: float

    def sides(self, points: Floats) -> tuple[Ints, Ints]:
        """The indices of the (3, n) points that are below it, and of the others."""
        is_below = points[self.axis] < self.at
        return np.flatnonzero(is_below), np.flatnonzero(~is_below)


def _none() -> Ints:
    return np.zeros(0, np.int32)


@dataclass(eq=False)
class Region:
    """A leaf has `rows`, which rise. Any other has a `cut`, and the `halves` below it and above.

    box: (2, 3), round its points.
    groups: a new leaf's rows as (n, CHUNK), padded with -1. The owner moves them into `chunks`.
    """

    count: int
    box: Floats
    rows: Ints = field(default_factory=_none)
    groups: Ints = field(default_factory=_none)
    chunks: Ints = field(default_factory=_none)
    cut: Cut | None = None
    halves: tuple["Region", ...] = ()

    def leaves(self) -> Iterator["Region"]:
        if not self.halves:
            yield self
        for half in self.halves:
            yield from half.leaves()


def region_of(rows: Ints, points: Floats) -> Region:
    """points: (3, n), those of the rising `rows`."""
    box = np.array([points.min(axis=1, initial=np.inf), points.max(axis=1, initial=-np.inf)])
    if (cut := _cut_for(len(rows), box)) is None:
        groups = compact_groups(points.T, CHUNK).take(SPREAD, axis=1)
        return Region(len(rows), box, rows, np.append(rows, np.int32(-1)).take(groups))
    halves = (region_of(rows.take(side), points.take(side, axis=1)) for side in cut.sides(points))
    return Region(len(rows), box, cut=cut, halves=tuple(halves))


def edited(region: Region, positions: Floats, leaving: Ints, left_points: Floats, arriving: Ints) -> Region:
    """What `region_of` would give without some rows and with others, sharing the leaves that stay the same.

    positions: (n, 3), where every row is now. left_points: (3, n), where those that are `leaving` were.
    """
    if not len(leaving) and not len(arriving):
        return region
    if region.cut is None:
        rows = np.concatenate([np.delete(region.rows, np.searchsorted(region.rows, leaving)), arriving])
    else:
        sides = region.cut.sides(left_points), region.cut.sides(positions[arriving].T)
        below, above = (
            edited(half, positions, leaving[left], left_points[:, left], arriving[arrived])
            for half, left, arrived in zip(region.halves, *sides, strict=True)
        )
        count = below.count + above.count
        box = np.array([np.minimum(below.box[0], above.box[0]), np.maximum(below.box[1], above.box[1])])
        if _cut_for(count, box) == region.cut:
            return Region(count, box, cut=region.cut, halves=(below, above))
        rows = np.concatenate([leaf.rows for half in (below, above) for leaf in half.leaves()])
    rows.sort()
    rebuilt = region_of(rows, np.ascontiguousarray(positions.take(rows, axis=0).T))
    # A leaf keeps its chunks, so that groups which come out the same need no upload.
    rebuilt.chunks = region.chunks[: len(rebuilt.groups)]
    return rebuilt


def _cut_for(count: int, box: Floats) -> Cut | None:
    if count <= MAX_LEAF_POINTS:
        return None
    extents = box[1] - box[0]
    if extents.max() <= LEAST_EXTENT * max(np.abs(box).max(), 1):
        return None
    # Sides are compared by their power of two, so that those of a square do not keep swapping as the longest.
    step = 2.0 ** math.floor(math.log2(extents.max())) / 2
    axis = int(np.argmax(extents >= 2 * step * (1 - LEAST_EXTENT)))
    return Cut(axis, round(box[:, axis].mean() / step) * step)
