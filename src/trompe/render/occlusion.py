"""A pyramid of the farthest distance that still shows in each part of the picture.

It is built from what this frame has drawn so far, never from an earlier frame, so culling against it
cannot change the picture.
"""

from typing import TYPE_CHECKING

import numpy as np

from trompe.geometry.arrays import Area
from trompe.gpu.buffers import create_buffer
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Resources
from trompe.gpu.records import share_constants
from trompe.gpu.shaders import flags_of

if TYPE_CHECKING:
    from trompe.render.painter import FrameJob

# Each level's tiles are this many pixels, or tiles of the level below, on a side.
TILE = 4
LEVELS = 3

share_constants("PyramidConstants", TILE=TILE)


class DepthPyramid:
    def __init__(self, size: tuple[int, int]) -> None:
        width, height = size
        sides = [TILE ** (level + 1) for level in range(LEVELS)]
        self._tile_counts = [-(-width // side) * -(-height // side) for side in sides]
        self._tiles = create_buffer(4 * sum(self._tile_counts))

    def update(self, job: "FrameJob", area: Area | None = None) -> Resources:
        """Summarise the job's canvas and layer, or just the `area` that has changed since the last update.

        Returns what occlusion.wgsl needs.
        """
        width, height = job.view.size
        _, top, _, rows = area or Area(0, 0, width, height)
        tiles_across, first_row = -(-width // TILE), top // TILE
        resources = {
            **job.resources,
            **job.layer_resources,
            "pyramid": self._tiles,
            "hits": job.canvas.hits.view,
            "first_tile": job.recorder.put(np.array([first_row * tiles_across], np.uint32)),
        }
        flags = flags_of(
            SUPERSAMPLED=job.quality.supersampled, CANVAS=not job.canvas.is_blank, LAYER=job.layer
        )
        counts = (-(-(top + rows) // TILE) - first_row) * tiles_across, *self._tile_counts[1:]
        for entry_point, count in zip(("fine", "middle", "coarse"), counts, strict=True):
            job.recorder.dispatch(Kernel("render/pyramid.wgsl", entry_point, flags), resources, count)
        return {"pyramid": self._tiles}
