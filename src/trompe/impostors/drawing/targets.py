"""The render targets of a frame's slices, and the occluders that each slice is culled against.

Cut-out cards go straight onto the frame's canvas. Cards with soft coverage go into a *layer* of their own.
Each slice is first blended from far to near on a separate canvas, whose depth test handles cards that
intersect. At each pixel, the slice then goes over or under the layer, whichever its distance says.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np

from trompe.geometry.arrays import Area
from trompe.gpu.costs import costs
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Resources
from trompe.gpu.shaders import flags_of
from trompe.impostors.drawing.gpu_scatter import CullContext
from trompe.impostors.drawing.slices import Slice
from trompe.render.painter import FrameJob, ModifierScope
from trompe.render.targets import HIT_FORMAT, LAYER_FORMAT, OPAQUE_OUTPUTS, Canvas

SLICE_OUTPUTS = (Output(LAYER_FORMAT, "over"), Output(HIT_FORMAT))
MERGE = Pipeline("impostors/drawing/merge.wgsl", (Output(LAYER_FORMAT), Output(HIT_FORMAT)))


class Layer:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._layer, self._slice, self._merged = (Canvas(size, LAYER_FORMAT) for _ in range(3))

    @contextmanager
    def slice_canvas(self, job: FrameJob, area: Area) -> Iterator[Canvas]:
        """A cleared canvas, whose `area` is merged into the job's layer afterwards."""
        # The first slice has nothing to be merged with.
        canvas = self._slice if job.layer else self._layer
        canvas.clear((0, 0, 0, 0))
        yield canvas
        if job.layer:
            merged = self._merged
            resources = {
                "slice_color": canvas.color.view,
                "slice_hits": canvas.hits.view,
                **job.layer_resources,
            }
            job.recorder.fill(MERGE, resources, [merged.color, merged.hits], area=area)
            job.recorder.copy(merged.color, job.layer.color, area)
            job.recorder.copy(merged.hits, job.layer.hits, area)
        else:
            job.layer = canvas


class Target(NamedTuple):
    outputs: tuple[Output, ...]
    colors: list[Attachment]
    depth: Attachment | None
    area: Area | None = None

    @property
    def depth_use(self) -> Literal["write", "none"]:
        return "write" if self.depth else "none"


class SliceTargets:
    """Slices go straight onto the job's canvas or, given a `layer`, into that.

    radius: that of the largest instance.
    """

    def __init__(self, job: FrameJob, context: CullContext, layer: Layer | None, radius: float) -> None:
        # A cut-out card hides only what is behind its plane, but its hits may be up to `radius` nearer.
        self.job, self._context, self._layer = job, context._replace(slack=0 if layer else radius), layer
        self._occluders: Resources = {}
        self._last_area: Area | None = None

    def context_for(self, part: Slice) -> CullContext:
        """How to cull and shade a slice, with what has been drawn so far as occluders if that is worth it."""
        job = self.job
        is_worth_it = self._layer or part.chunks.counts.sum() > costs().cards_worth_culling
        if job.culling and is_worth_it and (job.layer or not job.canvas.is_blank):
            self._occluders = job.pyramid.update(job, self._last_area if self._occluders else None)
        flags = flags_of(
            OCCLUSION=self._occluders,
            PARALLAX=job.quality.parallax,
            FROM_BELOW=(part.chunks.from_below & part.chunks.seen).any(),
            BEHIND_MESHES=self._layer and not job.canvas.is_blank,
        )
        context = self._context.plus(flags, **self._occluders, hits=job.canvas.hits.view)
        needless = (own for own, scope in job.scopes.items() if not self._is_within(scope, part))
        flags = context.flags.difference(*needless)
        is_modified = any(flag.startswith("MODIFY_IMPOSTOR ") for flag in flags)
        return context._replace(flags=flags | flags_of(MODIFIED=is_modified))

    def _is_within(self, scope: ModifierScope, part: Slice) -> bool:
        chunks, (low, high) = part.chunks, (scope.bounds - part.view.origin)[..., None]
        gaps = np.maximum(low - chunks.centres, chunks.centres - high) - chunks.padded_half_sizes
        meets = (gaps <= 0).all(axis=0) & chunks.seen
        receivers = [self._context.scatters[index].receiver for index in np.unique(chunks.scatters[meets])]
        return bool(np.isin(receivers, scope.object_ids).any())

    @contextmanager
    def target(self, part: Slice, needs_depth: bool) -> Iterator[Target]:
        """needs_depth: False leaves out the depth test, unless the slice goes onto the frame's canvas."""
        job, canvas = self.job, self.job.canvas
        job.counters.counts["draws"] += 1
        self._last_area = area = part.area()
        if self._layer is None:
            yield Target(OPAQUE_OUTPUTS, [canvas.color, canvas.hits], canvas.depth, area)
        else:
            with self._layer.slice_canvas(job, area) as canvas:
                yield Target(
                    SLICE_OUTPUTS, [canvas.color, canvas.hits], canvas.depth if needs_depth else None, area
                )
