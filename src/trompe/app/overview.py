"""A camera that takes in a whole scene. A new kind of drawable joins in by registering with `extremes`."""

import math
from functools import singledispatch
from itertools import product

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import transform_points
from trompe.impostors.scatter import Scatter
from trompe.render.actor import Actor
from trompe.render.camera import Camera
from trompe.render.scene import Drawable, Scene

_FOV = 35.0
_NOTHING = np.zeros((0, 3))
_UNIT_BOX = np.array([[-1.0, -1, -1], [1, 1, 1]])


def overview(scene: Scene, size: tuple[int, int]) -> Camera:
    """Everything visible fits in a picture of `size`, from any direction that the camera is turned to."""
    points = np.concatenate([_NOTHING, *(extremes(drawable) for drawable in scene if drawable.visible)])
    return framing(np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else _UNIT_BOX, size)


def framing(bounds: Floats, size: tuple[int, int]) -> Camera:
    """As `Camera.framing`, but the box fits across a tall picture too."""
    camera = Camera.framing(bounds, fov=_FOV)
    narrowness = max(size[1] / size[0], 1)
    camera.fov = 2 * math.degrees(math.atan(narrowness * math.tan(math.radians(_FOV / 2))))
    return camera


@singledispatch
def extremes(drawable: Drawable) -> Floats:
    """(n, 3) points in the world whose box holds all of it."""
    return _NOTHING


@extremes.register
def _actor_corners(actor: Actor) -> Floats:
    if actor.model is None or not all(ancestor.visible for ancestor in actor.lineage()):
        return _NOTHING
    return transform_points(actor.world_from_model, np.array(list(product(*actor.model.bounds.T))))


@extremes.register
def _chunk_corners(scatter: Scatter) -> Floats:
    chunks = scatter.instances.chunks
    centres, half_sizes = chunks.centres.T[chunks.counts > 0], chunks.half_sizes.T[chunks.counts > 0]
    return np.concatenate([centres - half_sizes, centres + half_sizes])
