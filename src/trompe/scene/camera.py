"""Where the picture is taken from."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import number, positive, require, rows, vector, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along, normalize
from trompe.scene.pinhole import pinhole_lenses, pose_settings
from trompe.scene.settings import Setting, optional

ALL_LAYERS = 0xFFFFFFFF
# Metres. The first stands for an infinite `far` in a perspective view, whose reversed depth loses nothing
# by it. The second does where a number is needed and the scene cannot give one.
NO_FAR_PLANE, USUAL_FAR = 1e12, 8000.0
_MOST_SHIFT = 100


def layer_mask(name: str, value: object) -> int:
    return whole_number(name, value, 0, ALL_LAYERS)


def _far(name: str, value: object) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else positive(name, value)


def _shift(name: str, value: object) -> Floats:
    shift = vector(name, value, 2)
    require(name, shift, np.abs(shift) <= _MOST_SHIFT, f"be within {_MOST_SHIFT} half-widths of the axis")
    return shift


def picture_size(name: str, value: object) -> tuple[int, int]:
    width, height = vector(name, value, 2)
    return whole_number("the width", width, 1), whole_number("the height", height, 1)


class Camera:
    """A perspective camera; `Camera.orthographic` makes the other kind. Every argument can be set later.

    fov: vertical, in degrees.
    far: metres beyond which nothing is drawn; by default there is no limit.
    layers: a bit mask; the camera sees what shares a bit with it.
    shift: how far the picture's middle is from the view axis, right and up, in half-widths and half-heights.
    pixel_aspect: a pixel's width over its height, which is fy / fx.
    height: for an orthographic camera, how many metres the picture spans vertically; otherwise None.
    """

    position = Setting(vector)
    target = Setting(vector)
    up = Setting(vector)
    fov = Setting(lambda name, value: number(name, value, 1e-4, 179))
    near = Setting(positive)
    far = Setting(_far)
    layers = Setting(layer_mask)
    shift = Setting(_shift)
    pixel_aspect = Setting(lambda name, value: number(name, value, 0.01, 100))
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
        shift: ArrayLike = (0, 0),
        pixel_aspect: float = 1.0,
    ) -> None:
        self.position, self.target, self.up = position, target, up
        self.fov, self.near, self.far = fov, near, far
        self.layers, self.shift, self.pixel_aspect = layers, shift, pixel_aspect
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
        shift: ArrayLike = (0, 0),
        pixel_aspect: float = 1.0,
    ) -> Camera:
        """A camera with parallel rays, whose picture is `height` metres tall."""
        camera = cls(position, target, near=near, far=far, up=up, layers=layers)
        camera.height, camera.shift, camera.pixel_aspect = height, shift, pixel_aspect
        return camera

    @classmethod
    def from_intrinsics(
        cls,
        intrinsics: ArrayLike,
        pose: ArrayLike,
        size: tuple[int, int],
        *,
        convention: str = "opencv",
        near: float = 0.1,
        far: float = math.inf,
        layers: int = ALL_LAYERS,
    ) -> Camera:
        """A calibrated pinhole camera. Render it at `size`, or at a multiple of that.

        intrinsics: (3, 3), as [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]. Pixels' centres are at whole numbers.
        pose: (4, 4) or (3, 4), from the camera's space to the world: the inverse of OpenCV's extrinsics.
        size: the width and height of the picture that the intrinsics are for.
        convention: "opencv" looks along +Z with +Y down; "opengl" along -Z with +Y up.
        """
        width, height = picture_size("size", size)
        placed = pose_settings(pose, convention)
        if (count := len(placed["up"])) != 1:
            raise TrompeError(f"pose must be one matrix, not {count}; make a camera for each")
        lens = pinhole_lenses(intrinsics, pose, np.array([[width, height]]), convention)
        return cls(
            placed["position"][0],
            placed["target"][0],
            up=placed["up"][0],
            fov=lens["fov"][0],
            shift=lens["shift"][0],
            pixel_aspect=lens["aspect"][0] * height / width,
            near=near,
            far=far,
            layers=layers,
        )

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

    @property
    def pose(self) -> Floats:
        """(4, 4), from the camera's space to the world, as OpenCV has it: X right, Y down and Z ahead."""
        pose = np.eye(4)
        pose[:3] = np.column_stack([self.axes.T * (1, -1, -1), self.position])
        return pose

    def intrinsics(self, size: tuple[int, int]) -> Floats:
        """(3, 3): OpenCV's K, for a picture of that size. Orthographic fx and fy are pixels to the metre."""
        halves = np.array(picture_size("size", size)) / 2
        (fx, fy), (cx, cy) = halves / self.half_extent(size), halves * (1 - self.shift * (1, -1)) - 0.5
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def half_extent(self, size: tuple[int, int]) -> tuple[float, float]:
        """Half the width and height of a picture, in metres; in perspective, at a distance of one."""
        half_height = math.tan(math.radians(self.fov) / 2) if self.height is None else self.height / 2
        return half_height * size[0] / size[1] * self.pixel_aspect, half_height

    def __repr__(self) -> str:
        projection = f"fov={self.fov:g}" if self.height is None else f"height={self.height:g}"
        return f"Camera(position={self.position.tolist()}, target={self.target.tolist()}, {projection})"
