"""A spatial hash: for each cell of each receiver, the list of decals that may paint there, top one first.

There are a few infinite grids, so that each decal has one with cells of about its size. A grid is named by
the exponent of its cells' side, a power of two. Positions in it are counted in *steps*, eight to a cell,
which wrap at 32 bits here as they do in bins.wgsl. Decals that are far taller than wide, as the strokes of a
line are, go in *flat* grids, whose cells have no top or bottom.

Cells are hashed into buckets, so empty space costs nothing. A bucket holds its list's first entry, and the
rest lie in a pool after the buckets. An edit rewrites the lists that it touches at the pool's end. When the
pool is full, or the buckets are crowded, the whole table is rebuilt.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints, unroll
from trompe.gpu.records import share_constants
from trompe.gpu.tables import TextureTable
from trompe.scene.items import Items, Values

MAX_GRIDS = 4
STEP_BITS = 3
# A grid takes decals from 2**-FINER to 2**COARSER times the size of its cells.
FINER, COARSER = 2, 1
# A flat grid's name is its exponent plus this. It takes decals that are so many times as tall as wide.
FLAT, TALL = 1000, 16
# Metres: more than any coordinate.
FLAT_CELL_HEIGHT = 2.0**44
# Cells are halved once for each of these limits that the number of decals does not pass.
HALVED_UP_TO = (2_000, 8_000, 30_000)
# Floors and walls lie at round numbers, where they would straddle two layers of cells.
OFFSET_STEPS = 3.37
# Covers the rounding of the shader's float32 positions.
MARGIN_STEPS = 1 / 16

# Powers of the real root of x^5 = x + 1, which spread a lattice evenly (Roberts, 2018).
_HASH_FACTORS = [int(2**32 / 1.1673039782614187**power) | 1 for power in (1, 2, 3, 4)]

# An entry is four words. KEY identifies the receiver and the grid, and is 0 in an empty bucket. BOX has
# five bits for each axis's first step, and five for its last, counted from the first.
SLOT, KEY, BOX, NEXT = range(4)
ENTRY = np.dtype([("words", "(4,)u4")])
BOX_BITS = 5
share_constants("BinConstants", BOX_BITS=BOX_BITS, MAX_GRIDS=MAX_GRIDS, STEP_BITS=STEP_BITS)
share_constants(
    "BinHash", **dict(zip(("HASH_X", "HASH_Y", "HASH_Z", "HASH_KEY"), _HASH_FACTORS, strict=True))
)

PAIR = {
    **dict.fromkeys(("slot", "receiver", "grid", "meshes", "touched"), "u4"),
    **{"low": "(3,)u4", "spans": "(3,)u4", "first_cell": "(3,)f4", "cell": "(3,3)f4", "is_projector": "?"},
}

MIN_BUCKET_BITS, MAX_BUCKET_BITS = 11, 24


def halvings_for(count: int) -> int:
    """Fewer decals can afford finer cells, which give shorter lists."""
    return sum(count <= most for most in HALVED_UP_TO)


def fitting_exponents(extents: Floats) -> Ints:
    """The cell size for (n, 3) AABB sizes: the middle side, but at least a quarter of the longest."""
    x, y, z = extents.T
    middle = np.maximum(np.minimum(x, y), np.minimum(np.maximum(x, y), z))
    is_flat = y > TALL * np.maximum(x, z)
    side = np.where(is_flat, middle, np.maximum(middle, np.maximum(np.maximum(x, y), z) / 4))
    return np.asarray(np.rint(np.log2(np.maximum(side, 1e-12))) + FLAT * is_flat, np.int64)


def cell_sides(exponents: Ints) -> Floats:
    """(n, 3) metres."""
    is_flat = exponents > FLAT // 2
    sides = np.exp2(exponents - FLAT * is_flat)
    return np.column_stack([sides, np.where(is_flat, FLAT_CELL_HEIGHT, sides), sides])


def with_grids_for(grids: list[int], exponents: Ints) -> list[int]:
    """`grids`, with more added while there is room, for the commonest sizes that no grid suits."""
    grids = list(grids)
    sizes, counts = np.unique(exponents, return_counts=True)
    while len(grids) < MAX_GRIDS:
        gaps = np.subtract.outer(sizes, grids)
        unsuited = counts * ~((gaps >= -FINER) & (gaps <= COARSER)).any(axis=1)
        if not unsuited.any():
            break
        needed = _too_large(grids, sizes)
        grids.append(needed[-1] if len(grids) + len(needed) >= MAX_GRIDS else int(sizes[unsuited.argmax()]))
    return grids


def can_hold(grids: list[int], exponents: Ints) -> bool:
    return not _too_large(grids, exponents)


def _too_large(grids: list[int], exponents: Ints) -> list[int]:
    """The largest size of each kind, cubic and flat, if no grid of that kind is coarse enough for it."""
    is_flat = exponents > FLAT // 2
    largest = [int(kind.max()) for kind in (exponents[~is_flat], exponents[is_flat]) if len(kind)]
    return [size for size in largest if not any(-COARSER <= grid - size < FLAT // 2 for grid in grids)]


def choose_grids(grids: list[int], exponents: Ints) -> Ints:
    """For each size, the index of the finest grid whose cells are large enough."""
    rising = np.argsort(grids)
    return rising[np.searchsorted(np.array(grids)[rising], exponents - COARSER)]


def in_steps(points: Floats, exponents: Ints) -> Floats:
    """(n, 3) points, each in the grid of its exponent."""
    return np.asarray(points * (2**STEP_BITS / cell_sides(exponents)) + OFFSET_STEPS)


def cell_centres(steps: Floats, exponents: Ints) -> Floats:
    """In the world, for the cells that hold (n, 3) steps."""
    middles = np.floor(steps / 2**STEP_BITS) + 0.5 - OFFSET_STEPS / 2**STEP_BITS
    return np.asarray(middles * cell_sides(exponents))


def wrapped(steps: Floats) -> NDArray[np.uint32]:
    """Rounded down, and wrapped at 32 bits."""
    return np.floor(np.fmod(steps, 2.0**32)).astype(np.int64).astype(np.uint32)


def cell_hashes(cells: NDArray[np.uint32], keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """For (3, n) cells. The low four bits are the place in a 4x4 patch, in any of the three planes."""
    x, y, z = cells & np.uint32(0xFFFFFFFF >> STEP_BITS)
    factor_x, factor_y, factor_z, factor_key = np.array(_HASH_FACTORS, np.uint32)
    patches = (x >> 2) * factor_x + (y >> 2) * factor_y + (z >> 2) * factor_z + keys * factor_key
    return np.asarray(patches >> 4 << 4 | (x + z) & 3 | ((y + z) & 3) << 2, np.uint32)


def buckets_of(hashes: NDArray[np.uint32], bits: int) -> Ints:
    """The cells of a patch stay side by side, as neighbouring pixels will read them."""
    return np.asarray(hashes >> (32 - bits) ^ hashes & 15, np.int64)


class _Listings(NamedTuple):
    """entries: one for each pair. which, hashes: the entry and the hash of each cell of each pair."""

    entries: NDArray[np.uint32]
    which: Ints
    hashes: NDArray[np.uint32]


class Bins:
    """pairs: a row for each decal and receiver that passed the broad phase. Its columns are:
        slot, receiver, grid, is_projector.
        meshes, touched: how many of the receiver's meshes passed the second phase, and the third.
        low, spans: the first step of the pair's AABB on each axis, and how many more it covers.
        first_cell, cell: the centre of the first cell, and a cell's edges, in the decal's own space.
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
        if not (is_small and self._patch(_listings(fresh), _listings(old), is_stale)):
            self._rebuild()

    def _patch(self, new: _Listings, left: _Listings, is_stale: Callable[[Ints, Ints], Bools]) -> bool:
        """Rewrite the lists that gain or lose entries. False if the table has no room for that."""
        self._entry_count += (growth := len(new.which)) - len(left.which)
        new_buckets = buckets_of(new.hashes, self.bits)
        buckets = np.union1d(buckets_of(left.hashes, self.bits), new_buckets)
        owners, nth = unroll(self._lengths[buckets])
        kept = self._words[np.where(nth, self._words[buckets, NEXT][owners] + nth - 1, buckets[owners])]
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
        self.table.upload(slice(pool_start, self._pool_end))
        return True

    def _rebuild(self) -> None:
        entries, which, hashes = _listings({name: self.pairs.live(name) for name in PAIR})
        self._entry_count, self.bits = len(which), _bits_for(len(which))
        self._pool_end = 1 << self.bits
        length = min(self._pool_end + 3 * self._entry_count // 2 + 1024, TextureTable.max_texels())
        self.table = TextureTable(length, ENTRY)
        self._words, self._lengths = self.table.host["words"], np.zeros(self._pool_end, np.int32)
        self._fill(entries, which, buckets_of(hashes, self.bits))
        self.table.upload(slice(0, self._pool_end))

    def _fill(self, entries: NDArray[np.uint32], which: Ints, buckets: Ints) -> None:
        """List `entries[which]` in `buckets`, which are empty."""
        slots = entries[:, SLOT]
        from_top = np.argsort(-(self.orders[slots] << 32 | slots), kind="stable")
        ranks = np.empty_like(from_top)
        ranks[from_top] = np.arange(len(slots))
        # Two cells of one pair may share a bucket, where it must be listed only once.
        keys = np.sort(buckets << 32 | ranks[which])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        buckets, entries = keys >> 32, entries[from_top].take(keys & 0xFFFFFFFF, axis=0)

        is_first = np.diff(buckets, prepend=-1) > 0
        addresses = np.where(is_first, buckets, self._pool_end + np.cumsum(~is_first) - 1)
        entries[:-1, NEXT], entries[-1:, NEXT] = np.where(is_first[1:], 0, addresses[1:]), 0
        self._words[addresses] = entries
        self._lengths[buckets[is_first]] = np.diff(np.flatnonzero(is_first), append=len(buckets))
        self._pool_end += int(np.count_nonzero(~is_first))


def _bits_for(entry_count: int) -> int:
    return min(max((3 * entry_count // 2).bit_length(), MIN_BUCKET_BITS), MAX_BUCKET_BITS)


def _listings(pairs: Values) -> _Listings:
    """An entry for each pair, and the cells that it is listed in."""
    lows, spans = pairs["low"], pairs["spans"]
    keys = 1 + pairs["receiver"] * np.uint32(MAX_GRIDS) + pairs["grid"]
    shifts, most = BOX_BITS * np.arange(6, dtype=np.uint32), (1 << BOX_BITS) - 1
    boxes = (np.hstack([lows & most, np.minimum(spans, most)]) << shifts).sum(axis=1, dtype=np.uint32)
    entries = np.column_stack([pairs["slot"], keys, boxes, np.zeros_like(keys)])

    counts = _cell_counts(pairs)
    if (total := int(counts.sum())) > TextureTable.max_texels() - (1 << MAX_BUCKET_BITS):
        raise TrompeError(
            f"the decals span {total:,} cells of their receivers, more than this device can hold; "
            "use fewer, or keep them to fewer receivers with receiver_layers"
        )
    which, indices = unroll(counts)
    offsets, indices = np.empty((3, len(which)), np.uint32), indices.astype(np.uint32)
    for axis, across in enumerate(_cells_across(pairs).T):
        indices, offsets[axis] = np.divmod(indices, across[which])
    met = np.flatnonzero(_meets_cells(pairs, which, offsets.astype(np.float32)))
    which = which[met]
    cells = (lows >> STEP_BITS).T.take(which, axis=1) + offsets.take(met, axis=1)
    return _Listings(entries, which, cell_hashes(cells, keys[which]))


def _cells_across(pairs: Values) -> NDArray[np.uint32]:
    return np.asarray((pairs["low"] % (1 << STEP_BITS) + pairs["spans"] >> STEP_BITS) + 1, np.uint32)


def _cell_counts(pairs: Values) -> Ints:
    x, y, z = _cells_across(pairs).T.astype(np.int64)
    return np.asarray(x * y * z * (pairs["touched"] > 0))


def _meets_cells(pairs: Values, which: Ints, offsets: Floats) -> Bools:
    """Whether each of (3, n) cells, counted from its pair's first, is inside all the faces of its decal."""
    edges, is_projector = np.moveaxis(pairs["cell"], 0, -1), pairs["is_projector"]
    x, y, z = (
        pairs["first_cell"][:, axis][which] + np.einsum("kn,kn->n", edges[axis].take(which, axis=1), offsets)
        for axis in range(3)
    )
    # A little over half a cell.
    margins = np.abs(edges).sum(axis=1) * np.float32(0.52) + np.float32(1e-4)
    width = np.where(is_projector[which], z, np.float32(1))
    across, up = (margins[:2] + margins[2] * is_projector).take(which, axis=1)
    is_in_picture = (np.abs(x) <= width + across) & (np.abs(y) <= width + up)
    return np.asarray(is_in_picture & (np.abs(z - 0.5) <= 0.5 + margins[2][which]))
