"""The instances of a Scatter, grouped into chunks of neighbours that are culled and uploaded together.

Each instance has a *row* in the arrays, and a *slot* in a chunk. Shortcuts and the order of drawing go by
chunk, so chunks must depend on the instances alone and not on the edits that led to them. They are the
compact groups within each leaf of regions.py. Edits are only noted, and caught up with on the next use.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.grouping import compact_groups
from trompe.geometry.transforms import compose, rotate
from trompe.gpu.records import Record, share_constants
from trompe.impostors.regions import Region, edited, region_of
from trompe.scene.items import find_rows

CHUNK = 64
EMPTY = 0xFFFFFFFF
share_constants("ChunkConstants", CHUNK=CHUNK)

INSTANCE = Record(
    "Instance",
    offset="array<i32, 3>",  # of its centre from its chunk's, in steps
    item="u32",  # its id, or EMPTY
    rotation="vec2u",  # a quaternion in four signed 16-bit fractions
    scale="array<f32, 3>",
    tint="u32",
)

# Offsets are whole numbers of steps, this many to a chunk's half size. They are finer than floats, which
# matters when one stray instance stretches a chunk from the origin to map coordinates.
STEPS = 1 << 29
# Slots take a chunk's instances in bit-reversed order, so that the first few are spread all over it.
_SPREAD = np.array([int(f"{slot:06b}"[::-1], 2) for slot in range(CHUNK)])
# In the place of a row's slot.
REMOVED, UNSEATED = -1, -2
# Work on this many chunks at a time, to stay in the cache and keep temporary arrays small.
CHUNKS_AT_ONCE = 512


def step_sizes(half_sizes: Floats) -> Floats:
    """The length of a step in each of (3, n) chunks."""
    return np.asarray(np.maximum(half_sizes.max(axis=0), 1e-20) / STEPS)


class Traits(NamedTuple):
    """Per-instance values; in an edit, None leaves one as it is, and a single row serves for all.

    positions: (n, 3) float64. rotations: (n, 4) unit quaternions. scales: (n, 3). tints: (n,) packed.
    """

    positions: Any
    rotations: Any
    scales: Any
    tints: Any


class Chunks:
    """slots: (chunks, CHUNK) rows, or -1.
    centres, half_sizes: (3, chunks), the upright box round each.
    radii: of each chunk's largest instance, or 0 if it has none.
    tilts: the furthest that any of its instances leans from upright, in radians.
    counts, first_ids: how many instances it has, and the least of their ids.
    revisions: the `Instances.revision` at which each last changed.
    order: those in use, as they would come if all were grouped afresh.
    """

    def __init__(self, count: int = 0) -> None:
        self.slots = np.full((count, CHUNK), -1, np.int32)
        self.centres, self.half_sizes = np.zeros((2, 3, count))
        self.radii, self.tilts = np.zeros((2, count))
        self.counts, self.first_ids, self.revisions = np.zeros((3, count), np.int64)
        self.order = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self.slots)

    def extend(self, count: int) -> None:
        """With empty ones."""
        for name, more in vars(Chunks(count)).items():
            setattr(
                self, name, np.concatenate([getattr(self, name), more], axis=0 if name == "slots" else -1)
            )


class Instances:
    """Copies of a thing that fits in a sphere of `radius` about `centre`. Ids rise, and are never reused."""

    def __init__(self, centre: Floats, radius: float) -> None:
        self._centre, self._radius = centre, radius
        self._traits = Traits(
            np.zeros((0, 3)),
            np.zeros((0, 4), np.float32),
            np.zeros((0, 3), np.float32),
            np.zeros(0, np.uint32),
        )
        self._ids = np.zeros(0, np.int64)
        self._slot_of_row = np.zeros(0, np.int64)
        self._rows_used = 0
        self.count = 0
        self.next_id = 0
        self.revision = self._settled_revision = 0
        self._ungroup()

    @property
    def chunks(self) -> Chunks:
        if self._settled_revision < self.revision:
            self._regroup()
            self._measure(np.flatnonzero(self._chunks.revisions > self._settled_revision))
            self._settled_revision = self.revision
        return self._chunks

    def add(self, traits: Traits) -> Ints:
        count = len(traits.positions)
        rows = self._new_rows(count)
        ids = self._ids[rows] = np.arange(self.next_id, self.next_id + count)
        self._store(rows, traits)
        self._slot_of_row[rows] = UNSEATED
        self._arriving.append(np.arange(rows.start, rows.stop))
        self.next_id += count
        self.count += count
        self.revision += 1
        return ids

    def update(self, ids: Ints, traits: Traits) -> None:
        rows = self.rows_of(ids)
        seated = self._touch(rows)
        if traits.positions is not None and len(seated):
            self._arriving.append(self._unseat(seated))
        self._store(rows, traits)

    def remove(self, ids: Ints) -> None:
        rows = np.unique(self.rows_of(ids))
        self._unseat(self._touch(rows))
        self._slot_of_row[rows] = REMOVED
        self.count -= len(rows)
        if self._rows_used > 2 * self.count + CHUNK:
            self._rebuild_rows(self._live_rows(), capacity=self.count)
            self._ungroup()

    def ids(self) -> Ints:
        """Those of every instance, in the order of adding."""
        return self._ids[self._live_rows()]

    def positions(self) -> Floats:
        positions: Floats = self._traits.positions[self._live_rows()]
        return positions

    def rows_of(self, ids: Ints) -> Ints:
        return find_rows(self._ids[: self._rows_used], ids, lambda rows: self._slot_of_row[rows] != REMOVED)

    def records(self, chunks: Ints) -> NDArray[np.void]:
        """The INSTANCE records of those chunks."""
        slots = self.chunks.slots[chunks]
        rows = slots.ravel()
        traits = self._gather(rows)
        centres = self._centres(traits).reshape(-1, CHUNK, 3) - self.chunks.centres[:, chunks].T[:, None]
        centres /= step_sizes(self.chunks.half_sizes[:, chunks])[:, None, None]
        return INSTANCE.pack(
            len(rows),
            offset=np.where(rows[:, None] < 0, 0, np.rint(centres.reshape(-1, 3))),
            item=np.where(rows < 0, EMPTY, self._ids[rows]),
            rotation=np.rint(traits.rotations * 32767).astype(np.int16).view(np.uint32),
            scale=traits.scales,
            tint=traits.tints,
        )

    def placements(self, chunks: Ints) -> tuple[Ints, Floats]:
        """The ids of the instances in those chunks, and their (n, 3, 4) transforms."""
        slots = self.chunks.slots[chunks]
        traits = self._gather(rows := slots[slots >= 0])
        return self._ids[rows], compose(traits.positions, traits.rotations, traits.scales)[:, :3]

    def _live_rows(self) -> Ints:
        return np.flatnonzero(self._slot_of_row[: self._rows_used] != REMOVED)

    def _new_rows(self, count: int) -> slice:
        rows = slice(self._rows_used, self._rows_used + count)
        if rows.stop > len(self._ids):
            self._rebuild_rows(np.arange(self._rows_used), capacity=max(rows.stop, len(self._ids) * 3 // 2))
        self._rows_used = rows.stop
        return rows

    def _rebuild_rows(self, kept: Ints, capacity: int) -> None:
        def rebuilt(array: NDArray[Any]) -> NDArray[Any]:
            fresh = np.zeros((capacity, *array.shape[1:]), array.dtype)
            fresh[: len(kept)] = array[kept]
            return fresh

        self._traits = Traits(*map(rebuilt, self._traits))
        self._ids, self._slot_of_row = rebuilt(self._ids), rebuilt(self._slot_of_row)
        self._rows_used = len(kept)

    def _store(self, rows: Ints | slice, traits: Traits) -> None:
        for stored, given in zip(self._traits, traits, strict=True):
            if given is not None:
                stored[rows] = given

    def _gather(self, rows: Ints) -> Traits:
        return Traits(*(array.take(rows, axis=0) for array in self._traits))

    def _centres(self, traits: Traits) -> Floats:
        return np.asarray(traits.positions + rotate(traits.rotations, traits.scales * self._centre))

    def _touch(self, rows: Ints) -> Ints:
        """Note that those rows are changing, and return the ones that have slots."""
        self.revision += 1
        seated = rows[self._slot_of_row[rows] >= 0]
        self._chunks.revisions[self._slot_of_row[seated] // CHUNK] = self.revision
        return seated

    def _unseat(self, rows: Ints) -> Ints:
        if len(rows):
            self._slot_of_row[rows] = UNSEATED
            self._leaving.append((rows, self._traits.positions.take(rows, axis=0)))
        return rows

    def _ungroup(self) -> None:
        self._chunks, self._region = Chunks(), region_of(np.zeros(0, np.int64), np.zeros((3, 0)))
        self._leaving: list[tuple[Ints, Floats]] = []
        self._arriving = [self._live_rows()]
        self._slot_of_row[self._arriving[0]] = UNSEATED

    def _regroup(self) -> None:
        """Bring the regions up to date with the rows that have come, moved or gone."""
        if not self._arriving and not self._leaving:
            return
        if sum(len(rows) for rows, _ in self._leaving) > self.count / 2:
            self._ungroup()
        no_rows = np.zeros(0, np.int64)
        leaving, points = map(np.concatenate, zip((no_rows, np.zeros((0, 3))), *self._leaving, strict=True))
        arriving = np.sort(np.concatenate([no_rows, *self._arriving]))
        # An edit may name a row twice, and a later one may have removed it.
        arriving = arriving[(np.diff(arriving, prepend=-1) > 0) & (self._slot_of_row[arriving] != REMOVED)]
        region = edited(self._region, self._traits.positions, leaving, points.T, arriving)
        self._seat(list(region.leaves()))
        self._region, self._leaving, self._arriving = region, [], []

    def _seat(self, leaves: list[Region]) -> None:
        """Give the new leaves the chunks that no other has."""
        chunks, fresh = self._chunks, [leaf for leaf in leaves if leaf.chunks is None]
        needed = [-(-leaf.count // CHUNK) for leaf in fresh]
        taken = np.concatenate(
            [np.zeros(0, np.int64), *(leaf.chunks for leaf in leaves if leaf.chunks is not None)]
        )
        if (lacking := len(taken) + sum(needed) - len(chunks)) > 0:
            chunks.extend(lacking)
        *shares, spare = np.split(np.delete(np.arange(len(chunks)), taken), np.cumsum(needed, dtype=np.int64))
        self._fill(spare, np.full((len(spare), CHUNK), -1))
        for leaf, share in zip(fresh, shares, strict=True):
            groups = compact_groups(self._traits.positions.take(leaf.rows, axis=0), CHUNK).take(
                _SPREAD, axis=1
            )
            self._fill(share, np.where(groups < 0, -1, leaf.rows.take(groups)))
            leaf.chunks = share
        chunks.order = np.concatenate([leaf.chunks for leaf in leaves if leaf.chunks is not None])

    def _fill(self, chunks: Ints, slots: Ints) -> None:
        """A chunk that gets the rows that it had is not uploaded again."""
        self._chunks.revisions[chunks[(self._chunks.slots[chunks] != slots).any(axis=1)]] = self.revision
        self._chunks.slots[chunks] = slots
        self._slot_of_row[slots[slots >= 0]] = (chunks[:, None] * CHUNK + np.arange(CHUNK))[slots >= 0]

    def _measure(self, changed: Ints) -> None:
        chunks = self._chunks
        for start in range(0, len(changed), CHUNKS_AT_ONCE):
            some = changed[start : start + CHUNKS_AT_ONCE]
            slots = chunks.slots[some]
            # An empty slot stands in as a copy of a full one, which leaves the bounds as they are.
            rows = np.where(slots < 0, slots.max(axis=1, keepdims=True), slots)
            traits = self._gather(rows.ravel())
            centres = np.ascontiguousarray(self._centres(traits).T).reshape(3, -1, CHUNK)
            chunks.counts[some] = counts = (slots >= 0).sum(axis=1)
            radii = traits.scales.reshape(len(some), -1).max(axis=1) * (counts > 0) * self._radius
            low, high = centres.min(axis=2), centres.max(axis=2)
            chunks.centres[:, some] = (low + high) / 2
            chunks.half_sizes[:, some] = ((high - low) / 2 + radii) * (counts > 0)
            chunks.radii[some] = radii
            leans = (traits.rotations[:, 0] ** 2 + traits.rotations[:, 2] ** 2).reshape(-1, CHUNK).max(axis=1)
            chunks.tilts[some] = 2 * np.arcsin(np.sqrt(leans.clip(max=1)))
            chunks.first_ids[some] = self._ids[rows].min(axis=1)
