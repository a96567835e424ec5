"""Which cascades a view needs, and which of their tiles. Nothing here uses the GPU.

A cascade is a grid of texels that is fixed in the sun's space and has no edge. Its map holds TILES x TILES
tiles of that grid, with wrap-around addressing. A point's cascade goes by its distance from the eye, so
turning changes nothing. Each cascade is RATIO times as wide as the last and is used RATIO times as far out.
"""

import math
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.scene.view import View

RATIO = 4
MAX_CASCADES = 10
TILES = 16
# Tiles of room round what is in view, for filtering and for lookups that are lifted off the surface.
MARGIN = 0.25
# The share of a map that can be counted on, wherever the view falls on the grid.
USABLE = (TILES - 1 - 2 * MARGIN) / TILES
# The last part of each cascade, as a share of its end, over which it gives way to the next.
HANDOVER = 0.15
# Metres. The finest map is no wider, which suits an eye at a person's height.
FINEST_WIDTH = 16.0
# In map widths: how deep a map sees, and the steps in which that range follows the eye along the sun's rays.
DEPTH, DEPTH_STEP = 512, 32
# One more draw costs about as much as this many more tiles in a draw.
TILES_PER_DRAW = 6


class Cascade(NamedTuple):
    """width: of the map, in metres. back: where its depth range ends, along the direction to the sun.

    tiles: (n, 2), the columns and rows of the grid that the view needs. Rows run down.
    """

    width: float
    back: float
    tiles: Ints


class Layout(NamedTuple):
    """first_number: of the first cascade. A cascade keeps its number as the camera moves.

    start: the view distance that an orthographic view's cascades are measured from.
    first_end: the distance at which the first cascade ends.
    """

    cascades: list[Cascade]
    first_number: int
    start: float
    first_end: float


def lay_out(camera: View, axes: Floats, bounds: Floats, shadow_distance: float) -> Layout:
    """axes: the sun's. bounds: (2, 3), round all that can be in shadow. `shadow_distance` may be infinite."""
    if not (bounds[0] <= bounds[1]).all():
        bounds = np.array([camera.origin, camera.origin])
    box = bounds - camera.origin
    centre, half_sizes = axes @ box.mean(axis=0), np.abs(axes) @ (box[1] - box[0]) / 2
    # A map this wide holds the whole scene. Steps keep it the same while things move about.
    extent = 2 * max(*half_sizes[:2], 2 * half_sizes[2] / DEPTH_STEP, 1e-6)
    widest = _power_above(extent / USABLE, 2**0.5)
    last_plane = min(camera.far, camera.near + shadow_distance)
    spread = math.hypot(*camera.outer_extent)
    if camera.perspective:
        start, nearest = 0.0, max(float(np.linalg.norm(np.clip(0, *box))), camera.near)
        farthest = min(float(np.linalg.norm(np.abs(box).max(axis=0))), last_plane * math.hypot(1, spread))
        finest = _power_above(min(FINEST_WIDTH, 160 * camera.near, min(widest, shadow_distance) / 16), RATIO)
        first_end = finest * USABLE / max(1, 2 * spread / math.hypot(1, spread))
    else:
        start, end = _span_of_parallel_rays(camera, box)
        nearest, farthest = 0.0, min(end, last_plane) - start
        finest = _power_above(3 * spread / USABLE, 2)
        first_end = math.sqrt((finest * USABLE) ** 2 - (2 * spread) ** 2)

    last = max(min(_steps_to(farthest / first_end), _steps_to(widest / finest)), 0)
    first = min(max(_steps_to(nearest / first_end), last - MAX_CASCADES + 1, 0), last)
    eye, planes = axes @ camera.origin, _planes_round(camera, box, last_plane)
    apex = -camera.axes[2] * start
    anchor = axes[2] @ (camera.origin + np.clip(apex, *box))
    cascades = []
    for index in range(first, last + 1):
        width, end = min(finest * RATIO**index, widest), first_end * RATIO**index
        begin = end / RATIO * (1 - HANDOVER) if index > first else 0.0
        end = farthest if index == last else end
        low, high = _extent_on(axes[:2], camera, start, end)
        low, high = np.maximum(low, (centre - half_sizes)[:2]), np.minimum(high, (centre + half_sizes)[:2])
        tiles = _tiles_between(eye[:2] + low, eye[:2] + high, width / TILES)
        middles = (tiles + 0.5) * (1, -1) * (width / TILES) - eye[:2]
        all_planes = np.concatenate([planes, _slice_planes(camera, start + begin, start + end)])
        tiles = tiles[_columns_meet(all_planes, axes, middles, width / TILES)]
        step = DEPTH_STEP * width
        cascades.append(Cascade(width, (round(anchor / step) - 1.5) * step, tiles))
    first_number = round(math.log2(finest)) // 2 + first
    return Layout(cascades, first_number, start, first_end * RATIO**first)


def rectangles(tiles: Ints) -> list[tuple[Ints, Ints]]:
    """A few rectangles that cover (n, 2) tiles, each as its first and last. None crosses a map's edge."""
    pages = tiles // TILES
    return [
        each for page in np.unique(pages, axis=0) for each in _cover(tiles[(pages == page).all(axis=1)])[1]
    ]


def _cover(tiles: Ints) -> tuple[int, list[tuple[Ints, Ints]]]:
    """The cheaper of one rectangle and the covers of its two halves, with its cost in tiles."""
    low, high = tiles.min(axis=0), tiles.max(axis=0)
    area = int(np.prod(high - low + 1))
    whole = area + TILES_PER_DRAW, [(low, high)]
    if area - len(tiles) <= TILES_PER_DRAW + len(tiles) // 4:
        return whole
    axis = int(np.argmax(high - low))
    is_first = 2 * tiles[:, axis] <= low[axis] + high[axis]
    (first_cost, first), (second_cost, second) = _cover(tiles[is_first]), _cover(tiles[~is_first])
    return whole if whole[0] <= first_cost + second_cost else (first_cost + second_cost, first + second)


def _power_above(value: float, base: float) -> float:
    return float(base ** math.ceil(math.log(value, base) - 1e-9))


def _steps_to(factor: float) -> int:
    return math.ceil(math.log(max(factor, 1e-9), RATIO) - 1e-9)


def _span_of_parallel_rays(camera: View, box: Floats) -> tuple[float, float]:
    """View distances before and after which no ray of an orthographic camera is in a (2, 3) box."""
    padding = camera.outer_extent @ np.abs(camera.axes[:2])
    forward = np.where(np.abs(camera.axes[2]) > 1e-12, -camera.axes[2], 1e-12)
    ends = np.array([box[0] - padding, box[1] + padding]) / forward
    start = min(max(float(ends.min(axis=0).max()), camera.near), camera.far)
    return start, max(float(ends.max(axis=0).min()), start)


def _extent_on(directions: Floats, camera: View, start: float, end: float) -> tuple[Floats, Floats]:
    """The least and greatest offsets from the eye, along (n, 3) directions, of the view out to `end`."""
    along = -directions @ camera.axes[2]
    if not camera.perspective:
        across = np.abs(directions @ camera.axes[:2].T) @ camera.outer_extent
        ends = np.outer([start, start + end], along)
        return ends.min(axis=0) - across, ends.max(axis=0) + across
    angles = np.arccos(np.clip([-along, along], -1, 1)) - math.atan(math.hypot(*camera.outer_extent))
    low, high = end * np.cos(angles.clip(0, math.pi / 2))
    return -low, high


def _tiles_between(low: Floats, high: Floats, tile: float) -> Ints:
    first = np.floor(np.array([low[0], -high[1]]) / tile - MARGIN).astype(np.int64)
    last = np.floor(np.array([high[0], -low[1]]) / tile + MARGIN).astype(np.int64)
    return np.asarray(np.indices((last - first + 1).clip(0, TILES)).reshape(2, -1).T + first)


# Planes are rows of (normal, offset), relative to the eye. A point is inside if normal . point <= offset.


def _planes_round(camera: View, box: Floats, last_plane: float) -> Floats:
    """Those of the box, and of the view with two pixels to spare."""
    faces = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), [*box[1], *-box[0]]])
    return np.vstack([camera.side_planes(2) * (-1, -1, -1, 1), faces, [*-camera.axes[2], last_plane]])


_RAYS = np.array([(x, y) for x in (-0.7, -0.25, 0, 0.25, 0.7) for y in (-0.6, 0, 0.6)])


def _slice_planes(camera: View, begin: float, end: float) -> Floats:
    """Round the part of the view between those distances."""
    back = camera.axes[2]
    if not camera.perspective:
        return np.array([[*back, -begin], [*-back, end]])
    # The far side is a sphere, and these touch it.
    rays = (_RAYS + camera.shift) * camera.half_extent @ camera.axes[:2] - back
    far = np.column_stack([rays, end * np.linalg.norm(rays, axis=1)])
    return np.vstack([far, [*back, -begin / math.hypot(1, *camera.outer_extent)]])


def _columns_meet(planes: Floats, axes: Floats, middles: Floats, tile: float) -> Bools:
    """Whether the sun's rays through each tile, given by its middle, may pass inside all the planes."""
    normals = planes[:, :3] @ axes.T
    room = tile * (np.abs(normals[:, :2]).sum(axis=1) / 2 + MARGIN * np.linalg.norm(normals, axis=1))
    slopes = np.where(np.abs(normals[:, 2]) > 1e-12, normals[:, 2], 1e-12)
    limits = (planes[:, 3] + room - middles @ normals[:, :2].T) / slopes
    return np.asarray(limits[:, slopes < 0].max(axis=1) <= limits[:, slopes > 0].min(axis=1))
