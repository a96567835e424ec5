"""Choosing viewpoints that were not baked, and drawing a model and its impostor from each."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.checking.metrics import Pair, compare, premultiplied, shrunk
from trompe.impostors.clips import Clip
from trompe.impostors.grid import Band, ViewGrid
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.model import Model
from trompe.render.renderer import Renderer
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Sky, Sun
from trompe.scene.scene import Scene

# The camera stands this many half-diagonals of the box away, and its picture spans the diagonal.
DISTANCE = 8
# From in front, low from behind, and from one side.
SUN_DIRECTIONS = ((4, 8, 6), (-7, 3, -5), (6, 5, -6))
# The mesh is drawn at least this large and filtered down, so that its own mips barely matter.
LEAST_REFERENCE_SIDE = 384
# The elevations that a ring is meant for: those of a camera on roughly level ground.
RING_BAND = (-5.0, 10.0)
# Steps of this angle never repeat, and spread evenly however many are taken.
GOLDEN_ANGLE = 180 * (3 - math.sqrt(5))
FIRST_AZIMUTH = 11.0
# A viewpoint keeps this share of the grid's spacing from every baked view.
CLEARANCE = 0.25
# Offsets that are tried to get clear of one, in degrees of azimuth and of elevation, the shortest first.
_STEPS = (0, 2, -2, 4, -4, 8, -8, 16, -16, 32, -32)
SIDESTEPS = np.array(sorted(itertools.product(_STEPS, _STEPS), key=lambda step: math.hypot(*step)))


class Viewpoint(NamedTuple):
    """In degrees. Azimuth runs from +Z towards +X. With a clip, it is a moment of that too."""

    azimuth: float
    elevation: float
    clip: Clip | None = None
    progress: float = 0.0

    @property
    def direction(self) -> Floats:
        return _directions(np.array(self[:2]))

    @property
    def angles(self) -> str:
        return f"{round(self.azimuth)}° round, {round(self.elevation)}° up"

    @property
    def seconds(self) -> float:
        return self.progress * self.clip.seconds if self.clip else 0.0

    def later(self, progress: float) -> "Viewpoint":
        """Even a clip that plays once starts again."""
        return self._replace(progress=(self.progress + progress) % 1)

    def __str__(self) -> str:
        return f"{self.angles}, {self.seconds:.2f} s into {self.clip.name}" if self.clip else self.angles


def band_of(grid: ViewGrid) -> Band:
    return RING_BAND if grid.layout == "ring" else (grid.low, grid.high)


def unbaked_viewpoints(grid: ViewGrid, count: int, band: Band) -> list[Viewpoint]:
    """A golden-angle spiral up `band`, even by area, with each point moved clear of the baked views."""
    low, high = np.sin(np.radians(band))
    elevations = np.degrees(np.arcsin(low + (high - low) * (np.arange(count) + 0.5) / count))
    azimuths = FIRST_AZIMUTH + GOLDEN_ANGLE * np.arange(count)
    return [_step_aside(grid, start, band) for start in np.column_stack([azimuths, elevations])]


def at_unbaked_moments(viewpoints: Sequence[Viewpoint], clips: Sequence[Clip]) -> list[Viewpoint]:
    """The clips take turns. Each one's moments are spread over it, and over the gap between two poses."""
    if not clips:
        return list(viewpoints)
    moments = []
    for index, viewpoint in enumerate(viewpoints):
        turn, which = divmod(index, len(clips))
        clip, turns = clips[which], len(viewpoints[which :: len(clips)])
        step = math.floor((turn + 0.5) * GOLDEN_ANGLE / 360 % 1 * clip.steps)
        # Up to halfway to the next pose, in an order that does not follow the elevation.
        rank = sorted(range(turns), key=lambda each: each * math.sqrt(2) % 1).index(turn)
        moments.append(viewpoint._replace(clip=clip, progress=(step + (rank + 0.5) / turns / 2) / clip.steps))
    return moments


def _step_aside(grid: ViewGrid, start: Floats, band: Band) -> Viewpoint:
    angles = start + SIDESTEPS
    angles = angles[(angles[:, 1] >= band[0]) & (angles[:, 1] <= band[1]) | ~SIDESTEPS.any(axis=1)]
    # A ring chooses its sides by azimuth alone.
    looked_up = angles * (1, grid.layout != "ring")
    nearest = (_directions(looked_up) @ grid.axes[:, 2].T).max(axis=1)
    clearances = np.degrees(np.arccos(nearest.clip(-1, 1)))
    azimuth, elevation = angles[np.minimum(clearances, CLEARANCE * grid.spacing).argmax()].tolist()
    return Viewpoint(azimuth % 360, elevation)


def _directions(angles: Floats) -> Floats:
    """(..., 2) azimuths and elevations as (..., 3) unit vectors."""
    azimuths, elevations = np.moveaxis(np.radians(angles), -1, 0)
    radii = np.cos(elevations)
    return np.stack([np.sin(azimuths) * radii, np.sin(elevations), np.cos(azimuths) * radii], axis=-1)


def suns_for(impostor: Impostor, sun: Sun | None) -> list[Sun]:
    """The given sun, or else three. Lighting that is baked in can only match the default sun."""
    if sun is not None:
        return [sun]
    return [Sun()] if impostor.is_unlit else [Sun(direction) for direction in SUN_DIRECTIONS]


def _reference_side(size: int) -> int:
    """Twice the size, at the renderer's own 2x2 samples, makes 4x4."""
    return size * max(math.ceil(LEAST_REFERENCE_SIDE / size), 2)


class Comparer:
    """Draws pairs of pictures. Those of the mesh are cached, for comparing several impostors with it.

    bounds: (2, 3), the box that is framed. suns: each viewpoint uses the next one.
    """

    def __init__(self, model: Model, bounds: Floats, suns: Sequence[Sun], sky: Sky, quality: str) -> None:
        self._model = model
        self._centre = bounds.mean(axis=0)
        self._half_diagonal = float(np.linalg.norm(bounds[1] - bounds[0])) / 2
        self._suns = [replace(sun, shadow_distance=4 * self._half_diagonal) for sun in suns]
        self._mesh_scene, self._impostor_scene = Scene(sky=sky), Scene(sky=sky)
        self._actor = self._mesh_scene.add(Actor(model))
        self._mesh_renderer, self._impostor_renderer = Renderer((1, 1), "high"), Renderer((1, 1), quality)
        self._scatter: Scatter | None = None
        self._references: dict[tuple[Viewpoint, int, int], Bytes] = {}

    def pairs(self, impostor: Impostor, viewpoints: Sequence[Viewpoint], size: int) -> Iterator[Pair]:
        """The mesh and the impostor from each viewpoint, in pictures of `size` pixels a side."""
        mesh_shows = False
        for index, viewpoint in enumerate(viewpoints):
            yield (pair := self.pair(impostor, viewpoint, index, size))
            mesh_shows |= bool(pair.mesh[..., 3].any())
        if not mesh_shows:
            raise TrompeError(
                f"{self._model.name}: nothing of the model shows from any of {len(viewpoints)} "
                "directions, so there is nothing to compare; check its alpha and which way it faces, or try "
                "more directions"
            )

    def pair(self, impostor: Impostor, viewpoint: Viewpoint, index: int, size: int) -> Pair:
        """index: the viewpoint's, which chooses the sun."""
        scatter, sun = self._show(impostor), index % len(self._suns)
        if viewpoint.clip:
            scatter.update(scatter.ids, animation=viewpoint.clip.name, phase=viewpoint.progress, speed=0)
        drawn = self._draw(self._impostor_renderer, self._impostor_scene, viewpoint, sun, size)
        return compare(self._reference(viewpoint, sun, size), premultiplied(drawn))

    def level_pairs(
        self, level: Model, viewpoints: Sequence[Viewpoint], chosen: Sequence[Viewpoint], size: int
    ) -> list[Pair]:
        """The mesh and one of its levels, drawn alike. Each viewpoint has the same sun as in `pairs`."""
        scene, pairs = Scene(sky=self._mesh_scene.sky), []
        scene.add(Actor(level.with_rig(None)))
        for viewpoint in chosen:
            sun = viewpoints.index(viewpoint) % len(self._suns)
            drawn = self._draw(self._mesh_renderer, scene, viewpoint, sun, _reference_side(size))
            pairs.append(compare(self._reference(viewpoint, sun, size), shrunk(premultiplied(drawn), size)))
        return pairs

    def _show(self, impostor: Impostor) -> Scatter:
        if self._scatter is not None:
            if self._scatter.impostor is impostor:
                return self._scatter
            self._impostor_scene.remove(self._scatter)
        self._scatter = self._impostor_scene.add(Scatter(impostor, [(0, 0, 0)]))
        return self._scatter

    def _reference(self, viewpoint: Viewpoint, sun: int, size: int) -> Floats:
        side = _reference_side(size)
        if (key := (viewpoint, sun, side)) not in self._references:
            if viewpoint.clip:
                self._mesh_scene.remove(self._actor)
                pose = viewpoint.clip.posed(self._model, viewpoint.progress)
                self._actor = self._mesh_scene.add(Actor(pose))
            self._references[key] = self._draw(self._mesh_renderer, self._mesh_scene, viewpoint, sun, side)
        return shrunk(premultiplied(self._references[key]), size)

    def _draw(self, renderer: Renderer, scene: Scene, viewpoint: Viewpoint, sun: int, side: int) -> Bytes:
        renderer.size, scene.sun = (side, side), self._suns[sun]
        camera = Camera(
            self._centre + viewpoint.direction * DISTANCE * self._half_diagonal,
            self._centre,
            fov=2 * math.degrees(math.atan(1 / DISTANCE)),
            near=(DISTANCE - 2) * self._half_diagonal,
            far=(DISTANCE + 2) * self._half_diagonal,
        )
        return renderer.render(scene, camera).rgba
