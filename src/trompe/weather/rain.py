"""Rain: streaks in the air, splashes where they land, and wetness on what is open to the sky."""

from numpy.typing import ArrayLike

from trompe.scene.camera import ALL_LAYERS
from trompe.weather.coats import Coat
from trompe.weather.precipitation import Precipitation, between


class Rain(Precipitation):
    """Falling rain, with the options of `Precipitation`. Every argument can be set later.

    splashes: the share of drops that splash where they land. They need `shelter`, to know where that is.
    splash_size: a splash's mean diameter in metres.
    wetness: how much darker and glossier it makes surfaces, from 0 to 1.
    puddles: about how much of level ground is under water, when the wetness is 1.
    """

    default_density = 12.0
    default_distance = 16.0

    splashes = between(0, 1)
    splash_size = between(1e-4, 100)
    wetness = between(0, 1)
    puddles = between(0, 1)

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
        shelter_distance: float = 200.0,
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
    def coat(self) -> Coat:
        return Coat("wetness", self.wetness, order=1, puddles=self.puddles)

    @property
    def splashing(self) -> tuple[float, float]:
        return self.splashes * self.shelter, self.splash_size
