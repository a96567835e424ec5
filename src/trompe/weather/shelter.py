"""Depth maps of what the weather lands on, seen along the direction of its fall.

A shelter has nested maps round the camera, each four times as wide as the last: three that end at its
distance, and if it is fitted to the scene, as many more as that takes. Their centres snap to
a coarse grid in the world. So a map is redrawn only when the camera has crossed a line of that grid or the
scene has changed, and a cached map equals a fresh one.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along
from trompe.gpu.pipelines import DEPTH_FORMAT
from trompe.gpu.recorder import Attachment, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.textures import sampler
from trompe.render.depth_cache import DepthCache
from trompe.render.painter import FrameJob
from trompe.render.targets import layered_attachments
from trompe.scene.bounds import solid_bounds
from trompe.scene.view import View

MAP_SIDE = 1024
# How many maps end within the shelter's distance, and how many there may be in all.
INNER_MAPS, MAX_MAPS = 3, 8
RATIO = 4
# Metres: the distance of a shelter that is fitted to the scene.
USUAL_DISTANCE = 200.0
# Shelter fades out from this share of the last map's end.
FADE_START = 0.8
# A map's half width and the grid's step, as multiples of its end. The step is a whole number of texels.
HALF_WIDTH = 1.2
GRID_STEP = HALF_WIDTH / 4
# Maps see this many times the shelter's distance, or their own end if that is more, up and down the fall.
HALF_DEPTH = 10.0
# Each takes 4 MB a map.
MAX_SHELTERS = 8

share_constants(
    "ShelterConstants",
    MAP_SIDE=float(MAP_SIDE),
    MAP_RATIO=float(RATIO),
    FADE_START=FADE_START,
    DEPTH_PER_WIDTH=HALF_DEPTH / HALF_WIDTH,
    MAX_SHELTERS=MAX_SHELTERS,
)
SHELTER = Record(
    "Shelter",
    axes="mat3x4f",  # across, across, and against the fall
    maps=f"array<vec4f, {MAX_MAPS}>",  # the camera on those axes from each map's centre, and its width
    first_end="f32",
    least_depth="f32",
    first_layer="u32",
    last_map="f32",
    used_distance="f32",  # the end of the last map that is drawn
)


class ShelterKey(NamedTuple):
    """Weathers with equal keys share a shelter. `upwind` is a unit vector against the fall."""

    upwind: tuple[float, ...]
    distance: float
    maps: int
    layers: int


def maps_to_cover(bounds: Floats, camera: View) -> int:
    """How many maps a shelter of the usual distance needs, to reach all of a (2, 3) box."""
    if not (bounds[0] <= bounds[1]).all():
        return INNER_MAPS
    farthest = float(np.linalg.norm(np.abs(bounds - camera.origin).max(axis=0)))
    outer = math.ceil(math.log(max(farthest / (FADE_START * USUAL_DISTANCE), 1), RATIO))
    return min(INNER_MAPS + outer, MAX_MAPS)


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
        if list(needed.items()) != self._needed:
            self._needed = list(needed.items())
            self._shelters = [_Shelter(key, distance) for key, distance in self._needed]
            count = 0
            for shelter, record in zip(self._shelters, self._records, strict=False):
                shelter.describe(record, count)
                count += len(shelter.ends)
            if count != len(self._layers):
                self._layers, self._resources = _create_maps(count) if count else ([], {})

    def prepare(self, job: FrameJob) -> Resources:
        """Bring the maps up to date. Returns what shaders need to read them, or nothing if there are none."""
        for shelter, record in zip(self._shelters, self._records, strict=False):
            record["maps"][: len(shelter.ends)] = shelter.follow(job, self._layers[record["first_layer"] :])
        return {**self._resources, "shelters": job.recorder.put(self._records)} if self._shelters else {}


def _create_maps(count: int) -> tuple[list[Attachment], Resources]:
    layers, all_layers = layered_attachments((MAP_SIDE, MAP_SIDE), DEPTH_FORMAT, count)
    comparing = sampler(compare="greater-equal")
    return layers[:count], {"shelter_maps": all_layers, "shelter_sampler": comparing}


class _Shelter:
    def __init__(self, key: ShelterKey, distance: float) -> None:
        self._key = key
        self._axes = look_along(np.array(key.upwind))
        ends = [key.distance * RATIO ** (index + 1 - INNER_MAPS) for index in range(key.maps)]
        self.ends: list[float] = ends[: 1 + sum(end < distance for end in ends[:-1])]
        self._cache = DepthCache(len(self.ends))
        self._template = View(
            origin=np.zeros(3),
            position=np.zeros(3),
            axes=self._axes,
            perspective=False,
            half_extent=(1, 1),
            near=0.0,
            far=1.0,
            size=(MAP_SIDE, MAP_SIDE),
            layers=key.layers,
            is_shelter=True,
        )

    def describe(self, record: np.void, first_layer: int) -> None:
        record["axes"][:, :3] = self._axes
        record["first_end"], record["used_distance"] = self.ends[0], self.ends[-1]
        record["first_layer"], record["last_map"] = first_layer, len(self.ends) - 1
        record["least_depth"] = 2 * HALF_DEPTH * self._key.distance

    def follow(self, job: FrameJob, layers: list[Attachment]) -> list[tuple[float, ...]]:
        """Draw the maps that are out of date, and return the record's `maps`."""
        self._cache.invalidate(job, self._template)
        x, y, z = (self._axes @ job.view.origin).tolist()
        # A camera high above the scene still needs maps that see it.
        low, high = solid_bounds(job.scene, job.view.layers)
        level = float(self._axes[2] @ job.view.origin.clip(low, high)) if low[0] <= high[0] else z
        places: list[tuple[float, ...]] = []
        for index, end in enumerate(self.ends):
            step, half_width, rise = GRID_STEP * end, HALF_WIDTH * end, max(end, self._key.distance)
            centre = round(x / step) * step, round(y / step) * step, round(level / rise) * rise
            places.append((x - centre[0], y - centre[1], z - centre[2], 2 * half_width))
            view = _view_at(self._template, centre, half_width, HALF_DEPTH * rise)
            self._cache.update(job, index, view, layers[index])
        return places


@lru_cache(MAX_SHELTERS * MAX_MAPS)
def _view_at(template: View, centre: tuple[float, ...], half_width: float, half_depth: float) -> View:
    """Cached, since `DepthCache` tells views apart by identity."""
    return replace(
        template,
        origin=centre @ template.axes,
        position=template.axes[2] * half_depth,
        half_extent=(half_width, half_width),
        far=2 * half_depth,
    )
