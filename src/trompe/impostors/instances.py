"""The instances of a Scatter, grouped into chunks of neighbours that are culled and uploaded together.

Each instance has a *row* in the table, and a *slot* in a chunk. The order of drawing and the thinning of
splats go by chunk, so chunks must depend on the instances alone and not on the edits that led to them. They
are the groups in the leaves of regions.py. An edit is only noted; the chunks follow when they are next read.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from trompe.geometry.arrays import Floats, Ints, starts_of
from trompe.geometry.transforms import compose, rotate
from trompe.impostors.regions import CHUNK, edited, region_of
from trompe.scene.items import Items, Rows, Values

# Work on this many chunks at a time, to stay in the cache and keep temporary arrays small.
CHUNKS_AT_ONCE = 256
# In an empty slot, and as the chunk of a row that is in none.
NONE = -1
# On the GPU, offsets are whole numbers of steps, this many to a chunk's half size. They are finer than
# floats, which matters when one stray instance stretches a chunk from the origin to map coordinates.
STEPS = 1 << 29
_NO_ROWS = np.zeros(0, np.int32)


class Chunks:
    """slots: (chunks, CHUNK) rows, or NONE.
    centres, half_sizes: (3, chunks), the AABB of each.
    radii: of each chunk's largest instance, or 0 if it has none.
    tilts: the furthest that any of its instances leans from upright, in radians.
    counts, first_ids: how many instances it has, and the least of their ids.
    revisions: the `Instances.revision` at which each last changed.
    order: the chunks in use, in the order that grouping all instances from the start would give.
    """

    def __init__(self, count: int = 0) -> None:
        self.slots = np.full((count, CHUNK), NONE, np.int32)
        self.centres, self.half_sizes = np.zeros((2, 3, count))
        self.radii, self.tilts = np.zeros((2, count))
        self.counts, self.first_ids, self.revisions = np.zeros((3, count), np.int64)
        self.order: Ints = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self.slots)

    def extend(self, count: int) -> None:
        """Add empty chunks."""
        for name, more in vars(Chunks(count)).items():
            axis = 0 if name == "slots" else -1
            setattr(self, name, np.concatenate([getattr(self, name), more], axis=axis))


class Instances(Items):
    """Copies of a model that fits in a sphere of `radius` about `centre`.

    columns: they include positions, rotation (unit quaternions) and scale.
    """

    def __init__(self, limit: int, centre: Floats, radius: float, /, **columns: DTypeLike) -> None:
        super().__init__(limit, chunk="i4", **columns)
        self._centre, self._radius = centre, radius
        self._chunks_revision = 0
        self._ranges: dict[str, tuple[int, tuple[float, float]]] = {}
        self._ungroup()

    @property
    def chunks(self) -> Chunks:
        if self._chunks_revision < self.revision:
            if self._grouped_rows < self.rows_used or self._left:
                self._regroup()
            changed = np.flatnonzero(self._chunks.revisions > self._chunks_revision)
            for start in range(0, len(changed), CHUNKS_AT_ONCE):
                self._measure(changed[start : start + CHUNKS_AT_ONCE])
            self._chunks_revision = self.revision
        return self._chunks

    def add(self, count: int, values: Values) -> Ints:
        return super().add(count, {**values, "chunk": np.array([NONE])})

    def update(self, rows: Rows, values: Values) -> None:
        if self._grouped_rows and "id" not in values:
            self._note_edit(np.r_[rows], leaves_chunk="positions" in values or "alive" in values)
        super().update(rows, values)

    def remove(self, rows: Rows) -> None:
        super().remove(rows)
        if self.renumbered == self.revision:
            self._ungroup()

    def joined(self, parts: Sequence[Self], first_ids: Ints) -> Self:
        """Each part keeps its own chunks, so it is drawn as it would be alone."""
        own = [part.chunks for part in parts]
        whole, lengths = super().joined(parts, first_ids), np.array([*map(len, own)])
        whole._chunks, whole._chunks_revision = (chunks := Chunks()), whole.revision
        whole._ranges = {}
        for name in vars(chunks):
            arrays = [getattr(each, name) for each in own]
            setattr(chunks, name, np.concatenate(arrays, axis=0 if name == "slots" else -1))
        first_rows = starts_of(np.array([part.rows_used for part in parts]))
        chunks.slots += first_rows.repeat(lengths)[:, None] * (chunks.slots != NONE)
        chunks.first_ids += first_ids.repeat(lengths)
        chunks.order += starts_of(lengths).repeat([len(each.order) for each in own])
        chunks.revisions[:] = whole.revision
        return whole

    def range_of(self, column: str) -> tuple[float, float]:
        """The least and the greatest value that any instance has; zeros if there are none."""
        revision, ends = self._ranges.get(column, (-1, (0.0, 0.0)))
        if self.has_changed((column, "alive"), revision):
            values = self.live(column)
            ends = (float(values.min()), float(values.max())) if self.count else (0.0, 0.0)
            self._ranges[column] = self.revision, ends
        return ends

    def take(self, column: str, rows: Ints) -> NDArray[Any]:
        """`self[column][rows]`, but several times quicker."""
        return self[column].take(rows, axis=0)

    def centres(self, rows: Ints, rotations: Floats, scales: Floats) -> Floats:
        """(3, n): the centres of those rows' spheres, given their (n, 4) rotations and (n, 3) scales."""
        offsets = rotate(np.asfortranarray(rotations), np.multiply(scales, self._centre, order="F"))
        return np.asarray(np.add(self.take("positions", rows).T, offsets.T, order="C"))

    def placements(self, chunks: Ints) -> tuple[Ints, Floats]:
        """The rows of the instances in those chunks, and their (n, 3, 4) transforms."""
        slots = self.chunks.slots[chunks]
        rows = slots[slots != NONE]
        matrices = compose(*(self.take(name, rows) for name in ("positions", "rotation", "scale")))
        return rows, matrices[:, :3]

    def _ungroup(self) -> None:
        self._chunks, self._region = Chunks(), region_of(_NO_ROWS, np.zeros((3, 0)))
        # The rows from this one on were added after the last grouping.
        self._grouped_rows = 0
        # The rows that have moved or been removed since then, and where they were.
        self._left: list[tuple[Ints, Floats]] = []

    def _note_edit(self, rows: Ints, leaves_chunk: bool) -> None:
        if leaves_chunk and 2 * len(rows) > self.count:
            self._ungroup()
            return
        rows = rows[self["chunk"][rows] != NONE]
        self._chunks.revisions[self["chunk"][rows]] = self.revision + 1
        if leaves_chunk and len(rows):
            self["chunk"][rows] = NONE
            self._left.append((rows, self.take("positions", rows)))

    def _regroup(self) -> None:
        """Bring the regions up to date, and put their new leaves' groups into chunks."""
        left, points = map(np.concatenate, zip((_NO_ROWS, np.zeros((0, 3))), *self._left, strict=True))
        added = np.arange(self._grouped_rows, self.rows_used, dtype=np.int32)
        # An edit may name a row twice, and a later one may have removed it.
        moved = np.sort(left)
        arrived = np.concatenate([moved[np.diff(moved, prepend=NONE) > 0], added], dtype=np.int32)
        self._region = edited(self._region, self["positions"], left, points.T, arrived[self.alive[arrived]])
        self._grouped_rows, self._left = self.rows_used, []

        chunks, leaves = self._chunks, list(self._region.leaves())
        kept = np.concatenate([leaf.chunks for leaf in leaves])
        new_leaves = [leaf for leaf in leaves if len(leaf.groups)]
        needed = np.array([len(leaf.groups) - len(leaf.chunks) for leaf in new_leaves], np.int64)
        if (lacking := len(kept) + needed.sum() - len(chunks)) > 0:
            chunks.extend(lacking)
        *shares, spare = np.split(np.delete(np.arange(len(chunks)), kept), np.cumsum(needed))
        self._fill(spare, np.full((len(spare), CHUNK), NONE))
        for leaf, share in zip(new_leaves, shares, strict=True):
            leaf.chunks = np.concatenate([leaf.chunks, share])
            self._fill(leaf.chunks, leaf.groups)
            leaf.groups = _NO_ROWS
        chunks.order = np.concatenate([leaf.chunks for leaf in leaves])

    def _fill(self, chunks: Ints, slots: Ints) -> None:
        """A chunk that gets the rows that it had, unedited, is not measured or uploaded again."""
        revisions = self._chunks.revisions
        changed = (self._chunks.slots[chunks] != slots).any(axis=1)
        changed |= revisions[chunks] > self._chunks_revision
        chunks, slots = chunks[changed], slots[changed]
        revisions[chunks], self._chunks.slots[chunks] = self.revision, slots
        used = slots.ravel() != NONE
        self["chunk"].put(slots.ravel()[used], chunks.repeat(CHUNK)[used])

    def _measure(self, some: Ints) -> None:
        chunks, slots = self._chunks, self._chunks.slots[some]
        chunks.counts[some] = counts = np.count_nonzero(slots != NONE, axis=1)
        # An empty slot stands in as a copy of a full one, which leaves the bounds as they are.
        rows = np.where(slots == NONE, slots.max(axis=1, keepdims=True), slots).ravel().astype(np.intp)
        rotations, scales = self.take("rotation", rows), self.take("scale", rows)
        centres, firsts = self.centres(rows, rotations, scales), np.arange(0, len(rows), CHUNK)
        # `reduceat` is quicker than a reduction along a short axis.
        low, high = (end.reduceat(centres, firsts, axis=1) for end in (np.minimum, np.maximum))
        radii = np.maximum.reduceat(scales.ravel(), 3 * firsts) * (counts > 0) * self._radius
        leans = np.maximum.reduceat(rotations[:, 0] ** 2 + rotations[:, 2] ** 2, firsts)
        chunks.centres[:, some] = (low + high) / 2
        chunks.half_sizes[:, some] = ((high - low) / 2 + radii) * (counts > 0)
        chunks.radii[some] = radii
        chunks.tilts[some] = 2 * np.arcsin(np.sqrt(leans.clip(max=1)))
        chunks.first_ids[some] = self["id"][np.minimum.reduceat(rows, firsts)]
