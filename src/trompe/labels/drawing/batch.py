"""What one renderer keeps of one collection of labels, and the draws that it makes for a frame."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
import wgpu

from trompe.geometry.arrays import Bools, Ints
from trompe.gpu.buffers import Scratch, Span, create_buffer, read_buffer
from trompe.gpu.pipelines import Kernel, Pipeline
from trompe.gpu.recorder import Pass, Recorder, Resources
from trompe.gpu.shaders import flags_of
from trompe.gpu.tables import BufferTable
from trompe.labels.drawing.bitmap_cache import BITMAP_SHADER, LabelBitmapCache
from trompe.labels.drawing.glyph_atlas import GlyphAtlas
from trompe.labels.drawing.glyph_quads import GLYPH_SHADER, GlyphQuads
from trompe.labels.drawing.gpu_labels import GpuLabels, style_record
from trompe.labels.drawing.placement import Placement
from trompe.labels.labels import PER_PIXEL, Labels
from trompe.render.blending import HIT_OUTPUTS, TransparentRun
from trompe.render.counters import declare_gpu_counts
from trompe.render.painter import FrameJob
from trompe.render.quads import draw_quads, quad_run, sorted_far_to_near
from trompe.render.shading.records import view_record
from trompe.render.targets import no_hits

declare_gpu_counts("LabelCounters", "labels")


class Anchors:
    """Which labels' anchors are not hidden by anything opaque, in one frame.

    `buffer` has a flag for each row of each tested collection, from that collection's index in `firsts`.
    Each frame has its own, since a frame's ids may be drawn after later frames.
    """

    def __init__(self, job: FrameJob, shown: Sequence[Labels]) -> None:
        self._job = job
        can_hide = bool(job.soft) or not job.opaque.is_blank
        tested = [labels for labels in shown if labels.depth_test and can_hide]
        *firsts, total = accumulate((labels.items.rows_used for labels in tested), initial=0)
        self.firsts = dict(zip(tested, firsts, strict=True))
        self._size = 4 * total

    @cached_property
    def buffer(self) -> wgpu.GPUBuffer:
        return create_buffer(self._size)

    @cached_property
    def _impostor_ids(self) -> Span:
        job = self._job
        scatters = {id for each, id in job.scene.others().items() if each.takes_decals}
        return job.recorder.put(np.array(job.hit_ids.span_of(scatters), np.uint32))

    def test(self, own: Resources, count: int, *, counted: bool) -> None:
        """Test the first `count` labels of the "order" in `own`. counted: add the visible ones to `Stats`."""
        job = self._job
        resources = {
            **job.resources,
            **job.soft_resources,
            **own,
            "count": job.recorder.put(np.array([count], np.uint32)),
            "opaque_hits": no_hits() if job.opaque.is_blank else job.opaque.hits.view,
            "clear_anchors": self.buffer,
            "impostor_ids": self._impostor_ids,
            "counters": job.counters.buffer,
        }
        flags = flags_of(SUPERSAMPLED=job.quality.supersampled, SOFT_TARGET=job.soft, COUNTED=counted)
        job.recorder.dispatch(Kernel("labels/drawing/test_anchors.wgsl", flags=flags), resources, count)

    def read(self) -> dict[Labels, Bools]:
        """By row. It waits for all that the frame has drawn so far."""
        self._job.recorder.submit(midway=True)
        are_clear = read_buffer(self.buffer, np.uint32) > 0
        return {labels: are_clear[first:] for labels, first in self.firsts.items()}


class LabelBatch:
    def __init__(self, labels: Labels, atlas: GlyphAtlas) -> None:
        self._labels, self._atlas = labels, atlas
        self._quads = Scratch()
        self._start_over()

    def refresh(self) -> None:
        if self._gpu.is_outgrown:
            self._start_over()
        self._gpu.refresh()

    def test_anchors(self, job: FrameJob, rows: Ints, anchors: Anchors) -> None:
        """Test these rows now, so that the host can read the result before it declutters."""
        style = style_record(self._labels, job, 0, anchors.firsts[self._labels])
        own = {"order": job.recorder.put(rows.astype(np.uint32)), "style": job.recorder.put(style)}
        anchors.test({**self._gpu.resources, **own}, len(rows), counted=False)

    def prepare(
        self, job: FrameJob, placement: Placement, first_hit: int, anchors: Anchors, first_ids: Ints
    ) -> TransparentRun:
        """first_ids: where each of the collections starts that were joined into this one."""
        labels, gpu = self._labels, self._gpu
        order, distances = sorted_far_to_near(placement.distances - labels.depth_bias)
        if not labels.depth_test and len(first_ids) > 1:
            members = np.searchsorted(first_ids, labels.items["id"][placement.rows[order]], "right")
            order = order[np.argsort(members, kind="stable")]
        rows = placement.rows[order]
        moved = np.flatnonzero(self._order.host[: len(rows)] != rows)
        self._order.write(moved, rows[moved])
        style = style_record(labels, job, first_hit, anchors.firsts.get(labels, 0))
        lasting = gpu.resources
        own = {"order": self._order.buffer, "style": job.recorder.put(style)}

        # Decluttering has already left out what is hidden.
        is_anchored = labels.depth_test is True and labels in anchors.firsts and not labels.declutter
        hiding = flags_of(ANCHORED=is_anchored, PER_PIXEL=labels.depth_test == PER_PIXEL)
        if is_anchored:
            lasting = {**lasting, "clear_anchors": anchors.buffer}
            anchors.test({**lasting, **own}, len(rows), counted=True)
        else:
            job.counters.counts["labels"] += len(rows)

        quads = GlyphQuads(labels, placement.only(order))
        # The ids may be drawn after later frames, so they keep copies of what those overwrite.
        copies = {"view": view_record(job.view), "style": style, "order": rows.astype(np.uint32)}
        copies["labels"] = gpu.labels.snapshot()

        def draw_hits(drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
            recorder = Recorder()
            uploaded = {name: recorder.put(array) for name, array in copies.items()}
            laid_out = quads.lay_out(recorder, frozenset(), {**resources, **lasting, **uploaded}, Scratch())
            recorder.submit()
            pipeline = Pipeline(GLYPH_SHADER, HIT_OUTPUTS, flags | hiding | quads.flags, "write")
            draw_quads(drawing.use(pipeline, laid_out), 0, quads.count)

        job.late_hits.append(draw_hits)
        fog = flags_of(FOG=labels.fog and job.scene.fog)
        if job.shortcuts and (bitmaps := self._bitmaps.prepare(placement, style, job.quality.supersampled)):
            return quad_run(distances, BITMAP_SHADER, hiding | fog, {**lasting, **own, **bitmaps})
        laid_out = quads.lay_out(job.recorder, fog, {**job.resources, **lasting, **own}, self._quads)
        return quad_run(distances, GLYPH_SHADER, hiding | quads.flags, laid_out, starts=quads.starts)

    def _start_over(self) -> None:
        self._gpu = GpuLabels(self._labels.items, self._atlas)
        self._bitmaps = LabelBitmapCache(self._labels, self._gpu)
        self._order = BufferTable(len(self._gpu.labels.host), np.uint32)
