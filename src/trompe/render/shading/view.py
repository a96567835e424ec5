"""A view as view.wgsl reads it."""

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.records import Record
from trompe.scene.view import View

VIEW = Record(
    "View",
    clip_from_world="mat4x4f",
    position="vec3f",
    perspective="f32",  # 1, or 0 for parallel rays
    right="vec3f",
    near="f32",
    up="vec3f",
    far="f32",
    back="vec3f",
    focal_length="f32",  # in pixels; for parallel rays, pixels to the metre
    size="vec2f",
    window="vec4f",  # the least and the greatest pixel worth drawing
)


def view_record(view: View) -> NDArray[np.void]:
    left, bottom, right, top = view.window
    return VIEW.pack(
        clip_from_world=view.clip_from_world.T,
        position=view.position,
        perspective=view.perspective,
        right=view.axes[0],
        up=view.axes[1],
        back=view.axes[2],
        near=view.near,
        far=min(view.far, view.farthest),
        focal_length=view.focal_length,
        size=view.size,
        window=(np.array([left, -top, right, -bottom]) + 1) / 2 * (*view.size, *view.size),
    )
