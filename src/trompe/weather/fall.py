"""One snow or rain as a renderer draws it in the air: a triangle a flake, and an instance a cell."""

import math
from functools import partial
from typing import TYPE_CHECKING

from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.models.color import linear_color
from trompe.render.blending import BLENDED_OUTPUTS, BLENDING_FLAGS, TransparentRun
from trompe.render.painter import FrameJob
from trompe.weather.lattice import PERIOD_CELLS, Lattice
from trompe.weather.periods import anchor_of, clock_of

if TYPE_CHECKING:
    from trompe.weather.precipitation import Precipitation

RIM_SHARE, WIDEST_RIM = 0.02, 0.5
# Keeps the flakes of two weathers with the same seed, or with near ones, from falling in the same places.
SEED_STEP = 0x9E3779B9

FALL = Record(
    "Fall",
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


class Fall:
    """For one state of the weather's settings.

    shelter: an index into the frame's, or None. place: the weather's among those of the scene.
    """

    def __init__(self, weather: "Precipitation", shelter: int | None, place: int) -> None:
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
        self._record = FALL.pack(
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
