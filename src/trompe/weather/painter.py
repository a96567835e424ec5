"""Drawing every Snow and Rain of a scene: first shelters, then deposits on surfaces, then falling flakes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.transforms import normalize
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record, share_constants
from trompe.models.color import linear_color
from trompe.render.blending import TransparentDraw, TransparentRun
from trompe.render.painter import FrameJob, Painter
from trompe.weather.flakes import Flakes, anchor_of, clock_of
from trompe.weather.precipitation import Precipitation
from trompe.weather.shelter import ShelterKey, Shelters

# A deposit builds up over hours of changing wind, so it comes from no further off the vertical than this.
MAX_DEPOSIT_LEAN = math.radians(25)

# Of each kind. Every pixel looks at them all.
MAX_DEPOSITS = 8
NO_SHELTER = 0xFFFFFFFF
# Stands in for the sides of a volume that has none.
_EVERYWHERE = np.array([[-1e30] * 3, [1e30] * 3])

share_constants("DepositConstants", MAX_DEPOSITS=MAX_DEPOSITS, NO_SHELTER=NO_SHELTER)
DEPOSIT = Record(
    "Deposit",
    color="vec3f",
    amount="f32",
    upwind="vec3f",
    shelter="u32",
    low="vec3f",
    puddles="f32",
    high="vec3f",
    ripples="f32",
    anchor="vec3f",
    clock="u32",
)


class WeatherPainter(Painter[Precipitation]):
    def __init__(self) -> None:
        self._planned: object = None
        self._weathers: list[Precipitation] = []
        self._shelters = Shelters()

    def assign(self, drawables: dict[Precipitation, int]) -> None:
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
        for deposits in self._deposits:
            deposits.apply(job, self._resources)

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw | TransparentRun]:
        runs = [fall.run(job, self._resources) for fall in self._falls]
        return [run for run in runs if len(run.distances)]

    def _plan(self, weathers: list[Precipitation], layers: int) -> None:
        """Work out all that depends on the settings alone."""
        reaches: dict[ShelterKey, float] = {}

        def shelter_for(weather: Precipitation, upwind: tuple[float, ...], reach: float) -> int | None:
            if not weather.shelter:
                return None
            aim = ShelterKey(upwind, weather.shelter_distance, weather.shelter_layers & layers)
            reaches[aim] = max(reaches.get(aim, 0), reach)
            return list(reaches).index(aim)

        self._falls: list[Flakes] = []
        deposit_sources: dict[str, list[DepositSource]] = defaultdict(list)
        for weather in weathers:
            upwind = _upwind(weather)
            if weather.density and weather.opacity:
                shelter = shelter_for(weather, upwind, weather.reach)
                self._falls.append(Flakes(weather, shelter, self._weathers.index(weather)))
            if weather.deposit.amount:
                upwind = _steepened(upwind)
                deposit_source = DepositSource(weather, upwind, shelter_for(weather, upwind, math.inf))
                deposit_sources[weather.deposit.modifier].append(deposit_source)
        self._deposits = [Deposits(each) for each in deposit_sources.values()]
        self._shelters.aim(reaches)


def _upwind(weather: Precipitation) -> tuple[float, ...]:
    velocity = weather.velocity + weather.wind
    return tuple(normalize(-velocity).tolist()) if np.abs(velocity).max() > 1e-9 else (0.0, 1.0, 0.0)


def _steepened(upwind: tuple[float, ...]) -> tuple[float, ...]:
    x, y, z = upwind
    if y >= math.cos(MAX_DEPOSIT_LEAN):
        return upwind
    level = math.hypot(x, z)
    if level == 0:
        return (0.0, 1.0, 0.0)
    lean = math.sin(MAX_DEPOSIT_LEAN) / level
    return (x * lean, math.cos(MAX_DEPOSIT_LEAN), z * lean)


class DepositSource(NamedTuple):
    """A weather that leaves a deposit, the unit vector against its fall, and its index among the shelters."""

    weather: Precipitation
    upwind: tuple[float, ...]
    shelter: int | None


class Deposits:
    """All of a scene's that have one modifier, for one state of their settings."""

    def __init__(self, deposit_sources: Sequence[DepositSource]) -> None:
        weathers = [deposit_source.weather for deposit_source in deposit_sources]
        if len(weathers) > MAX_DEPOSITS:
            raise TrompeError(
                f"{len(weathers)} of the scene's {type(weathers[0]).__name__} objects change surfaces, past "
                f"the limit of {MAX_DEPOSITS}; use fewer and larger volumes"
            )
        self._modifier = weathers[0].deposit.modifier
        self._order = max(weather.deposit.order for weather in weathers)
        self._boxes = np.array([_EVERYWHERE if each.box is None else each.box for each in weathers])
        # Each seed has its own part of the noise.
        self._shifts = np.outer([weather.seed for weather in weathers], (37.3, 0, 91.7))
        self._records = DEPOSIT.pack(MAX_DEPOSITS)
        for record, (weather, upwind, shelter) in zip(self._records, deposit_sources, strict=False):
            record["color"], record["upwind"] = linear_color("color", weather.color), upwind
            record["amount"], record["puddles"] = weather.deposit.amount, weather.deposit.puddles
            record["ripples"] = weather.splashing[0] * (weather.count > 0)
            record["shelter"] = NO_SHELTER if shelter is None else shelter
        self._flags = frozenset({"SEVERAL_DEPOSITS"} if len(weathers) > 1 else ())

    def apply(self, job: FrameJob, shelters: Resources) -> None:
        records, origin = self._records[: len(self._boxes)], job.view.origin
        records["low"], records["high"] = (self._boxes - origin).swapaxes(0, 1)
        records["anchor"], records["clock"] = anchor_of(origin + self._shifts), clock_of(job.time)
        resources = {**shelters, f"{self._modifier}_deposits": job.recorder.put(self._records)}
        flags = self._flags | ({"DEPOSITS_SHELTERED"} if shelters else set())
        job.modify_surfaces(
            f"weather/{self._modifier}.wgsl", flags, resources, order=self._order, impostors=True
        )
