"""One collection of labels on the GPU: a record for each label, and one for each of its letters."""

from itertools import chain

import numpy as np

from trompe.geometry.arrays import Ints
from trompe.geometry.runs import starts_of
from trompe.gpu.mirror import Mirror
from trompe.gpu.recorder import Resources
from trompe.labels.drawing.appended import Appended
from trompe.labels.drawing.records import LABEL, LETTER, label_records
from trompe.labels.drawing.sheet import GlyphSheet
from trompe.labels.labels import MAX_TOTAL_CHARACTERS
from trompe.scene.items import Items

# The letters of earlier texts are left where they lie until they outnumber the rest, within these bounds.
MIN_STALE_LETTERS, MAX_STALE_LETTERS = 1 << 12, 1 << 20
assert (MAX_TOTAL_CHARACTERS + MAX_STALE_LETTERS) * LETTER.size < 1 << 27


class Resident:
    """After `refresh`, `labels` has a record for each row of `items`."""

    def __init__(self, items: Items, sheet: GlyphSheet) -> None:
        self._items, self._sheet = items, sheet
        room = items.rows_used * 5 // 4 + 16
        self.labels, self._letters = Mirror(room, LABEL.dtype), Appended()
        self._layouts = np.full(room, None)
        self._first_letters = np.zeros(room, np.int64)
        self._revision = -1

    @property
    def resources(self) -> Resources:
        return {**self._sheet.resources, "labels": self.labels.buffer, "letters": self._letters.buffer}

    @property
    def is_outgrown(self) -> bool:
        """Whether a new one must take its place."""
        items = self._items
        if items.column_revisions["layout"] <= self._revision:
            return False
        if items.rows_used > len(self._layouts):
            return True
        kept = self._layouts[: items.rows_used] == items["layout"]
        stale = self._letters.length - items["letters"][kept].sum()
        return bool(stale > min(max(items["letters"].sum(), MIN_STALE_LETTERS), MAX_STALE_LETTERS))

    def refresh(self) -> None:
        """Upload the labels that have changed, and the letters of those whose text has."""
        items = self._items
        if len(rows := items.changed_since(self._revision)):
            if items.column_revisions["layout"] > self._revision:
                self._upload_letters(rows[self._layouts[rows] != items["layout"][rows]])
            which = slice(0, len(rows)) if len(rows) == items.rows_used else rows
            self.labels.write(0, which, label_records(items, which, self._first_letters[which]))
        self._revision = items.revision

    def _upload_letters(self, rows: Ints) -> None:
        layouts, counts = self._items["layout"][rows], self._items["letters"][rows]
        cells = self._sheet.slots_of([*chain.from_iterable(layout.glyphs for layout in layouts)])
        places = np.frombuffer(b"".join(layout.places for layout in layouts), np.float32)
        x, y, line, line_width = places.reshape(-1, 4).T
        letters = LETTER.pack(len(cells), x=x, y=y, line=line, line_width=line_width, cell=cells)
        self._first_letters[rows] = self._letters.append(letters) + starts_of(counts)
        self._layouts[rows] = layouts
