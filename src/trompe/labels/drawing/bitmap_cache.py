"""A cache of whole labels as bitmaps, so that each is drawn glyph by glyph once, and then as one quad.

It needs labels that look the same wherever they stand: upright, sized in pixels and snapped to whole ones.
A bitmap has no colour. Red is the coverage of the fill, and green that of the fill and outline together.
"""

import math

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.gpu.tables import BufferTable
from trompe.labels.drawing.glyph_atlas import HEIGHT_STEP, AtlasFull, ShelfPacker
from trompe.labels.drawing.glyph_quads import GLYPH_SHADER, GlyphQuads
from trompe.labels.drawing.gpu_labels import WEIGHT_CORRECTION, GpuLabels
from trompe.labels.drawing.placement import Placement, ink_boxes
from trompe.labels.labels import Labels
from trompe.labels.text.layout import ALIGNMENTS
from trompe.render.quads import draw_quads
from trompe.render.shading.records import VIEW
from trompe.render.targets import attachment

# Both are in the atlas. origin: where the text's box meets its first baseline.
BITMAP = Record("LabelBitmap", origin="vec2f", corner="vec2f", size="vec2f")
BITMAP_SHADER = "labels/drawing/bitmap.wgsl"
FORMAT = "rg8unorm"
_KEY_FIELDS = ("first_letter", "outline", "darkness")

MIN_SIDE, MAX_SIDE = 256, 8192
MAX_WIDTH, MAX_HEIGHT, MAX_AREA = 2048, 128, 1 << 25
# However they are mixed, bitmaps within those limits fit in a fresh atlas.
_PART_FILLED = sum(range(HEIGHT_STEP, MAX_HEIGHT + 1, HEIGHT_STEP))
assert (MAX_SIDE - _PART_FILLED) * (MAX_SIDE - MAX_WIDTH) >= MAX_AREA


class LabelBitmapCache:
    """A collection's bitmaps, by row. A full atlas is replaced by one with only the labels in view."""

    def __init__(self, labels: Labels, gpu: GpuLabels) -> None:
        self._labels, self._gpu = labels, gpu
        room = len(gpu.labels.host)
        self._records = BufferTable(room, BITMAP.dtype)
        self._keys = np.full((room, 8), np.nan)  # everything that each bitmap depends on
        self._packer = ShelfPacker(0, 0)

    def prepare(self, placement: Placement, style: NDArray[np.void], supersampled: bool) -> Resources | None:
        """Draw the missing bitmaps, and return what bitmap.wgsl needs. None if bitmaps cannot be used."""
        labels, rows = self._labels, placement.rows
        if not labels.is_snapped or labels.items["roll"][rows].any():
            return None
        boxes = self._boxes(placement)
        sizes = boxes[:, 2:] - boxes[:, :2]
        area = (sizes[:, 0] * (sizes[:, 1] + HEIGHT_STEP)).sum()
        if area > MAX_AREA or (sizes > (MAX_WIDTH, MAX_HEIGHT)).any():
            return None

        keys = np.empty((len(rows), 8))
        records = self._gpu.labels.host
        keys[:, :5] = np.column_stack([placement.ems, *(records[name][rows] for name in _KEY_FIELDS)])
        keys[:, 5:] = ALIGNMENTS[labels.align], labels.line_spacing, supersampled
        new = np.flatnonzero((self._keys[rows] != keys).any(axis=1))
        if len(new):
            whole = sizes.astype(np.int64)
            try:
                corners = self._packer.place(whole[new])
            except AtlasFull:
                new, corners = np.arange(len(rows)), self._start_over(whole, area)
            bitmaps = BITMAP.pack(len(new), origin=corners - boxes[new, :2], corner=corners, size=sizes[new])
            self._records.write(rows[new], bitmaps)
            self._draw(placement.only(new), style, supersampled)
            self._keys[rows[new]] = keys[new]
        return {"bitmaps": self._records.buffer, "bitmap_atlas": self._atlas.view}

    def _boxes(self, placement: Placement) -> Floats:
        """(n, 4): the left, top, right and bottom of every pixel that the ink touches, from the origin."""
        left, bottom, right, top = ink_boxes(self._labels, placement.rows) * placement.ems
        # Lines after the first are moved to whole pixels.
        margin = WEIGHT_CORRECTION + 0.51 * (self._labels.items["lines"][placement.rows] > 1)
        low, high = np.floor([left - margin, -top - margin]), np.ceil([right + margin, margin - bottom])
        return np.concatenate([low, high]).T

    def _start_over(self, sizes: Ints, area: float) -> Ints:
        self._packer = ShelfPacker(min(max(math.isqrt(int(2 * area)), MIN_SIDE), MAX_SIDE), MAX_SIDE)
        corners = self._packer.place(sizes)
        side = self._packer.limit = self._packer.side
        self._atlas = attachment((side, side), FORMAT)
        self._keys[:] = np.nan
        return corners

    def _draw(self, placement: Placement, style: NDArray[np.void], supersampled: bool) -> None:
        """In a submit of its own, since a frame that fails is never submitted."""
        quads, recorder = GlyphQuads(self._labels, placement), Recorder()
        resources = {
            **self._gpu.resources,
            "style": recorder.put(style),
            "view": recorder.put(VIEW.pack(size=self._packer.side, far=1)),
            "order": recorder.put(placement.rows.astype(np.uint32)),
            "bitmaps": self._records.buffer,
        }
        flags = flags_of(INTO_BITMAPS=True, SUPERSAMPLED=supersampled)
        laid_out = quads.lay_out(recorder, flags, resources, Scratch())
        pipeline = Pipeline(GLYPH_SHADER, (Output(FORMAT, "over"),), flags | quads.flags - {"TRANSLUCENT"})
        with recorder.render_pass([self._atlas]) as drawing:
            draw_quads(drawing.use(pipeline, laid_out), 0, quads.count)
        recorder.submit()
