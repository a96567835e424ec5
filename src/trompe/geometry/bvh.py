"""A bounding volume hierarchy that answers many queries at once.

Each node has eight children, grouped from the bottom up by `compact_groups`. Queries go down a level at a
time as arrays of (query, node) pairs, so Python's share of the work does not grow with their number.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.grouping import compact_groups

FAN = 8
# Test this many pairs at a time, to stay in the cache.
PAIRS_AT_ONCE = 4096
# Rebuild when refitting has left the leaves this many times the size that they were built with.
MAX_LOOSENESS = 2.0

# Given m queries' indices, and the lows and highs of a node's children for each as (3, FAN, m), which it may
# overwrite: which children may hold an answer, as (FAN, m). An empty box has infinite lows.
NodeTest = Callable[[Ints, Floats, Floats], Bools]


class _Level(NamedTuple):
    """children: (nodes, FAN), indices in the level below, or -1.
    boxes: (nodes, 6, FAN), the children's lows and negated highs, so that one `min` joins boxes.
    slots: for each index below, its position in `children.ravel()`.
    """

    children: Ints
    boxes: Floats
    slots: Ints


class Bvh:
    """Over AABBs, given by (n, 3) lows and highs. One whose lows are infinite is never found."""

    def __init__(self, lows: Floats, highs: Floats) -> None:
        self._build(np.hstack([lows, -highs], dtype=np.float64))

    @classmethod
    def of_triangles(cls, a: Floats, b: Floats, c: Floats) -> "Bvh":
        """Given their (n, 3) corners."""
        return cls(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))

    def __len__(self) -> int:
        return len(self._levels[0].slots)

    def refit(self, items: Ints, lows: Floats, highs: Floats) -> None:
        """Move some boxes. Items past the end are added."""
        boxes = np.hstack([lows, -highs], dtype=np.float64)
        if len(items) and (needed := int(items.max()) + 1) > len(self):
            everything = np.full((max(needed, len(self) * 5 // 4), 6), np.inf)
            everything[: len(self)], everything[items] = self._leaves(), boxes
            self._build(everything)
            return
        for level in self._levels:
            nodes, children = np.divmod(level.slots[items], FAN)
            items = np.unique(nodes)
            before = level.boxes[items].min(axis=2)
            level.boxes[nodes, :, children] = boxes
            boxes = level.boxes[items].min(axis=2)
            if level is self._levels[0]:
                self._size += _total_size(boxes) - _total_size(before)
        if self._size > MAX_LOOSENESS * self._built_size:
            self._build(self._leaves())

    def overlaps(self, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
        """Every (query, item) whose boxes touch, by rising query."""
        limits = np.hstack([highs, -lows])[:, :, None]

        def touching(queries: Ints, boxes: Floats) -> Bools:
            # A node's eight answers fill one word, and so are combined in one step.
            words = (boxes <= limits.take(queries, axis=0)).view(np.uint64)[..., 0].T
            return np.asarray(words[0] & words[1] & words[2] & words[3] & words[4] & words[5]).view(bool)

        return self._descend(len(lows), touching)

    def pairs(self, count: int, test: NodeTest) -> tuple[Ints, Ints]:
        """Every (query, item) that passes `test` all the way down, for `count` queries of any shape."""

        def passing(queries: Ints, boxes: Floats) -> Bools:
            sides = np.moveaxis(boxes, 0, -1).copy()
            is_solid = sides[0] < np.inf
            return np.asarray(is_solid & test(queries, sides[:3], np.negative(sides[3:], out=sides[3:]))).T

        return self._descend(count, passing)

    def _descend(self, count: int, test: Callable[[Ints, Floats], Bools]) -> tuple[Ints, Ints]:
        queries: Ints = np.arange(count if len(self) else 0)
        nodes: Ints = np.zeros_like(queries)
        for level in reversed(self._levels):
            passed = [np.zeros(0, np.int64)]
            for start in range(0, len(queries), PAIRS_AT_ONCE):
                some = slice(start, start + PAIRS_AT_ONCE)
                boxes = level.boxes.take(nodes[some], axis=0)
                passed.append(np.flatnonzero(test(queries[some], boxes)) + start * FAN)
            slots = np.concatenate(passed)
            queries, nodes = queries[slots // FAN], level.children.take(nodes, axis=0).take(slots)
        return queries, nodes

    def _leaves(self) -> Floats:
        nodes, children = np.divmod(self._levels[0].slots, FAN)
        return self._levels[0].boxes[nodes, :, children]

    def _build(self, boxes: Floats) -> None:
        self._levels: list[_Level] = []
        while not self._levels or len(boxes) > 1:
            children = _grouped(boxes)
            slots = np.zeros(len(boxes) + 1, np.int64)
            slots[children.ravel()] = np.arange(children.size)
            by_child = np.vstack([boxes, np.full(6, np.inf)]).take(children.T, axis=0)
            self._levels.append(_Level(children, np.moveaxis(by_child, 0, -1).copy(), slots[:-1]))
            boxes = np.minimum.reduce(by_child)
            if len(self._levels) == 1:
                self._size = self._built_size = _total_size(boxes)


def _grouped(boxes: Floats) -> Ints:
    """(nodes, FAN) indices of neighbouring boxes, with the empty ones last."""
    is_empty = boxes[:, 0] == np.inf
    solid = np.flatnonzero(~is_empty)
    kept = boxes.take(solid, axis=0)
    order = compact_groups(np.subtract(kept[:, :3], kept[:, 3:], order="F"), FAN).ravel()[: len(solid)]
    padding = np.full(-len(boxes) % FAN, -1)
    return np.concatenate([solid[order], np.flatnonzero(is_empty), padding]).reshape(-1, FAN)


def _total_size(boxes: Floats) -> float:
    return float(np.maximum(-boxes[:, :3] - boxes[:, 3:], 0).sum())
