"""A camera as the passes need it: for the picture itself, a shadow cascade or a baked view.

On the GPU, "world" positions are relative to `origin`, the scene camera's position. The subtraction
happens on the host in float64, so map coordinates cost no precision.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trompe.geometry.arrays import Area, Bools, Floats
from trompe.geometry.transforms import project
from trompe.scene.camera import ALL_LAYERS, NO_FAR_PLANE, Camera


@dataclass(frozen=True, eq=False)
class View:
    """origin: where the GPU's coordinates start.
    position: the eye, relative to `origin`.
    axes: (3, 3), right, up and back.
    half_extent: half the picture's width and height in metres; in perspective, at a distance of one.
    size: the picture's width and height in pixels, whatever the samples to each.
    window: the part of the picture worth drawing, as (left, bottom, right, top) from -1 to 1.
    is_sun: whether it leaves out what casts no shadow.
    farthest: a distance beyond which there is known to be nothing. Depth then spans no more than that.
    smallest: above 0, a depth map leaves out things of fewer metres, and all that face the camera.
    """

    origin: Floats
    position: Floats
    axes: Floats
    perspective: bool
    half_extent: tuple[float, float]
    near: float
    far: float
    size: tuple[int, int]
    layers: int = ALL_LAYERS
    window: tuple[float, float, float, float] = (-1, -1, 1, 1)
    is_sun: bool = False
    farthest: float = math.inf
    smallest: float = 0.0

    @classmethod
    def of_camera(cls, camera: Camera, size: tuple[int, int]) -> "View":
        camera.check()
        half_height = math.tan(math.radians(camera.fov) / 2) if camera.height is None else camera.height / 2
        return cls(
            origin=camera.position,
            position=np.zeros(3),
            axes=camera.axes,
            perspective=camera.height is None,
            half_extent=(half_height * size[0] / size[1], half_height),
            near=camera.near,
            far=min(camera.far, NO_FAR_PLANE),
            size=size,
            layers=camera.layers,
        )

    @property
    def focal_length(self) -> float:
        return self.size[1] / (2 * self.half_extent[1])

    @cached_property
    def clip_from_world(self) -> Floats:
        near, far = self.near, min(self.far, self.farthest)
        view_from_world = np.eye(4)
        view_from_world[:3, :3] = self.axes
        view_from_world[:3, 3] = -self.axes @ self.position
        clip_from_view = np.diag([1 / self.half_extent[0], 1 / self.half_extent[1], 0, 0])
        if self.perspective:
            clip_from_view[2:, 2:] = [[near / (far - near), near * far / (far - near)], [-1, 0]]
        else:
            clip_from_view[2:, 2:] = [[1 / (far - near), far / (far - near)], [0, 1]]
        return clip_from_view @ view_from_world

    def sees(self, centres: Floats, half_sizes: Floats) -> Bools:
        """Which AABBs may be in view. Both are (3, n), and the centres are relative to `origin`."""
        # The left and right planes rule out most of a wide scene, so the others test only what is left.
        seen = _inside(self._planes[:2], centres, half_sizes)
        left = np.flatnonzero(seen)
        seen[left] = _inside(self._planes[2:], centres.take(left, axis=1), half_sizes.take(left, axis=1))
        return seen

    def distances(self, points: Floats) -> Floats:
        """How far (3, n) points, relative to `origin`, lie along the view axis."""
        return np.asarray(self.axes[2] @ self.position - project(self.axes[2], points))

    def band_of(self, centres: Floats, half_sizes: Floats, nearest: float = 0) -> Area:
        """The rows of pixels round AABBs, given as for `sees`, from the distance `nearest` on."""
        up = self.axes[1]
        heights, extents = project(up, centres) - up @ self.position, project(np.abs(up), half_sizes)
        ends = np.array([heights - extents, heights + extents])
        if self.perspective:
            distances, depths = self.distances(centres), project(np.abs(self.axes[2]), half_sizes)
            ends = ends[:, None] / np.maximum(
                [distances - depths, distances + depths], max(self.near, nearest)
            )
        width, height = self.size
        top = min(max(height / 2 - ends.max() * self.focal_length - 2, 0), height)
        bottom = min(max(height / 2 - ends.min() * self.focal_length + 3, 0), height)
        return Area(0, int(top), width, int(bottom) - int(top))

    @cached_property
    def _planes(self) -> Floats:
        """(6, 4), facing in. They stand two pixels outside the picture, since filtering spreads things."""
        x, y, z, w = self.clip_from_world
        left, bottom, right, top = self.window
        margin = 4 / min(self.size)
        sides = [x - (left - margin) * w, (right + margin) * w - x]
        sides += [y - (bottom - margin) * w, (top + margin) * w - y]
        return np.array([*sides, z, w - z])


def _inside(planes: Floats, centres: Floats, half_sizes: Floats) -> Bools:
    clearance = project(planes[:, :3], centres) + project(np.abs(planes[:, :3]), half_sizes)
    return np.asarray((clearance >= -planes[:, 3:]).all(axis=0))
