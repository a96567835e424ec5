"""Drawing every Snow and Rain of a scene: first shelters, then deposits on surfaces, then falling flakes."""

import math

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.models.color import linear_color
from trompe.render.blending import TransparentDraw, TransparentRun
from trompe.render.painter import FrameJob, Painter
from trompe.scene.bounds import solid_bounds
from trompe.scene.wind import Wind
from trompe.weather.flakes import Flakes, anchor_of, clock_of
from trompe.weather.precipitation import Precipitation
from trompe.weather.shelter import INNER_MAPS, USUAL_DISTANCE, ShelterKey, Shelters, maps_to_cover

# A deposit builds up over hours of changing wind, so its direction stays this close to the vertical.
MAX_DEPOSIT_LEAN = math.radians(25)
# Eddies carry snow into the lee of things. Along its mean path in a breeze, a wood would let none in at all.
MAX_SNOW_LEAN = math.radians(45)
# Of each kind. Every pixel tests them all.
MAX_DEPOSITS = 8
NO_SHELTER = 0xFFFFFFFF
# The bounds of a weather that has no fixed volume.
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
        is_fitted = any(weather.shelter and weather.shelter_distance is None for weather in shown)
        maps = maps_to_cover(solid_bounds(job.scene, layers), job.view) if is_fitted else INNER_MAPS
        state = layers, maps, job.scene.wind, [(weather, weather.settings_revision) for weather in shown]
        if state != self._planned:
            self._planned = None
            self._plan(shown, layers, maps, job.scene.wind)
            self._planned = state

    def prepare_surfaces(self, job: FrameJob) -> None:
        self._resources = self._shelters.prepare(job)
        for deposits in self._deposits.values():
            deposits.apply(job, self._resources)

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw | TransparentRun]:
        runs = [flakes.run(job, self._resources) for flakes in self._flakes]
        return [run for run in runs if len(run.distances)]

    def _plan(self, weathers: list[Precipitation], layers: int, maps: int, wind: Wind | None) -> None:
        """Work out all that depends on the settings alone, and on how many `maps` cover the scene."""
        needed: dict[ShelterKey, float] = {}

        def shelter_for(weather: Precipitation, upwind: tuple[float, ...], distance: float) -> int | None:
            if not weather.shelter:
                return None
            given = weather.shelter_distance
            key = ShelterKey(
                upwind,
                given or USUAL_DISTANCE,
                INNER_MAPS if given else maps,
                weather.shelter_layers & layers,
            )
            needed[key] = max(needed.get(key, 0), distance)
            return list(needed).index(key)

        self._flakes: list[Flakes] = []
        self._deposits: dict[str, Deposits] = {}
        for weather in weathers:
            upwind = _upwind(weather.velocity_in(wind))
            if wind and not weather.splashing[0]:
                own_lean = math.acos(_upwind(weather.velocity_in(None))[1])
                upwind = _steepened(upwind, max(MAX_SNOW_LEAN, own_lean))
            if weather.density and weather.opacity:
                shelter = shelter_for(weather, upwind, weather.draw_distance)
                self._flakes.append(Flakes(weather, wind, shelter, self._weathers.index(weather)))
            if weather.deposit.amount:
                upwind, modifier = _steepened(upwind, MAX_DEPOSIT_LEAN), weather.deposit.modifier
                deposits = self._deposits.setdefault(modifier, Deposits(modifier))
                deposits.add(weather, upwind, shelter_for(weather, upwind, math.inf))
        self._shelters.require(needed)


def _upwind(velocity: Floats) -> tuple[float, ...]:
    return tuple(normalize(-velocity).tolist()) if np.abs(velocity).max() > 1e-9 else (0.0, 1.0, 0.0)


def _steepened(upwind: tuple[float, ...], most_lean: float) -> tuple[float, ...]:
    x, y, z = upwind
    if y >= math.cos(most_lean):
        return upwind
    level = math.hypot(x, z)
    if level == 0:
        return (0.0, 1.0, 0.0)
    lean = math.sin(most_lean) / level
    return (x * lean, math.cos(most_lean), z * lean)


class Deposits:
    """All of a scene's lying snow, or all its wetness, for one state of the settings."""

    def __init__(self, modifier: str) -> None:
        self._modifier, self._count, self._order = modifier, 0, -1
        self._records = DEPOSIT.pack(MAX_DEPOSITS)
        self._boxes, self._shifts = np.zeros((MAX_DEPOSITS, 2, 3)), np.zeros((MAX_DEPOSITS, 3))

    def add(self, weather: Precipitation, upwind: tuple[float, ...], shelter: int | None) -> None:
        """upwind: the unit vector against the fall. shelter: an index into the frame's shelters."""
        if (index := self._count) == MAX_DEPOSITS:
            raise TrompeError(
                f"{index + 1} of the scene's {type(weather).__name__} objects change surfaces, past the "
                f"limit of {MAX_DEPOSITS}; use fewer and larger volumes"
            )
        self._count, self._order = index + 1, max(self._order, weather.deposit.order)
        self._boxes[index] = _EVERYWHERE if weather.box is None else weather.box
        # Each seed has its own part of the noise.
        self._shifts[index] = np.multiply(weather.seed, (37.3, 0, 91.7))
        record = self._records[index]
        record["color"], record["upwind"] = linear_color("color", weather.color), upwind
        record["amount"], record["puddles"] = weather.deposit.amount, weather.deposit.puddles
        record["ripples"] = weather.splashing[0] * (weather.count > 0)
        record["shelter"] = NO_SHELTER if shelter is None else shelter

    def apply(self, job: FrameJob, shelters: Resources) -> None:
        records, origin = self._records, job.view.origin
        records["low"], records["high"] = (self._boxes - origin).swapaxes(0, 1)
        records["anchor"], records["clock"] = anchor_of(origin + self._shifts), clock_of(job.time)
        resources = {**shelters, f"{self._modifier}_deposits": job.recorder.put(records)}
        flags = flags_of(SEVERAL_DEPOSITS=self._count > 1, DEPOSITS_SHELTERED=shelters)
        job.modify_surfaces(
            f"weather/{self._modifier}.wgsl", flags, resources, order=self._order, impostors=True
        )
