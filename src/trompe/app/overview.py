"""A camera that takes in a whole scene. A new kind of drawable joins in by registering with `extremes`."""

import math
from functools import singledispatch
from itertools import product

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along, normalize, transform_points
from trompe.impostors.scatter import Scatter
from trompe.render.actor import Actor
from trompe.render.camera import Camera
from trompe.render.items import Collection
from trompe.render.scene import Drawable, Scene

_FOV = 35.0
# The share of the picture's width or height that the scene fills.
_FILL = 0.9
# Degrees above the horizon: a thing that stands is seen from its side, and one that lies flat from higher up.
_UPRIGHT_ELEVATION, _FLAT_ELEVATION = 12.0, 35.0
_AZIMUTH = 26.0
_NOTHING = np.zeros((0, 3))
_UNIT_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def overview(scene: Scene, size: tuple[int, int]) -> Camera:
    """Everything visible just fits in a picture of `size`."""
    points = np.concatenate([_NOTHING, *(extremes(drawable) for drawable in scene if drawable.visible)])
    return framing(points if len(points) else _UNIT_CORNERS, size)


def framing(points: Floats, size: tuple[int, int]) -> Camera:
    """The nearest camera that sees all of (n, 3) points. Its target is as deep as their middle."""
    low, high = points.min(axis=0), points.max(axis=0)
    if (low == high).all():
        return framing(low + _UNIT_CORNERS, size)
    centre, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2
    axes = look_along(_direction(high - low), np.array([0.0, 1.0, 0.0]))
    seen = (points - centre) @ axes.T
    # Each side of the view is slid in until it touches a point. Opposite sides then meet at the eye.
    slopes = _FILL * math.tan(math.radians(_FOV / 2)) * np.array([size[0] / size[1], 1])
    spread = slopes * seen[:, 2:]
    upper, lower = (seen[:, :2] + spread).max(axis=0), (seen[:, :2] - spread).min(axis=0)
    distance = max(((upper - lower) / (2 * slopes)).max(), seen[:, 2].max() + radius / 10)
    target = centre + (upper + lower) / 2 @ axes[:2]
    return Camera(target + distance * axes[2], target, fov=_FOV, near=radius / 100, far=100 * distance)


def _direction(box_size: Floats) -> Floats:
    """From a box towards the camera."""
    flatness = 1 - box_size[1] / box_size.max()
    elevation = math.radians(_UPRIGHT_ELEVATION + flatness**2 * (_FLAT_ELEVATION - _UPRIGHT_ELEVATION))
    azimuth = math.radians(_AZIMUTH)
    return normalize(np.array([math.sin(azimuth), math.tan(elevation), math.cos(azimuth)]))


def corners(bounds: Floats) -> Floats:
    """(8, 3), of a (2, 3) box."""
    return np.array(list(product(*bounds.T)))


@singledispatch
def extremes(drawable: Drawable) -> Floats:
    """(n, 3) points in the world whose hull holds all of it. Weather is everywhere, and has none."""
    return _NOTHING


@extremes.register
def _actor_corners(actor: Actor) -> Floats:
    if actor.model is None or not all(ancestor.visible for ancestor in actor.lineage()):
        return _NOTHING
    return transform_points(actor.world_from_model, corners(actor.model.bounds))


@extremes.register
def _chunk_corners(scatter: Scatter) -> Floats:
    chunks = scatter.instances.chunks
    centres, half_sizes = chunks.centres.T[chunks.counts > 0], chunks.half_sizes.T[chunks.counts > 0]
    return (centres[:, None] + half_sizes[:, None] * _UNIT_CORNERS).reshape(-1, 3)


@extremes.register
def _item_corners(collection: Collection) -> Floats:
    if not len(collection):
        return _NOTHING
    positions = collection.positions
    return corners(np.array([positions.min(axis=0), positions.max(axis=0)]))
