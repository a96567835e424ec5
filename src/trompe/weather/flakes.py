"""Where flakes are, from the time alone.

Space is cut into cells that are fixed in the world. Every cell has the same *slots*, each with its own start
and speed. A flake that leaves one cell enters the next in the same slot, so the cells can be drawn apart,
and only those in view are. The cell that a flake started in gives it its own offset and sway, which hides
the repetition.

Distances travelled go to the GPU in fixed point, as 8 bits of cells and 24 of fraction. They are wrapped in
float64, so motion is as smooth after a year as in the first second, in any direction.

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
from trompe.scene.view import View
from trompe.weather.precipitation import Precipitation

CELLS_IN_DISTANCE = 8
FRACTION_BITS = 24
PERIOD_CELLS = 2 ** (32 - FRACTION_BITS)
SPEED_STEPS = 255
# How far a flake is set off from its slot, in cells.
JITTER = 0.12
SPLASH_SECONDS = 0.16
# The smallest flakes and splashes are drawn wider than they are, by no more than this.
BLUR_PIXELS = 6

share_constants(
    "LatticeConstants",
    FRACTION_BITS=FRACTION_BITS,
    SPEED_STEPS=SPEED_STEPS,
    JITTER=JITTER,
    SPLASH_SECONDS=SPLASH_SECONDS,
)

RIM_SHARE, WIDEST_RIM = 0.02, 0.5
# Keeps the flakes of two weathers with the same seed, or with near ones, from falling in the same places.
SEED_STEP = 0x9E3779B9

FLAKES = Record(
    "Flakes",
    color="vec4f",
    velocity="vec3f",
    spread="f32",
    cell="vec3f",
    slots="f32",
    radius="f32",
    turbulence="f32",
    shutter="f32",
    reach="f32",
    splashes="f32",
    splash_radius="f32",
    seed="u32",
    shelter="u32",
    rim="vec3f",  # how far from the sides of a fixed volume flakes fade
    # These change with the camera and the time.
    travel="array<vec4u, 2>",
    home="vec3u",
    clock="u32",
    corner="vec3f",
    anchor="vec3f",
    low="vec3f",
    high="vec3f",
)

PERIOD_METRES = 256.0
PERIOD_SECONDS = 256.0

share_constants("Periods", PERIOD_METRES=PERIOD_METRES, PERIOD_SECONDS=PERIOD_SECONDS)


class Lattice:
    """The cells for one state of a weather's settings.

    corner, cell: the lowest corner of cell (0, 0, 0), and a cell's size.
    slots: how many flakes a cell holds on average.
    """

    def __init__(self, weather: Precipitation) -> None:
        self.velocity = weather.velocity + weather.wind
        self.box, self.is_whole = weather.box, weather.is_drawn_whole
        share, splash_size = weather.splashing
        fastest = self.velocity * (1 + weather.spread)
        # A splash is drawn by its drop, which has carried on through the ground.
        overrun = fastest * SPLASH_SECONDS * (share > 0)
        smear = 3 * max(weather.size, splash_size) + 1.5 * weather.shutter * np.abs(fastest)
        if self.box is not None and self.is_whole:
            extent = self.box[1] - self.box[0]
            self.corner, self.cell = self.box[0] + np.minimum(overrun, 0), extent + np.abs(overrun)
            self.slots = weather.count * float(np.prod(self.cell / extent))
            self._middle, self._half_size = self.cell / 2, self.cell / 2 + smear
            self._reach, self._steps = min(weather.reach, 1e15) + _length(self._half_size), _ball(0)
        else:
            # A cell is culled with all that its flakes may reach, so it is wider where they stray far.
            stray = weather.turbulence + smear + np.abs(overrun) / 2
            side = max(weather.reach / CELLS_IN_DISTANCE, min(float(stray.max()), weather.reach))
            self.corner, self.cell = np.zeros(3), np.full(3, side)
            self.slots = weather.density * side**3
            self._middle, self._half_size = (self.cell - overrun) / 2, self.cell * (0.5 + JITTER) + stray
            self._reach = weather.reach + _length(self._half_size)
            self._steps = _ball(
                min(math.ceil((self._reach + _length(overrun) / 2) / side), 2 * CELLS_IN_DISTANCE)
            )
        speeds = (1 - weather.spread, 2 * weather.spread / SPEED_STEPS)
        self._cells_a_second = np.outer(speeds, self.velocity / self.cell)

    def travel(self, time: float) -> NDArray[np.int64]:
        """(2, 3), in fixed point: how far the slowest slot has come, and how much further each next one."""
        return np.asarray(self._cells_a_second * time % PERIOD_CELLS * 2**FRACTION_BITS, np.int64)

    def home(self, eye: Floats) -> Floats:
        """The indices of the cell that `cells_in` counts from."""
        return np.zeros(3) if self.is_whole else eye // self.cell

    def cells_in(self, view: View, corner: Floats, culling: bool) -> tuple[NDArray[np.float32], Floats]:
        """The cells that may show, far to near: (n, 4) steps from the home cell, and their view distances.

        corner: the home cell's, from the eye.
        """
        middle = corner + self._middle
        normals, offsets = self._planes(view)
        # Every test is linear in the steps and their squared length, so one small product makes them all.
        tests = np.zeros((len(normals) + 1, 4), np.float32)
        tests[:-1, :3] = normals * self.cell
        tests[-1] = *(-2 * middle * self.cell), -(self.cell[0] ** 2)
        least = np.empty((len(tests), 1), np.float32)
        least[:-1, 0] = -offsets - normals @ middle - np.abs(normals) @ self._half_size
        least[-1] = middle @ middle - self._reach**2
        values = tests @ self._steps
        found = np.flatnonzero((values >= least).all(axis=0)) if culling else np.arange(values.shape[1])
        distances = values[0].take(found) + normals[0] @ middle
        order = (-distances).argsort(kind="stable")
        return self._steps.take(found[order], axis=1).T.copy(), distances[order]

    def _planes(self, view: View) -> tuple[Floats, Floats]:
        """Round what may show, facing in: (n, 3) normals and (n,) offsets. The first is the near plane."""
        spill = 1 + BLUR_PIXELS / min(view.size)
        x, y = (half * spill for half in view.half_extent)
        slope_x, slope_y, reach_x, reach_y = (x, y, 0, 0) if view.perspective else (0, 0, x, y)
        in_view = [(0, 0, -1), (1, 0, -slope_x), (-1, 0, -slope_x), (0, 1, -slope_y), (0, -1, -slope_y)]
        normals, offsets = in_view @ view.axes, np.array([-view.near, reach_x, reach_x, reach_y, reach_y])
        if self.box is None or self.is_whole:
            return normals, offsets
        low, high = self.box - view.origin
        return np.vstack([normals, np.eye(3), -np.eye(3)]), np.concatenate([offsets, -low, high])


def _length(vector: Floats) -> float:
    return math.hypot(*vector)


@cache
def _ball(radius: int) -> NDArray[np.float32]:
    """(4, n): steps, and their squared length, to each cell within `radius` of a point in the middle one."""
    steps = np.indices((2 * radius + 1,) * 3).reshape(3, -1) - radius
    steps = steps[:, np.linalg.norm(np.maximum(np.abs(steps) - 0.5, 0), axis=0) <= radius]
    return np.vstack([steps, (steps**2).sum(axis=0)]).astype(np.float32)


class Flakes:
    """For one state of the weather's settings.

    shelter: an index into the frame's, or None. place: the weather's among those of the scene.
    """

    def __init__(self, weather: Precipitation, shelter: int | None, place: int) -> None:
        self._lattice = lattice = Lattice(weather)
        splashes, splash_size = weather.splashing
        self._flakes_per_cell = math.ceil(lattice.slots)
        self._flags = flags_of(
            SHELTERED=shelter is not None,
            SPLASHES=splashes and shelter is not None and lattice.velocity.any(),
            BOXED=lattice.box is not None,
            WHOLE=lattice.is_whole,
            LIT=weather.lit,
        )
        self._record = FLAKES.pack(
            color=(*linear_color("color", weather.color), weather.opacity),
            velocity=lattice.velocity,
            spread=weather.spread,
            cell=lattice.cell,
            slots=lattice.slots,
            radius=weather.size / 2,
            turbulence=weather.turbulence,
            shutter=weather.shutter,
            reach=min(weather.reach, 1e30),
            splashes=splashes,
            splash_radius=splash_size / 2,
            seed=(weather.seed + SEED_STEP * place) % 2**32,
            shelter=shelter or 0,
            rim=0 if weather.extent is None else (RIM_SHARE * weather.extent).clip(max=WIDEST_RIM),
        )

    def run(self, job: FrameJob, shelters: Resources) -> TransparentRun:
        lattice, record, eye = self._lattice, self._record, job.view.origin
        home = lattice.home(eye)
        corner = lattice.corner + home * lattice.cell - eye
        cells, distances = lattice.cells_in(job.view, corner, job.culling)
        job.counters.counts["flakes"] += len(cells) * self._flakes_per_cell

        record["travel"][..., :3], record["clock"] = lattice.travel(job.time), clock_of(job.time)
        record["home"], record["corner"], record["anchor"] = home % PERIOD_CELLS, corner, anchor_of(eye)
        if lattice.box is not None:
            record["low"], record["high"] = lattice.box - eye
        resources = {**shelters, "fall": job.recorder.put(record), "cells": job.recorder.put(cells)}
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
        pipeline = Pipeline("weather/flake.wgsl", BLENDED_OUTPUTS, wanted | self._flags, depth="test")
        encoder = drawing.use(pipeline, {**resources, **own})
        encoder.draw(3 * self._flakes_per_cell, stop - start, first_instance=start)


def anchor_of(origin: Floats) -> Floats:
    """What a shader adds to a position, for one that stays still as the camera moves."""
    return origin % PERIOD_METRES


def clock_of(time: float) -> int:
    """The time in 2**32nds of the period. A whole multiple of it overflows into the right phase."""
    return int(time / PERIOD_SECONDS % 1 * 2**32) % 2**32
