"""What weather leaves on surfaces that are open to the sky, as surface modifiers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record, share_constants
from trompe.models.color import linear_color
from trompe.render.painter import FrameJob
from trompe.weather.periods import anchor_of, clock_of

if TYPE_CHECKING:
    from trompe.weather.precipitation import Precipitation

# Of each kind. Every pixel looks at them all.
MAX_COATS = 8
NO_SHELTER = 0xFFFFFFFF
# Stands in for the sides of a volume that has none.
_EVERYWHERE = np.array([[-1e30] * 3, [1e30] * 3])

share_constants("CoatConstants", MAX_COATS=MAX_COATS, NO_SHELTER=NO_SHELTER)
COAT = Record(
    "Coat",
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


class Coat(NamedTuple):
    """modifier: the name of its shader. amount: from 0 to 1. order: among the modifiers; decals have 0."""

    modifier: str
    amount: float
    order: int
    puddles: float = 0.0


class Coating(NamedTuple):
    """A weather that leaves a coat, the unit vector against its fall, and its index among the shelters."""

    weather: "Precipitation"
    upwind: tuple[float, ...]
    shelter: int | None


class Coats:
    """All of a scene's that have one modifier, for one state of their settings."""

    def __init__(self, coatings: Sequence[Coating]) -> None:
        weathers = [coating.weather for coating in coatings]
        if len(weathers) > MAX_COATS:
            raise TrompeError(
                f"{len(weathers)} of the scene's {type(weathers[0]).__name__} objects change surfaces, past "
                f"the limit of {MAX_COATS}; use fewer and larger volumes"
            )
        self._modifier = weathers[0].coat.modifier
        self._order = max(weather.coat.order for weather in weathers)
        self._boxes = np.array([_EVERYWHERE if each.box is None else each.box for each in weathers])
        # Each seed has its own part of the noise.
        self._shifts = np.outer([weather.seed for weather in weathers], (37.3, 0, 91.7))
        self._records = COAT.pack(MAX_COATS)
        for record, (weather, upwind, shelter) in zip(self._records, coatings, strict=False):
            record["color"], record["upwind"] = linear_color("color", weather.color), upwind
            record["amount"], record["puddles"] = weather.coat.amount, weather.coat.puddles
            record["ripples"] = weather.splashing[0] * (weather.count > 0)
            record["shelter"] = NO_SHELTER if shelter is None else shelter
        self._flags = frozenset({"SEVERAL_COATS"} if len(weathers) > 1 else ())

    def apply(self, job: FrameJob, shelters: Resources) -> None:
        records, origin = self._records[: len(self._boxes)], job.view.origin
        records["low"], records["high"] = (self._boxes - origin).swapaxes(0, 1)
        records["anchor"], records["clock"] = anchor_of(origin + self._shifts), clock_of(job.time)
        resources = {**shelters, f"{self._modifier}_coats": job.recorder.put(self._records)}
        flags = self._flags | ({"COATS_SHELTERED"} if shelters else set())
        job.modify_surfaces(
            f"weather/{self._modifier}.wgsl", flags, resources, order=self._order, impostors=True
        )
