"""What scatters, decals, billboards and labels share: a table of items, and the methods that edit it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy, deepcopy
from operator import length_hint
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from trompe.arguments import item_ids, rows
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.scene.drawable import Drawable
from trompe.scene.options import Columns, Options

# Each value has a row for every item in question, or a single row that serves for all.
Values = Mapping[str, NDArray[Any]]
Rows = Ints | slice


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

    def has_changed(self, columns: Iterable[str], revision: int) -> bool:
        """Whether any of those has, since then."""
        return any(self.column_revisions[name] > revision for name in columns)

    def changed_since(self, revision: int) -> Ints:
        """The rows added, edited or removed since then; all of them, if they have been renumbered."""
        if revision == self.revision:
            return np.zeros(0, np.int64)
        return np.flatnonzero(self["revision"] > revision)

    def rows_of(self, ids: ArrayLike | None) -> Rows:
        """None is every item."""
        if ids is None:
            return slice(0, self.count) if self.count == self.rows_used else np.flatnonzero(self.alive)
        wanted = item_ids(ids)
        if self.count == self.rows_used and np.array_equal(wanted, self["id"]):
            return slice(0, self.count)
        rows = np.searchsorted(self["id"], wanted)
        known = rows < self.rows_used
        known[known] = (self["id"][rows[known]] == wanted[known]) & self.alive[rows[known]]
        if not known.all():
            index = int(np.argmin(known))
            raise TrompeError(f"ids: item {index} is {wanted[index]}, which was removed or never added")
        return rows

    def count_of(self, rows: Rows) -> int:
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

    def update(self, rows: Rows, values: Values) -> None:
        self.revision += 1
        for name, value in values.items():
            self[name][rows] = value
            self.column_revisions[name] = self.revision
        self["revision"][rows] = self.revision

    def remove(self, rows: Rows) -> None:
        self.update(rows, {"alive": np.array([False])})
        self.count = int(np.count_nonzero(self.alive))
        if 2 * self.count < self.rows_used:
            self.close_gaps()

    def close_gaps(self) -> None:
        """Call it after a removal, before any renderer has seen that."""
        self._reallocate(2 * self.count, self.alive)
        self.rows_used = self.count
        self["revision"][:] = self.renumbered = self.revision
        self.column_revisions = dict.fromkeys(self._columns, self.revision)

    def joined(self, parts: Sequence[Self], first_ids: Ints) -> Self:
        """The rows of `parts`, which are like this one, with `first_ids` added to their ids. Read only."""
        whole = object.__new__(type(self))
        columns = {name: np.concatenate([part[name] for part in parts]) for name in self._columns}
        columns["id"] += np.repeat(first_ids, [part.rows_used for part in parts])
        columns["revision"][:] = 1
        vars(whole).update(vars(self), _columns=columns, column_revisions=dict.fromkeys(columns, 1))
        whole.count, whole.rows_used = sum(part.count for part in parts), len(columns["id"])
        whole.next_id, whole.revision, whole.renumbered = int(first_ids[-1]) + parts[-1].next_id, 1, 0
        return whole

    def __copy__(self) -> Self:
        """It has its own columns, but shares the Python objects in them."""
        columns = (column for column in self._columns.values() if column.dtype == object)
        return deepcopy(self, {id(each): each for column in columns for each in column})

    def _reallocate(self, room: int, kept: Bools | slice) -> None:
        for name, column in self._columns.items():
            values = self[name][kept]
            self._columns[name] = np.zeros((room, *column.shape[1:]), column.dtype)
            self._columns[name][: len(values)] = values


class Collection(Drawable):
    """Many items, each with an id, a position and other values of its own."""

    # The per-item arguments. Each becomes a read-only property.
    _options: ClassVar[Options]

    def __init_subclass__(cls) -> None:
        for name in getattr(cls, "_options", ()):
            if not hasattr(cls, name):
                setattr(cls, name, _column_property(name))

    def __init__(self, items: Items, visible: bool, layers: int) -> None:
        super().__init__(visible, layers)
        self.items = items

    @property
    def ids(self) -> Ints:
        """Every item's id, in the order of adding. `Frame.ids` shows them."""
        return self.items.live("id")

    @property
    def positions(self) -> Floats:
        """(n, 3), in the order of `ids`. A copy: move items with `update`."""
        return self.items.live("positions")

    def add(self, positions: ArrayLike, **options: Any) -> Ints:
        """Add items, and return their ids, which are never used again.

        An option that is left out takes the constructor's value, if that was one value for all.
        """
        return self.items.add(*self._new_values(positions, options))

    def update(self, ids: ArrayLike | None = None, **options: Any) -> None:
        """Change `positions` or other options, of some items or of all. After an error, nothing has changed.

        None sets an option back to its standard value.
        """
        self.items.update(*self._changed_values(ids, options))

    def get(self, name: str, ids: ArrayLike | None = None) -> NDArray[Any]:
        """A copy of one option's values, with a row for each of `ids`. By default, for every item."""
        return np.array(self._options[name].read(self.items[name][self.items.rows_of(ids)]))

    def remove(self, ids: ArrayLike) -> None:
        """Remove those items. An id that is not there is an error, and then nothing is removed."""
        self.items.remove(self.items.rows_of(item_ids(ids)))

    def clear(self) -> None:
        """Remove every item."""
        self.items.remove(self.items.rows_of(None))

    def _checked(self, given: dict[str, Any], count: int) -> Columns:
        """Users' values as columns. Subclasses add their own rules here."""
        return self._options.checked(given, count)

    def _first_values(self, positions: ArrayLike, given: dict[str, Any]) -> tuple[int, Columns]:
        """As `_new_values`, for the constructor. It keeps the single values as the defaults."""
        self._defaults = self._checked(dict.fromkeys(self._options), 1)
        count, values = self._new_values(positions, given)
        # With one item every column has one row, so only the arguments tell a single value from an array.
        singles = {name: value for name, value in given.items() if not _is_array_of_one(value)}
        shared = self._checked(singles, 1) if count == 1 else values
        self._defaults |= {name: column.copy() for name, column in shared.items() if len(column) == 1}
        return count, values

    def _new_values(self, positions: ArrayLike, given: dict[str, Any]) -> tuple[int, Columns]:
        """The arguments of `Items.add`."""
        points = self._new_positions(positions)
        return len(points), self._defaults | self._checked({"positions": points, **given}, len(points))

    def _changed_values(self, ids: ArrayLike | None, given: dict[str, Any]) -> tuple[Rows, Columns]:
        """The arguments of `Items.update`."""
        rows = self.items.rows_of(ids)
        given = {name: value for name, value in given.items() if name != "positions" or value is not None}
        return rows, self._checked(given, self.items.count_of(rows))

    def _new_positions(self, positions: ArrayLike) -> Floats:
        """(n, 3). Too many are refused before they are converted or checked."""
        # Three numbers may be one position.
        if (count := length_hint(positions)) > 3:
            self.items.require_room(count)
        return rows("positions", positions, 3)

    def __copy__(self) -> Self:
        """The copy has its own items, with the same ids."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), items=copy(self.items))
        return other

    def __len__(self) -> int:
        return self.items.count

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self):,} items)"

    def __setattr__(self, name: str, value: object) -> None:
        if "items" in vars(self) and (
            name in self.items.column_revisions or name in getattr(self, "_options", ())
        ):
            raise TrompeError(f"{name} belongs to the items; change it with update({name}=...)")
        super().__setattr__(name, value)


def _column_property(name: str) -> property:
    return property(lambda self: self.get(name), doc=f"A copy of each item's {name}, in the order of `ids`.")


def _is_array_of_one(value: Any) -> bool:
    """No option's single value is a sequence of length one."""
    return not isinstance(value, str) and length_hint(value) == 1
