"""The items of several collections in one array of slots, of which each has a stretch with room to grow.

Positions are kept apart from the rest, since they change most. They are float32, from an anchor near the
camera that moves seldom, and depends on nothing but where the camera is.
"""

from dataclasses import dataclass

import numpy as np

from trompe.billboards.billboards import MAX_BILLBOARDS, OPTIONS, Billboards
from trompe.billboards.drawing.records import ANCHOR_SPACING, LOOK, look_settings, looks_of, spans_of
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.device import device
from trompe.gpu.mirror import Mirror

_LOOK_COLUMNS = [*(name for name in OPTIONS.dtypes if name != "positions"), "alive"]


@dataclass(eq=False)
class Member:
    """A collection's stretch of slots, and the state in which it was last uploaded."""

    billboards: Billboards
    first: int = 0
    room: int = 0
    used: int = 0
    revision: int = -1
    settings: tuple[object, ...] = ()


class Store:
    """slots: how many there are up to the last that is used. An unused one has no size.

    positions, looks, spans: have a row for each slot; see records.py.
    """

    def __init__(self, collections: list[Billboards]) -> None:
        self.members = [Member(billboards) for billboards in collections]
        self.anchor = np.zeros(3)
        self._lay_out()

    @property
    def slots(self) -> int:
        return self.members[-1].first + self.members[-1].used

    def upload_changes(self, camera_position: Floats) -> None:
        if any(member.billboards.items.rows_used > member.room for member in self.members):
            self._lay_out()
        anchor = np.round(camera_position / ANCHOR_SPACING) * ANCHOR_SPACING
        has_moved, self.anchor = bool((anchor != self.anchor).any()), anchor
        for style, member in enumerate(self.members):
            items, settings = member.billboards.items, look_settings(member.billboards)
            if has_moved or items.column_revisions["positions"] > member.revision:
                self._upload_positions(member, since=-1 if has_moved else member.revision)
            if settings != member.settings:
                self._upload_looks(member, style, since=-1)
            elif any(items.column_revisions[name] > member.revision for name in _LOOK_COLUMNS):
                self._upload_looks(member, style, since=member.revision)
            member.used, member.revision, member.settings = items.rows_used, items.revision, settings

    def _lay_out(self) -> None:
        limit = min(MAX_BILLBOARDS, device().limits["max-storage-buffer-binding-size"] // LOOK.size)
        counts = [member.billboards.items.rows_used for member in self.members]
        if sum(counts) > limit:
            raise TrompeError(
                f"{sum(counts):,} billboards of one kind are past this device's limit of "
                f"{limit:,}; draw fewer"
            )
        # Room is left only for those that have had to grow.
        rooms = [
            max(member.room, 3 * count // 2)
            if member.revision >= 0 and count > member.room
            else max(member.room, count)
            for member, count in zip(self.members, counts, strict=True)
        ]
        first = 0
        for index, room in enumerate(rooms if sum(rooms) <= limit else counts):
            self.members[index] = Member(self.members[index].billboards, first, room)
            first += room
        self.positions = Mirror(max(first, 1), "(3,)f4")
        self.looks = Mirror(max(first, 1), (np.uint32, LOOK.size // 4))
        self.spans = np.zeros(first, np.float32)

    def _upload_positions(self, member: Member, since: int) -> None:
        if (rows := _changed_rows(member, since)) is not None:
            positions = member.billboards.items["positions"][rows]
            self.positions.write(
                member.first, rows, positions - self.anchor if self.anchor.any() else positions
            )

    def _upload_looks(self, member: Member, style: int, since: int) -> None:
        if member.billboards.items.rows_used < member.used:
            self.looks.write(member.first, slice(0, member.used), np.zeros(1, np.uint32))
        if (rows := _changed_rows(member, since)) is not None:
            looks = looks_of(member.billboards, rows, style)
            self.looks.write(member.first, rows, looks.view(np.uint32).reshape(len(looks), -1))
            self.spans[member.first :][rows] = spans_of(member.billboards, looks)


def _changed_rows(member: Member, since: int) -> Ints | slice | None:
    items = member.billboards.items
    rows = items.changed_since(since)
    return None if not len(rows) else slice(0, len(rows)) if len(rows) == items.rows_used else rows
