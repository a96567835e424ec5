"""Signs of life round the cabin: footprints and lamplight as decals, and smoke as billboards."""

from collections.abc import Callable

import numpy as np

from trompe.app.demos.cabin.house import CHIMNEY_TOP, FLOOR, FRONT, LANTERN, WINDOWS
from trompe.app.demos.painting import normal_map, opaque, radii_of, ramp, tileable_noise, white
from trompe.billboards.billboards import Billboards
from trompe.decals.decals import Decals
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.models.terrain import Terrain

_STEP, _STANCE = 0.48, 0.14
_PUFFS, _PUFF_SECONDS = 26, 9.0


def footprints(trail: Floats, ground: Terrain, *, in_mud: bool) -> Decals:
    """Of someone who walked along the (n, 2) points of `trail`."""
    rng = np.random.default_rng(2)
    walked = np.concatenate([[0], np.linalg.norm(np.diff(trail, axis=0), axis=1).cumsum()])
    stations = np.arange(0, walked[-1], _STEP)
    x, z = (np.interp(stations + rng.normal(0, 0.03, len(stations)), walked, axis) for axis in trail.T)
    ahead = normalize(np.gradient(np.column_stack([x, 0 * x, z]), axis=0))
    sides = (-1) ** np.arange(len(x))
    x, z = x - ahead[:, 2] * sides * _STANCE, z + ahead[:, 0] * sides * _STANCE

    depths = _boot_depths()
    palette = ("#705838", "#30241a", "#3c4044") if in_mud else ("#e8eefa", "#bcc8e2", "#a4b2d4")
    image = opaque(ramp(palette, depths))
    image[..., 3] = 255 * np.clip(5 * np.abs(depths), 0, 1)
    return Decals(
        image,
        np.column_stack([x, ground.height_at(x, z), z]),
        normal_map=normal_map(-9 * depths),
        size=(0.25, 0.48, 0.25),
        up=ahead,
        roll=-8 * sides + rng.normal(0, 4, len(x)),
        roughness=0.15 if in_mud else None,
    )


def mud(trail: Floats, ground: Terrain) -> Decals:
    """Where the grass is worn away along `trail`."""
    rng = np.random.default_rng(6)
    noise = tileable_noise(rng, 128, (9, 9)) + 0.7 * tileable_noise(rng, 128, (50, 50))
    image = opaque(ramp(("#6c5438", "#a08460"), 0.5 + 0.15 * noise))
    image[..., 3] = 255 * np.clip(2.2 - 3 * radii_of(128) + 0.25 * noise, 0, 1)
    x, z = trail[::3].T
    return Decals(
        image,
        np.column_stack([x, ground.height_at(x, z), z]),
        size=(2, 2, 0.3),
        roll=rng.uniform(0, 360, len(x)),
    )


def lamplight(ground: Terrain) -> Decals:
    """Pools of light under the windows and the lantern, and its glow on the wall."""
    radii = radii_of(64)
    image = opaque(np.broadcast_to(ramp(["#ffb040"], 0), (64, 64, 3)))
    image[..., 3] = 255 * np.clip(1 - radii**2, 0, 1) ** 3
    outside = [np.add(centre, np.multiply(facing, 1.9)) for centre, facing in WINDOWS if facing[0]]
    pools = [(x, float(ground.height_at(x, z)), z) for x, _, z in outside]
    decals = Decals(image, pools, size=(4.5, 4.5, 0.6), paint=0, emission=0.3)
    decals.add([(0, FLOOR / 2, LANTERN[2] + 0.2)], size=(7.5, 7.5, 1.2), emission=0.3)
    decals.add([(0, 2, FRONT + 0.1)], (0, 0, -1), size=(8, 5.5, 0.8), emission=0.12, fade_angles=(50, 110))
    return decals


def smoke(wind: Floats, color: str) -> tuple[Billboards, Callable[[float], None]]:
    """A plume from the chimney, and the function that puts it in its state for a time."""
    rng = np.random.default_rng(3)
    radii = radii_of(64)
    image = white((1 - radii).clip(0) * (0.9 + 0.25 * tileable_noise(rng, 64, (5, 5))))
    strays, rolls = rng.normal(0, 0.35, (_PUFFS, 3)), rng.uniform(0, 360, _PUFFS)
    puffs = Billboards(image, np.zeros((_PUFFS, 3)), alpha="blend", color=color, threshold=1)

    def animate(time: float) -> None:
        ages = (time / _PUFF_SECONDS + np.arange(_PUFFS) / _PUFFS) % 1
        rise = (
            np.outer(ages, (0, 4.5, 0)) + np.outer(ages**1.8, 3.2 * normalize(wind)) + ages[:, None] * strays
        )
        puffs.update(
            positions=rise + CHIMNEY_TOP,
            size=0.6 + 2.4 * ages,
            roll=rolls + 60 * ages,
            opacity=0.6 * np.minimum(12 * ages, 1) * (1 - ages) ** 2,
        )

    animate(0)
    return puffs, animate


def _boot_depths() -> Floats:
    """(96, 60), toe upward: 1 under the sole, and below 0 on the lip that it pushed up."""
    y, x = np.indices((96, 60)) / np.reshape((47.5, 29.5), (2, 1, 1)) - 1
    sole, heel = np.hypot(x / 0.56, (y + 0.22) / 0.52), np.hypot(x / 0.46, (y - 0.45) / 0.3)
    outside = np.minimum(sole, heel) + 0.04 * tileable_noise(np.random.default_rng(4), 96, (12, 9))[:, :60]
    tread = 0.93 + 0.07 * np.sin(38 * y)
    return np.asarray(
        np.clip((1.1 - outside) / 0.35, 0, 1) * tread - 0.15 * np.exp(-(((outside - 1.22) / 0.12) ** 2))
    )
