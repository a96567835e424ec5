"""The depth map of each decal with occlusion: a tile of one texture, cached until something in it moves.

The more such decals there are, the smaller the tiles. A tile is drawn only when its decal is in view.
"""

import math
from itertools import product

import numpy as np

from trompe.decals.drawing.records import DecalTable
from trompe.errors import TrompeError
from trompe.geometry.arrays import Area, Bools, Floats
from trompe.geometry.transforms import look_along
from trompe.gpu.buffers import power_of_two_above
from trompe.gpu.pipelines import DEPTH_FORMAT, Output, Pipeline
from trompe.gpu.records import Record
from trompe.render.depth_cache import DepthCache
from trompe.render.painter import FrameJob
from trompe.render.targets import attachment
from trompe.scene.actor_table import NOWHERE
from trompe.scene.view import View

# With this many, a tile is 32 texels a side at "fast".
MAX_DEPTH_MAPS = 16_384
# The texture's side is at most this many times that of a shadow map.
MOST_MAPS_ACROSS = 4

DEPTH_TILE = Record(
    "DepthTile", view_from_decal="mat3x4f", corner="vec2f", perspective="f32", near="f32", far="f32"
)
_FORMAT = "r32uint"
_TILE = Pipeline("decals/drawing/depth_tile.wgsl", (Output(_FORMAT),))


def tile_layout(count: int, largest_side: int) -> tuple[int, int]:
    """How many tiles across and down hold `count`, and their side."""
    if count > MAX_DEPTH_MAPS:
        raise TrompeError(
            f"{count:,} decals have occlusion, past the limit of {MAX_DEPTH_MAPS:,}; "
            "give some occlusion=False"
        )
    across = power_of_two_above(math.ceil(math.sqrt(count)))
    return across, min(largest_side, MOST_MAPS_ACROSS * largest_side // across)


class ProjectorDepthMaps:
    """layout: from `tile_layout`. maps: the texture, which holds depths in each decal's own space."""

    def __init__(self, layout: tuple[int, int], table: DecalTable) -> None:
        self.layout = across, side = layout
        self.maps = attachment((across * side, across * side), _FORMAT)
        self._table, self._depth = table, attachment((side, side), DEPTH_FORMAT)
        # The slot of each tile's decal, or -1.
        self._slots, self._cache = np.full(across**2, -1), DepthCache(across**2)

    def assign_tiles(self, changed: Bools, bounds: Floats) -> None:
        """Free the tiles of the slots in that mask, and give new ones to those with occlusion."""
        freed = np.flatnonzero((self._slots >= 0) & changed[self._slots])
        self._slots[freed] = -1
        self._cache.place(freed, NOWHERE)
        slots = np.flatnonzero(changed & self._table.occludes)
        tiles = np.flatnonzero(self._slots < 0)[: len(slots)]
        self._slots[tiles] = slots
        self._cache.place(tiles, bounds[slots])
        self._table.set_field("tile", slots, tiles)

    def update(self, job: FrameJob) -> None:
        """Draw the stale tiles of decals that are in view."""
        self._cache.invalidate(job, job.view)
        tiles = np.flatnonzero(self._cache.stale)
        low, high = self._cache.bounds[tiles].transpose(1, 2, 0)
        tiles = tiles[job.view.sees((low + high) / 2 - job.view.origin[:, None], (high - low) / 2)]
        if not len(tiles):
            return
        tiles, (across, side) = tiles[np.argsort(self._slots[tiles])], self.layout
        volumes = self._table.queries(self._slots[tiles], job.scene).volumes
        for index, tile in enumerate(tiles.tolist()):
            axes, start = volumes.axes[index], float(volumes.starts[index])
            view, view_from_decal = _enclosing_view(
                volumes.origins[index], axes, start, side, job.view.layers
            )
            self._cache.draw(job, tile, view, self._depth)
            area = Area(tile % across * side, tile // across * side, side, side)
            record = DEPTH_TILE.pack(
                view_from_decal=view_from_decal,
                corner=area[:2],
                perspective=start > 0,
                near=view.near,
                far=view.far,
            )
            resources = {"tile": job.recorder.put(record), "depths": self._depth.view}
            job.recorder.fill(_TILE, resources, [self.maps], area=area)


def _enclosing_view(
    origin: Floats, axes: Floats, start: float, side: int, layers: int
) -> tuple[View, Floats]:
    """A square view round a decal, and the (3, 4) matrix to its x and y (in half extents) and distance."""
    normal = np.cross(axes[:, 0], axes[:, 1])
    forward = normal * np.sign(normal @ axes[:, 2]) if start else axes[:, 2]
    view_axes = look_along(-forward, axes[:, 1])
    linear = view_axes * np.array([[1], [1], [-1]]) @ axes
    x, y, distances = linear @ np.array([*product((-1, 1), (-1, 1), (1,) if start else (0, 1))]).T
    far, nearest = float(distances.max()), 0.0 if start else float(distances.min())
    extent = float(np.abs([x, y]).max()) / (far if start else 1)
    view = View(
        origin=origin,
        position=view_axes[2] * -nearest,
        axes=view_axes,
        perspective=start > 0,
        half_extent=(extent, extent),
        near=start * far,
        far=far - nearest,
        size=(side, side),
        layers=layers,
    )
    return view, np.column_stack([linear / np.array([[extent], [extent], [1]]), (0, 0, -nearest)])
