"""The light and air of a scene. These are values: to change one, give the scene a new one."""

from __future__ import annotations

from dataclasses import KW_ONLY, InitVar, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import number, positive, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compass_angles, compass_direction, normalize
from trompe.models.color import linear_color
from trompe.scene.settings import switch


def set_fields(value: object, **fields: object) -> None:
    """For frozen dataclasses."""
    for name, derived in fields.items():
        object.__setattr__(value, name, derived)
    # Arrays and lists become tuples, so that values compare, hash and cannot change.
    for name, given in vars(value).items():
        if name not in fields and isinstance(given, list | np.ndarray):
            object.__setattr__(value, name, tuple(given))


@dataclass(frozen=True)
class Sun:
    """A directional light, in three.js's units. `direction` points at the sun.

    shadow_distance: how far beyond the camera's near plane shadows are drawn, in metres. None is as far
        as the scene goes.
    bearing, elevation: degrees clockwise from north (-Z), and above the horizon. Each replaces that part of
        `direction`.
    """

    direction: ArrayLike = (4, 8, 6)
    color: ArrayLike = "#fff0d8"
    intensity: float = 2.4
    shadows: bool = False
    _: KW_ONLY
    shadow_distance: float | None = None
    bearing: InitVar[float | None] = None
    elevation: InitVar[float | None] = None
    unit_direction: Floats = field(init=False, repr=False, compare=False)
    irradiance: Floats = field(init=False, repr=False, compare=False)

    def __post_init__(self, bearing: float | None, elevation: float | None) -> None:
        direction: Floats = vector("the sun's direction", self.direction)
        if not direction.any():
            raise TrompeError("the sun's direction must not be zero; it points at the sun, as in (4, 8, 6)")
        if bearing is not None or elevation is not None:
            direction = _turned(direction, bearing, elevation)
            set_fields(self, direction=tuple(direction.tolist()))
        set_fields(
            self,
            unit_direction=normalize(direction),
            irradiance=linear_color("the sun's color", self.color) * number("intensity", self.intensity, 0),
            shadow_distance=None
            if self.shadow_distance is None
            else positive("shadow_distance", self.shadow_distance),
        )


def _turned(direction: Floats, bearing: float | None, elevation: float | None) -> Floats:
    own_bearing, own_elevation = compass_angles(direction)
    return compass_direction(
        own_bearing if bearing is None else number("bearing", bearing, -360, 360),
        own_elevation if elevation is None else number("elevation", elevation, -90, 90),
    )


@dataclass(frozen=True)
class Sky:
    """Light from all round: `color` from above and `ground` from below.

    reflects: whether surfaces reflect it. False is three.js's HemisphereLight, under which metal is black.
    occluded: whether things hide it from each other. None means that they do if the sun has shadows.
    """

    color: ArrayLike = "#e8f4ff"
    ground: ArrayLike = "#5a7040"
    intensity: float = 1.3
    _: KW_ONLY
    reflects: bool = True
    occluded: bool | None = None
    above: Floats = field(init=False, repr=False, compare=False)
    below: Floats = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        intensity = number("intensity", self.intensity, 0)
        set_fields(
            self,
            above=linear_color("the sky's color", self.color) * intensity,
            below=linear_color("the sky's ground", self.ground) * intensity,
            reflects=switch("reflects", self.reflects),
            occluded=None if self.occluded is None else switch("occluded", self.occluded),
        )

    def is_occluded(self, sun: Sun | None) -> bool:
        return bool(sun and sun.shadows) if self.occluded is None else self.occluded


@dataclass(frozen=True)
class Fog:
    """Things fade smoothly into `color` from `near` to `far` metres along the view axis."""

    color: ArrayLike = "#d8ecf5"
    near: float = 50.0
    far: float = 500.0
    linear: Floats = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        near, far = number("the fog's near", self.near), number("the fog's far", self.far)
        if far <= near:
            raise TrompeError(f"the fog's far ({far:g}) must be beyond its near ({near:g})")
        set_fields(self, near=near, far=far, linear=linear_color("the fog's color", self.color))


@dataclass(frozen=True)
class Gradient:
    """A background that runs from `horizon` up to `top`, and down to `bottom` if that is given."""

    top: ArrayLike = "#5aa0e6"
    horizon: ArrayLike = "#d8ecf5"
    bottom: ArrayLike | None = None
    linear: tuple[Floats, Floats, Floats] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        top = linear_color("the gradient's top", self.top)
        horizon = linear_color("the gradient's horizon", self.horizon)
        bottom = horizon if self.bottom is None else linear_color("the gradient's bottom", self.bottom)
        set_fields(self, linear=(top, horizon, bottom))
