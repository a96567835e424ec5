"""The land that the forest demo stands on: a clearing on a knoll, a wooded valley round it, then hills.

The land grows with the number of trees, so a million have the same skyline as a thousand.
"""

import math

import numpy as np

from trompe.app.demos.meadow import TILE_METRES, meadow_material
from trompe.app.demos.painting import opaque, ramp, tileable_noise
from trompe.geometry.arrays import Floats
from trompe.models.terrain import Terrain

_SMALLEST_CLEARING_RADIUS = 52.0
_SMALLEST_WOODS_RADIUS = 200.0
# Trees to a square metre, over groves and glades together, once the woods have to grow.
_DENSITY = 0.012
_SPACING = 3.6
# The land reaches this many times as far as the woods, so that its edge is lost in fog from any angle.
_LAND_OVER_WOODS = 3.2
_HEIGHT_SAMPLES = 160
_GROVE_SAMPLES = 512
# From the shade under a grove to dry grass in the open. They multiply the meadow's own greens.
_GROUND_TINTS = ("#88a0b0", "#c4d0e4", "#f4f0fc", "#fff0f0", "#ffe4c8")


class Landscape:
    """Ground with room for `trees` trees.

    clearing_radius, woods_radius: between which distances from the origin they stand.
    visibility: how far one can see before the land's edge would show.
    haze_start: where fog should begin. Behind the eye, it gives depth to woods too large to fade otherwise.
    """

    def __init__(self, trees: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._trees, self._seed = trees, seed
        self.woods_radius = max(_SMALLEST_WOODS_RADIUS, math.sqrt(trees / (math.pi * _DENSITY)))
        self._reach = _LAND_OVER_WOODS * self.woods_radius
        self.visibility = 0.85 * self._reach
        # From 0 for the smallest woods to 1 for a million trees or more.
        self._vastness = min(math.log(self.woods_radius / _SMALLEST_WOODS_RADIUS) / math.log(25), 1)
        self.haze_start = -0.06 * self._vastness * self.visibility
        self.clearing_radius = _SMALLEST_CLEARING_RADIUS + 85 * self._vastness**2
        self._groves = self._grove_map(rng)
        self.terrain = Terrain(
            self._heights(rng),
            2 * self._reach,
            material=meadow_material(),
            texture_size=TILE_METRES,
            tint=opaque(ramp(_GROUND_TINTS, self._ground_tones(rng))),
        )

    def tree_positions(self) -> Floats:
        """(trees, 3) on the ground, in random order."""
        positions = self.terrain.scatter(
            self._groves, count=self._trees, spacing=self._spacing, seed=self._seed
        )
        # Large woods have a map too coarse to hold the clearing, so its trees move out to the rim.
        x, z = positions[:, 0], positions[:, 2]
        strays = np.flatnonzero(x * x + z * z < self.clearing_radius**2)
        distances = np.hypot(x[strays], z[strays])
        positions[strays] *= (np.hypot(distances, self.clearing_radius) / distances)[:, None]
        positions[strays, 1] = self.terrain.height_at(x[strays], z[strays])
        return positions

    @property
    def _spacing(self) -> float:
        """Keeping trees apart takes seconds for each million, and in so large a forest nobody can tell."""
        return _SPACING if self._trees <= 100_000 else 0.0

    def _distances(self, samples: int) -> Floats:
        """(samples, samples): metres from the origin, over the whole land."""
        steps = np.linspace(-self._reach, self._reach, samples)
        return np.hypot(steps, steps[:, None])

    def _heights(self, rng: np.random.Generator) -> Floats:
        metres = self._distances(_HEIGHT_SAMPLES)
        outward = metres / self.woods_radius
        ridges = tileable_noise(rng, _HEIGHT_SAMPLES, (7, 7))
        swells = tileable_noise(rng, _HEIGHT_SAMPLES, (20, 20))
        hills = (
            _ease(0.2, 1.15, outward) * (0.115 + 0.014 * ridges) + _ease(0.08, 0.6, outward) * 0.006 * swells
        )
        hills += (
            self._vastness
            * _ease(0.05, 0.3, outward)
            * 0.009
            * tileable_noise(rng, _HEIGHT_SAMPLES, (32, 32))
        )
        hills += _ease(1.2, 1.9, outward) * (0.13 + 0.03 * ridges)
        hills *= self.woods_radius * _ease(_LAND_OVER_WOODS, 2, outward)
        # Larger woods get a higher knoll, to see over the nearest crowns.
        knoll_height, knoll_radius = 7 + 38 * self._vastness, 90 + 130 * self._vastness
        return np.asarray(hills - knoll_height * _ease(14, knoll_radius, metres))

    def _grove_map(self, rng: np.random.Generator) -> Floats:
        """From 0 in glades to 1 in groves."""
        metres = self._distances(_GROVE_SAMPLES)
        count = min(self._reach / 16, _GROVE_SAMPLES / 4)
        groves = 0.12 + 0.88 * _ease(-0.6, 0.5, tileable_noise(rng, _GROVE_SAMPLES, (count, count)))
        rim = _ease(1.1, 0.7, metres / self.woods_radius)
        return np.asarray(groves * rim * _ease(self.clearing_radius, self.clearing_radius + 12, metres))

    def _ground_tones(self, rng: np.random.Generator) -> Floats:
        """Darker under groves, which carries on their shade past the reach of the sun's shadows."""
        patches = tileable_noise(rng, _GROVE_SAMPLES, (90, 90))
        wild = _ease(0, self.clearing_radius + 0.04 * self._reach, self._distances(_GROVE_SAMPLES)) ** 2
        return np.asarray(0.68 + (0.1 + 0.15 * wild) * patches - 0.5 * wild * self._groves)


def _ease(start: float, end: float, values: Floats) -> Floats:
    """0 at `start` and 1 at `end`, with level ends. `start` may be the larger."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))
