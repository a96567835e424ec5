"""Drawing quads whose corners the vertex shader makes, with quad.wgsl, and putting them in order."""

from functools import cache

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.render.blending import BLENDED_OUTPUTS, BLENDING_FLAGS, TransparentRun

QUADS_PER_DRAW = 1 << 16


def draw_quads(encoder: wgpu.GPURenderPassEncoder, start: int, stop: int) -> None:
    """Indexed rather than instanced, since instances of two triangles are slow on every GPU."""
    encoder.set_index_buffer(quad_indices(), "uint32")
    for first in range(start, stop, QUADS_PER_DRAW):
        encoder.draw_indexed(6 * min(stop - first, QUADS_PER_DRAW), base_vertex=4 * first)


def quad_run(
    distances: NDArray[np.floating],
    shader: str,
    own_flags: frozenset[str],
    own: Resources,
    *,
    starts: Ints | None = None,
    frame_flags: frozenset[str] = BLENDING_FLAGS,
) -> TransparentRun:
    """Blended items, from far to near. Each is one quad, unless `starts` has each one's first, and the total.

    frame_flags: those of the frame's flags that the shader reads.
    """

    def draw(start: int, stop: int, drawing: Pass, flags: frozenset[str], resources: Resources) -> None:
        if starts is not None:
            start, stop = int(starts[start]), int(starts[stop])
        pipeline = Pipeline(shader, BLENDED_OUTPUTS, own_flags | flags & frame_flags, "test")
        draw_quads(drawing.use(pipeline, {**resources, **own}), start, stop)

    return TransparentRun(distances, draw)


@cache
def quad_indices() -> wgpu.GPUBuffer:
    corners = 4 * np.arange(QUADS_PER_DRAW)[:, None] + (0, 1, 2, 2, 1, 3)
    return upload_buffer(corners.astype(np.uint32), "INDEX")


def packed_colors(colors: Floats, opacities: Floats) -> NDArray[np.uint32]:
    """(n, 2), with 16 bits to a channel, as `unpacked_color` takes them."""
    return (np.column_stack([colors, opacities]) * 65535 + 0.5).astype(np.uint16).view(np.uint32)


def sorted_far_to_near(distances: NDArray[np.floating]) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """The order of falling distance, in which equals keep their order, and the distances in that order.

    A distance's bits and its index make one 64-bit key, which NumPy sorts several times faster than
    `argsort` does the distances. Those below zero count as zero.
    """
    keys = np.empty((len(distances), 2), "<u4")
    keys[:, 0] = np.arange(len(distances), dtype=np.uint32)
    keys[:, 1] = ~np.maximum(distances.astype(np.float32, copy=False).view(np.int32), 0)
    keys.view("<u8").ravel().sort()
    return keys[:, 0].copy(), (~keys[:, 1]).view(np.float32)
