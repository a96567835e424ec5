"""Snow or rain in the air. A flake's position depends only on the time, so flakes take no memory.

Space is cut into cells that are fixed in the world. Every cell has the same *slots*, each with its own start
and speed. A flake that leaves one cell enters the next in the same slot, so each cell can be culled and drawn
by itself. The cell that a flake started in gives it its own offset and sway, which hides the repetition.

Distances travelled go to the GPU in fixed point, as 8 bits of cells and 24 of fraction. They are wrapped in
float64, so motion is as smooth after a year as in the first second, in any direction.

Gusts overtake the flakes. Each carries a flake ahead of its path, and the next lull lets it fall back.

A small fixed volume is one cell, in which the flakes wrap.
"""

import math
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.models.color import linear_color
from trompe.render.blending import BLENDED_OUTPUTS, BLENDING_FLAGS, TransparentRun
from trompe.render.painter import FrameJob
from trompe.render.shading.records import wind_record
from trompe.scene.view import View
from trompe.scene.wind import Wind
from trompe.weather.precipitation import Precipitation

CELLS_IN_DISTANCE = 8
FRACTION_BITS = 24
PERIOD_CELLS = 2 ** (32 - FRACTION_BITS)
# All of the weather's patterns repeat, so that float32 can hold them at any place and any date.
PERIOD_METRES, PERIOD_SECONDS = 256.0, 256.0
SPEED_STEPS = 255
# The largest random offset of a flake from its slot, in cells.
JITTER = 0.12
SPLASH_SECONDS = 0.16
# The smallest flakes and splashes are drawn wider than they are, by no more than this.
BLUR_PIXELS = 6
# Flakes fade over this share of a fixed volume at each side, up to this many metres.
RIM_SHARE, WIDEST_RIM = 0.02, 0.5
# Keeps the flakes of two weathers with the same seed, or with near ones, from falling in the same places.
SEED_STEP = 0x9E3779B9

share_constants(
    "WeatherConstants",
    FRACTION_BITS=FRACTION_BITS,
    PERIOD_METRES=PERIOD_METRES,
    SPEED_STEPS=SPEED_STEPS,
    JITTER=JITTER,
    SPLASH_SECONDS=SPLASH_SECONDS,
)
FLAKES = Record(
    "Flakes",
    color="vec4f",
    velocity="vec3f",
    spread="f32",
    cell="vec3f",
    per_cell="f32",
    radius="f32",
    turbulence="f32",
    shutter="f32",
    draw_distance="f32",
    splashes="f32",
    splash_radius="f32",
    seed="u32",
    shelter="u32",
    rim="vec3f",
    surge="f32",
    # These change with the camera and the time.
    travel="array<vec4u, 2>",
    home="vec3u",
    clock="u32",
    corner="vec3f",
    anchor="vec3f",
    low="vec3f",
    high="vec3f",
)


class Lattice:
    """The cells for one state of a weather's settings.

    corner, cell: the lowest corner of cell (0, 0, 0), and a cell's size.
    per_cell: how many flakes a cell holds on average.
    surge: the most metres that a gust carries a flake from its path.
    """

    def __init__(self, weather: Precipitation, wind: Wind | None = None) -> None:
        self.velocity = weather.velocity_in(wind)
        # Any further, and many more cells would have to be drawn.
        self.surge = min(wind.surge, weather.draw_distance / CELLS_IN_DISTANCE) if wind else 0.0
        self.box, self.is_whole = weather.box, weather.is_drawn_whole
        share, splash_size = weather.splashing
        fastest = self.velocity * (1 + weather.spread)
        # A splash is drawn by its drop, which has continued through the ground.
        overrun = fastest * SPLASH_SECONDS * (share > 0)
        smear = 3 * max(weather.size, splash_size) + 1.5 * weather.shutter * np.abs(fastest)
        if wind:
            gust = wind.gustiness * np.abs(wind.mean) * (1, 0, 1)
            smear += gust * (1.5 * weather.shutter + SPLASH_SECONDS * (share > 0))
        if self.box is not None and self.is_whole:
            extent = self.box[1] - self.box[0]
            self.corner, self.cell = self.box[0] + np.minimum(overrun, 0), extent + np.abs(overrun)
            self.per_cell = weather.count * float(np.prod(self.cell / extent))
            self._middle, self._half_size = self.cell / 2, self.cell / 2 + smear
            self._cull_distance, self._offsets = (
                min(weather.draw_distance, 1e15) + math.hypot(*self._half_size),
                _ball(0),
            )
        else:
            # A cell's bounds include how far its flakes stray, so cells are wider where that is far.
            stray = weather.turbulence + smear + np.abs(overrun) / 2
            side = max(
                weather.draw_distance / CELLS_IN_DISTANCE, min(float(stray.max()), weather.draw_distance)
            )
            self.corner, self.cell = np.zeros(3), np.full(3, side)
            self.per_cell = weather.density * side**3
            if wind:
                stray[::2] += self.surge * np.abs(wind.direction)
            self._middle, self._half_size = (self.cell - overrun) / 2, self.cell * (0.5 + JITTER) + stray
            self._cull_distance = weather.draw_distance + math.hypot(*self._half_size)
            self._offsets = _ball(
                min(math.ceil((self._cull_distance + math.hypot(*overrun) / 2) / side), 2 * CELLS_IN_DISTANCE)
            )
        speeds = (1 - weather.spread, 2 * weather.spread / SPEED_STEPS)
        self._cells_a_second = np.outer(speeds, self.velocity / self.cell)

    def travel(self, time: float) -> NDArray[np.int64]:
        """(2, 3) in fixed point: the distance travelled at the lowest speed, and for each step of speed."""
        return np.asarray(self._cells_a_second * time % PERIOD_CELLS * 2**FRACTION_BITS, np.int64)

    def home(self, eye: Floats) -> Floats:
        """The indices of the cell that `cells_in` counts from."""
        return np.zeros(3) if self.is_whole else eye // self.cell

    def cells_in(self, view: View, corner: Floats, culling: bool) -> tuple[NDArray[np.float32], Floats]:
        """The visible cells, far to near: (n, 4) offsets from the home cell, and their view distances.

        corner: the home cell's lowest corner, relative to the eye.
        """
        middle = corner + self._middle
        normals, constants = self._planes(view)
        # Every test is linear in an offset and its squared length, so one matrix product does them all.
        tests = np.zeros((len(normals) + 1, 4), np.float32)
        tests[:-1, :3] = normals * self.cell
        tests[-1] = *(-2 * middle * self.cell), -(self.cell[0] ** 2)
        least = np.empty((len(tests), 1), np.float32)
        least[:-1, 0] = -constants - normals @ middle - np.abs(normals) @ self._half_size
        least[-1] = middle @ middle - self._cull_distance**2
        values = tests @ self._offsets
        found = np.flatnonzero((values >= least).all(axis=0)) if culling else np.arange(values.shape[1])
        distances = values[0].take(found) + normals[0] @ middle
        order = (-distances).argsort(kind="stable")
        return self._offsets.take(found[order], axis=1).T.copy(), distances[order]

    def _planes(self, view: View) -> tuple[Floats, Floats]:
        """The culling planes, near plane first: (n, 3) normals that face in, and (n,) constants."""
        planes = np.vstack([[*-view.axes[2], -view.near], view.side_planes(BLUR_PIXELS)])
        normals, constants = planes[:, :3], planes[:, 3]
        if self.box is None or self.is_whole:
            return normals, constants
        low, high = self.box - view.origin
        return np.vstack([normals, np.eye(3), -np.eye(3)]), np.concatenate([constants, -low, high])


@cache
def _ball(radius: int) -> NDArray[np.float32]:
    """(4, n): the offset, and its squared length, of each cell within `radius` of the middle cell."""
    steps = np.indices((2 * radius + 1,) * 3).reshape(3, -1) - radius
    steps = steps[:, np.linalg.norm(np.maximum(np.abs(steps) - 0.5, 0), axis=0) <= radius]
    return np.vstack([steps, (steps**2).sum(axis=0)]).astype(np.float32)


class Flakes:
    """Draws one weather for one state of its settings: a triangle for each flake, an instance for each cell.

    shelter: an index into the frame's shelters, or None. index: of the weather among those of the scene.
    """

    def __init__(self, weather: Precipitation, wind: Wind | None, shelter: int | None, index: int) -> None:
        self._lattice = lattice = Lattice(weather, wind)
        self._wind = wind if lattice.surge else None
        splashes, splash_size = weather.splashing
        self._slot_count = math.ceil(lattice.per_cell)
        self._flags = flags_of(
            SHELTERED=shelter is not None,
            SPLASHES=splashes and shelter is not None and lattice.velocity.any(),
            BOXED=lattice.box is not None,
            WHOLE=lattice.is_whole,
            LIT=weather.lit,
            WIND=self._wind,
        )
        self._record = FLAKES.pack(
            color=(*linear_color("color", weather.color), weather.opacity),
            velocity=lattice.velocity,
            spread=weather.spread,
            cell=lattice.cell,
            surge=lattice.surge,
            per_cell=lattice.per_cell,
            radius=weather.size / 2,
            turbulence=weather.turbulence,
            shutter=weather.shutter,
            draw_distance=min(weather.draw_distance, 1e30),
            splashes=splashes,
            splash_radius=splash_size / 2,
            seed=(weather.seed + SEED_STEP * index) % 2**32,
            shelter=shelter or 0,
            rim=0 if weather.extent is None else (RIM_SHARE * weather.extent).clip(max=WIDEST_RIM),
        )

    def run(self, job: FrameJob, shelters: Resources) -> TransparentRun:
        lattice, record, eye = self._lattice, self._record, job.view.origin
        home = lattice.home(eye)
        corner = lattice.corner + home * lattice.cell - eye
        cells, distances = lattice.cells_in(job.view, corner, job.culling)
        job.counters.counts["flakes"] += len(cells) * self._slot_count

        record["travel"][..., :3], record["clock"] = lattice.travel(job.time), clock_of(job.time)
        record["home"], record["corner"], record["anchor"] = home % PERIOD_CELLS, corner, anchor_of(eye)
        if lattice.box is not None:
            record["low"], record["high"] = lattice.box - eye
        resources = {**shelters, "flakes": job.recorder.put(record), "cells": job.recorder.put(cells)}
        if self._wind:
            resources["wind"] = job.recorder.put(wind_record(self._wind, eye, job.time))
        return TransparentRun(distances, partial(self._draw, resources))

    def _draw(
        self,
        own: Resources,
        start: int,
        stop: int,
        drawing: Pass,
        flags: frozenset[str],
        resources: Resources,
    ) -> None:
        wanted = flags & (BLENDING_FLAGS | {"FOG", "SHADOWS"})
        pipeline = Pipeline("weather/flakes.wgsl", BLENDED_OUTPUTS, wanted | self._flags, depth="test")
        encoder = drawing.use(pipeline, {**resources, **own})
        encoder.draw(3 * self._slot_count, stop - start, first_instance=start)


def anchor_of(origin: Floats) -> Floats:
    """What a shader adds to a position relative to the camera, to get one that is fixed in the world."""
    return origin % PERIOD_METRES


def clock_of(time: float) -> int:
    """The time as a 32-bit fraction of the period. Multiplied by a whole frequency, it wraps to a phase."""
    return int(time / PERIOD_SECONDS % 1 * 2**32) % 2**32
