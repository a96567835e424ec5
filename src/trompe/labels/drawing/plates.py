"""Labels that look the same wherever they stand, each lettered once on a sheet and then drawn as one quad.

That holds for upright text that is sized in pixels and set on whole ones. Such a *plate* has no colour: red
is the share of a pixel that the fill covers, and green the share that fill or outline does.
"""

import math

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.buffers import Scratch
from trompe.gpu.mirror import Mirror
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.labels.drawing.lettering import GLYPH_SHADER, Lettering
from trompe.labels.drawing.placement import Placement, ink_boxes
from trompe.labels.drawing.records import GLARE
from trompe.labels.drawing.resident import Resident
from trompe.labels.drawing.shelves import HEIGHT_STEP, SheetFull, Shelves
from trompe.labels.labels import Labels
from trompe.labels.text.layout import ALIGNMENTS
from trompe.render.quads import draw_quads
from trompe.render.shading.view import VIEW
from trompe.render.targets import attachment

# Both are in the sheet. origin: where the text's box meets its first baseline.
PLATE = Record("LabelPlate", origin="vec2f", corner="vec2f", size="vec2f")
PLATE_SHADER = "labels/drawing/plate.wgsl"
FORMAT = "rg8unorm"
_LOOK_FIELDS = ("first_letter", "outline", "darkness")

MIN_SIDE, MAX_SIDE = 256, 8192
MAX_WIDTH, MAX_HEIGHT, MAX_AREA = 2048, 128, 1 << 25
# However they are mixed, plates within those limits fit on a fresh sheet.
_PART_FILLED = sum(range(HEIGHT_STEP, MAX_HEIGHT + 1, HEIGHT_STEP))
assert (MAX_SIDE - _PART_FILLED) * (MAX_SIDE - MAX_WIDTH) >= MAX_AREA


class Plates:
    """A collection's plates, by row. When the sheet is full, it gives way to one with only those in view."""

    def __init__(self, labels: Labels, resident: Resident) -> None:
        self._labels, self._resident = labels, resident
        room = len(resident.labels.array)
        self._records = Mirror(room, PLATE.dtype)
        self._looks = np.full((room, 8), np.nan)  # all that each was lettered from
        self._shelves = Shelves(0, 0)

    def prepare(self, placement: Placement, style: NDArray[np.void], supersampled: bool) -> Resources | None:
        """Letter what is not on the sheet, and return what plate.wgsl needs; None if plates will not do."""
        labels, rows = self._labels, placement.rows
        if not labels.is_snapped or labels.items["roll"][rows].any():
            return None
        boxes = self._boxes(placement)
        sizes = boxes[:, 2:] - boxes[:, :2]
        area = (sizes[:, 0] * (sizes[:, 1] + HEIGHT_STEP)).sum()
        if area > MAX_AREA or (sizes > (MAX_WIDTH, MAX_HEIGHT)).any():
            return None

        looks = np.empty((len(rows), 8))
        records = self._resident.labels.array
        looks[:, :5] = np.column_stack([placement.ems, *(records[name][rows] for name in _LOOK_FIELDS)])
        looks[:, 5:] = ALIGNMENTS[labels.align], labels.line_spacing, supersampled
        new = np.flatnonzero((self._looks[rows] != looks).any(axis=1))
        if len(new):
            whole = sizes.astype(np.int64)
            try:
                corners = self._shelves.place(whole[new])
            except SheetFull:
                new, corners = np.arange(len(rows)), self._start_over(whole, area)
            plates = PLATE.pack(len(new), origin=corners - boxes[new, :2], corner=corners, size=sizes[new])
            self._records.write(0, rows[new], plates)
            self._letter(placement.only(new), style, supersampled)
            self._looks[rows[new]] = looks[new]
        return {"plates": self._records.buffer, "plate_sheet": self._sheet.view}

    def _boxes(self, placement: Placement) -> Floats:
        """(n, 4): the left, top, right and bottom of every pixel that the ink touches, from the origin."""
        left, bottom, right, top = ink_boxes(self._labels, placement.rows) * placement.ems
        # Lines after the first are moved to whole pixels.
        margin = GLARE + 0.51 * (self._labels.items["lines"][placement.rows] > 1)
        low, high = np.floor([left - margin, -top - margin]), np.ceil([right + margin, margin - bottom])
        return np.concatenate([low, high]).T

    def _start_over(self, sizes: Ints, area: float) -> Ints:
        self._shelves = Shelves(min(max(math.isqrt(int(2 * area)), MIN_SIDE), MAX_SIDE), MAX_SIDE)
        corners = self._shelves.place(sizes)
        side = self._shelves.limit = self._shelves.side
        self._sheet = attachment((side, side), FORMAT)
        self._looks[:] = np.nan
        return corners

    def _letter(self, placement: Placement, style: NDArray[np.void], supersampled: bool) -> None:
        """In a submit of its own, since a frame that fails is never submitted."""
        lettering, recorder = Lettering(self._labels, placement), Recorder()
        resources = {
            **self._resident.resources,
            "style": recorder.put(style),
            "view": recorder.put(VIEW.pack(size=self._shelves.side, far=1)),
            "order": recorder.put(placement.rows.astype(np.uint32)),
            "plates": self._records.buffer,
        }
        flags = flags_of(ON_PLATES=True, SUPERSAMPLED=supersampled)
        laid_out = lettering.lay_out(recorder, flags, resources, Scratch())
        pipeline = Pipeline(
            GLYPH_SHADER, (Output(FORMAT, "over"),), flags | lettering.flags - {"TRANSLUCENT"}
        )
        with recorder.render_pass([self._sheet]) as drawing:
            draw_quads(drawing.use(pipeline, laid_out), 0, lettering.quads)
        recorder.submit()
