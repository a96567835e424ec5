"""Snow and rain as users describe them: what falls, where, and what it leaves on surfaces."""

from __future__ import annotations

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, number, require, vector, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.color import linear_color
from trompe.models.limits import MAX_COORDINATE
from trompe.scene.camera import ALL_LAYERS, layer_mask
from trompe.scene.drawable import NO_BOXES, Drawable
from trompe.scene.settings import Setting, optional, switch
from trompe.scene.view import View
from trompe.scene.wind import Wind

# Flakes take no memory, but a frame's time grows with them.
MAX_FLAKES = 50_000_000
# The most flakes that the default density gives, however large the volume.
MAX_DEFAULT_FLAKES = 1_000_000
# In metres, and metres a second. Past these, float32 is too coarse for a flake's position.
SHORTEST, LONGEST, FASTEST = 1e-3, 1e5, 1e3


def _between(low: float, high: float) -> Setting[float]:
    return Setting(lambda name, value: number(name, value, low, high))


def _color(name: str, value: Any) -> Any:
    linear_color(name, value)
    return value if isinstance(value, str) else np.array(value)


def _vector_within(name: str, value: Any, low: float, high: float) -> Floats:
    numbers = vector(name, value)
    require(name, numbers, (numbers >= low) & (numbers <= high), f"be from {low:g} to {high:g}")
    return numbers


def _extent(name: str, value: Any) -> Floats:
    sides = finite_array(name, value)
    return _vector_within(name, np.full(3, sides) if sides.ndim == 0 else sides, SHORTEST, LONGEST)


class Deposit(NamedTuple):
    """What a weather leaves on surfaces: lying snow, or wetness.

    modifier: the name of its shader. amount: from 0 to 1. order: among the modifiers; decals have 0.
    """

    modifier: str
    amount: float
    order: int
    puddles: float = 0.0


class Precipitation(Drawable):
    """Flakes or drops, whose positions depend only on the time. Every argument can be set later.

    count, density: how many there are in the volume, or in a cubic metre. Setting one replaces the other.
    size: a flake's mean diameter in metres.
    velocity, wind: metres a second, which are added to each other and to the scene's wind.
    spread: each flake's speed and size differ from the mean by up to this share.
    turbulence: how many metres a flake may sway from its path.
    shutter: the seconds of motion that a flake is smeared over.
    distance: how far from the camera flakes are drawn; they fade over the second half. None means 24
        for snow, 16 for rain, and no limit in a fixed volume.
    origin, extent: a fixed volume's lowest corner and its size. With no extent, the volume is the sphere of
        `distance` round the camera, wherever that goes.
    lit: False shows `color` as it is, whatever the light.
    shelter: whether meshes and impostors keep it off what is behind them.
    shelter_distance: how far from the camera they do; None is as far as the scene goes.
        Less than 200 gives sharper edges.
    shelter_layers: a bit mask of what gives shelter. Leave out what walks or drives.
    seed: another number gives other flakes, patches and puddles.
    """

    painter = "trompe.weather.painter:WeatherPainter"

    default_density: ClassVar[float]
    default_distance: ClassVar[float]

    color = Setting(_color)
    opacity = _between(0, 1)
    size = _between(1e-6, 100)
    velocity = Setting(lambda name, value: _vector_within(name, value, -FASTEST, FASTEST))
    wind = Setting(lambda name, value: _vector_within(name, value, -FASTEST, FASTEST))
    spread = _between(0, 0.9)
    turbulence = _between(0, 100)
    shutter = _between(0, 1)
    distance = optional(lambda name, value: number(name, value, SHORTEST, LONGEST))
    origin = optional(lambda name, value: _vector_within(name, value, -MAX_COORDINATE, MAX_COORDINATE))
    extent = optional(_extent)
    lit = Setting(switch)
    shelter = Setting(switch)
    shelter_distance = optional(lambda name, value: number(name, value, SHORTEST, LONGEST))
    shelter_layers = Setting(layer_mask)
    seed = Setting(lambda name, value: whole_number(name, value, 0, 2**32 - 1))

    def __init__(
        self,
        visible: bool,
        layers: int,
        count: int | None,
        density: float | None,
        distance: float | None,
        origin: ArrayLike | None,
        extent: ArrayLike | None,
    ) -> None:
        if count is not None and density is not None:
            raise TrompeError("count and density both say how much falls; give one or the other")
        if origin is not None and extent is None:
            raise TrompeError("origin is the corner of a fixed volume; give its extent too")
        super().__init__(visible, layers)
        self._count: int | None = None
        self._density: float | None = None
        self.distance, self.origin, self.extent = distance, origin, extent
        if density is None:
            self.count = count
        else:
            self.density = density

    @property
    def count(self) -> int:
        if self._count is not None:
            return self._count
        if self._density is not None:
            return round(self._density * self._volume)
        return min(math.ceil(self.default_density * self._volume), MAX_DEFAULT_FLAKES)

    @count.setter
    def count(self, count: int | None) -> None:
        self._count, self._density = None if count is None else whole_number("count", count), None
        self._changed()

    @property
    def density(self) -> float:
        return self.count / self._volume if self._density is None else self._density

    @density.setter
    def density(self, density: float | None) -> None:
        self._count, self._density = None, None if density is None else number("density", density, 0, 1e15)
        self._changed()

    @property
    def draw_distance(self) -> float:
        """`distance`, or its default where that is None."""
        return self.distance or (self.default_distance if self.extent is None else math.inf)

    @property
    def box(self) -> Floats | None:
        """(2, 3): the lowest and the highest corner of a fixed volume."""
        if self.extent is None:
            return None
        low = np.zeros(3) if self.origin is None else self.origin
        return np.array([low, low + self.extent])

    @property
    def is_drawn_whole(self) -> bool:
        """Whether the volume is fixed, and smaller than the sphere of the draw distance."""
        return self.extent is not None and self._volume <= _sphere_volume(self.draw_distance)

    @property
    def is_animated(self) -> bool:
        return True

    def velocity_in(self, wind: Wind | None) -> Floats:
        """The flakes' mean."""
        return self.velocity + self.wind + (wind.mean if wind else 0)

    def shadowed_boxes(self, camera: View) -> Floats:
        if not (self.density and self.opacity):
            return NO_BOXES
        return np.array([camera.origin + np.outer((-1, 1), np.full(3, self.draw_distance))])

    def farthest(self, view: View) -> float:
        if self.box is None:
            return self.draw_distance
        corner = np.where(view.axes[2] > 0, *self.box) - view.origin
        return min(self.draw_distance, float(view.distances(corner[:, None])[0]))

    @property
    def deposit(self) -> Deposit:
        """What it leaves on what it lands on."""
        raise NotImplementedError

    @property
    def splashing(self) -> tuple[float, float]:
        """The share of flakes that splash, and a splash's diameter."""
        return 0.0, 0.0

    def __setattr__(self, name: str, value: object) -> None:
        """A value that would give too many flakes is refused, and changes nothing."""
        if name not in ("count", "density", "distance", "extent") or "extent" not in vars(self):
            super().__setattr__(name, value)
            return
        before = vars(self).copy()
        super().__setattr__(name, value)
        drawn = (
            self.count if self.is_drawn_whole else round(self.density * _sphere_volume(self.draw_distance))
        )
        if drawn > MAX_FLAKES:
            vars(self).update(before)
            raise TrompeError(
                f"{name}={value} puts {drawn:,} flakes within the draw distance, past the limit of "
                f"{MAX_FLAKES:,}; lower the count, the density or the distance"
            )

    def __repr__(self) -> str:
        where = f"within {self.draw_distance:g} m" if self.box is None else f"in {self.box.tolist()}"
        return f"{type(self).__name__}({self.count:,} {where})"

    @property
    def _volume(self) -> float:
        return _sphere_volume(self.draw_distance) if self.extent is None else float(self.extent.prod())


def _sphere_volume(radius: float) -> float:
    return 4 / 3 * math.pi * radius**3


class Snow(Precipitation):
    """Falling snow, with the options of `Precipitation`. Every argument can be set later.

    cover: how much snow lies, from 0 to 1. A little gives patches on level ground; 1 covers slopes too.
    covers_decals: False shows decals on top of the snow, as footprints; True buries them, as road markings.
    """

    default_density = 4.0
    default_distance = 24.0

    cover = _between(0, 1)
    covers_decals = Setting(switch)

    def __init__(
        self,
        count: int | None = None,
        *,
        density: float | None = None,
        color: ArrayLike = "#ffffff",
        opacity: float = 0.9,
        size: float = 0.025,
        velocity: ArrayLike = (0, -1.1, 0),
        wind: ArrayLike = (0, 0, 0),
        spread: float = 0.35,
        turbulence: float = 0.3,
        shutter: float = 0.0,
        distance: float | None = None,
        origin: ArrayLike | None = None,
        extent: ArrayLike | None = None,
        cover: float = 0.0,
        covers_decals: bool = False,
        lit: bool = True,
        shelter: bool = True,
        shelter_distance: float | None = None,
        shelter_layers: int = ALL_LAYERS,
        seed: int = 0,
        visible: bool = True,
        layers: int = 1,
    ) -> None:
        super().__init__(visible, layers, count, density, distance, origin, extent)
        self.color, self.opacity, self.size, self.lit, self.seed = color, opacity, size, lit, seed
        self.velocity, self.wind, self.spread = velocity, wind, spread
        self.turbulence, self.shutter = turbulence, shutter
        self.shelter, self.shelter_distance, self.shelter_layers = shelter, shelter_distance, shelter_layers
        self.cover, self.covers_decals = cover, covers_decals

    @property
    def deposit(self) -> Deposit:
        return Deposit("lying_snow", self.cover, order=2 if self.covers_decals else -1)


class Rain(Precipitation):
    """Falling rain, with the options of `Precipitation`. Every argument can be set later.

    splashes: the share of drops that splash where they land. They need `shelter`, to know where that is.
    splash_size: a splash's mean diameter in metres.
    wetness: how much darker and glossier it makes surfaces, from 0 to 1.
    puddles: about how much of level ground is under water, when the wetness is 1.
    """

    default_density = 12.0
    default_distance = 16.0

    splashes = _between(0, 1)
    splash_size = _between(1e-4, 100)
    wetness = _between(0, 1)
    puddles = _between(0, 1)

    def __init__(
        self,
        count: int | None = None,
        *,
        density: float | None = None,
        color: ArrayLike = "#dce6f0",
        opacity: float = 0.35,
        size: float = 0.004,
        velocity: ArrayLike = (0, -8, 0),
        wind: ArrayLike = (0, 0, 0),
        spread: float = 0.2,
        turbulence: float = 0.02,
        shutter: float = 1 / 30,
        distance: float | None = None,
        origin: ArrayLike | None = None,
        extent: ArrayLike | None = None,
        splashes: float = 1.0,
        splash_size: float = 0.1,
        wetness: float = 0.0,
        puddles: float = 0.2,
        lit: bool = True,
        shelter: bool = True,
        shelter_distance: float | None = None,
        shelter_layers: int = ALL_LAYERS,
        seed: int = 0,
        visible: bool = True,
        layers: int = 1,
    ) -> None:
        super().__init__(visible, layers, count, density, distance, origin, extent)
        self.color, self.opacity, self.size, self.lit, self.seed = color, opacity, size, lit, seed
        self.velocity, self.wind, self.spread = velocity, wind, spread
        self.turbulence, self.shutter = turbulence, shutter
        self.shelter, self.shelter_distance, self.shelter_layers = shelter, shelter_distance, shelter_layers
        self.splashes, self.splash_size = splashes, splash_size
        self.wetness, self.puddles = wetness, puddles

    @property
    def deposit(self) -> Deposit:
        return Deposit("wetness", self.wetness, order=1, puddles=self.puddles)

    @property
    def splashing(self) -> tuple[float, float]:
        return self.splashes * self.shelter, self.splash_size
