"""A holdout: a depth picture that hides whatever is behind it, and itself stays clear."""

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.shaders import flags_of
from trompe.render.painter import FrameJob, Painter
from trompe.render.targets import OPAQUE_OUTPUTS
from trompe.scene.camera import ALL_LAYERS
from trompe.scene.drawable import Drawable


class HoldoutPainter(Painter["Holdout"]):
    # First, so that what it hides is culled.
    order = -100

    def __init__(self) -> None:
        self._distances = Scratch()

    def assign(self, drawables: dict["Holdout", int]) -> None:
        ((self._holdout, self._id),) = drawables.items()

    def draw_meshes(self, job: FrameJob) -> None:
        resources = {
            "view": job.resources["view"],
            "hit_id": job.recorder.put(np.full(4, job.hit_ids.claim(np.array([self._id]), 1), np.uint32)),
            "distances": self._distances.holding(self._holdout.distances),
        }
        flags = flags_of(SUPERSAMPLED=job.quality.supersampled)
        pipeline = Pipeline("hosts/pygfx/holdout.wgsl", OPAQUE_OUTPUTS, flags, depth="write")
        job.recorder.fill(pipeline, resources, [job.opaque.color, job.opaque.hits], job.opaque.depth)


class Holdout(Drawable):
    """distances: (h, w) along the view axis, for each pixel. One past the far plane hides nothing."""

    painter = f"{__name__}:HoldoutPainter"

    def __init__(self) -> None:
        super().__init__(visible=True, layers=ALL_LAYERS)
        self.distances: NDArray[np.float32] = np.zeros((0, 0), np.float32)
