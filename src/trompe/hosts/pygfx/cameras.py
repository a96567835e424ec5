"""A pygfx camera as one of trompe's, worked out from its two matrices."""

import math
from typing import NamedTuple

import numpy as np
import pygfx

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.scene.camera import Camera


class Lens(NamedTuple):
    """aspect: the width of what it sees over the height. pygfx may stretch that to fit a viewport.
    mirrored: whether pygfx shows it flipped, left to right.
    distance_from_depth: (a, b, c, d), where pygfx's depth z is (a * z + b) / (c * z + d) from `camera`.
    """

    camera: Camera
    aspect: float
    mirrored: bool
    distance_from_depth: Floats


def lens_of(camera: pygfx.PerspectiveCamera) -> Lens:
    """For a perspective or an orthographic camera, as it was last rendered with."""
    projection = np.array(camera.projection_matrix, np.float64)
    if np.abs(projection[:2, 2:]).max() > 1e-6:
        raise TrompeError("trompe cannot follow a camera with a view offset; call camera.clear_view_offset()")
    *axes, position = np.array(camera.world.matrix, np.float64)[:3].T
    scales = np.linalg.norm(axes, axis=1)
    _, up, back = axes / scales[:, None]
    half_width, half_height = scales[:2] / projection.diagonal()[:2]
    near, far = camera.near * scales[2], camera.far * scales[2]
    distance_from_depth = np.linalg.inv(projection)[2:, 2:] * [[-scales[2]], [1]]

    if camera.fov > 0:
        fov = 2 * math.degrees(math.atan(half_height / scales[2]))
        ours = Camera(position, position - back, fov=fov, near=near, far=far, up=up)
    else:
        # pygfx's near plane may lie behind the camera, so trompe's stands behind that.
        margin = (far - near) * 1e-6
        retreat = margin - near
        position = position + back * retreat
        distance_from_depth[0] += retreat * distance_from_depth[1]
        ours = Camera.orthographic(
            position, position - back, height=2 * half_height, near=margin, far=far + retreat, up=up
        )
    return Lens(ours, half_width / half_height, bool(np.linalg.det(axes) < 0), distance_from_depth.ravel())
