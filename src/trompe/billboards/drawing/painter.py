"""Drawing billboards.

Cut-outs go with the meshes: the GPU culls them and orders them near to far, at no cost to the host. All that
are blended or added, of whatever collection, are one batch. The host sorts that exactly, far to near, and the
renderer cuts it wherever something else that is blended comes between.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from trompe.billboards.billboards import Billboards
from trompe.billboards.drawing.batch import Batch
from trompe.billboards.drawing.blended import Blended
from trompe.billboards.drawing.records import FRAME_FLAGS, SHADER, SHADOWED, UNLIT, light_of
from trompe.billboards.drawing.sheet import Sheet
from trompe.billboards.drawing.stamps import Stamper
from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Kernel, Pipeline
from trompe.gpu.recorder import Attachment, Resources
from trompe.gpu.records import share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import Sorter
from trompe.render.blending import TransparentRun
from trompe.render.painter import FrameJob, Painter
from trompe.render.quads import draw_quads, quad_indices
from trompe.render.shading.view import view_record
from trompe.render.targets import OPAQUE_OUTPUTS
from trompe.scene.view import View

# Fewer than this are drawn in less time than culling them takes.
SLOTS_WORTH_CULLING = 2000
# What survives culling is drawn in instances of this many.
BUNDLE = 256
share_constants("BillboardBundle", BUNDLE=BUNDLE)


class _Kind(NamedTuple):
    """What the collections of a batch share. Cut-outs are parted by light, since all pay for the dearest."""

    threshold: float | None
    light: int = UNLIT


_BLENDED = _Kind(threshold=None)


def _kind_of(billboards: Billboards) -> _Kind:
    return _Kind(billboards.threshold, light_of(billboards)) if billboards.alpha == "cutout" else _BLENDED


class BillboardPainter(Painter[Billboards]):
    order = 1

    def __init__(self) -> None:
        self._batches: dict[_Kind, Batch] = {}
        self._sorter, self._order, self._stamper = Sorter(), Scratch(), Stamper()

    def assign(self, drawables: dict[Billboards, int]) -> None:
        self._collections = drawables

    def upload(self, job: FrameJob) -> None:
        by_kind: dict[_Kind, dict[Billboards, int]] = defaultdict(dict)
        for billboards, object_id in self._collections.items():
            by_kind[_kind_of(billboards)][billboards] = object_id
        self._batches = {kind: self._batch_of(members, kind) for kind, members in by_kind.items()}
        for batch in self._batches.values():
            batch.upload(job)
            job.counters.counts["billboards"] += sum(len(member.billboards) for member in batch.shown)

    def draw_depth(self, job: FrameJob, view: View, depth: Attachment) -> None:
        """Only the sun's maps: a billboard is no roof, and stops no projector."""
        for batch in self._batches.values():
            if view.is_sun and any(member.billboards.casts_shadow for member in batch.shown):
                flags = batch.flags - {"LIT", "SOFT"} | {"CASTER"}
                self._draw_unblended(
                    job, batch, flags, {"view": job.recorder.put(view_record(view))}, [], depth
                )

    def draw_meshes(self, job: FrameJob) -> None:
        canvas = job.canvas
        for kind, batch in self._batches.items():
            if kind != _BLENDED and batch.shown:
                flags = batch.flags | batch.weather_flags(job) | job.flags & FRAME_FLAGS
                flags = flags if kind.light == SHADOWED else flags - {"SHADOWS"}
                self._draw_unblended(
                    job, batch, flags, job.resources, [canvas.color, canvas.hits], canvas.depth
                )
                job.counters.counts["draws"] += 1

    def transparent_draws(self, job: FrameJob) -> list[TransparentRun]:
        batch = self._batches.get(_BLENDED)
        if batch is None or not batch.shown:
            return []
        self._stamper.begin_frame()
        blended = Blended(job, batch, self._order, self._stamper)
        job.late_hits.append(blended.late_hits())
        return [TransparentRun(blended.distances, blended.draw, blended.prepare)]

    def _batch_of(self, collections: dict[Billboards, int], kind: _Kind) -> Batch:
        last = self._batches.get(kind)
        if last and list(last.collections.items()) == list(collections.items()):
            return last
        distinct = list(dict.fromkeys(billboards.pictures for billboards in collections))
        is_packed = last is not None and list(last.sheet.firsts) == distinct
        return Batch(collections, last.sheet if last and is_packed else Sheet(distinct, kind.threshold))

    def _draw_unblended(
        self,
        job: FrameJob,
        batch: Batch,
        flags: frozenset[str],
        resources: Resources,
        colors: list[Attachment],
        depth: Attachment,
    ) -> None:
        recorder, slots = job.recorder, batch.store.slots
        resources = {**resources, **batch.resources}
        arguments = None
        if job.culling and slots >= SLOTS_WORTH_CULLING:
            resources |= self._sorter.start(recorder, slots)
            resources["slots"] = recorder.put(np.array([slots], np.uint32))
            kernel = Kernel(
                "billboards/drawing/cull.wgsl", flags=flags & (batch.flags | {"CASTER"}) - {"LIT"}
            )
            recorder.dispatch(kernel, resources, slots)
            arguments = self._sorter.finish(recorder, [6 * BUNDLE], BUNDLE)
        pipeline = Pipeline(
            SHADER, OPAQUE_OUTPUTS if colors else (), flags | flags_of(LISTED=arguments), "write"
        )
        with recorder.render_pass(colors, depth) as drawing:
            encoder = drawing.use(pipeline, resources)
            if arguments:
                encoder.set_index_buffer(quad_indices(), "uint32")
                encoder.draw_indexed_indirect(arguments, 0)
            else:
                draw_quads(encoder, 0, slots)
