"""Snow: flakes in the air, and a cover on what is open to the sky."""

from numpy.typing import ArrayLike

from trompe.scene.camera import ALL_LAYERS
from trompe.scene.settings import Setting, switch
from trompe.weather.coats import Coat
from trompe.weather.precipitation import Precipitation, between


class Snow(Precipitation):
    """Falling snow, with the options of `Precipitation`. Every argument can be set later.

    cover: how much lies, from 0, through patches on level ground, to 1, which clings to steep slopes too.
    covers_decals: False shows decals on top of the snow, as footprints; True buries them, as road markings.
    """

    default_density = 4.0
    default_distance = 24.0

    cover = between(0, 1)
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
        self.cover, self.covers_decals = cover, covers_decals

    @property
    def coat(self) -> Coat:
        return Coat("lying_snow", self.cover, order=2 if self.covers_decals else -1)
