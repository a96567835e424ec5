"""Instances of a few pixels, rasterized by a kernel rather than as triangles: see splat_layout.wgsl."""

import math

from trompe.gpu.buffers import Scratch, power_of_two_above
from trompe.gpu.device import device
from trompe.gpu.pipelines import Kernel, Pipeline
from trompe.impostors.drawing.cards import Cards
from trompe.impostors.drawing.chunk_lists import Candidates
from trompe.impostors.drawing.easel import Easel
from trompe.impostors.drawing.slices import Slice
from trompe.render.targets import Canvas


class Splats:
    def __init__(self, cards: Cards) -> None:
        self._cards = cards
        self._claims = Scratch()

    @staticmethod
    def can_cover(canvas: Canvas) -> bool:
        """Whether the device can bind a claim for each of its samples."""
        size = power_of_two_above(4 * math.prod(canvas.size))
        return bool(size <= device().limits["max-storage-buffer-binding-size"])

    def draw(self, easel: Easel, candidates: Candidates) -> None:
        recorder, size = easel.job.recorder, 4 * math.prod(easel.job.canvas.size)
        claims = self._claims.of(size)
        for index, batch in enumerate(candidates.batches()):
            part = Slice(batch, easel.job.view)
            if index:
                # Mesa's OpenGL would overwrite the buffers before the last batch had been shaded from them.
                recorder.wait_for(easel.job.canvas.hits)
            sweep = easel.sweep_for(part).plus(splats=claims, cards=self._cards.buffer_for(part))
            recorder.encoder.clear_buffer(claims, 0, size)
            sweep.over(part, Kernel("impostors/drawing/splat.wgsl", flags=sweep.flags))
            with easel.target(part, needs_depth=False) as target:
                shading = Pipeline(
                    "impostors/drawing/shade_splats.wgsl", target.outputs, sweep.flags, target.depth_use
                )
                recorder.fill(shading, sweep.resources, target.colors, target.depth, target.area)
