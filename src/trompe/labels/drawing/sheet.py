"""Glyphs on the GPU: the curves of each, and its distance field in one cell of a sheet.

Nothing is ever overwritten. The sheet and the buffers are replaced when they grow, so an earlier frame can
go on drawing from those that it had.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Area, Ints
from trompe.gpu.device import max_texture_side
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.textures import sampler
from trompe.labels.drawing.appended import Appended
from trompe.labels.drawing.shelves import Shelves
from trompe.labels.text.curves import glyph_curves
from trompe.labels.text.fonts import Glyph
from trompe.render.quads import draw_quads
from trompe.render.targets import attachment

TEXELS_PER_EM = 48.0
# How far a field reaches, in texels: out past the widest outline, and in past the edge's smoothing.
REACH_OUT, REACH_IN = 16.0, 6.0
share_constants("FieldConstants", TEXELS_PER_EM=TEXELS_PER_EM, REACH_OUT=REACH_OUT, REACH_IN=REACH_IN)

CELL = Record(
    "GlyphCell",
    corner="vec2f",  # in the sheet, whose rows go up the glyph
    size="vec2f",
    bearing="vec2f",  # from the glyph's origin to the cell's corner
    ink="vec2f",  # the size of the glyph itself, which starts REACH_OUT from the corner
    curves="vec2u",
)
FORMAT = "r8unorm"
FIRST_SIDE = 512
# Twenty ems, which is twice the widest ligature. A damaged font's glyph is cut off there.
MAX_CELL_SIDE = 1024


class GlyphSheet:
    def __init__(self) -> None:
        self._slots: dict[Glyph, int] = {}
        self._cells, self._curves = Appended(), Appended()
        self._shelves = Shelves(FIRST_SIDE, max_texture_side())
        self._fields = attachment((FIRST_SIDE, FIRST_SIDE), FORMAT)

    @property
    def resources(self) -> Resources:
        return {
            "cells": self._cells.buffer,
            "curves": self._curves.buffer,
            "fields": self._fields.view,
            "field_sampler": sampler(mipmap_filter="nearest"),
        }

    def slots_of(self, glyphs: Sequence[Glyph]) -> Ints:
        """Where each is in `cells`. Those not seen before are added."""
        if new := [glyph for glyph in dict.fromkeys(glyphs) if glyph not in self._slots]:
            self._add(new)
        return np.fromiter(map(self._slots.__getitem__, glyphs), np.int64, len(glyphs))

    def _add(self, glyphs: list[Glyph]) -> None:
        curves, counts = glyph_curves(glyphs)
        curves *= TEXELS_PER_EM
        stops = np.cumsum(counts)
        outlines = [
            each.reshape(-1, 2) if len(each) else np.zeros((1, 2)) for each in np.split(curves, stops[:-1])
        ]
        low, high = (np.array([end(outline, axis=0) for outline in outlines]) for end in (np.min, np.max))
        ink = np.minimum(high - low, MAX_CELL_SIDE - 2 * REACH_OUT)
        sizes = np.ceil(ink + 2 * REACH_OUT).astype(np.int64)
        corners = self._shelves.place(sizes)

        bearings = low - REACH_OUT
        first_curve = self._curves.append(
            (curves - np.repeat(bearings, counts, axis=0)[:, None]).astype("f4")
        )
        ranges = first_curve + np.column_stack([stops - counts, stops])
        cells = CELL.pack(len(glyphs), corner=corners, size=sizes, bearing=bearings, ink=ink, curves=ranges)
        first_slot = self._cells.append(cells)
        self._draw_fields(cells)
        self._slots |= {glyph: first_slot + index for index, glyph in enumerate(glyphs)}

    def _draw_fields(self, cells: NDArray[np.void]) -> None:
        recorder, side = Recorder(), self._shelves.side
        if (before := self._fields.view.texture.width) < side:
            larger = attachment((side, side), FORMAT)
            recorder.copy(self._fields, larger, Area(0, 0, before, before))
            self._fields = larger
        resources: Resources = {
            "cells": recorder.put(cells),
            "curves": self._curves.buffer,
            "sheet_side": recorder.put(np.array([side], np.float32)),
        }
        pipeline = Pipeline("labels/drawing/field.wgsl", (Output(FORMAT),))
        with recorder.render_pass([self._fields]) as drawing:
            draw_quads(drawing.use(pipeline, resources), 0, len(cells))
        recorder.submit()
