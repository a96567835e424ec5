"""Drawing quads whose corners the vertex shader makes, with quad.wgsl, and putting them in order."""

from functools import cache

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.gpu.buffers import upload_buffer

QUADS_PER_DRAW = 1 << 16


def draw_quads(encoder: wgpu.GPURenderPassEncoder, start: int, stop: int) -> None:
    """Indexed rather than instanced, since instances of two triangles are slow on every GPU."""
    encoder.set_index_buffer(quad_indices(), "uint32")
    for first in range(start, stop, QUADS_PER_DRAW):
        encoder.draw_indexed(6 * min(stop - first, QUADS_PER_DRAW), base_vertex=4 * first)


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
