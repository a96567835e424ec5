"""Depth maps of what the weather lands on, seen along the direction of its fall.

A shelter has three nested maps round the camera, each four times as wide as the last. Their centres snap to
a coarse grid in the world. So a map is redrawn only when the camera has crossed a line of that grid or the
scene has changed, and a cached map equals a fresh one.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.transforms import look_along
from trompe.gpu.pipelines import DEPTH_FORMAT
from trompe.gpu.recorder import Attachment, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.textures import create_texture, sampler
from trompe.render.depth_cache import DepthCache
from trompe.render.painter import FrameJob
from trompe.scene.view import View

MAP_SIDE = 1024
# How far from the camera each map is used, as a share of the shelter's distance.
MAP_ENDS = (1 / 16, 1 / 4, 1.0)
# A map's half width and the grid's step, as multiples of that distance. The step is a whole number of texels.
HALF_WIDTH = 1.2
GRID_STEP = HALF_WIDTH / 4
# Maps see this many times the shelter's distance up and down the fall.
HALF_DEPTH = 10.0
# Each takes 12 MB.
MAX_SHELTERS = 8

share_constants(
    "ShelterConstants", MAP_SIDE=float(MAP_SIDE), MAP_COUNT=len(MAP_ENDS), MAX_SHELTERS=MAX_SHELTERS
)
SHELTER = Record(
    "Shelter",
    axes="mat3x4f",  # across, across, and against the fall
    maps=f"array<vec4f, {len(MAP_ENDS)}>",  # the camera on those axes from each map's centre, and its width
    ends="vec3f",
    depth="f32",
    used_distance="f32",  # the end of the last map that is drawn
)


class ShelterKey(NamedTuple):
    """Weathers with equal keys share a shelter. `upwind` is a unit vector against the fall."""

    upwind: tuple[float, ...]
    distance: float
    layers: int


class Shelters:
    """The maps of every shelter in a scene, as the layers of one texture."""

    def __init__(self) -> None:
        self._needed: list[tuple[ShelterKey, float]] = []
        self._shelters: list[_Shelter] = []
        self._layers: list[Attachment] = []
        self._resources: Resources = {}
        self._records = SHELTER.pack(MAX_SHELTERS)

    def require(self, needed: dict[ShelterKey, float]) -> None:
        """needed: how far from the camera each is needed. Shaders number the shelters in this order."""
        if len(needed) > MAX_SHELTERS:
            raise TrompeError(
                f"the scene's weather needs shelter from {len(needed)} directions, past the limit of "
                f"{MAX_SHELTERS}; give some the same velocity and wind, or shelter=False"
            )
        if len(needed) != len(self._needed):
            self._layers, self._resources = _create_maps(len(needed) * len(MAP_ENDS)) if needed else ([], {})
        if list(needed.items()) != self._needed:
            self._needed = list(needed.items())
            self._shelters = [_Shelter(key, distance) for key, distance in self._needed]
            for shelter, record in zip(self._shelters, self._records, strict=False):
                shelter.describe(record)

    def prepare(self, job: FrameJob) -> Resources:
        """Bring the maps up to date. Returns what shaders need to read them, or nothing if there are none."""
        for index, shelter in enumerate(self._shelters):
            self._records["maps"][index] = shelter.follow(job, self._layers[index * len(MAP_ENDS) :])
        return {**self._resources, "shelters": job.recorder.put(self._records)} if self._shelters else {}


def _create_maps(count: int) -> tuple[list[Attachment], Resources]:
    # OpenGL takes square layers that come in sixes for cube maps.
    texture = create_texture((MAP_SIDE, MAP_SIDE), DEPTH_FORMAT, layers=count + (count % 6 == 0))
    layers = [
        Attachment(texture.create_view(dimension="2d", base_array_layer=layer, array_layer_count=1))
        for layer in range(count)
    ]
    comparing = sampler(compare="greater-equal")
    return layers, {"shelter_maps": texture.create_view(dimension="2d-array"), "shelter_sampler": comparing}


class _Shelter:
    def __init__(self, key: ShelterKey, distance: float) -> None:
        self._key = key
        self._axes = look_along(np.array(key.upwind))
        self._ends = [share * key.distance for share in MAP_ENDS]
        self._used = 1 + sum(end < distance for end in self._ends[:-1])
        self._cache = DepthCache(self._used)
        self._template = View(
            origin=np.zeros(3),
            position=self._axes[2] * HALF_DEPTH * key.distance,
            axes=self._axes,
            perspective=False,
            half_extent=(1, 1),
            near=0.0,
            far=2 * HALF_DEPTH * key.distance,
            size=(MAP_SIDE, MAP_SIDE),
            layers=key.layers,
        )

    def describe(self, record: np.void) -> None:
        record["axes"][:, :3] = self._axes
        record["ends"], record["used_distance"] = self._ends, self._ends[self._used - 1]
        record["depth"] = self._template.far

    def follow(self, job: FrameJob, layers: list[Attachment]) -> list[tuple[float, ...]]:
        """Draw the maps that are out of date, and return the record's `maps`."""
        self._cache.invalidate(job, self._template)
        distance = self._key.distance
        x, y, z = (self._axes @ job.view.origin).tolist()
        places: list[tuple[float, ...]] = []
        for index, end in enumerate(self._ends):
            step, half_width = GRID_STEP * end, HALF_WIDTH * end
            centre = round(x / step) * step, round(y / step) * step, round(z / distance) * distance
            places.append((x - centre[0], y - centre[1], z - centre[2], 2 * half_width))
            if index < self._used:
                self._cache.update(job, index, _view_at(self._template, centre, half_width), layers[index])
        return places


@lru_cache(MAX_SHELTERS * len(MAP_ENDS))
def _view_at(template: View, centre: tuple[float, ...], half_width: float) -> View:
    """Cached, since `DepthCache` tells views apart by identity."""
    return replace(template, origin=centre @ template.axes, half_extent=(half_width, half_width))
