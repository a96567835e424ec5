"""The records that image_cells.wgsl, lighting.wgsl, view.wgsl and wind_maths.wgsl read."""

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.gpu.records import Record, share_constants
from trompe.models.color import to_srgb
from trompe.models.image_atlas import Packing
from trompe.scene import wind as winds
from trompe.scene.lights import Fog, Sky, Sun
from trompe.scene.view import View

# In texels of the top level.
IMAGE_CELL = Record("ImageCell", corner="vec2f", size="vec2f", last_level="f32")


def image_cells(packing: Packing) -> NDArray[np.void]:
    return IMAGE_CELL.pack(
        len(packing.sizes), corner=packing.corners, size=packing.sizes, last_level=packing.last_levels
    )


LIGHT = Record(
    "Light",
    to_sun="vec3f",
    fog_near="f32",
    sun="vec3f",
    fog_far="f32",
    above="vec3f",
    sky_reflects="f32",
    below="vec3f",
    exposure="f32",  # already in the sun and the sky
    fog_srgb="vec3f",
)


def light_record(
    sun: Sun | None, sky: Sky | None, fog: Fog | None = None, exposure: float = 1.0
) -> NDArray[np.void]:
    light = LIGHT.pack(to_sun=(0, 1, 0), exposure=exposure)
    if sun:
        light["to_sun"], light["sun"] = sun.unit_direction, sun.irradiance * exposure
    if sky:
        light["above"], light["below"] = sky.above * exposure, sky.below * exposure
        light["sky_reflects"] = sky.reflects
    if fog:
        light["fog_near"], light["fog_far"], light["fog_srgb"] = fog.near, fog.far, to_srgb(fog.linear)
    return light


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
    principal_point="vec2f",
    stretch="vec2f",  # fx and fy over `focal_length`: 1 if pixels are square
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
        principal_point=view.principal_point,
        stretch=view.focal_lengths / view.focal_length,
        window=(np.array([left, -top, right, -bottom]) + 1) / 2 * (*view.size, *view.size),
    )


share_constants(
    "WindConstants",
    WAVES_ALONG=winds.WAVES_ALONG,
    WAVES_ACROSS=winds.WAVES_ACROSS,
    WAVE_WEIGHTS=winds.WAVE_WEIGHTS,
    CLOCK_SECONDS=winds.CLOCK_SECONDS,
    MOST_LEAN=winds.MOST_LEAN,
    HALF_LEAN_SPEED=winds.HALF_LEAN_SPEED,
    SWINGS=winds.SWINGS,
)
WIND = Record(
    "Wind",
    direction="vec2f",
    origin="vec2f",  # the place in the pattern of gusts that positions are measured from
    speed="f32",
    gustiness="f32",
    span="f32",  # in metres
    travel="f32",  # these two run from 0 to 1, and start again
    clock="f32",
)


def wind_record(wind: winds.Wind, origin: Floats, time: float) -> NDArray[np.void]:
    return WIND.pack(
        direction=wind.direction,
        origin=wind.places(origin),
        speed=wind.speed,
        gustiness=wind.gustiness,
        span=winds.GUSTS_IN_SPAN * wind.gust_size,
        travel=wind.travel(time),
        clock=time / winds.CLOCK_SECONDS % 1,
    )
