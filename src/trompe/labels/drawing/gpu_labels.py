"""One collection of labels on the GPU: a record for each label, and one for each of its letters."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints, starts_of
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record, share_constants, split_steps
from trompe.gpu.tables import BufferTable, WriteOnlyTable, as_slice
from trompe.labels.drawing.glyph_atlas import GlyphAtlas
from trompe.labels.labels import MAX_TOTAL_CHARACTERS, Labels
from trompe.labels.text.layout import ALIGNMENTS, ASCENT, DESCENT
from trompe.models.color import LUMINANCE
from trompe.render.painter import FrameJob
from trompe.render.quads import packed_colors
from trompe.scene.items import Items
from trompe.scene.quads import fade_limits

# Blending in linear light makes bright text look bolder and dark text thinner. Moving its edges by up to
# this many pixels gives small text the weight that it has in other programs.
WEIGHT_CORRECTION = 0.13
share_constants("LabelConstants", ASCENT=ASCENT, DESCENT=DESCENT, WEIGHT_CORRECTION=WEIGHT_CORRECTION)

LABEL = Record(
    "Label",
    metres="vec3i",  # the position is this plus `rest`
    size="f32",
    rest="vec3f",
    outline="f32",
    color="vec2u",  # with opacity, in 16 bits each
    outline_color="vec2u",
    darkness="vec2f",  # of the fill and the outline against what each lies on, from -1 to 1
    pivot="vec2f",
    offset="vec2f",
    rotation="vec2f",  # the cosine and sine of the roll
    width="f32",
    lines="f32",
    first_letter="u32",
    letters="u32",
    id="u32",
)
# A glyph in its place in a text: see `Layout.places`.
LETTER = Record("Letter", x="f32", y="f32", line="f32", line_width="f32", cell="u32")
STYLE = Record(
    "LabelStyle",
    eye_metres="vec3i",
    pixel_ratio="f32",  # 0 for metres
    eye_rest="vec3f",
    first_hit="u32",
    fade="vec4f",
    align="f32",
    line_spacing="f32",
    depth_bias="f32",
    depth_test="u32",
    snap="u32",
    first_anchor="u32",
)


def label_records(items: Items, rows: Ints | slice, first_letters: Ints) -> NDArray[np.void]:
    metres, rest = split_steps(items["positions"][rows], 1)
    roll = np.radians(items["roll"][rows])
    color, outline_color, opacity = (items[name][rows] for name in ("color", "outline_color", "opacity"))
    fill, outline = (np.sqrt((each * LUMINANCE).sum(axis=1)) for each in (color, outline_color))
    # The background is not known, so dark text is assumed to be on a light one.
    darkness = np.maximum(1 - 2 * np.column_stack([fill, outline]), 0)
    # Bright text is thinned only half as much, or thin strokes would look grey.
    np.copyto(darkness[:, 0], np.maximum(outline - fill, -0.5), where=items["outline"][rows] > 0)
    same_names = ("size", "outline", "pivot", "offset", "width", "lines", "letters", "id")
    return LABEL.pack(
        len(roll),
        metres=metres,
        rest=rest,
        color=packed_colors(color, opacity),
        outline_color=packed_colors(outline_color, opacity),
        darkness=darkness,
        rotation=np.column_stack([np.cos(roll), np.sin(roll)]),
        first_letter=first_letters,
        **{name: items[name][rows] for name in same_names},
    )


def style_record(labels: Labels, job: FrameJob, first_hit: int, first_anchor: int) -> NDArray[np.void]:
    eye_metres, eye_rest = split_steps(job.view.origin, 1)
    return STYLE.pack(
        eye_metres=eye_metres,
        eye_rest=eye_rest,
        pixel_ratio=job.pixel_ratio if labels.units == "px" else 0,
        first_hit=first_hit,
        fade=fade_limits(labels.fade_near, labels.fade_far),
        align=ALIGNMENTS[labels.align],
        line_spacing=labels.line_spacing,
        depth_bias=labels.depth_bias,
        depth_test=bool(labels.depth_test),
        snap=labels.is_snapped,
        first_anchor=first_anchor,
    )


# The letters of replaced texts stay in the buffer until they outnumber the rest, within these bounds.
MIN_STALE_LETTERS, MAX_STALE_LETTERS = 1 << 12, 1 << 20
assert (MAX_TOTAL_CHARACTERS + MAX_STALE_LETTERS) * LETTER.size < 1 << 27


class GpuLabels:
    """After `refresh`, `labels` has a record for each row of `items`."""

    def __init__(self, items: Items, atlas: GlyphAtlas) -> None:
        self._items, self._atlas = items, atlas
        room = items.rows_used * 5 // 4 + 16
        self.labels, self._letters = BufferTable(room, LABEL.dtype), WriteOnlyTable(0, LETTER.size)
        self._layouts = np.full(room, None)
        self._first_letters = np.zeros(room, np.int64)
        self._revision = -1

    @property
    def resources(self) -> Resources:
        return {**self._atlas.resources, "labels": self.labels.buffer, "letters": self._letters.buffer}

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
            which = as_slice(rows)
            self.labels.write(which, label_records(items, which, self._first_letters[which]))
        self._revision = items.revision

    def _upload_letters(self, rows: Ints) -> None:
        layouts, counts = self._items["layout"][rows], self._items["letters"][rows]
        cells = self._atlas.cells_of([*chain.from_iterable(layout.glyphs for layout in layouts)])
        places = np.frombuffer(b"".join(layout.places for layout in layouts), np.float32)
        x, y, line, line_width = places.reshape(-1, 4).T
        letters = LETTER.pack(len(cells), x=x, y=y, line=line, line_width=line_width, cell=cells)
        self._first_letters[rows] = self._letters.append(letters) + starts_of(counts)
        self._layouts[rows] = layouts
