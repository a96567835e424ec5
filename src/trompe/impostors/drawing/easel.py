"""Where a frame's slices are drawn, and what each is culled against."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from trompe.gpu.pipelines import Output
from trompe.gpu.recorder import Area, Attachment, Resources
from trompe.gpu.shaders import flags_of
from trompe.impostors.drawing.layer import SHEET_OUTPUTS, Layer
from trompe.impostors.drawing.slices import Slice
from trompe.impostors.drawing.sweep import Sweep
from trompe.render.painter import FrameJob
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
    """Slices go straight onto the job's canvas or, given a `layer`, onto sheets that are merged into it."""

    def __init__(self, job: FrameJob, sweep: Sweep, layer: Layer | None) -> None:
        self.job, self._sweep, self._layer = job, sweep, layer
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
            BEHIND_MESHES=self._layer and not job.canvas.is_blank,
        )
        return self._sweep.plus(flags, **self._occluders, hits=job.canvas.hits.view)

    @contextmanager
    def target(self, part: Slice, needs_depth: bool) -> Iterator[Target]:
        """The canvas always has a depth buffer, and a sheet only if it is needed."""
        job, canvas = self.job, self.job.canvas
        job.tally.counts["draws"] += 1
        self._last_area = area = part.area()
        if self._layer is None:
            yield Target(OPAQUE_OUTPUTS, [canvas.color, canvas.hits], canvas.depth, area)
        else:
            with self._layer.sheet(job, area) as sheet:
                yield Target(
                    SHEET_OUTPUTS, [sheet.color, sheet.hits], sheet.depth if needs_depth else None, area
                )
