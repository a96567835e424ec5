"""What one renderer keeps of one collection of labels, and the draws that it makes of that for a frame."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.drawing.mirror import Mirror
from trompe.billboards.quads import draw_quads, sorted_far_to_near
from trompe.billboards.text.lettering import GLYPH_SHADER, Lettering
from trompe.billboards.text.placement import Placement
from trompe.billboards.text.records import style_record
from trompe.billboards.text.resident import Resident
from trompe.billboards.text.sheet import GlyphSheet
from trompe.billboards.text.stamps import Stamps
from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Recorder, Resources
from trompe.gpu.shaders import flags_of
from trompe.render.blending import BLENDED_OUTPUTS, BLENDING_FLAGS, HIT_OUTPUTS, Draw
from trompe.render.painter import FrameJob

if TYPE_CHECKING:
    from trompe.billboards.labels import Labels


class Proof(NamedTuple):
    """Labels from far to near: see `TransparentRun`."""

    distances: Floats
    draw: Callable[[int, int, Pass, frozenset[str], Resources], None]
    draw_hits: Draw


class Press:
    def __init__(self, labels: "Labels", sheet: GlyphSheet) -> None:
        self._labels, self._sheet = labels, sheet
        self._quads = Scratch()
        self._start_over()

    def refresh(self) -> None:
        if self._resident.is_outgrown:
            self._start_over()
        self._resident.refresh()

    def compose(self, job: FrameJob, placement: Placement, first_hit: int) -> Proof:
        labels = self._labels
        order, distances = sorted_far_to_near(placement.distances - labels.depth_bias)
        rows = placement.rows[order]
        self._send_order(rows)
        style, lettering = (
            style_record(labels, job.view, first_hit),
            Lettering(labels.items, placement.only(order)),
        )
        own = {**self._resident.resources, "order": self._order.buffer, "style": job.recorder.put(style)}
        fog = flags_of(FOG=labels.fog and job.scene.fog)

        if job.shortcuts and (stamps := self._stamps.prepare(placement, style)):
            draw = partial(_draw_stamps, fog, {**own, **stamps})
        else:
            laid_out = lettering.lay_out(job.recorder, fog, {**job.resources, **own}, self._quads)
            draw = partial(_draw_glyphs, lettering, laid_out)
        copies = {"view": job.view.record(), "style": style, "order": rows.astype(np.uint32)}
        copies["labels"] = self._resident.labels.snapshot()
        return Proof(distances, draw, partial(_draw_hits, lettering, self._resident.resources, copies))

    def _start_over(self) -> None:
        self._resident = Resident(self._labels.items, self._sheet)
        self._stamps = Stamps(self._labels, self._resident)
        self._order = Mirror(len(self._resident.labels.array), np.uint32)

    def _send_order(self, rows: Ints) -> None:
        """Only where it has changed."""
        if len(moved := np.flatnonzero(self._order.array[: len(rows)] != rows)):
            self._order.write(0, moved, rows[moved])


def _draw_stamps(
    fog: frozenset[str],
    own: Resources,
    start: int,
    stop: int,
    drawing: Pass,
    flags: frozenset[str],
    resources: Resources,
) -> None:
    pipeline = Pipeline(
        "billboards/text/stamp.wgsl", BLENDED_OUTPUTS, flags & BLENDING_FLAGS | fog, depth="test"
    )
    draw_quads(drawing.use(pipeline, {**resources, **own}), start, stop)


def _draw_glyphs(
    lettering: Lettering,
    own: Resources,
    start: int,
    stop: int,
    drawing: Pass,
    flags: frozenset[str],
    resources: Resources,
) -> None:
    pipeline = Pipeline(GLYPH_SHADER, BLENDED_OUTPUTS, flags & BLENDING_FLAGS | lettering.flags, depth="test")
    lettering.draw(drawing, pipeline, {**resources, **own}, start, stop)


def _draw_hits(
    lettering: Lettering,
    lasting: Resources,
    copies: dict[str, NDArray[Any]],
    drawing: Pass,
    flags: frozenset[str],
    resources: Resources,
) -> None:
    """copies: of the buffers that later frames overwrite, since this may run after them."""
    recorder = Recorder()
    uploaded = {name: recorder.put(array) for name, array in copies.items()}
    laid_out = lettering.lay_out(recorder, frozenset(), {**resources, **lasting, **uploaded}, Scratch())
    recorder.submit()
    pipeline = Pipeline(GLYPH_SHADER, HIT_OUTPUTS, flags | lettering.flags, depth="write")
    lettering.draw(drawing, pipeline, laid_out, 0, lettering.count)
