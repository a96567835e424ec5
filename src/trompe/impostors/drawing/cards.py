"""Cards: instances that have passed culling, sorted by distance and drawn in one call."""

from functools import cache
from typing import NamedTuple

import numpy as np
import wgpu

from trompe.gpu.buffers import Scratch, upload_buffer
from trompe.gpu.pipelines import Kernel, Output, Pipeline
from trompe.gpu.recorder import Pass, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import Sorter
from trompe.impostors.drawing.easel import Target
from trompe.impostors.drawing.slices import Slice
from trompe.impostors.drawing.sweep import Sweep
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, OPAQUE_OUTPUTS

SHADER = "impostors/drawing/card.wgsl"

CARD = Record(
    "Card",
    centre="vec3f",
    hit_id="u32",
    scale="vec3f",
    tint="u32",  # its last byte is 255 to show the card
    rotation="vec2u",
    views="vec2u",  # three indices into the baked views and then the species, 16 bits each
    showing="vec2u",  # the corners of the pixels that it is trimmed to, 16 bits a coordinate
    weights="u32",  # of the second and the third view, in 8 bits each, then 16 of its seed
    presence="f32",  # below 1 in a cross-fade
)
# Instanced draws of very few triangles are slow on every GPU, so each instance is a bundle of cards.
CARDS_PER_BUNDLE = 64
share_constants("CardConstants", CARDS_PER_BUNDLE=CARDS_PER_BUNDLE)


class SortedCards(NamedTuple):
    """A slice that can be drawn for as long as its buffers are left alone."""

    flags: frozenset[str]
    resources: Resources
    indices: wgpu.GPUBuffer
    draws: wgpu.GPUBuffer

    def draw(self, drawing: Pass, pipeline: Pipeline, /, **resources: Resource) -> None:
        encoder = drawing.use(pipeline, {**self.resources, **resources})
        encoder.set_index_buffer(self.indices, "uint16")
        encoder.draw_indexed_indirect(self.draws, 0)


class Cards:
    """The buffers of one slice at a time."""

    def __init__(self) -> None:
        self._cards = Scratch()
        self.sorter = Sorter()

    def buffer_for(self, part: Slice) -> wgpu.GPUBuffer:
        return self._cards.of(part.candidates.slots * CARD.size)

    def cull(self, sweep: Sweep, part: Slice) -> Sweep:
        """Make a card of each instance that may show, and start their sort. Returns `sweep` with them."""
        sorting = self.sorter.start(sweep.recorder, part.candidates.slots)
        sweep = sweep.plus(flags_of(BLENDED=part.is_blended), **sorting, cards=self.buffer_for(part))
        sweep.over(part, Kernel("impostors/drawing/cull.wgsl", flags=sweep.flags))
        return sweep

    def draw(self, sweep: Sweep, part: Slice, target: Target) -> SortedCards:
        sweep = self.cull(sweep, part)
        indices = _bundle_indices(8 if part.is_blended else 4)
        draws = self.sorter.finish(sweep.recorder, [indices.size // 2], CARDS_PER_BUNDLE)
        passes = [(Pipeline(SHADER, target.outputs, sweep.flags, target.depth_use), target.colors)]
        if part.is_blended and target.outputs == OPAQUE_OUTPUTS:
            # Large cut-out cards overlap many times, so their depth goes first and each pixel is lit once.
            # Blending keeps a card's holes from showing where it ties with another in depth.
            blending = (Output(COLOR_FORMAT, "over"), Output(HIT_FORMAT))
            passes = [
                (Pipeline(SHADER, (), sweep.flags | {"DEPTH_ONLY"}, "write"), []),
                (Pipeline(SHADER, blending, sweep.flags | {"DEPTH_KNOWN"}, "equal"), target.colors),
            ]
        cards = SortedCards(sweep.flags, sweep.resources, indices, draws)
        for pipeline, colors in passes:
            with sweep.recorder.render_pass(colors, target.depth) as drawing:
                cards.draw(drawing, pipeline)
        return cards


@cache
def _bundle_indices(corners: int) -> wgpu.GPUBuffer:
    # An octagon is a square with four ears, which wastes fewer pixels along its seams than a fan.
    square = np.array([(0, 1, 2), (0, 2, 3)])
    ears = [(corner, corner + 1, (corner + 2) % 8) for corner in range(0, 8, 2)]
    triangles = square if corners == 4 else np.vstack([2 * square, ears])
    bundle = triangles + corners * np.arange(CARDS_PER_BUNDLE)[:, None, None]
    return upload_buffer(bundle.astype(np.uint16), "INDEX")
