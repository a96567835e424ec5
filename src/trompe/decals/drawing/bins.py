"""For each cell of each receiver, the list of decals that may paint there, from the top one down.

Cells are hashed into buckets, so empty space costs nothing. A bucket holds its list's first entry, and the
rest lie in a pool behind the buckets. An edit writes the lists that it touches anew at the pool's end; when
that runs out, or the buckets grow crowded, the whole table is made again.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.decals.drawing.grids import MAX_GRIDS, STEP_BITS, buckets_of, cell_hashes
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.runs import unroll
from trompe.gpu.records import share_constants
from trompe.gpu.texel_array import TexelArray, max_texels
from trompe.scene.items import Items, Values

# An entry is four words. KEY tells the receiver and the grid, and is 0 in an empty bucket. BOX has five bits
# for each axis's first step, and five for its last, counted from the first.
SLOT, KEY, BOX, NEXT = range(4)
ENTRY = np.dtype([("words", "(4,)u4")])
BOX_BITS = 5
share_constants("BinConstants", BOX_BITS=BOX_BITS, MAX_GRIDS=MAX_GRIDS)

PAIR = {
    **dict.fromkeys(("slot", "receiver", "grid", "meshes", "touched"), "u4"),
    **{"low": "(3,)u4", "spans": "(3,)u4", "first_cell": "(3,)f4", "cell": "(3,3)f4", "spreads": "?"},
}

LEAST_BUCKET_BITS, MOST_BUCKET_BITS = 11, 24


class _Spread(NamedTuple):
    """entries: one for each pair. which, hashes: the entry and the cell of each listing."""

    entries: NDArray[np.uint32]
    which: Ints
    hashes: NDArray[np.uint32]


class Bins:
    """pairs: a row for each decal and receiver that the broad phase brought together, with the columns
        slot, receiver, grid; meshes and touched, how many of the receiver's meshes survived the later phases;
        low and spans, its box's first step and how many more it takes, on each axis;
        first_cell and cell, the middle of that first cell and a cell's edges, in the decal's own space;
        spreads, whether it is a projector.
    orders: each slot's order, which the owner keeps up to date.
    """

    def __init__(self, slots: int) -> None:
        self.pairs = Items(2**31, **PAIR)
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
        old, arrivals = {name: pairs[name][gone] for name in fresh}, len(fresh["slot"])
        pairs.remove(gone)
        pairs.add(arrivals, fresh)
        is_small = 3 * (arrivals + len(gone)) < pairs.count
        if not (is_small and self._patch(_spread(fresh), _spread(old), is_stale)):
            self._rebuild()

    def _patch(self, new: _Spread, left: _Spread, is_stale: Callable[[Ints, Ints], Bools]) -> bool:
        """Write anew the lists that entries come to or leave. False if the table has no room for that."""
        self._entry_count += (growth := len(new.which)) - len(left.which)
        new_buckets = buckets_of(new.hashes, self.bits)
        buckets = np.union1d(buckets_of(left.hashes, self.bits), new_buckets)
        owners, places = unroll(self._lengths[buckets])
        kept = self._words[np.where(places, self._words[buckets, NEXT][owners] + places - 1, buckets[owners])]
        stays = np.flatnonzero(~is_stale(kept[:, SLOT], (kept[:, KEY] - 1) // MAX_GRIDS))
        is_crowded = self.bits < _bits_for(self._entry_count // 2)
        if is_crowded or self._pool_end + len(stays) + growth > len(self._words):
            return False
        self._words[buckets], self._lengths[buckets], pool_start = 0, 0, self._pool_end
        self._fill(
            np.concatenate([new.entries, kept[stays]]),
            np.concatenate([new.which, len(new.entries) + np.arange(len(stays))]),
            np.concatenate([new_buckets, buckets[owners[stays]]]),
        )
        self.table.upload(buckets)
        self.table.upload(np.arange(pool_start, self._pool_end))
        return True

    def _rebuild(self) -> None:
        entries, which, hashes = _spread({name: self.pairs.live(name) for name in PAIR})
        self._entry_count, self.bits = len(which), _bits_for(len(which))
        self._pool_end = 1 << self.bits
        length = min(self._pool_end + 3 * self._entry_count // 2 + 1024, max_texels())
        self.table = TexelArray(length, ENTRY)
        self._words, self._lengths = self.table.host["words"], np.zeros(self._pool_end, np.int32)
        self._fill(entries, which, buckets_of(hashes, self.bits))
        self.table.upload(np.r_[: self._pool_end : 1024, self._pool_end - 1])

    def _fill(self, entries: NDArray[np.uint32], which: Ints, buckets: Ints) -> None:
        """List `entries[which]` in `buckets`, which are empty."""
        slots = entries[:, SLOT]
        from_top = np.argsort(-(self.orders[slots] << 32 | slots), kind="stable")
        ranks = np.empty_like(from_top)
        ranks[from_top] = np.arange(len(slots))
        # Two cells of one pair may share a bucket, where it must be listed only once.
        places = np.sort(buckets << 32 | ranks[which])
        places = places[np.diff(places, prepend=-1) > 0]
        buckets, entries = places >> 32, entries[from_top].take(places & 0xFFFFFFFF, axis=0)

        is_first = np.diff(buckets, prepend=-1) > 0
        addresses = np.where(is_first, buckets, self._pool_end + np.cumsum(~is_first) - 1)
        entries[:-1, NEXT], entries[-1:, NEXT] = np.where(is_first[1:], 0, addresses[1:]), 0
        self._words[addresses] = entries
        self._lengths[buckets[is_first]] = np.diff(np.flatnonzero(is_first), append=len(buckets))
        self._pool_end += int(np.count_nonzero(~is_first))


def _bits_for(entry_count: int) -> int:
    return min(max((3 * entry_count // 2).bit_length(), LEAST_BUCKET_BITS), MOST_BUCKET_BITS)


def _spread(pairs: Values) -> _Spread:
    """An entry for each pair, and the cells that it is listed in."""
    lows, spans = pairs["low"], pairs["spans"]
    keys = 1 + pairs["receiver"] * np.uint32(MAX_GRIDS) + pairs["grid"]
    shifts, most = BOX_BITS * np.arange(6, dtype=np.uint32), (1 << BOX_BITS) - 1
    boxes = (np.hstack([lows & most, np.minimum(spans, most)]) << shifts).sum(axis=1, dtype=np.uint32)
    entries = np.column_stack([pairs["slot"], keys, boxes, np.zeros_like(keys)])

    counts = _cell_counts(pairs)
    if (total := int(counts.sum())) > max_texels() - (1 << MOST_BUCKET_BITS):
        raise TrompeError(
            f"the decals span {total:,} cells of their receivers, more than this device can hold; "
            "use fewer, or keep them to fewer receivers with receiver_layers"
        )
    which, places = unroll(counts)
    offsets, places = np.empty((3, len(which)), np.uint32), places.astype(np.uint32)
    for axis, across in enumerate(_cells_across(pairs).T):
        places, offsets[axis] = np.divmod(places, across[which])
    met = np.flatnonzero(_meets_cells(pairs, which, offsets.astype(np.float32)))
    which = which[met]
    cells = (lows >> STEP_BITS).T.take(which, axis=1) + offsets.take(met, axis=1)
    return _Spread(entries, which, cell_hashes(cells, keys[which]))


def _cells_across(pairs: Values) -> NDArray[np.uint32]:
    return np.asarray((pairs["low"] % (1 << STEP_BITS) + pairs["spans"] >> STEP_BITS) + 1, np.uint32)


def _cell_counts(pairs: Values) -> Ints:
    x, y, z = _cells_across(pairs).T.astype(np.int64)
    return np.asarray(x * y * z * (pairs["touched"] > 0))


def _meets_cells(pairs: Values, which: Ints, offsets: Floats) -> Bools:
    """Whether each of (3, n) cells, counted from its pair's first, is inside all the faces of its decal."""
    edges, spreads = np.moveaxis(pairs["cell"], 0, -1), pairs["spreads"]
    x, y, z = (
        pairs["first_cell"][:, axis][which] + np.einsum("kn,kn->n", edges[axis].take(which, axis=1), offsets)
        for axis in range(3)
    )
    # Half a cell, and a margin.
    reach = np.abs(edges).sum(axis=1) * np.float32(0.52) + np.float32(1e-4)
    width = np.where(spreads[which], z, np.float32(1))
    across, up = (reach[:2] + reach[2] * spreads).take(which, axis=1)
    is_in_picture = (np.abs(x) <= width + across) & (np.abs(y) <= width + up)
    return np.asarray(is_in_picture & (np.abs(z - 0.5) <= 0.5 + reach[2][which]))
