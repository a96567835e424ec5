"""A scene's light as lighting.wgsl reads it."""

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.records import Record
from trompe.models.color import to_srgb
from trompe.scene.lights import Fog, Sky, Sun

LIGHT = Record(
    "Light",
    to_sun="vec3f",
    fog_near="f32",
    sun="vec3f",
    fog_far="f32",
    above="vec3f",
    sky_reflects="f32",
    below="vec3f",
    fog_srgb="vec3f",
)


def light_record(sun: Sun | None, sky: Sky | None, fog: Fog | None = None) -> NDArray[np.void]:
    light = LIGHT.pack(to_sun=(0, 1, 0))
    if sun:
        light["to_sun"], light["sun"] = sun.unit_direction, sun.irradiance
    if sky:
        light["above"], light["below"], light["sky_reflects"] = sky.above, sky.below, sky.reflects
    if fog:
        light["fog_near"], light["fog_far"], light["fog_srgb"] = fog.near, fog.far, to_srgb(fog.linear)
    return light
