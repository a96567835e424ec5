"""Drawing every Snow and Rain of a scene: their shelters, then their coats, then what is in the air."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from trompe.geometry.transforms import normalize
from trompe.render.blending import TransparentDraw, TransparentRun
from trompe.render.painter import FrameJob, Painter
from trompe.weather.coats import Coating, Coats
from trompe.weather.fall import Fall
from trompe.weather.shelter import Aim, Shelters

if TYPE_CHECKING:
    from trompe.weather.precipitation import Precipitation

# A coat builds up over hours of changing wind, so it comes from no further off the vertical than this.
MAX_COAT_LEAN = math.radians(25)


class WeatherPainter(Painter["Precipitation"]):
    def __init__(self) -> None:
        self._planned: object = None
        self._weathers: list[Precipitation] = []
        self._shelters = Shelters()

    def assign(self, drawables: dict["Precipitation", int]) -> None:
        if self._weathers != list(drawables):
            self._weathers, self._planned = list(drawables), None

    def upload(self, job: FrameJob) -> None:
        layers = job.view.layers
        shown = [weather for weather in self._weathers if weather.visible and weather.layers & layers]
        state = layers, [(weather, weather.settings_revision) for weather in shown]
        if state != self._planned:
            self._planned = None
            self._plan(shown, layers)
            self._planned = state

    def prepare_surfaces(self, job: FrameJob) -> None:
        self._resources = self._shelters.prepare(job)
        for coats in self._coats:
            coats.apply(job, self._resources)

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw | TransparentRun]:
        runs = [fall.run(job, self._resources) for fall in self._falls]
        return [run for run in runs if len(run.distances)]

    def _plan(self, weathers: list["Precipitation"], layers: int) -> None:
        """Work out all that depends on the settings alone."""
        reaches: dict[Aim, float] = {}

        def shelter_for(weather: "Precipitation", upwind: tuple[float, ...], reach: float) -> int | None:
            if not weather.shelter:
                return None
            aim = Aim(upwind, weather.shelter_distance, weather.shelter_layers & layers)
            reaches[aim] = max(reaches.get(aim, 0), reach)
            return list(reaches).index(aim)

        self._falls: list[Fall] = []
        coatings: dict[str, list[Coating]] = defaultdict(list)
        for weather in weathers:
            upwind = _upwind(weather)
            if weather.density and weather.opacity:
                shelter = shelter_for(weather, upwind, weather.reach)
                self._falls.append(Fall(weather, shelter, self._weathers.index(weather)))
            if weather.coat.amount:
                upwind = _steepened(upwind)
                coating = Coating(weather, upwind, shelter_for(weather, upwind, math.inf))
                coatings[weather.coat.modifier].append(coating)
        self._coats = [Coats(each) for each in coatings.values()]
        self._shelters.aim(reaches)


def _upwind(weather: "Precipitation") -> tuple[float, ...]:
    velocity = weather.velocity + weather.wind
    return tuple(normalize(-velocity).tolist()) if np.abs(velocity).max() > 1e-9 else (0.0, 1.0, 0.0)


def _steepened(upwind: tuple[float, ...]) -> tuple[float, ...]:
    x, y, z = upwind
    if y >= math.cos(MAX_COAT_LEAN):
        return upwind
    level = math.hypot(x, z)
    if level == 0:
        return (0.0, 1.0, 0.0)
    lean = math.sin(MAX_COAT_LEAN) / level
    return (x * lean, math.cos(MAX_COAT_LEAN), z * lean)
