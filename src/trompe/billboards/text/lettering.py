"""One collection's glyph quads for one frame.

The host sends the order of the labels, and only where that has changed. A kernel then lays out each label's
quads in that order: its outlines first, so that none covers a neighbouring letter.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.drawing.mirror import Mirror
from trompe.billboards.quads import NO_FADE, draw_quads, sorted_far_to_near
from trompe.billboards.text.layout import ASCENT, DESCENT
from trompe.billboards.text.placement import Placement
from trompe.billboards.text.resident import Resident, split_position
from trompe.billboards.text.sheet import GlyphSheet
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.buffers import Scratch, create_buffer
from trompe.gpu.pipelines import Kernel, Pipeline
from trompe.gpu.recorder import Pass, Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.render.blending import BLENDED_OUTPUTS, HIT_OUTPUTS
from trompe.render.painter import FrameJob
from trompe.render.view import View

if TYPE_CHECKING:
    from trompe.billboards.labels import Labels

ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}
# From this many pixels to the em, a field's rounded corners would show, and the curves take over.
MAGNIFIED_EM = 40.0
# The host tells where the quads of every so many labels start, and the kernel counts on from there.
BLOCK = 32
share_constants("LetteringConstants", ASCENT=ASCENT, DESCENT=DESCENT, MAGNIFIED_EM=MAGNIFIED_EM, BLOCK=BLOCK)

STYLE = Record(
    "LabelStyle",
    eye_coarse="vec3f",
    in_metres="u32",
    eye_fine="vec3f",
    count="u32",
    fade="vec4f",
    align="f32",
    line_spacing="f32",
    depth_bias="f32",
    depth_test="u32",
    snap="u32",
    first_hit="u32",
)
QUAD = Record(
    "GlyphQuad",
    corner="vec2f",  # the pixel where the cell's corner falls
    step="vec2f",  # the pixels that one texel to the right goes
    color="vec2u",  # premultiplied, in 16 bits each
    distance="f32",
    widening="f32",  # in texels
    cell="u32",
    label="u32",
)
# As many as any adapter can bind.
MAX_QUADS = (1 << 27) // QUAD.size

PLACE, SHADER = "billboards/text/place.wgsl", "billboards/text/glyph.wgsl"


@dataclass(frozen=True)
class Lettering:
    """Labels from far to near. It holds all that it needs, since its hits may be drawn many frames later.

    starts: each label's first quad, and then the number of quads.
    arrays: the host's copies of those `resources` that later frames overwrite.
    """

    distances: Floats
    starts: Ints
    flags: frozenset[str]
    resources: Resources
    arrays: dict[str, NDArray[Any]]

    def draw(self, start: int, stop: int, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
        needed = flags & {"SUPERSAMPLED", "BEHIND_LAYER"}
        pipeline = Pipeline(SHADER, BLENDED_OUTPUTS, needed | self.flags, depth="test")
        encoder = drawing.use(pipeline, {**resources, **self.resources})
        draw_quads(encoder, int(self.starts[start]), int(self.starts[stop]))

    def draw_hits(self, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
        quad_count, recorder = int(self.starts[-1]), Recorder()
        own = {**self.resources, **resources, "quads": create_buffer(quad_count * QUAD.size)}
        copies = {name: recorder.put(array) for name, array in self.arrays.items()}
        recorder.dispatch(Kernel(PLACE), {**own, **copies}, len(self.distances))
        recorder.submit()
        pipeline = Pipeline(SHADER, HIT_OUTPUTS, flags | self.flags, depth="write")
        draw_quads(drawing.use(pipeline, {**own, "style": copies["style"]}), 0, quad_count)


class Press:
    """What one renderer keeps of one collection from frame to frame."""

    def __init__(self, labels: "Labels", sheet: GlyphSheet) -> None:
        self._labels, self._sheet = labels, sheet
        self.resident = Resident(labels.items, sheet)
        self._order = Mirror(0, np.uint32)
        self._quads = Scratch()

    def compose(self, job: FrameJob, placement: Placement, first_hit: int) -> Lettering:
        labels, items = self._labels, self._labels.items
        order, distances = sorted_far_to_near(placement.distances - labels.depth_bias)
        rows = placement.rows[order]
        starts = np.concatenate([[0], np.cumsum(items["glyphs"][rows] * (1 + (items["outline"][rows] > 0)))])
        if starts[-1] > MAX_QUADS:
            raise TrompeError(
                f"the labels in view need {starts[-1]:,} quads, past the limit of {MAX_QUADS:,}; "
                "thin them out with declutter=True or fade_far"
            )
        self._send_order(rows)
        small = {
            "view": job.view.record(),
            "style": _style_of(labels, job.view, len(rows), first_hit),
            "block_starts": starts[::BLOCK].astype(np.uint32),
        }
        resources = {
            **job.resources,
            **self._sheet.resources,
            **{name: job.recorder.put(small[name]) for name in ("style", "block_starts")},
            "labels": self.resident.labels.buffer,
            "letters": self.resident.letters.buffer,
            "order": self._order.buffer,
            "quads": self._quads.of(starts[-1] * QUAD.size),
        }
        job.recorder.dispatch(
            Kernel(PLACE, flags=flags_of(FOG=labels.fog and job.scene.fog)), resources, len(rows)
        )
        arrays = {**small, "labels": self.resident.labels.snapshot(), "order": rows.astype(np.uint32)}
        flags = flags_of(MAGNIFIED=placement.ems.max() > 0.99 * MAGNIFIED_EM)
        own = {name: resources[name] for name in resources.keys() - job.resources.keys()}
        return Lettering(distances, starts, flags, own, arrays)

    def _send_order(self, rows: Ints) -> None:
        if len(rows) > len(self._order.array):
            self._order = Mirror(len(self.resident.labels.array), np.uint32)
        if len(moved := np.flatnonzero(self._order.array[: len(rows)] != rows)):
            self._order.write(0, moved, rows[moved])


def _style_of(labels: "Labels", view: View, count: int, first_hit: int) -> NDArray[np.void]:
    eye_coarse, eye_fine = split_position(np.asarray(view.origin))
    return STYLE.pack(
        eye_coarse=eye_coarse,
        eye_fine=eye_fine,
        in_metres=labels.units == "m",
        count=count,
        fade=(*(labels.fade_near or NO_FADE[:2]), *(labels.fade_far or NO_FADE[2:])),
        align=ALIGNMENTS[labels.align],
        line_spacing=labels.line_spacing,
        depth_bias=labels.depth_bias,
        depth_test=labels.depth_test,
        snap=labels.snap and labels.units == "px",
        first_hit=first_hit,
    )
