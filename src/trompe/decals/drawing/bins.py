"""For each cell of each receiver, the list of decals that may paint there, from the top one down.

Cells are hashed into buckets, so empty space costs nothing. A bucket holds its list's first entry, and the
rest lie in a pool behind the buckets. An edit writes the lists that it touches anew at the pool's end; when
that runs out, or the buckets grow crowded, the whole table is made again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.decals.drawing.grids import MAX_GRIDS, STEP_BITS, hashes
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Ints
from trompe.geometry.runs import unroll
from trompe.gpu.records import share_constants
from trompe.gpu.texel_array import TexelArray, max_texels
from trompe.render.items import Items, Values

# An entry is four words. KEY tells the receiver and the grid, and is 0 in an empty bucket. BOX has five bits
# for each axis's first step, and five for its last, counted from the first.
SLOT, KEY, BOX, NEXT = range(4)
ENTRY = np.dtype([("words", "(4,)u4")])
BOX_BITS = 5
share_constants("BinConstants", BOX_BITS=BOX_BITS, MAX_GRIDS=MAX_GRIDS)

LEAST_BUCKET_BITS, MOST_BUCKET_BITS = 11, 24


class _Sources(NamedTuple):
    """Entries to be, and the buckets that they go in. `which` is each bucket's entry."""

    entries: NDArray[np.uint32]
    buckets: Ints
    which: Ints


class Bins:
    """pairs: a row for each decal and receiver that the broad phase brought together, with the columns
        slot, receiver, grid; low and spans, its box's first step and how many more it takes, on each axis;
        meshes and touched, how many of the receiver's meshes survived the later phases.
    orders: each slot's order, which the owner keeps up to date.
    """

    def __init__(self, slots: int) -> None:
        columns = dict.fromkeys(("slot", "receiver", "grid", "meshes", "touched"), "u4")
        self.pairs = Items(2**31, **columns, low="(3,)u4", spans="(3,)u4")
        self.orders = np.zeros(slots, np.int64)
        self.bits = self._entry_count = 0

    def replace(self, stale_slots: Bools, stale_receivers: Ints | None, fresh: Values) -> None:
        """Drop the pairs that the slots in a mask make with some receivers, or with any. Add `fresh` ones."""

        def is_stale(slots: Ints, receivers: Ints) -> Bools:
            return np.asarray(
                stale_slots[slots] & (stale_receivers is None or np.isin(receivers, stale_receivers))
            )

        pairs = self.pairs
        gone = np.flatnonzero(is_stale(pairs["slot"], pairs["receiver"]) & pairs.alive)
        old, growth = {name: pairs[name][gone] for name in fresh}, int(_cell_counts(fresh).sum())
        pairs.remove(gone)
        pairs.add(len(fresh["slot"]), fresh)
        self._entry_count += growth - int(_cell_counts(old).sum())
        if self.bits < self._bits_for(self._entry_count / 2) or 4 * growth > self._entry_count:
            return self._rebuild()

        new = self._spread(fresh)
        buckets = np.union1d(self._spread(old).buckets, new.buckets).astype(np.int64)
        owners, places = unroll(self._lengths[buckets])
        kept = self._words[np.where(places, self._words[buckets, NEXT][owners] + places - 1, buckets[owners])]
        stays = np.flatnonzero(~is_stale(kept[:, SLOT], (kept[:, KEY] - 1) // MAX_GRIDS))
        if self._pool_end + len(stays) + growth > len(self._words):
            return self._rebuild()
        self._words[buckets], self._lengths[buckets], pool_start = 0, 0, self._pool_end
        self._fill(
            _Sources(
                np.concatenate([new.entries, kept[stays]]),
                np.concatenate([new.buckets, buckets[owners[stays]]]),
                np.concatenate([new.which, len(new.entries) + np.arange(len(stays))]),
            )
        )
        self.table.upload(buckets)
        return self.table.upload(np.arange(pool_start, self._pool_end))

    @staticmethod
    def _bits_for(entry_count: float) -> int:
        return min(max(int(1.5 * entry_count).bit_length(), LEAST_BUCKET_BITS), MOST_BUCKET_BITS)

    def _rebuild(self) -> None:
        self.bits = self._bits_for(self._entry_count)
        self._pool_end = 1 << self.bits
        if self._pool_end + self._entry_count > max_texels():
            raise TrompeError(
                f"the decals fill {self._entry_count:,} cells, more than this device can hold; "
                "use fewer, or keep them to fewer receivers with receiver_layers"
            )
        length = min(self._pool_end + 3 * self._entry_count // 2 + 1024, max_texels())
        self.table = TexelArray(length, ENTRY)
        self._words, self._lengths = self.table.host["words"], np.zeros(self._pool_end, np.int32)
        self._fill(self._spread({name: self.pairs.live(name) for name in _PLACING}))
        self.table.upload(np.r_[: self._pool_end : 1024, self._pool_end - 1])

    def _spread(self, pairs: Values) -> _Sources:
        """An entry for each pair, and the buckets of its cells."""
        lows, spans = pairs["low"], pairs["spans"]
        keys = 1 + pairs["receiver"] * np.uint32(MAX_GRIDS) + pairs["grid"]
        shifts, most = BOX_BITS * np.arange(6, dtype=np.uint32), (1 << BOX_BITS) - 1
        boxes = (np.hstack([lows & most, np.minimum(spans, most)]) << shifts).sum(axis=1, dtype=np.uint32)
        entries = np.column_stack([pairs["slot"], keys, boxes, np.zeros_like(keys)])

        which, places = unroll(_cell_counts(pairs))
        cells, places = (lows >> STEP_BITS).T[:, which], places.astype(np.uint32)
        for axis, across in enumerate(_cells_across(pairs).T):
            places, along = np.divmod(places, across[which])
            cells[axis] += along
        return _Sources(entries, hashes(cells, keys[which], self.bits), which)

    def _fill(self, sources: _Sources) -> None:
        """Write the lists of buckets that are empty."""
        slots = sources.entries[:, SLOT]
        from_top = np.argsort(-(self.orders[slots] << 32 | slots), kind="stable")
        ranks = np.empty_like(from_top)
        ranks[from_top] = np.arange(len(slots))
        # Two cells of one pair may share a bucket, where it must be listed only once.
        places = np.sort(sources.buckets.astype(np.int64) << 32 | ranks[sources.which])
        places = places[np.diff(places, prepend=-1) > 0]
        buckets, entries = places >> 32, sources.entries[from_top].take(places & 0xFFFFFFFF, axis=0)

        is_first = np.diff(buckets, prepend=-1) > 0
        addresses = np.where(is_first, buckets, self._pool_end + np.cumsum(~is_first) - 1)
        entries[:-1, NEXT], entries[-1:, NEXT] = np.where(is_first[1:], 0, addresses[1:]), 0
        self._words[addresses] = entries
        self._lengths[buckets[is_first]] = np.diff(np.flatnonzero(is_first), append=len(buckets))
        self._pool_end += int(np.count_nonzero(~is_first))


_PLACING = ("slot", "receiver", "grid", "touched", "low", "spans")


def _cells_across(pairs: Values) -> NDArray[np.uint32]:
    return np.asarray((pairs["low"] % (1 << STEP_BITS) + pairs["spans"] >> STEP_BITS) + 1, np.uint32)


def _cell_counts(pairs: Values) -> Ints:
    x, y, z = _cells_across(pairs).T.astype(np.int64)
    return np.asarray(x * y * z * (pairs["touched"] > 0))
