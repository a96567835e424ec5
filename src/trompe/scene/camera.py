"""Where the picture is taken from."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import number, positive, rows, vector, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along, normalize
from trompe.scene.settings import Setting, optional

ALL_LAYERS = 0xFFFFFFFF
# Metres. The first stands for an infinite `far` in a perspective view, whose reversed depth loses nothing
# by it. The second does where a number is needed and the scene cannot give one.
NO_FAR_PLANE, USUAL_FAR = 1e12, 8000.0


def layer_mask(name: str, value: object) -> int:
    return whole_number(name, value, 0, ALL_LAYERS)


def _far(name: str, value: object) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else positive(name, value)


class Camera:
    """A perspective camera; `Camera.orthographic` makes the other kind. Every argument can be set later.

    fov: vertical, in degrees.
    far: metres beyond which nothing is drawn; by default there is no limit.
    layers: a bit mask; the camera sees what shares a bit with it.
    height: for an orthographic camera, how many metres the picture spans vertically; otherwise None.
    """

    position = Setting(vector)
    target = Setting(vector)
    up = Setting(vector)
    fov = Setting(lambda name, value: number(name, value, 1e-4, 179))
    near = Setting(positive)
    far = Setting(_far)
    layers = Setting(layer_mask)
    height = optional(positive)

    def __init__(
        self,
        position: ArrayLike = (0, 1.7, 20),
        target: ArrayLike = (0, 0, 0),
        *,
        fov: float = 50.0,
        near: float = 0.1,
        far: float = math.inf,
        up: ArrayLike = (0, 1, 0),
        layers: int = ALL_LAYERS,
    ) -> None:
        self.position, self.target, self.up = position, target, up
        self.fov, self.near, self.far = fov, near, far
        self.layers = layers
        self.height = None
        self.check()

    @classmethod
    def orthographic(
        cls,
        position: ArrayLike = (0, 1.7, 20),
        target: ArrayLike = (0, 0, 0),
        *,
        height: float = 10.0,
        near: float = 0.1,
        far: float = math.inf,
        up: ArrayLike = (0, 1, 0),
        layers: int = ALL_LAYERS,
    ) -> Camera:
        """A camera with parallel rays, whose picture is `height` metres tall."""
        camera = cls(position, target, near=near, far=far, up=up, layers=layers)
        camera.height = height
        return camera

    @classmethod
    def framing(
        cls, bounds: ArrayLike, *, direction: ArrayLike = (0.5, 0.35, 1), fov: float = 35.0
    ) -> Camera:
        """A camera that looks at a (2, 3) box from `direction`. The sphere round it just fits vertically."""
        box = rows("bounds", bounds, 3)
        if len(box) != 2:
            raise TrompeError(
                f"bounds must be a low and a high corner, as `Model.bounds` is, not {box.shape}"
            )
        if not vector("direction", direction).any():
            raise TrompeError("direction must not be zero; it points from the box to the camera")
        low, high = box
        centre, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2 or 1.0
        distance = radius / math.sin(math.radians(number("fov", fov, 1e-4, 179)) / 2)
        position = centre + normalize(vector("direction", direction)) * distance
        return cls(position, centre, fov=fov, near=(distance - radius) / 20)

    def check(self) -> None:
        """Raise if the settings contradict each other. Setters cannot, as they are called one at a time."""
        if self.far <= self.near:
            raise TrompeError(f"the camera's far ({self.far:g}) must be beyond its near ({self.near:g})")
        if (self.position == self.target).all():
            raise TrompeError("the camera's target is at its position; move one of them")

    @property
    def axes(self) -> Floats:
        """(3, 3): unit vectors to the right, up and back."""
        return look_along(self.position - self.target, self.up)

    def __repr__(self) -> str:
        projection = f"fov={self.fov:g}" if self.height is None else f"height={self.height:g}"
        return f"Camera(position={self.position.tolist()}, target={self.target.tolist()}, {projection})"
