"""Cascaded shadow maps for the sun.

The camera's range is cut into slices, each several times as deep as the last. Every slice gets a map that
covers the sphere round it. A sphere's size does not change as the camera turns, and its centre is snapped
to whole texels of a grid fixed in the world, so shadows stay still.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along
from trompe.gpu.buffers import upload_buffer
from trompe.gpu.pipelines import DEPTH_FORMAT
from trompe.gpu.recorder import Attachment, Recorder, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.textures import create_texture, sampler
from trompe.scene.lights import Sun
from trompe.scene.view import View

# Where each cascade ends, as a share of the shadow distance.
CASCADE_ENDS = (0.025, 0.085, 0.29, 1.0)
# The last part of each cascade, as a share of its end, over which it gives way to the next.
HANDOVER = 0.15
# Room for filtering and for lookups that are nudged off the surface.
MARGIN_TEXELS = 8

share_constants("ShadowConstants", HANDOVER=HANDOVER)
CASCADES = Record(
    "Cascades", map_from_world=f"array<mat3x4f, {len(CASCADE_ENDS)}>", ends="vec4f", texel_sizes="vec4f"
)
_MAP_FROM_CLIP = np.array([[0.5, 0, 0, 0.5], [0, -0.5, 0, 0.5], [0, 0, 1, 0]])


class ShadowMaps:
    def __init__(self, side: int) -> None:
        self._side = side
        texture = create_texture((side, side), DEPTH_FORMAT, layers=len(CASCADE_ENDS))
        self._all_layers: wgpu.GPUTextureView = texture.create_view(dimension="2d-array")
        self.layers = [
            Attachment(texture.create_view(dimension="2d", base_array_layer=layer, array_layer_count=1))
            for layer in range(len(CASCADE_ENDS))
        ]

    def aim(self, recorder: Recorder, camera: View, sun: Sun) -> tuple[list[View], Resources]:
        """The view to draw each layer from, and what shadows.wgsl needs to read them."""
        distance = min(sun.shadow_distance, camera.far - camera.near)
        ends = distance * np.array(CASCADE_ENDS)
        views = [
            self._cascade(camera, sun, camera.near + start * (1 - HANDOVER), camera.near + end)
            for start, end in pairwise([0.0, *ends])
        ]
        # Nothing lies beyond the far plane, so shadows that reach it need not fade.
        ends[-1] *= 1 if distance == sun.shadow_distance else 2
        return views, self._resources(recorder.put(_cascades_record(views, ends)))

    def aim_at_sphere(self, radius: float, sun: Sun) -> tuple[View, Resources]:
        """As `aim`, but only the first layer is used, for everything within `radius` of the origin."""
        half_side = radius * self._side / (self._side - 2 * MARGIN_TEXELS)
        view = self._view(np.zeros(3), np.zeros(3), sun, half_side, standoff=half_side)
        record = _cascades_record([view] * len(self.layers), np.full(len(self.layers), 100 * radius))
        return view, self._resources(upload_buffer(record, "UNIFORM"))

    def _resources(self, cascades: Resource) -> Resources:
        comparing = sampler(compare="greater-equal")
        return {"cascades": cascades, "shadow_maps": self._all_layers, "shadow_sampler": comparing}

    def _cascade(self, camera: View, sun: Sun, start: float, end: float) -> View:
        spread = math.hypot(*camera.half_extent)
        if camera.perspective:
            middle = min((start + end) / 2 * (1 + spread**2), end)
            radius = math.hypot(end - middle, end * spread)
        else:
            middle = (start + end) / 2
            radius = math.hypot(end - middle, spread)
        texel = 2 * radius / (self._side - 2 * MARGIN_TEXELS)
        half_side = texel * self._side / 2

        axes = look_along(sun.unit_direction)
        centre = axes @ (camera.origin - camera.axes[2] * middle)
        centre = np.round(centre / texel) * texel @ axes - camera.origin

        # Only what shades the slice itself is worth drawing, and that is far less than its sphere.
        signs = np.array([(x, y) for x in (-1, 1) for y in (-1, 1)]) * camera.half_extent
        corners = [(*sign * (z if camera.perspective else 1), -z) for z in (start, end) for sign in signs]
        on_map = (np.array(corners) @ camera.axes - centre) @ axes[:2].T / half_side
        margin = 2 * MARGIN_TEXELS / self._side
        (left, bottom), (right, top) = on_map.min(axis=0) - margin, on_map.max(axis=0) + margin

        # Anything that the camera could see may cast a shadow, however far up the sun's rays it stands.
        standoff = half_side + min(camera.far, 20 * sun.shadow_distance)
        view = self._view(camera.origin, centre, sun, half_side, standoff)
        return replace(view, layers=camera.layers, window=(left, bottom, right, top))

    def _view(self, origin: Floats, centre: Floats, sun: Sun, half_side: float, standoff: float) -> View:
        return View(
            origin=origin,
            position=centre + sun.unit_direction * standoff,
            axes=look_along(sun.unit_direction),
            perspective=False,
            half_extent=(half_side, half_side),
            near=0.0,
            far=standoff + half_side,
            size=(self._side, self._side),
            is_sun=True,
        )


def _cascades_record(views: list[View], ends: Floats) -> NDArray[np.void]:
    return CASCADES.pack(
        map_from_world=[_MAP_FROM_CLIP @ view.clip_from_world for view in views],
        ends=ends,
        texel_sizes=[1 / view.focal_length for view in views],
    )
