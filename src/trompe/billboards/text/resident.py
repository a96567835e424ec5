"""One collection of labels on the GPU: a record for each label, and one for each of its glyphs."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.drawing.mirror import Mirror
from trompe.billboards.text.appended import Appended
from trompe.billboards.text.columns import MAX_TOTAL_CHARACTERS
from trompe.billboards.text.sheet import GlyphSheet
from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.records import Record
from trompe.render.items import Items

LABEL = Record(
    "Label",
    coarse="vec3f",  # the position is this plus `fine`
    size="f32",
    fine="vec3f",
    outline="f32",
    color="vec2u",  # with opacity, in 16 bits each
    outline_color="vec2u",
    pivot="vec2f",
    offset="vec2f",
    turn="vec2f",
    width="f32",
    lines="f32",
    first_letter="u32",
    letters="u32",
    id="u32",
)
# A glyph in its place in a text: see `Layout.places`.
LETTER = Record("Letter", x="f32", y="f32", line="f32", line_width="f32", cell="u32")
# The letters of earlier texts are left where they lie, until they outnumber those in use by this many.
MAX_STALE_LETTERS = 1 << 16
assert (MAX_TOTAL_CHARACTERS + MAX_STALE_LETTERS) * LETTER.size < 1 << 27


class Resident:
    """After `refresh`, `labels` has a record for each row of `items`."""

    def __init__(self, items: Items, sheet: GlyphSheet) -> None:
        self._items, self._sheet = items, sheet
        self._start_over()

    def refresh(self) -> None:
        """Upload the labels that have changed, and the letters of those whose text has."""
        items = self._items
        if self._revision == items.revision:
            return
        if items.rows_used > len(self._layouts) or items.renumbered > self._revision:
            self._start_over()
        rows = items.changed_since(self._revision)
        if items.column_revisions["layout"] > self._revision:
            rewritten = rows[self._layouts[rows] != items["layout"][rows]]
            stale = self.letters.length - items["glyphs"].sum() + items["glyphs"][rewritten].sum()
            if stale > MAX_STALE_LETTERS:
                self._start_over()
                rows = rewritten = np.arange(items.rows_used)
            self._upload_letters(rewritten)
        if len(rows):
            which = slice(0, len(rows)) if len(rows) == items.rows_used else rows
            self.labels.write(0, which, self._records(which, len(rows)))
        self._revision = items.revision

    def _start_over(self) -> None:
        room = self._items.rows_used * 3 // 2 + 16
        self.labels, self.letters = Mirror(room, LABEL.dtype), Appended()
        self._layouts = np.full(room, None)
        self._first_letters = np.zeros(room, np.int64)
        self._revision = -1

    def _upload_letters(self, rows: Ints) -> None:
        layouts, counts = self._items["layout"][rows], self._items["glyphs"][rows]
        cells = self._sheet.slots_of([*chain.from_iterable(layout.glyphs for layout in layouts)])
        x, y, line, width = (
            np.frombuffer(b"".join(layout.places for layout in layouts), "f4").reshape(-1, 4).T
        )
        first = self.letters.append(
            LETTER.pack(len(cells), x=x, y=y, line=line, line_width=width, cell=cells)
        )
        self._layouts[rows], self._first_letters[rows] = layouts, first + np.cumsum(counts) - counts

    def _records(self, rows: Ints | slice, count: int) -> NDArray[np.void]:
        items = self._items
        coarse, fine = split_position(items["positions"][rows])
        roll = np.radians(items["roll"][rows])
        same_names = ("size", "outline", "pivot", "offset", "width", "lines", "id")
        return LABEL.pack(
            count,
            coarse=coarse,
            fine=fine,
            color=_packed(items["color"][rows], items["opacity"][rows]),
            outline_color=_packed(items["outline_color"][rows], items["opacity"][rows]),
            turn=np.column_stack([np.cos(roll), np.sin(roll)]),
            first_letter=self._first_letters[rows],
            letters=items["glyphs"][rows],
            **{name: items[name][rows] for name in same_names},
        )


def split_position(positions: Floats) -> tuple[NDArray[np.float32], Floats]:
    """Two parts that float32 can hold. Subtracted part by part, map coordinates keep their precision."""
    coarse = positions.astype(np.float32)
    return coarse, positions - coarse


def _packed(colors: Floats, opacities: Floats) -> NDArray[np.uint32]:
    return (np.column_stack([colors, opacities]) * 65535 + 0.5).astype(np.uint16).view(np.uint32)
