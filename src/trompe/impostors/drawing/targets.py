"""The render targets of a frame's slices, and the occluders that each slice is culled against.

Cut-out cards go straight onto `job.opaque`. Cards with soft coverage go into `job.soft`.
Each slice is first blended from far to near on a separate target, whose depth test handles cards that
intersect. At each pixel, the slice then goes over or under `job.soft`, whichever its distance says.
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
from trompe.render.targets import HIT_FORMAT, OPAQUE_OUTPUTS, SOFT_FORMAT, RenderTarget

SLICE_OUTPUTS = (Output(SOFT_FORMAT, "over"), Output(HIT_FORMAT))
MERGE = Pipeline("impostors/drawing/merge.wgsl", (Output(SOFT_FORMAT), Output(HIT_FORMAT)))


class SoftTargets:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._soft, self._slice, self._merged = (RenderTarget(size, SOFT_FORMAT) for _ in range(3))

    @contextmanager
    def slice_target(self, job: FrameJob, area: Area) -> Iterator[RenderTarget]:
        """A cleared target, whose `area` is merged into `job.soft` afterwards."""
        # The first slice has nothing to be merged with.
        target = self._slice if job.soft else self._soft
        target.clear((0, 0, 0, 0))
        yield target
        if job.soft:
            merged = self._merged
            resources = {
                "slice_color": target.color.view,
                "slice_hits": target.hits.view,
                **job.soft_resources,
            }
            job.recorder.fill(MERGE, resources, [merged.color, merged.hits], area=area)
            job.recorder.copy(merged.color, job.soft.color, area)
            job.recorder.copy(merged.hits, job.soft.hits, area)
        else:
            job.soft = target


class Target(NamedTuple):
    outputs: tuple[Output, ...]
    colors: list[Attachment]
    depth: Attachment | None
    area: Area | None = None

    @property
    def depth_use(self) -> Literal["write", "none"]:
        return "write" if self.depth else "none"


class SliceTargets:
    """Slices go straight onto `job.opaque` or, given `soft`, into `job.soft`.

    radius: that of the largest instance.
    """

    def __init__(self, job: FrameJob, context: CullContext, soft: SoftTargets | None, radius: float) -> None:
        # A cut-out card hides only what is behind its plane, but its hits may be up to `radius` nearer.
        self.job, self._context, self._soft = job, context._replace(slack=0 if soft else radius), soft
        self._occluders: Resources = {}
        self._last_area: Area | None = None

    def context_for(self, part: Slice) -> CullContext:
        """How to cull and shade a slice, with what has been drawn so far as occluders if that is worth it."""
        job = self.job
        is_worth_it = self._soft or part.chunks.counts.sum() > costs().cards_worth_culling
        if job.culling and is_worth_it and (job.soft or not job.opaque.is_blank):
            self._occluders = job.update_pyramid(self._last_area if self._occluders else None)
        flags = flags_of(
            OCCLUSION=self._occluders,
            PARALLAX=job.quality.parallax,
            FROM_BELOW=(part.chunks.from_below & part.chunks.seen).any(),
            BEHIND_MESHES=self._soft and not job.opaque.is_blank,
        )
        context = self._context.plus(flags, **self._occluders, hits=job.opaque.hits.view)
        unused_flags = (own for own, scope in job.scopes.items() if not self._is_within(scope, part))
        flags = context.flags.difference(*unused_flags)
        is_modified = any(flag.startswith("MODIFY_IMPOSTOR ") for flag in flags)
        return context._replace(flags=flags | flags_of(MODIFIED=is_modified))

    def _is_within(self, scope: ModifierScope, part: Slice) -> bool:
        """Whether a modifier, such as decals or snow, may change any instance of a slice."""
        chunks, (low, high) = part.chunks, (scope.bounds - part.view.origin)[..., None]
        gaps = np.maximum(low - chunks.centres, chunks.centres - high) - chunks.padded_half_sizes
        meets = (gaps <= 0).all(axis=0) & chunks.seen
        receivers = [self._context.scatters[index].receiver for index in np.unique(chunks.scatters[meets])]
        return bool(np.isin(receivers, scope.object_ids).any())

    @contextmanager
    def target(self, part: Slice, needs_depth: bool) -> Iterator[Target]:
        """needs_depth: False leaves out the depth test, unless the slice goes onto `job.opaque`."""
        job, opaque = self.job, self.job.opaque
        job.counters.counts["draws"] += 1
        self._last_area = area = part.area()
        if self._soft is None:
            in_samples = Area(*(job.quality.samples_a_side * each for each in area))
            yield Target(OPAQUE_OUTPUTS, [opaque.color, opaque.hits], opaque.depth, in_samples)
        else:
            with self._soft.slice_target(job, area) as target:
                yield Target(
                    SLICE_OUTPUTS, [target.color, target.hits], target.depth if needs_depth else None, area
                )
