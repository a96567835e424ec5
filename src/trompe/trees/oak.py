"""A broadleaf, made from the outside in: clumps of leaves over a lopsided dome, then limbs to carry them."""

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.model import Model
from trompe.trees.bark import furrowed_bark
from trompe.trees.branching import grow_limbs
from trompe.trees.curves import UP, spiral_directions, unit
from trompe.trees.foliage import Cards, foliage_mesh
from trompe.trees.shade import shaded
from trompe.trees.sprays import leaf_material
from trompe.trees.wood import FOOT_RING_HEIGHTS, wood_mesh

_OUTER_CLUMPS = 54
_INNER_CLUMPS = 7
_CARDS_PER_CLUMP = 30
_COOL_TINT = np.array([0.78, 0.96, 1.0])
_WARM_TINT = np.array([1.0, 1.0, 0.8])


def broadleaf(seed: int = 0) -> Model:
    """An oak-like tree about 8 m tall, standing at the origin."""
    rng = np.random.default_rng(seed)
    heart = np.array([rng.normal(0, 0.2), rng.uniform(4.0, 4.4), rng.normal(0, 0.2)])
    reach = rng.uniform((2.4, 2.8, 2.4), (3.1, 3.3, 3.1))
    clumps = heart + reach * _clump_offsets(rng)
    trunk, *branches = grow_limbs(
        _trunk_path(clumps[0], rng),
        clumps[1:],
        trunk_radius=rng.uniform(0.22, 0.27),
        lowest_fork=rng.uniform(1.5, 2.0),
        rng=rng,
    )
    cards = _cards(clumps, heart, rng)

    def outward(corners: Floats) -> Floats:
        own_clump = clumps.repeat(_CARDS_PER_CLUMP, axis=0)[:, None]
        volume = 0.7 * unit(corners - own_clump) + 0.8 * (corners - heart) / reach + 0.4 * UP
        return np.asarray(volume + 0.4 * cards.facing[:, None])

    wood = wood_mesh(trunk, branches, furrowed_bark(), rng)
    leaves = foliage_mesh(cards, outward, leaf_material(), rng)
    return Model((shaded(wood, cards), shaded(leaves, cards)), name="broadleaf")


def _clump_offsets(rng: np.random.Generator) -> Floats:
    """(n, 3) on and inside a lumpy unit dome. The first is at the top."""
    outer = unit(spiral_directions(_OUTER_CLUMPS, lowest=-0.45) + rng.normal(0, 0.1, (_OUTER_CLUMPS, 3)))
    bulges = np.sin(outer @ rng.normal(0, 2.2, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)).sum(axis=1)
    outer *= (1 + 0.08 * bulges + rng.uniform(-0.17, 0.13, _OUTER_CLUMPS))[:, None]
    outer[:, 1] /= outer[:, 1].max()
    inner = 0.5 * spiral_directions(_INNER_CLUMPS, lowest=-0.1) + rng.normal(0, 0.06, (_INNER_CLUMPS, 3))
    return np.concatenate([outer, inner])


def _trunk_path(top: Floats, rng: np.random.Generator) -> Floats:
    heights = np.concatenate([FOOT_RING_HEIGHTS, np.linspace(0.9, top[1], 19)])[:, None]
    share = heights / top[1]
    sway = np.sin(heights * rng.uniform(0.9, 1.6, 3) + rng.uniform(0, 2 * np.pi, 3)) * (1, 0, 1)
    return np.asarray(heights * UP + share**2 * top * (1, 0, 1) + 0.65 * share * (1 - share) * sway)


def _cards(clumps: Floats, heart: Floats, rng: np.random.Generator) -> Cards:
    """Each clump is a flattened ball of twigs that point outwards and turn their leaves to the light."""
    shape = (len(clumps), _CARDS_PER_CLUMP, 3)
    radii = rng.uniform(0.45, 0.9, (len(clumps), 1, 1))
    around = unit(spiral_directions(_CARDS_PER_CLUMP, lowest=-0.7) + rng.normal(0, 0.25, shape))
    centres = clumps[:, None] + around * radii * (1, 0.62, 1) * rng.uniform(0.55, 1.25, (*shape[:2], 1))

    facing = unit(around + 0.3 * UP + rng.normal(0, 0.4, shape))
    growth = around + 0.7 * unit(centres - heart) - 0.35 * UP + rng.normal(0, 0.3, shape)
    growth -= 0.65 * facing * np.sum(growth * facing, axis=-1, keepdims=True)
    spans = unit(growth) * rng.uniform(0.62, 0.92, (*shape[:2], 1))

    warmth = rng.uniform(0, 0.3) + rng.uniform(0, 0.45, radii.shape) + rng.uniform(0, 0.25, (*shape[:2], 1))
    tints = (_COOL_TINT + warmth * (_WARM_TINT - _COOL_TINT)) * rng.uniform(0.8, 1, warmth.shape)
    return Cards(
        feet=(centres - spans / 2).reshape(-1, 3),
        spans=spans.reshape(-1, 3),
        facing=facing.reshape(-1, 3),
        tints=tints.reshape(-1, 1, 3) * np.array([[0.9], [1.0]]),
    )
