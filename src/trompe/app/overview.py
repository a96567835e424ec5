"""A camera that takes in a whole scene. A new kind of drawable joins in by registering with `extremes`."""

import math
from collections.abc import Iterator
from functools import singledispatch
from itertools import product

import numpy as np

from trompe.decals.decals import Decals
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compass_direction, look_along, transform_points
from trompe.impostors.scatter import Scatter
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.model import Model
from trompe.scene.camera import ALL_LAYERS, Camera
from trompe.scene.drawable import Drawable
from trompe.scene.items import Collection
from trompe.scene.scene import Scene

_FOV = 35.0
# The share of the picture's width or height that the scene fills.
_FILL = 0.9
# Degrees above the horizon: a thing that stands is seen from its side, and one that lies flat from higher up.
_UPRIGHT_ELEVATION, _FLAT_ELEVATION = 12.0, 35.0
_BEARING = -26.0
# Past these, boxes stand for vertices and for instances, which leaves a little more room round them.
_MOST_POINTS, _MOST_ACTORS_TRACED = 500_000, 1000
# Along each side of a terrain.
_GROUND_SAMPLES = 129
# Degrees. Land that is seen more nearly edge-on hides behind its own skirt.
_LEAST_ANGLE_TO_LAND = 28.0
_NOTHING = np.zeros((0, 3))
_UNIT_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def overview(scene: Scene, size: tuple[int, int], layers: int = ALL_LAYERS) -> Camera:
    """Everything visible on those layers just fits in a picture of `size`."""
    return framing(scene_points(scene, layers), size, scene=scene)


def scene_points(scene: Scene, layers: int = ALL_LAYERS) -> Floats:
    """(n, 3) points whose hull holds everything visible. Where nothing is, a small box at the origin."""
    others = (extremes(each) for each in scene.others() if each.visible and each.layers & layers)
    points = np.concatenate([_actor_points(scene, layers), *others])
    return points if len(points) else _UNIT_CORNERS


def framing(
    points: Floats,
    size: tuple[int, int],
    bearing: float | None = None,
    tilt: float | None = None,
    scene: Scene | None = None,
) -> Camera:
    """The nearest camera that sees all of (n, 3) points. Its target is as deep as their middle.

    bearing, tilt: the degrees clockwise from north, and down from level, in which it looks.
    scene: if its land falls away from the camera, the usual tilt is steeper.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    if (low == high).all():
        return framing(low + _UNIT_CORNERS, size, bearing, tilt)
    centre, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
    bearing = _BEARING if bearing is None else bearing
    if tilt is None:
        over_land = () if scene is None else _tilts_to_see_land(scene, bearing)
        tilt = max([_usual_tilt(high - low), *over_land])
    axes = look_along(-compass_direction(bearing, -tilt))
    seen = (points - centre) @ axes.T
    # Each side of the view is slid in until it touches a point. Opposite sides then meet at the eye.
    slopes = _FILL * math.tan(math.radians(_FOV / 2)) * np.array([size[0] / size[1], 1])
    spread = slopes * seen[:, 2:]
    upper, lower = (seen[:, :2] + spread).max(axis=0), (seen[:, :2] - spread).min(axis=0)
    distance = max(((upper - lower) / (2 * slopes)).max(), seen[:, 2].max() + radius / 10)
    target = centre + (upper + lower) / 2 @ axes[:2]
    return Camera(target + distance * axes[2], target, fov=_FOV, near=radius / 100)


def _usual_tilt(box_size: Floats) -> float:
    flatness = 1 - box_size[1] / box_size.max()
    return float(_UPRIGHT_ELEVATION + flatness**2 * (_FLAT_ELEVATION - _UPRIGHT_ELEVATION))


def _tilts_to_see_land(scene: Scene, bearing: float) -> Iterator[float]:
    rows = scene.actors.refreshed().rows
    for row in np.unique(scene.actors.parts["row"][scene.actors.parts["terrain"]]):
        if rows["layers"][row]:
            points = transform_points(
                rows["world_from_model"][row], _ground_points(rows["model"][row].meshes)
            )
            points -= points.mean(axis=0)
            slope = np.linalg.lstsq(points[:, ::2], points[:, 1])[0] @ compass_direction(bearing, 0)[::2]
            yield min(_LEAST_ANGLE_TO_LAND - math.degrees(math.atan(slope)), 80)


def _ground_points(tiles: TerrainTiles) -> Floats:
    """(n, 3), spread evenly over it."""
    columns, rows = (
        np.linspace(0, cells, min(cells + 1, _GROUND_SAMPLES)).astype(int) for cells in tiles.cells
    )
    points = np.dstack(
        np.broadcast_arrays(tiles.x[columns], tiles.heights[np.ix_(rows, columns)], tiles.z[rows, None])
    )
    if tiles.has_ground is not None:
        has_ground = tiles.has_ground[np.ix_(rows.clip(max=rows[-1] - 1), columns.clip(max=columns[-1] - 1))]
        points = points[has_ground] if has_ground.any() else points
    return points.reshape(-1, 3)


def _corners(bounds: Floats) -> Floats:
    """(8, 3), of a (2, 3) box."""
    return np.array(list(product(*bounds.T)))


def _actor_points(scene: Scene, layers: int) -> Floats:
    rows = scene.actors.refreshed().rows
    shown = np.flatnonzero((rows["layers"] & layers != 0) & (rows["part_count"] > 0))
    models = rows["model"][shown]
    if len(shown) > _MOST_ACTORS_TRACED or sum(map(_cost_of_tracing, models)) > _MOST_POINTS:
        low, high = rows["bounds"][shown].swapaxes(0, 1)
        return _box_corners((low + high) / 2, (high - low) / 2)
    placed = zip(models, rows["world_from_model"][shown], strict=True)
    points = (transform_points(matrix, each) for model, matrix in placed for each in _vertices(model))
    return np.concatenate([_NOTHING, *points])


def _vertices(model: Model) -> list[Floats]:
    if not isinstance(tiles := model.meshes, TerrainTiles):
        return [mesh.positions for mesh in tiles]
    ground = _ground_points(tiles)
    return [ground, ground * (1, 0, 1) + (0, tiles.foot, 0)] if tiles.finish.skirt else [ground]


def _cost_of_tracing(model: Model) -> int:
    return 2 * _GROUND_SAMPLES**2 if isinstance(model.meshes, TerrainTiles) else model.triangle_count


def _box_corners(centres: Floats, half_sizes: Floats) -> Floats:
    return np.asarray(centres[:, None] + half_sizes[:, None] * _UNIT_CORNERS).reshape(-1, 3)


@singledispatch
def extremes(drawable: Drawable) -> Floats:
    """(n, 3) points in the world whose hull holds all of it. Weather is everywhere, and has none."""
    return _NOTHING


@extremes.register
def _instance_corners(scatter: Scatter) -> Floats:
    chunks = scatter.items.chunks
    used = np.flatnonzero(chunks.counts)
    if 8 * len(scatter) > _MOST_POINTS:
        return _box_corners(chunks.centres.T[used], chunks.half_sizes.T[used])
    _, matrices = scatter.items.placements(used)
    points = _corners(scatter.impostor.bounds) @ matrices[..., :3].swapaxes(1, 2) + matrices[:, None, :, 3]
    return np.asarray(points).reshape(-1, 3)


@extremes.register
def _item_corners(collection: Collection) -> Floats:
    """Sizes in pixels take no room in the world. Those in metres may extend in any direction."""
    if not len(collection):
        return _NOTHING
    is_in_metres = getattr(collection, "units", None) == "m"
    margin = float(collection.items.live("size").max()) if is_in_metres else 0.0
    positions = collection.positions
    return _corners(np.array([positions.min(axis=0) - margin, positions.max(axis=0) + margin]))


@extremes.register
def _decal_corners(decals: Decals) -> Floats:
    """Paint shows only on surfaces, which are framed anyway, and a projector may stand far from them."""
    return _item_corners(decals) if decals.show_volumes else _NOTHING
