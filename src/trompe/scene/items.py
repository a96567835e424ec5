"""What decals, billboards and labels share: columns of per-item values, with ids and a record of changes."""

from collections.abc import Callable, Mapping
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from trompe.arguments import item_ids, rows
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.scene.drawable import Drawable

# Each value has a row for every item in question, or a single row that serves for all.
Values = Mapping[str, NDArray[Any]]


def find_rows(ids: Ints, wanted: Ints, are_alive: Callable[[Ints], Bools]) -> Ints:
    """Where each wanted id is among the rising `ids`. One that is not there, or not alive, is refused."""
    rows = np.searchsorted(ids, wanted)
    known = rows < len(ids)
    known[known] = (ids[rows[known]] == wanted[known]) & are_alive(rows[known])
    if not known.all():
        index = int(np.argmin(known))
        raise TrompeError(f"ids: item {index} is {wanted[index]}, which was removed or never added")
    return rows


class Items:
    """Rows are in the order of adding. A removed item leaves a gap, until gaps are the greater part.

    Ids rise, and are never reused. Nothing here notes what has been uploaded, since many renderers may draw
    the same items: each remembers the `revision` that it saw, and asks what has changed since.

    columns: the dtype of each, as "f4" or "(3,)f8".
    """

    def __init__(self, limit: int, /, **columns: DTypeLike) -> None:
        self._limit = limit
        own: dict[str, DTypeLike] = {"id": np.int64, "alive": bool, "revision": np.int64}
        self._columns = {name: np.zeros(0, dtype) for name, dtype in (columns | own).items()}
        self.count = self.rows_used = self.next_id = self.revision = 0
        # The last revision at which each column changed, and at which rows were renumbered.
        self.column_revisions = dict.fromkeys(self._columns, 0)
        self.renumbered = 0

    def __getitem__(self, column: str) -> NDArray[Any]:
        """A view of every row in use, gaps included."""
        return self._columns[column][: self.rows_used]

    @property
    def alive(self) -> Bools:
        return self["alive"]

    def live(self, column: str) -> NDArray[Any]:
        """A copy, without the gaps."""
        return self[column].copy() if self.count == self.rows_used else self[column][self.alive]

    def changed_since(self, revision: int) -> Ints:
        """The rows added, edited or removed since then; all of them, if they have been renumbered."""
        if revision == self.revision:
            return np.zeros(0, np.int64)
        return np.flatnonzero(self["revision"] > revision)

    def rows_of(self, ids: ArrayLike | None) -> Ints | slice:
        """None is every item."""
        if ids is None:
            return slice(0, self.count) if self.count == self.rows_used else np.flatnonzero(self.alive)
        return find_rows(self["id"], item_ids(ids), self.alive.take)

    def count_of(self, rows: Ints | slice) -> int:
        return self.count if isinstance(rows, slice) else len(rows)

    def require_room(self, count: int) -> None:
        """Refuse `count` more items, before any memory is taken for them."""
        if (total := self.count + count) > self._limit:
            raise TrompeError(f"{total:,} items are past the limit of {self._limit:,}; add fewer")

    def add(self, count: int, values: Values) -> Ints:
        """Returns the new ids."""
        self.require_room(count)
        rows = slice(self.rows_used, self.rows_used + count)
        if rows.stop > (room := len(self._columns["id"])):
            self._reallocate(max(rows.stop, 3 * room // 2), slice(0, self.rows_used))
        ids = np.arange(self.next_id, self.next_id + count)
        self.rows_used += count
        self.count += count
        self.next_id += count
        self.update(rows, {**values, "id": ids, "alive": np.array([True])})
        return ids

    def update(self, rows: Ints | slice, values: Values) -> None:
        self.revision += 1
        for name, value in values.items():
            self[name][rows] = value
            self.column_revisions[name] = self.revision
        self["revision"][rows] = self.revision

    def remove(self, rows: Ints | slice) -> None:
        self.update(rows, {"alive": np.array([False])})
        self.count = int(np.count_nonzero(self.alive))
        if 2 * self.count < self.rows_used:
            self._reallocate(2 * self.count, self.alive)
            self.rows_used = self.count
            self["revision"][:] = self.renumbered = self.revision
            self.column_revisions = dict.fromkeys(self._columns, self.revision)

    def _reallocate(self, room: int, kept: Bools | slice) -> None:
        for name, column in self._columns.items():
            values = self[name][kept]
            self._columns[name] = np.zeros((room, *column.shape[1:]), column.dtype)
            self._columns[name][: len(values)] = values


class Collection(Drawable):
    """Many items, each with an id. Subclasses give `add(positions, ...)` and `update(ids=None, ...)`.

    `items` has a "positions" column, and its others are named as the arguments of `update` are.
    """

    def __init__(self, items: Items, visible: bool, layers: int) -> None:
        super().__init__(visible, layers)
        self.items = items

    @property
    def ids(self) -> Ints:
        """Every item's id, in the order of adding."""
        return self.items.live("id")

    @property
    def positions(self) -> Floats:
        """(n, 3), in the order of `ids`. A copy: move items with `update`."""
        return self.items.live("positions")

    def remove(self, ids: ArrayLike) -> None:
        self.items.remove(self.items.rows_of(item_ids(ids)))

    def clear(self) -> None:
        self.items.remove(self.items.rows_of(None))

    def _new_positions(self, positions: ArrayLike) -> Floats:
        """(n, 3). Too many are refused before they are converted or checked."""
        # Three numbers may be one position.
        if (count := length_hint(positions)) > 3:
            self.items.require_room(count)
        return rows("positions", positions, 3)

    def __len__(self) -> int:
        return self.items.count

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} items)"

    def __setattr__(self, name: str, value: object) -> None:
        if "items" in vars(self) and name in self.items.column_revisions:
            raise TrompeError(f"{name} belongs to the items; change it with update({name}=...)")
        super().__setattr__(name, value)
