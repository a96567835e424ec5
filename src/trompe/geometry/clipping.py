"""Cutting many convex polygons at once, each by its own planes (Sutherland and Hodgman, 1974)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats, Ints, starts_of, take_rows, unroll

# Enough to bring a triangle down to a millionth of its width.
MAX_HALVINGS = 40


class Polygons(NamedTuple):
    """points: (n, k), the corners, polygon after polygon. Every column varies linearly across a polygon.
        They are quickest when stored by column, as arrays.py explains.
    sizes: (m,), how many corners each has.
    labels: (m,), a number for each, which the pieces that are cut from it keep.
    """

    points: Floats
    sizes: Ints
    labels: Ints

    @classmethod
    def of_triangles(cls, corners: Floats, labels: Ints) -> "Polygons":
        """corners: (m, 3, k)."""
        return cls(np.asfortranarray(corners.reshape(-1, corners.shape[2])), np.full(len(corners), 3), labels)

    @classmethod
    def joined(cls, parts: list["Polygons"]) -> "Polygons":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def starts(self) -> Ints:
        return starts_of(self.sizes)

    @property
    def point_labels(self) -> Ints:
        return np.repeat(self.labels, self.sizes)

    @property
    def middles(self) -> Floats:
        """(m, k), the mean of each one's corners."""
        return np.asarray(np.add.reduceat(self.points, self.starts) / self.sizes[:, None])

    def take(self, which: Ints) -> "Polygons":
        sizes = self.sizes[which]
        shifts = np.repeat(self.starts[which] - starts_of(sizes), sizes)
        return Polygons(take_rows(self.points, np.arange(len(shifts)) + shifts), sizes, self.labels[which])

    def parted(self, count: int) -> tuple["Polygons", "Polygons"]:
        """The first so many, and the rest."""
        end = int(self.sizes[:count].sum())
        first = Polygons(self.points[:end], self.sizes[:count], self.labels[:count])
        return first, Polygons(self.points[end:], self.sizes[count:], self.labels[count:])

    def heights(self, planes: Floats) -> Floats:
        """Of each point's first three columns, over its polygon's own of (m, 4) planes."""
        owners = np.repeat(np.arange(len(planes)), self.sizes)
        (x, y, z), (a, b, c, d) = self.points.T[:3], take_rows(planes, owners).T
        return np.asarray(a * x + b * y + c * z + d)

    def cut(self, heights: Floats) -> "Polygons":
        """The parts above a plane, given each point's height over it. What only touches it is dropped."""
        is_above = heights > 0
        if is_above.all():
            return self
        starts, following = self.starts, self._following()
        is_kept, crosses = is_above, is_above != is_above[following]
        if (is_on := heights == 0).any():
            is_kept = is_above | (is_on & np.repeat(np.logical_or.reduceat(is_above, starts), self.sizes))
            crosses &= ~(is_on | is_on[following])
        # Each corner gives itself if it is kept, then the point where the next edge crosses, if it does.
        outputs = is_kept.view(np.int8) + crosses.view(np.int8)
        ends, edges = np.cumsum(outputs), np.flatnonzero(crosses)
        nexts = following[edges]
        here, there = take_rows(self.points, edges), take_rows(self.points, nexts)
        shares = heights[edges] / (heights[edges] - heights[nexts])
        points = take_rows(self.points, np.repeat(np.arange(len(outputs)), outputs))
        cut_rows = ends[edges] - 1
        for column, crossings in zip(points.T, (here + shares[:, None] * (there - here)).T, strict=True):
            column[cut_rows] = crossings
        sizes = np.diff(ends[starts + self.sizes - 1], prepend=0)
        return Polygons(points, sizes[sizes > 0], self.labels[sizes > 0])

    def split(self, heights: Floats) -> "Polygons":
        """The parts on both sides of a plane. What lies in it is kept once."""
        heights = heights + np.repeat(~np.logical_or.reduceat(heights != 0, self.starts), self.sizes)
        return Polygons.joined([self.cut(heights), self.cut(-heights)])

    def bisected(self, priority: Callable[[Floats, Ints], Floats], most: float = np.inf) -> "Polygons":
        """Triangles, each halved across its edge of highest priority, until none has any or there are `most`.

        priority: given (t, 3, k) corners and their labels, a number for the edge that starts at each corner,
            which is 0 to leave it. If that depends on the edge alone, no cracks open.
        """
        fans, polygons = self.fans()
        corners, labels = np.ascontiguousarray(self.points).take(fans, axis=0), self.labels[polygons]
        if not len(labels):
            return self
        done: list[Polygons] = []
        count, edges = len(labels), priority(corners, labels)
        while edges.any() and len(done) < MAX_HALVINGS and count < most:
            # The highest priorities go first, so that stopping early leaves even triangles.
            needs = np.maximum.reduce(edges.T)
            now = needs > (needs.max() / 2 if most < np.inf else 0)
            later, is_done = (needs > 0) & ~now, needs == 0
            done.append(Polygons.of_triangles(corners[is_done], labels[is_done]))
            a, b, c = corners[np.flatnonzero(now), (edges[now].argmax(axis=1) + np.arange(3)[:, None]) % 3]
            middles, halved = (a + b) / 2, np.tile(labels[now], 2)
            halves = np.concatenate([np.stack([a, middles, c], axis=1), np.stack([middles, b, c], axis=1)])
            edges = np.concatenate([edges[later], priority(halves, halved)])
            corners, labels = np.concatenate([corners[later], halves]), np.append(labels[later], halved)
            count += len(middles)
        return Polygons.joined([*done, Polygons.of_triangles(corners, labels)])

    def areas(self) -> Floats:
        """(m,), in the plane of the first two columns; negative for a clockwise polygon."""
        starts = self.starts
        x, y = (column - np.repeat(column[starts], self.sizes) for column in self.points.T[:2])
        # Taken from the first corner, the edge that closes a polygon adds nothing, wherever it leads.
        return np.asarray(np.add.reduceat(x * np.roll(y, -1) - y * np.roll(x, -1), starts) / 2)

    def fans(self) -> tuple[Ints, Ints]:
        """Triangles that cover them: (t, 3) rows of `points`, and the polygon of each."""
        polygons, steps = unroll(self.sizes - 2)
        firsts = self.starts[polygons]
        return np.column_stack([firsts, firsts + steps + 1, firsts + steps + 2]), polygons

    def _following(self) -> Ints:
        following, starts = np.arange(1, len(self.points) + 1), self.starts
        following[starts + self.sizes - 1] = starts
        return following
