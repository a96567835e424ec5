"""A conifer: whorls of sagging boughs up a straight trunk, each feathered and hung with sprays of needles."""

from collections.abc import Iterator

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.model import Model
from trompe.trees.bark import scaly_bark
from trompe.trees.curves import GOLDEN_ANGLE, UP, bend, distances_along, unit
from trompe.trees.foliage import Cards, foliage_mesh
from trompe.trees.shade import shaded
from trompe.trees.sprays import needle_material
from trompe.trees.wood import FOOT_RING_HEIGHTS, Limb, wood_mesh

_WHORLS = 17
_BOUGH_POINTS = 4
_SPRAY_SPACING = 0.21
_OLD_GROWTH_TINT = np.array([0.36, 0.46, 0.46])
_NEW_GROWTH_TINT = np.array([1.0, 1.0, 0.8])


def conifer(seed: int = 0) -> Model:
    """A spruce-like tree about 11 m tall, standing at the origin."""
    rng = np.random.default_rng(seed)
    height = rng.uniform(10.0, 11.4)
    heights = np.concatenate([FOOT_RING_HEIGHTS, np.linspace(1.1, height, 10)])
    trunk = Limb(heights[:, None] * UP, 0.008 + rng.uniform(0.18, 0.22) * (1 - heights / height))
    boughs = list(_boughs(height, rng))

    sprays = [*(_sprays(bough, rng) for bough in boughs), _leader(height)]
    feet, spans, facing = (np.concatenate(part) for part in zip(*sprays, strict=True))
    cards = Cards(feet, spans, facing, _tints(spans, rng))

    def outward(corners: Floats) -> Floats:
        from_trunk = unit(corners * (1, 0, 1) + 0.05 * UP)
        return np.asarray(from_trunk + 0.15 * UP + 0.75 * unit(facing)[:, None])

    wood = wood_mesh(trunk, boughs, scaly_bark(), rng)
    needles = foliage_mesh(cards, outward, needle_material(), rng)
    return Model((shaded(wood, cards), shaded(needles, cards)), name="conifer")


def _boughs(height: float, rng: np.random.Generator) -> Iterator[Limb]:
    """Young boughs at the top are short and rise; old ones sag, and lift again at the tip."""
    lowest, longest, sag = rng.uniform(2.1, 2.6), rng.uniform(1.9, 2.6), rng.uniform(0.45, 0.7)
    for whorl, age in enumerate(np.linspace(0, 1, _WHORLS) ** 1.3):
        count = round(5 + 3 * age**0.6)
        whorl_length = (0.18 + longest * age**0.86) * rng.uniform(0.92, 1.06)
        for angle in (
            GOLDEN_ANGLE * whorl + 2 * np.pi * (np.arange(count) + rng.normal(0, 0.15, count)) / count
        ):
            length = whorl_length * rng.uniform(0.8, 1.08)
            foot = UP * (np.interp(age, (0, 1), (height - 0.25, lowest)) + rng.normal(0, 0.04 + 0.04 * age))
            level = length * np.array([np.cos(angle), 0, np.sin(angle)])
            rise = length * UP * (0.55 * (1 - age) ** 4 - 0.55 * sag * age**0.5 + rng.normal(0, 0.04))
            path = bend(
                foot, foot + 0.6 * level + rise - 0.08 * length * UP, foot + level + rise, _BOUGH_POINTS
            )
            yield Limb(path, np.linspace(0.006 + 0.01 * length, 0.004, _BOUGH_POINTS))


def _sprays(bough: Limb, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Feet, spans and facings, each (n, 3): a roof of sprays along the bough, a crossed pair at its tip."""
    distances = distances_along(bough.path)
    length = distances[-1]
    ahead = unit(bough.path[-1] - bough.path[-2])
    aside = unit(np.cross(ahead, UP))
    size = min(0.48 + 0.22 * length, 0.85)

    stations = np.arange(length - 0.4 * size, 0, -_SPRAY_SPACING).repeat(2)
    sides = (-1) ** np.arange(len(stations))[:, None]
    feet = np.column_stack([np.interp(stations, distances, axis) for axis in bough.path.T])
    droop = rng.uniform(0.15, 1.05, sides.shape)
    headings = 0.8 * ahead + 0.65 * sides * aside - droop * UP + rng.normal(0, 0.1, feet.shape)
    spans = unit(headings) * size * rng.uniform(0.8, 1.15, sides.shape)
    facing = UP + droop * (sides * aside + 0.6 * ahead) + rng.normal(0, 0.25, feet.shape)

    tip_feet, tip_spans = [bough.path[-1] - 0.55 * size * ahead] * 2, [0.9 * size * ahead] * 2
    tip_facing = [UP + 0.8 * aside, UP - 0.8 * aside]
    return np.vstack([feet, tip_feet]), np.vstack([spans, tip_spans]), np.vstack([facing, tip_facing])


def _tints(spans: Floats, rng: np.random.Generator) -> Floats:
    """(n, 2, 3): sprays pale towards their tips, and those that hang below the rest stay dark."""
    lift = np.clip(1.35 + unit(spans)[:, 1], 0, 1)
    youth = np.outer(lift * rng.uniform(0.8, 1, len(spans)), (0.3, 1))
    return np.asarray(_OLD_GROWTH_TINT + youth[..., None] * (_NEW_GROWTH_TINT - _OLD_GROWTH_TINT))


def _leader(height: float) -> tuple[Floats, Floats, Floats]:
    """Three crossed sprays that make the spire."""
    angles = np.radians([0, 120, 240])
    facing = np.column_stack([np.cos(angles), np.zeros(3), np.sin(angles)])
    return np.outer(height - np.array([0.3, 0.0, -0.25]), UP), np.outer([0.6, 0.45, 0.32], UP), facing
