"""Drawing billboards.

Cut-outs are drawn with the meshes. The GPU culls and sorts them, near to far, at no cost to the host.
All blended and additive billboards are one batch, which the host sorts exactly, far to near. The renderer
splits that batch wherever another transparent thing lies between two of its items.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from trompe.billboards.billboards import Billboards
from trompe.billboards.drawing.atlas import Atlas
from trompe.billboards.drawing.batch import Batch
from trompe.billboards.drawing.records import (
    FRAME_FLAGS,
    QUADS_PER_INSTANCE,
    SHADER,
    SHADOWED,
    UNLIT,
    lighting_of,
)
from trompe.billboards.drawing.tiled.blender import TiledBlender
from trompe.gpu.buffers import Scratch
from trompe.gpu.costs import costs
from trompe.gpu.pipelines import Kernel, Pipeline
from trompe.gpu.recorder import Attachment, Pass, Resources
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import Sorter
from trompe.render.blending import HIT_OUTPUTS, TransparentRun
from trompe.render.painter import FrameJob, Painter
from trompe.render.quads import draw_quads, quad_indices, quad_run
from trompe.render.targets import OPAQUE_OUTPUTS
from trompe.scene.view import View


class _BatchKey(NamedTuple):
    """What the collections of a batch share.

    Cut-outs are split by lighting, because a batch runs its most expensive shader for every item.
    """

    threshold: float | None
    lighting: int = UNLIT


_BLENDED = _BatchKey(threshold=None)


def _key_of(billboards: Billboards) -> _BatchKey:
    return (
        _BatchKey(billboards.threshold, lighting_of(billboards)) if billboards.alpha == "cutout" else _BLENDED
    )


class BillboardPainter(Painter[Billboards]):
    order = 1

    def __init__(self) -> None:
        self._batches: dict[_BatchKey, Batch] = {}
        self._sorter, self._order, self._tiled = Sorter(), Scratch(), TiledBlender()

    def assign(self, drawables: dict[Billboards, int]) -> None:
        self._collections = drawables

    def upload(self, job: FrameJob) -> None:
        by_key: dict[_BatchKey, dict[Billboards, int]] = defaultdict(dict)
        for billboards, object_id in self._collections.items():
            by_key[_key_of(billboards)][billboards] = object_id
        self._batches = {key: self._batch_of(members, key) for key, members in by_key.items()}
        for batch in self._batches.values():
            batch.upload(job)
            job.counters.counts["billboards"] += sum(len(member.billboards) for member in batch.shown)

    def draw_depth(self, job: FrameJob, view: View, depth: Attachment) -> None:
        """Only in shadow maps: billboards give no shelter from weather, and do not block projectors."""
        for batch in self._batches.values() if view.is_sun and not view.smallest else ():
            if any(member.billboards.may_shade(job.view, view) for member in batch.shown):
                flags = batch.flags - {"LIT", "SOFT"} | {"CASTER"}
                self._draw_cut_outs(job, batch, flags, batch.resources_for(job, view), [], depth)

    def draw_meshes(self, job: FrameJob) -> None:
        opaque = job.opaque
        for key, batch in self._batches.items():
            if key != _BLENDED and batch.shown:
                flags = batch.flags | batch.weather_flags(job) | job.flags & FRAME_FLAGS
                flags = flags if key.lighting == SHADOWED else flags - {"SHADOWS"}
                self._draw_cut_outs(
                    job, batch, flags, job.resources, [opaque.color, opaque.hits], opaque.depth
                )
                job.counters.counts["draws"] += 1

    def transparent_draws(self, job: FrameJob) -> list[TransparentRun]:
        batch = self._batches.get(_BLENDED)
        if batch is None or not batch.shown:
            return []
        order, distances = batch.far_to_near(job.view)
        own = {**batch.resources, "order": self._order.holding(order)}
        # The ids may be drawn after later frames, so they keep copies of what those overwrite.
        copies, atlas = {**batch.snapshot(), "order": order}, batch.atlas.resources
        own_flags = batch.flags | {"BLENDED"}

        def draw_hits(drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
            pipeline = Pipeline(SHADER, HIT_OUTPUTS, own_flags - {"LIT"} | flags, "write")
            uploaded = {name: drawing.recorder.put(array) for name, array in copies.items()}
            draw_quads(drawing.use(pipeline, {**resources, **atlas, **uploaded}), 0, len(order))

        job.late_hits.append(draw_hits)
        run = quad_run(distances, SHADER, own_flags | batch.weather_flags(job), own, frame_flags=FRAME_FLAGS)
        return [self._tiled.speed_up(run, job, batch, order, own)]

    def _batch_of(self, collections: dict[Billboards, int], key: _BatchKey) -> Batch:
        last = self._batches.get(key)
        if last and list(last.collections.items()) == list(collections.items()):
            return last
        distinct = list(dict.fromkeys(billboards.pictures for billboards in collections))
        is_packed = last is not None and list(last.atlas.first_picture) == distinct
        return Batch(collections, last.atlas if last and is_packed else Atlas(distinct, key.threshold))

    def _draw_cut_outs(
        self,
        job: FrameJob,
        batch: Batch,
        flags: frozenset[str],
        resources: Resources,
        colors: list[Attachment],
        depth: Attachment,
    ) -> None:
        recorder, slots = job.recorder, batch.slots
        resources = {**batch.resources, **resources}
        arguments = None
        if job.culling and slots >= costs().billboards_worth_culling:
            resources |= self._sorter.start(recorder, slots)
            resources["slots"] = recorder.put(np.array([slots], np.uint32))
            kernel = Kernel(
                "billboards/drawing/cull.wgsl", flags=flags & (batch.flags | {"CASTER"}) - {"LIT"}
            )
            recorder.dispatch(kernel, resources, slots)
            arguments = self._sorter.finish(recorder, [6 * QUADS_PER_INSTANCE], QUADS_PER_INSTANCE)
        pipeline = Pipeline(
            SHADER, OPAQUE_OUTPUTS if colors else (), flags | flags_of(CULLED_ON_GPU=arguments), "write"
        )
        with recorder.render_pass(colors, depth) as drawing:
            encoder = drawing.use(pipeline, resources)
            if arguments:
                encoder.set_index_buffer(quad_indices(), "uint32")
                encoder.draw_indexed_indirect(arguments, 0)
            else:
                draw_quads(encoder, 0, slots)
