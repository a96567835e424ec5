"""The field's ground: level round the fire, and rolling up to far hills."""

import numpy as np

from trompe.app.demos.meadow import TILE_METRES, meadow_material
from trompe.app.demos.painting import opaque, ramp, tileable_noise
from trompe.geometry.arrays import Floats
from trompe.models.terrain import Terrain

REACH = 330.0
# Walkers have trodden the grass down within this of the fire.
CAMP_RADIUS = 5.2
_SAMPLES = 132
# From under the grass to ripe on the hills. They multiply the meadow's own greens.
_TINTS = ("#d8cca8", "#ece0b0", "#fff0b0", "#ffe090")


def rolling_land(rng: np.random.Generator) -> Terrain:
    steps = np.linspace(-REACH, REACH, _SAMPLES)
    metres = np.hypot(steps, steps[:, None])
    swells, hills = (tileable_noise(rng, _SAMPLES, (count, count)) for count in (13, 5))
    heights = rise(metres, 14, 70) * (0.6 + 0.9 * swells) + rise(metres, 60, 300) * (15 + 5.5 * hills)
    tones = rise(metres, 5, 70) * (0.7 + 0.2 * tileable_noise(rng, _SAMPLES, (24, 24)))
    tint = opaque(ramp(_TINTS, tones))
    return Terrain(heights, 2 * REACH, material=meadow_material(), texture_size=TILE_METRES, tint=tint)


def spread(land: Terrain, radii: Floats, rng: np.random.Generator) -> Floats:
    """(n, 3) on the ground, at these distances from the fire and in any direction."""
    angles = rng.uniform(0, 2 * np.pi, len(radii))
    x, z = radii * np.sin(angles), radii * np.cos(angles)
    return np.column_stack([x, land.height_at(x, z), z])


def patches(positions: Floats, metres: float, rng: np.random.Generator) -> Floats:
    """Smooth noise of about deviation 1 at each position, with patches about `metres` across."""
    waves = np.sin(positions[:, ::2] @ rng.normal(0, 2.2 / metres, (2, 8)) + rng.uniform(0, 2 * np.pi, 8))
    return np.asarray(waves.sum(axis=1) / 2)


def rise(values: Floats, start: float, end: float) -> Floats:
    """0 up to `start` and 1 from `end`, with level ends."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))
