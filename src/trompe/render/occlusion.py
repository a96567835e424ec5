"""A pyramid of the farthest distance that still shows in each part of the picture.

It is built from what this frame has drawn so far, never from an earlier frame, so culling against it
cannot change the picture.
"""

import numpy as np

from trompe.geometry.arrays import Area
from trompe.gpu.buffers import create_buffer
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import share_constants

# Each level's tiles are this many pixels, or tiles of the level below, on a side.
TILE = 4
LEVELS = 3

share_constants("PyramidConstants", TILE=TILE)


class DepthPyramid:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = width, height = size
        sides = [TILE ** (level + 1) for level in range(LEVELS)]
        self._tile_counts = [-(-width // side) * -(-height // side) for side in sides]
        self._tiles = create_buffer(4 * sum(self._tile_counts))

    def update(
        self, recorder: Recorder, flags: frozenset[str], resources: Resources, area: Area | None
    ) -> Resources:
        """See `FrameJob.update_pyramid`."""
        width, height = self._size
        _, top, _, rows = area or Area(0, 0, width, height)
        tiles_across, first_row = -(-width // TILE), top // TILE
        first_tile = recorder.put(np.array([first_row * tiles_across], np.uint32))
        resources = {**resources, "pyramid": self._tiles, "first_tile": first_tile}
        counts = (-(-(top + rows) // TILE) - first_row) * tiles_across, *self._tile_counts[1:]
        for entry_point, count in zip(("fine", "middle", "coarse"), counts, strict=True):
            recorder.dispatch(Kernel("render/pyramid.wgsl", entry_point, flags), resources, count)
        return {"pyramid": self._tiles}
