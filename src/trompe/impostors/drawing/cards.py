"""The three ways to draw the instances of a slice. Each starts with a kernel that culls them.

- Cards are sorted by distance, and drawn in one call.
- Near meshes are culled and sorted as cards are. See near_meshes.py.
- Splats are a few pixels across, and a kernel rasterizes them: see splat.wgsl.
"""

import math
import weakref
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import wgpu

from trompe.gpu.buffers import Scratch, power_of_two_above, upload_buffer
from trompe.gpu.device import device
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Pass, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import Sorter
from trompe.impostors.drawing.gpu_scatter import CullContext
from trompe.impostors.drawing.slices import ChunkList, Slice
from trompe.impostors.drawing.targets import SliceTargets, Target
from trompe.render.blending import HIT_OUTPUTS
from trompe.render.painter import FrameJob
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, OPAQUE_OUTPUTS, RenderTarget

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
    bend="vec2f",  # how far the wind has moved its top along X and Z
    pose="f32",  # see crowd.wgsl
)
# Instanced draws of very few triangles are slow on every GPU, so each instance is a bundle of cards.
CARDS_PER_BUNDLE = 64
share_constants("CardConstants", CARDS_PER_BUNDLE=CARDS_PER_BUNDLE)


class SortedCards(NamedTuple):
    """A slice that can be drawn again, until its buffers are reused."""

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
        return self._cards.of(part.chunks.slots * CARD.size)

    def cull(self, context: CullContext, part: Slice) -> CullContext:
        """Make a card of each instance that may show, and start their sort. Returns `context` with them."""
        # A caster's card writes its own depth, so order saves it nothing.
        in_any_order = "CASTER" in context.flags and "MESHES" not in context.flags
        sorting = self.sorter.start(context.recorder, part.chunks.slots, compact_only=in_any_order)
        context = context.plus(flags_of(BLENDED=part.is_blended), **sorting, cards=self.buffer_for(part))
        context.dispatch(part, "impostors/drawing/cull.wgsl")
        return context

    def draw(self, context: CullContext, part: Slice, target: Target) -> SortedCards:
        context = self.cull(context, part)
        indices = _bundle_indices(8 if part.is_blended else 4)
        draws = self.sorter.finish(context.recorder, [indices.size // 2], CARDS_PER_BUNDLE)
        passes = [(Pipeline(SHADER, target.outputs, context.flags, target.depth_use), target.colors)]
        is_leafy = any(each.scatter.impostor.statistics.leafiness > 0.5 for each in context.scatters)
        if part.is_blended and is_leafy and target.outputs == OPAQUE_OUTPUTS:
            # Large crowns show through each other, so their depth goes first and each pixel is lit once.
            # Blending keeps a card's holes from showing where it ties with another in depth.
            blending = (Output(COLOR_FORMAT, "over"), Output(HIT_FORMAT))
            passes = [
                (Pipeline(SHADER, (), context.flags | {"DEPTH_ONLY"}, "write"), []),
                (Pipeline(SHADER, blending, context.flags | {"DEPTH_KNOWN"}, "equal"), target.colors),
            ]
        cards = SortedCards(context.flags, context.resources, indices, draws)
        for pipeline, colors in passes:
            with context.recorder.render_pass(colors, target.depth) as drawing:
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


# Dropped frames give their buffers back. This many serve a loop that holds one frame while it draws the next.
MAX_SPARE = 12


class LateHits:
    """Ids and depth for cut-out cards, computed only when a frame is asked for them.

    In the picture, such cards have no parallax and hide each other as flat planes, which is quick. The frame
    keeps each slice's sorted cards, to draw them again into its hits with parallax and true depth.
    """

    def __init__(self) -> None:
        self._spare: list[Cards] = []

    def lend(self) -> Cards:
        """Buffers that no living frame needs."""
        return self._spare.pop(0) if self._spare else Cards()

    def keep(self, job: FrameJob, buffers: Cards, drawn: SortedCards, hit_ids: tuple[int, int]) -> None:
        """hit_ids: the first and the end of those that scatters have."""
        draw = partial(_draw_hits, drawn, hit_ids)
        job.late_hits.append(draw)
        weakref.finalize(draw, _take_back, self._spare, buffers)


def _take_back(spare: list[Cards], buffers: Cards) -> None:
    if len(spare) < MAX_SPARE:
        spare.append(buffers)


def _draw_hits(
    drawn: SortedCards, hit_ids: tuple[int, int], drawing: Pass, flags: frozenset[str], resources: Resources
) -> None:
    flags = (drawn.flags | flags | {"PARALLAX"}) - {"MODIFIED"}
    scatter_ids = drawing.recorder.put(np.array(hit_ids, np.uint32))
    drawn.draw(drawing, Pipeline(SHADER, HIT_OUTPUTS, flags, "write"), **resources, scatter_ids=scatter_ids)


class Splats:
    def __init__(self, cards: Cards) -> None:
        self._cards = cards
        self._claims = Scratch()

    @staticmethod
    def can_cover(opaque: RenderTarget) -> bool:
        """Whether the device can bind a claim for each of its samples."""
        size = power_of_two_above(4 * math.prod(opaque.size))
        return bool(size <= device().limits["max-storage-buffer-binding-size"])

    def draw(self, targets: SliceTargets, chunks: ChunkList) -> None:
        recorder, size = targets.job.recorder, 4 * math.prod(targets.job.opaque.size)
        claims = self._claims.of(size)
        for index, batch in enumerate(chunks.batches()):
            part = Slice(batch, targets.job.view)
            if index:
                # Mesa's OpenGL would overwrite the buffers before the last batch had been shaded from them.
                recorder.wait_for(targets.job.opaque.hits)
            context = targets.context_for(part).plus(splats=claims, cards=self._cards.buffer_for(part))
            recorder.encoder.clear_buffer(claims, 0, size)
            context.plus({"RASTERIZE"}).dispatch(part, "impostors/drawing/splat.wgsl")
            with targets.target(part, needs_depth=False) as target:
                shading = Pipeline(
                    "impostors/drawing/splat.wgsl", target.outputs, context.flags, target.depth_use
                )
                recorder.fill(shading, context.resources, target.colors, target.depth, target.area)
