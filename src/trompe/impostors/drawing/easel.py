"""Where a frame's slices are drawn, and what each is culled against."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np

from trompe.geometry.arrays import Area
from trompe.gpu.pipelines import Output
from trompe.gpu.recorder import Attachment, Resources
from trompe.gpu.shaders import flags_of
from trompe.impostors.drawing.layer import SHEET_OUTPUTS, Layer
from trompe.impostors.drawing.slices import Slice
from trompe.impostors.drawing.sweep import Sweep
from trompe.render.painter import FrameJob, ModifierScope
from trompe.render.targets import OPAQUE_OUTPUTS

# Updating the depth pyramid takes about as long as drawing this many small cut-out cards.
CARDS_WORTH_CULLING = 1000


class Target(NamedTuple):
    outputs: tuple[Output, ...]
    colors: list[Attachment]
    depth: Attachment | None
    area: Area | None = None

    @property
    def depth_use(self) -> Literal["write", "none"]:
        return "write" if self.depth else "none"


class Easel:
    """Slices go straight onto the job's canvas or, given a `layer`, onto sheets that are merged into it.

    radius: that of the largest instance.
    """

    def __init__(self, job: FrameJob, sweep: Sweep, layer: Layer | None, radius: float) -> None:
        # On the canvas, a card hides only what is behind its plane, though its hits may be nearer by so much.
        self.job, self._sweep, self._layer = job, sweep._replace(slack=0 if layer else radius), layer
        self._occluders: Resources = {}
        self._last_area: Area | None = None

    def sweep_for(self, part: Slice) -> Sweep:
        """How to cull and shade a slice, with what has been drawn so far as occluders if that is worth it."""
        job = self.job
        is_worth_it = self._layer or part.candidates.counts.sum() > CARDS_WORTH_CULLING
        if job.culling and is_worth_it and (job.layer or not job.canvas.is_blank):
            self._occluders = job.pyramid.update(job, self._last_area if self._occluders else None)
        flags = flags_of(
            OCCLUSION=self._occluders,
            PARALLAX=self._layer,
            FROM_BELOW=(part.candidates.from_below & part.candidates.seen).any(),
            BEHIND_MESHES=self._layer and not job.canvas.is_blank,
        )
        sweep = self._sweep.plus(flags, **self._occluders, hits=job.canvas.hits.view)
        needless = (own for own, scope in job.scopes.items() if not self._is_within(scope, part))
        flags = sweep.flags.difference(*needless)
        is_modified = any(flag.startswith("MODIFY_IMPOSTOR ") for flag in flags)
        return sweep._replace(flags=flags | flags_of(MODIFIED=is_modified))

    def _is_within(self, scope: ModifierScope, part: Slice) -> bool:
        chunks, (low, high) = part.candidates, (scope.bounds - part.view.origin)[..., None]
        gaps = np.maximum(low - chunks.centres, chunks.centres - high) - chunks.reaches
        meets = (gaps <= 0).all(axis=0) & chunks.seen
        receivers = [self._sweep.residents[index].receiver for index in np.unique(chunks.scatters[meets])]
        return bool(np.isin(receivers, scope.object_ids).any())

    @contextmanager
    def target(self, part: Slice, needs_depth: bool) -> Iterator[Target]:
        """The canvas always has a depth buffer, and a sheet only if it is needed."""
        job, canvas = self.job, self.job.canvas
        job.counters.counts["draws"] += 1
        self._last_area = area = part.area()
        if self._layer is None:
            yield Target(OPAQUE_OUTPUTS, [canvas.color, canvas.hits], canvas.depth, area)
        else:
            with self._layer.sheet(job, area) as sheet:
                yield Target(
                    SHEET_OUTPUTS, [sheet.color, sheet.hits], sheet.depth if needs_depth else None, area
                )
