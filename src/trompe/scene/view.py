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
from trompe.scene.wind import Wind


@dataclass(frozen=True, eq=False)
class View:
    """origin: where the GPU's coordinates start.
    position: the eye, relative to `origin`.
    axes: (3, 3), right, up and back.
    half_extent: half the picture's width and height in metres; in perspective, at a distance of one.
    size: the picture's width and height in pixels, whatever the samples to each.
    window: the part of the picture worth drawing, as (left, bottom, right, top) from -1 to 1.
    is_sun: whether it leaves out what casts no shadow.
    is_shelter: whether it leaves out animated figures, which would take a bare patch with them over the snow.
    farthest: a distance beyond which there is known to be nothing. Depth then spans no more than that.
    smallest: above 0, a depth map leaves out things of fewer metres, and all that face the camera.
    wind: what bends things in it. Only the picture and the sun's shadows have one.
    shift: of the picture's middle from the view axis, as a camera's.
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
    is_shelter: bool = False
    farthest: float = math.inf
    smallest: float = 0.0
    shift: tuple[float, float] = (0, 0)
    wind: Wind | None = None

    @classmethod
    def of_camera(cls, camera: Camera, size: tuple[int, int]) -> "View":
        camera.check()
        return cls(
            origin=camera.position,
            position=np.zeros(3),
            axes=camera.axes,
            perspective=camera.height is None,
            half_extent=camera.half_extent(size),
            shift=(camera.shift[0], camera.shift[1]),
            near=camera.near,
            far=min(camera.far, NO_FAR_PLANE),
            size=size,
            layers=camera.layers,
        )

    @cached_property
    def focal_lengths(self) -> Floats:
        """(2,): fx and fy, in pixels; for parallel rays, pixels to the metre."""
        return np.asarray(np.divide(self.size, self.half_extent) / 2)

    @cached_property
    def focal_length(self) -> float:
        """The greater of the two, so that nothing is larger on screen than is reckoned from it."""
        return float(self.focal_lengths.max())

    @cached_property
    def principal_point(self) -> Floats:
        """(2,): where the view axis meets the picture, in pixels from its top left corner."""
        return np.asarray((1 - np.multiply(self.shift, (1, -1))) * self.size / 2)

    @property
    def outer_extent(self) -> Floats:
        """(2,): as `half_extent`, but from the view axis to the picture's farther edges."""
        return np.asarray(self.half_extent * (1 + np.abs(self.shift)))

    def side_planes(self, margin: float) -> Floats:
        """(4, 4), relative to the eye and facing in. They stand `margin` pixels outside the picture."""
        x, y = np.multiply(self.half_extent, self.shift)
        extents = (self.half_extent + margin / self.focal_lengths).repeat(2) + np.array([-x, x, -y, y])
        right, up, back = self.axes
        inward, extents = np.array([right, -right, up, -up]), extents[:, None]
        return np.hstack([inward - extents * back, 0 * extents] if self.perspective else [inward, extents])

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
        clip_from_view[:2] -= np.outer(self.shift, clip_from_view[3])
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
        middle, scale = self.principal_point[1], self.focal_lengths[1]
        top = min(max(middle - ends.max() * scale - 2, 0), height)
        bottom = min(max(middle - ends.min() * scale + 3, 0), height)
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
