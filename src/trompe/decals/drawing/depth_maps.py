"""How far each decal with occlusion can see: a tile of one texture for each, kept until something moves.

The more there are, the smaller the tiles. A tile is drawn only once its decal is in view.
"""

import math
from itertools import product

import numpy as np

from trompe.decals.volumes import Volumes
from trompe.errors import TrompeError
from trompe.geometry.arrays import Area, Bools, Floats, Ints
from trompe.geometry.transforms import look_along
from trompe.gpu.buffers import power_of_two_above
from trompe.gpu.pipelines import DEPTH_FORMAT, Output, Pipeline
from trompe.gpu.records import Record
from trompe.render.painter import FrameJob
from trompe.render.targets import attachment
from trompe.scene.view import View

# With this many, a tile is 32 texels a side at "fast".
MAX_DEPTH_MAPS = 16_384
# The texture's side is at most this many of the quality's shadow maps'.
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
    """tiles: the tile of each slot, or -1. stale: which slots have tiles that are out of date."""

    def __init__(self, layout: tuple[int, int], slots: int) -> None:
        self.layout = across, side = layout
        self.maps = attachment((across * side, across * side), _FORMAT)
        self.tiles, self.stale = np.full(slots, -1), np.zeros(slots, bool)
        self._depth = attachment((side, side), DEPTH_FORMAT)

    def assign_tiles(self, occluding: Bools) -> Ints:
        """Give tiles to just the slots in that mask, and return them. Any that has one keeps it."""
        self.tiles[~occluding] = -1
        slots = np.flatnonzero(occluding)
        arrivals = slots[self.tiles[slots] < 0]
        self.tiles[arrivals] = np.setdiff1d(np.arange(self.layout[0] ** 2), self.tiles[slots])[
            : len(arrivals)
        ]
        self.stale[arrivals] = True
        return slots

    def draw(self, job: FrameJob, slots: Ints, volumes: Volumes) -> None:
        across, side = self.layout
        for index, tile in enumerate(self.tiles[slots].tolist()):
            axes, start = volumes.axes[index], float(volumes.starts[index])
            view, view_from_decal = _view_round(volumes.origins[index], axes, start, side, job.view.layers)
            job.draw_depth(view, self._depth)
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
        self.stale[slots] = False


def _view_round(origin: Floats, axes: Floats, start: float, side: int, layers: int) -> tuple[View, Floats]:
    """A square view with the decal's own rays, and the (3, 4) to its x and y, in extents, and distance."""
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
