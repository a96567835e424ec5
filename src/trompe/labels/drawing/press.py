"""What one renderer keeps of one collection of labels, and the draws that it makes of that for a frame."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.buffers import Scratch
from trompe.gpu.mirror import Mirror
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Recorder, Resources
from trompe.gpu.shaders import flags_of
from trompe.labels.drawing.anchors import Anchors
from trompe.labels.drawing.lettering import GLYPH_SHADER, Lettering
from trompe.labels.drawing.placement import Placement
from trompe.labels.drawing.plates import PLATE_SHADER, Plates
from trompe.labels.drawing.records import style_record
from trompe.labels.drawing.resident import Resident
from trompe.labels.drawing.sheet import GlyphSheet
from trompe.labels.labels import PER_PIXEL, Labels
from trompe.render.blending import BLENDED_OUTPUTS, BLENDING_FLAGS, HIT_OUTPUTS
from trompe.render.painter import FrameJob
from trompe.render.quads import draw_quads, sorted_far_to_near
from trompe.render.shading.view import view_record


class LateHits(NamedTuple):
    """It may be drawn after later frames, so it has `copies` of the buffers that those overwrite."""

    lettering: Lettering
    flags: frozenset[str]
    lasting: Resources
    copies: dict[str, NDArray[Any]]

    def draw(self, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
        recorder = Recorder()
        resources = {
            **resources,
            **self.lasting,
            **{name: recorder.put(array) for name, array in self.copies.items()},
        }
        laid_out = self.lettering.lay_out(recorder, frozenset(), resources, Scratch())
        recorder.submit()
        pipeline = Pipeline(
            GLYPH_SHADER, HIT_OUTPUTS, flags | self.flags | self.lettering.flags, depth="write"
        )
        draw_quads(drawing.use(pipeline, laid_out), 0, self.lettering.quads)


class Proof(NamedTuple):
    """Labels from far to near, as `TransparentRun` draws them. starts: see `Lettering`."""

    distances: Floats
    starts: Ints
    shader: str
    flags: frozenset[str]
    resources: Resources
    hits: LateHits

    def draw(self, start: int, stop: int, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
        pipeline = Pipeline(self.shader, BLENDED_OUTPUTS, flags & BLENDING_FLAGS | self.flags, depth="test")
        encoder = drawing.use(pipeline, {**resources, **self.resources})
        draw_quads(encoder, int(self.starts[start]), int(self.starts[stop]))


class Press:
    def __init__(self, labels: Labels, sheet: GlyphSheet) -> None:
        self._labels, self._sheet = labels, sheet
        self._quads = Scratch()
        self._start_over()

    def refresh(self) -> None:
        if self._resident.is_outgrown:
            self._start_over()
        self._resident.refresh()

    def test_anchors(self, job: FrameJob, rows: Ints, anchors: Anchors) -> None:
        """For the host to read."""
        style = style_record(self._labels, job, 0, anchors.firsts[self._labels])
        own = {"order": job.recorder.put(rows.astype(np.uint32)), "style": job.recorder.put(style)}
        anchors.test({**self._resident.resources, **own}, len(rows), counted=False)

    def compose(self, job: FrameJob, placement: Placement, first_hit: int, anchors: Anchors) -> Proof:
        labels, resident = self._labels, self._resident
        order, distances = sorted_far_to_near(placement.distances - labels.depth_bias)
        rows = placement.rows[order]
        self._send_order(rows)
        style = style_record(labels, job, first_hit, anchors.firsts.get(labels, 0))
        lasting = resident.resources
        own = {"order": self._order.buffer, "style": job.recorder.put(style)}

        # Decluttering has already left out what is hidden.
        is_anchored = labels.depth_test is True and labels in anchors.firsts and not labels.declutter
        hiding = flags_of(ANCHORED=is_anchored, PER_PIXEL=labels.depth_test == PER_PIXEL)
        if is_anchored:
            lasting = {**lasting, "clear_anchors": anchors.buffer}
            anchors.test({**lasting, **own}, len(rows), counted=True)
        else:
            job.counters.counts["labels"] += len(rows)

        lettering = Lettering(labels, placement.only(order))
        copies = {"view": view_record(job.view), "style": style, "order": rows.astype(np.uint32)}
        hits = LateHits(lettering, hiding, lasting, {**copies, "labels": resident.labels.snapshot()})
        fog = flags_of(FOG=labels.fog and job.scene.fog)
        if job.shortcuts and (plates := self._plates.prepare(placement, style, job.quality.supersampled)):
            starts = np.arange(len(rows) + 1)
            return Proof(distances, starts, PLATE_SHADER, hiding | fog, {**lasting, **own, **plates}, hits)
        laid_out = lettering.lay_out(job.recorder, fog, {**job.resources, **lasting, **own}, self._quads)
        return Proof(distances, lettering.starts, GLYPH_SHADER, hiding | lettering.flags, laid_out, hits)

    def _start_over(self) -> None:
        self._resident = Resident(self._labels.items, self._sheet)
        self._plates = Plates(self._labels, self._resident)
        self._order = Mirror(len(self._resident.labels.array), np.uint32)

    def _send_order(self, rows: Ints) -> None:
        """Only where it has changed."""
        if len(moved := np.flatnonzero(self._order.array[: len(rows)] != rows)):
            self._order.write(0, moved, rows[moved])
