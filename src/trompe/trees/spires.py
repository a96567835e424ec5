"""A spire: whorls of sagging boughs up a straight trunk, each feathered and hung with sprays of needles."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.trees.curves import GOLDEN_ANGLE, UP, bend, distances_along
from trompe.trees.foliage import Cards, corners_of
from trompe.trees.wood import Limb, foot_heights

_WHORLS = 30
_BOUGH_POINTS = 4
_SPRAY_SPACING = 0.3
_OLD_GROWTH_TINT = np.array([0.4, 0.5, 0.5])
_NEW_GROWTH_TINT = np.array([1.0, 1.0, 0.8])


@dataclass(frozen=True, kw_only=True)
class Spire:
    """In metres. spread: the length of the lowest boughs."""

    height: float
    spread: float
    trunk_radius: float
    lowest_bough: float

    def grow(self, rng: np.random.Generator) -> tuple[list[Limb], Cards]:
        """The limbs, of which the first is the trunk, and the needles."""
        height, radius = self.height * rng.uniform(0.94, 1.0), self.trunk_radius * rng.uniform(0.92, 1.08)
        foot = foot_heights(radius)
        heights = np.concatenate([foot, np.linspace(foot[-1], height, 12)[1:]])
        trunk = Limb(heights[:, None] * UP, 0.012 + radius * (1 - heights / height))
        boughs = list(self._boughs(height, rng))

        sprays = [*(_sprays(bough, rng) for bough in boughs), _leader(height)]
        feet, spans, facing = (np.concatenate(part) for part in zip(*sprays, strict=True))
        corners = corners_of(feet, spans, facing)
        outward = normalize(corners * (1, 0, 1) + 0.05 * UP) + 0.15 * UP + 0.75 * normalize(facing)[:, None]
        return [trunk, *boughs], Cards(corners, outward, _tints(spans, rng))

    def _boughs(self, height: float, rng: np.random.Generator) -> Iterator[Limb]:
        """Young boughs at the top are short and rise; old ones sag, and lift again at the tip."""
        lowest, longest = self.lowest_bough * rng.uniform(0.85, 1.15), self.spread * rng.uniform(0.85, 1.02)
        sag = rng.uniform(0.5, 0.8)
        for whorl, age in enumerate(np.linspace(0, 1, _WHORLS) ** 1.15):
            count = round(5 + 2 * age**0.6)
            # The lowest are in the shade, and have stopped growing.
            whorl_length = (0.25 + longest * min(age**0.88, 1.95 - 1.1 * age)) * rng.uniform(0.9, 1.08)
            turns = (np.arange(count) + rng.normal(0, 0.15, count)) / count
            for angle in GOLDEN_ANGLE * whorl + 2 * np.pi * turns:
                length = whorl_length * rng.uniform(0.75, 1.12)
                foot = UP * (
                    np.interp(age, (0, 1), (height - 0.4, lowest)) + rng.normal(0, 0.06 + 0.12 * age)
                )
                level = length * np.array([np.cos(angle), 0, np.sin(angle)])
                rise = length * UP * (0.6 * (1 - age) ** 4 - 0.55 * sag * age**0.5 + rng.normal(0, 0.05))
                knee = foot + 0.6 * level + rise - 0.12 * length * UP
                radii = np.linspace(0.01 + 0.01 * length, 0.006, _BOUGH_POINTS)
                yield Limb(bend(foot, knee, foot + level + rise, _BOUGH_POINTS), radii)


def _sprays(bough: Limb, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Feet, spans and facings, each (n, 3): a roof of sprays along the bough, a crossed pair at its tip."""
    distances = distances_along(bough.path)
    length = distances[-1]
    ahead = normalize(bough.path[-1] - bough.path[-2])
    aside = normalize(np.cross(ahead, UP))
    size = min(0.6 + 0.24 * length, 1.15)

    stations = np.arange(length - 0.4 * size, 0.1 * length, -_SPRAY_SPACING).repeat(2)
    sides = (-1) ** np.arange(len(stations))[:, None]
    feet = np.column_stack([np.interp(stations, distances, axis) for axis in bough.path.T])
    droop = rng.uniform(0.15, 1.3, sides.shape)
    headings = 0.7 * ahead + 0.65 * sides * aside - droop * UP + rng.normal(0, 0.1, feet.shape)
    spans = normalize(headings) * size * rng.uniform(0.8, 1.15, sides.shape)
    facing = UP + droop * (sides * aside + 0.6 * ahead) + rng.normal(0, 0.25, feet.shape)

    tip_feet, tip_spans = [bough.path[-1] - 0.55 * size * ahead] * 2, [0.9 * size * ahead] * 2
    tip_facing = [UP + 0.8 * aside, UP - 0.8 * aside]
    return np.vstack([feet, tip_feet]), np.vstack([spans, tip_spans]), np.vstack([facing, tip_facing])


def _tints(spans: Floats, rng: np.random.Generator) -> Floats:
    """(n, 2, 3): sprays pale towards their tips, and those that hang below the rest stay dark."""
    lift = np.clip(1.35 + normalize(spans)[:, 1], 0, 1)
    youth = np.outer(lift * rng.uniform(0.8, 1, len(spans)), (0.3, 1))
    return np.asarray(_OLD_GROWTH_TINT + youth[..., None] * (_NEW_GROWTH_TINT - _OLD_GROWTH_TINT))


def _leader(height: float) -> tuple[Floats, Floats, Floats]:
    """Three crossed sprays that make the point."""
    angles = np.radians([0, 120, 240])
    facing = np.column_stack([np.cos(angles), np.zeros(3), np.sin(angles)])
    return np.outer(height - np.array([0.45, 0.05, -0.25]), UP), np.outer([0.8, 0.6, 0.45], UP), facing
