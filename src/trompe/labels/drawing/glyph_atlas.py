"""Glyphs on the GPU: the curves of each, and its signed distance field in one cell of an atlas.

Nothing is ever overwritten. The atlas and the buffers are replaced when they grow, so an earlier frame can
still draw from the old ones.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Area, Ints
from trompe.gpu.device import max_texture_side
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.tables import WriteOnlyTable
from trompe.gpu.textures import sampler
from trompe.labels.text.curves import glyph_curves
from trompe.labels.text.fonts import Glyph
from trompe.render.quads import draw_quads
from trompe.render.targets import attachment

TEXELS_PER_EM = 48.0
# A field's range, in texels: outwards past the widest outline, and inwards past the edge's smoothing.
SPREAD_OUT, SPREAD_IN = 16.0, 6.0
share_constants("FieldConstants", TEXELS_PER_EM=TEXELS_PER_EM, SPREAD_OUT=SPREAD_OUT, SPREAD_IN=SPREAD_IN)

CELL = Record(
    "GlyphCell",
    corner="vec2f",  # in the atlas, whose rows go up the glyph
    size="vec2f",
    bearing="vec2f",  # from the glyph's origin to the cell's corner
    ink="vec2f",  # the size of the glyph itself, which starts SPREAD_OUT from the corner
    curves="vec2u",
)
# Three control points.
CURVE_BYTES = 24
FORMAT = "r8unorm"
FIRST_SIDE = 512
# Twenty ems, which is twice the widest ligature. A damaged font's glyph is cut off there.
MAX_CELL_SIDE = 1024


class GlyphAtlas:
    def __init__(self) -> None:
        self._cell_of: dict[Glyph, int] = {}
        self._cells, self._curves = WriteOnlyTable(0, CELL.size), WriteOnlyTable(0, CURVE_BYTES)
        self._packer = ShelfPacker(FIRST_SIDE, max_texture_side())
        self._fields = attachment((FIRST_SIDE, FIRST_SIDE), FORMAT)

    @property
    def resources(self) -> Resources:
        return {
            "cells": self._cells.buffer,
            "curves": self._curves.buffer,
            "fields": self._fields.view,
            "field_sampler": sampler(mipmap_filter="nearest"),
        }

    def cells_of(self, glyphs: Sequence[Glyph]) -> Ints:
        """The index of each in `cells`. Those not seen before are added."""
        if new := [glyph for glyph in dict.fromkeys(glyphs) if glyph not in self._cell_of]:
            self._add(new)
        return np.fromiter(map(self._cell_of.__getitem__, glyphs), np.int64, len(glyphs))

    def _add(self, glyphs: list[Glyph]) -> None:
        curves, counts = glyph_curves(glyphs)
        curves *= TEXELS_PER_EM
        stops = np.cumsum(counts)
        outlines = [
            each.reshape(-1, 2) if len(each) else np.zeros((1, 2)) for each in np.split(curves, stops[:-1])
        ]
        low, high = (np.array([end(outline, axis=0) for outline in outlines]) for end in (np.min, np.max))
        ink = np.minimum(high - low, MAX_CELL_SIDE - 2 * SPREAD_OUT)
        sizes = np.ceil(ink + 2 * SPREAD_OUT).astype(np.int64)
        corners = self._packer.place(sizes)

        bearings = low - SPREAD_OUT
        first_curve = self._curves.append(
            (curves - np.repeat(bearings, counts, axis=0)[:, None]).astype("f4")
        )
        ranges = first_curve + np.column_stack([stops - counts, stops])
        cells = CELL.pack(len(glyphs), corner=corners, size=sizes, bearing=bearings, ink=ink, curves=ranges)
        first_cell = self._cells.append(cells)
        self._draw_fields(cells)
        self._cell_of |= {glyph: first_cell + index for index, glyph in enumerate(glyphs)}

    def _draw_fields(self, cells: NDArray[np.void]) -> None:
        recorder, side = Recorder(), self._packer.side
        if (before := self._fields.view.texture.width) < side:
            larger = attachment((side, side), FORMAT)
            recorder.copy(self._fields, larger, Area(0, 0, before, before))
            self._fields = larger
        resources: Resources = {
            "cells": recorder.put(cells),
            "curves": self._curves.buffer,
            "atlas_side": recorder.put(np.array([side], np.float32)),
        }
        pipeline = Pipeline("labels/drawing/field.wgsl", (Output(FORMAT),))
        with recorder.render_pass([self._fields]) as drawing:
            draw_quads(drawing.use(pipeline, resources), 0, len(cells))
        recorder.submit()


# Boxes share a shelf if their heights round up to the same multiple of this.
HEIGHT_STEP = 4


class AtlasFull(Exception):
    """The atlas may grow no larger."""


class ShelfPacker:
    """Finds room in a square atlas for boxes that never move. Its `side` doubles as needed, up to `limit`."""

    def __init__(self, side: int, limit: int) -> None:
        self.side, self.limit = side, limit
        self._free: dict[int, tuple[int, int]] = {}  # by height, the next corner on the last such shelf
        self._top = 0

    def place(self, sizes: Ints) -> Ints:
        """(n, 2) widths and heights -> (n, 2) corners."""
        return np.array([self._place(width, height) for width, height in sizes.tolist()])

    def _place(self, width: int, height: int) -> tuple[int, int]:
        height += -height % HEIGHT_STEP
        x, y = self._free.get(height, (self.side, 0))
        if x + width > self.side:
            x, y, self._top = 0, self._top, self._top + height
        while max(width, self._top) > self.side:
            if self.side == self.limit:
                raise AtlasFull
            self.side = min(2 * self.side, self.limit)
        self._free[height] = x + width, y
        return x, y
