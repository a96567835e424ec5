"""A rounded crown, made from the outside in: clumps of leaves over a lumpy egg, then limbs to carry them."""

from dataclasses import dataclass

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.trees.branching import grow_limbs
from trompe.trees.curves import GOLDEN_ANGLE, UP, bend, spiral_directions
from trompe.trees.foliage import Cards, corners_of
from trompe.trees.wood import Limb, foot_heights

# One clump in this many is inside the crown.
_INNER_SHARE = 7
_TWIGS_PER_CLUMP = 3
_COOL_TINT = np.array([0.78, 0.96, 1.0])
_WARM_TINT = np.array([1.0, 1.0, 0.8])


@dataclass(frozen=True, kw_only=True)
class Dome:
    """Lengths are metres.

    crown, clump: half the width and half the height, of the egg and of a clump of leaves on it.
    taper: how much narrower the top of the crown is than its middle, as a share.
    fork_angle: degrees between a typical limb and its parent.
    crookedness: how far limbs stray from a smooth curve.
    cards: in each clump. droop: how far they hang; below 0 they rise.
    stubs: how many dead branches are left below the crown.
    """

    height: float
    crown: tuple[float, float]
    taper: float
    trunk_radius: float
    lowest_fork: float
    fork_angle: float
    crookedness: float
    clumps: int
    clump: tuple[float, float]
    cards: int
    card_size: float
    droop: float
    stubs: int = 0

    def grow(self, rng: np.random.Generator) -> tuple[list[Limb], Cards]:
        """The limbs, of which the first is the trunk, and the leaves."""
        radii = np.take(self.crown, (0, 1, 0)) * rng.uniform(0.92, 1.08, 3)
        heart = rng.normal(0, 0.06, 3) * radii + UP * (self.height - radii[1] - 1.5 * self.clump[1])
        clumps = heart + radii * self._offsets(rng)
        clump_radii = np.take(self.clump, (0, 1, 0)) * rng.uniform(0.7, 1.3, (self.clumps, 1, 1))
        outward = normalize(clumps - heart)[:, None] + rng.normal(0, 0.9, (self.clumps, _TWIGS_PER_CLUMP, 3))
        twig_ends = clumps[:, None] + 0.85 * clump_radii * normalize(outward)
        for tips in (clumps, twig_ends):
            tips[..., 1] = tips[..., 1].clip(min=self.clump[1] / 2)
        limbs = grow_limbs(
            self._trunk_path(clumps[0], rng),
            [clumps[1:], twig_ends.reshape(-1, 3)],
            trunk_radius=self.trunk_radius * rng.uniform(0.92, 1.08),
            lowest_fork=self.lowest_fork * rng.uniform(0.85, 1.05),
            fork_angle=self.fork_angle,
            crookedness=self.crookedness,
            rng=rng,
        )
        return limbs + self._stubs(limbs[0], rng), self._cards(
            clumps[:, None], clump_radii, heart, radii, rng
        )

    def _offsets(self, rng: np.random.Generator) -> Floats:
        """(n, 3) on and inside a lumpy unit egg. The first is at the top."""
        inner = spiral_directions(self.clumps // _INNER_SHARE, lowest=-0.3)
        outer = spiral_directions(self.clumps - len(inner), lowest=-0.8)
        outer = normalize(outer + rng.normal(0, 0.09, outer.shape))
        bulges = np.sin(outer @ rng.normal(0, 2.2, (3, 4)) + rng.uniform(0, 2 * np.pi, 4)).sum(axis=1)
        outer *= (1 + 0.07 * bulges + rng.uniform(-0.22, 0.12, len(outer)))[:, None]
        outer[:, 1] /= np.where(outer[:, 1] > 0, outer[:, 1].max(), 1.05)
        outer[0] = outer[0] * (0.5, 0, 0.5) + UP
        offsets = np.concatenate([outer, 0.5 * inner + rng.normal(0, 0.06, inner.shape)])
        offsets[:, ::2] *= 1 - self.taper * offsets[:, 1:2]
        return offsets

    def _trunk_path(self, top: Floats, rng: np.random.Generator) -> Floats:
        foot = foot_heights(self.trunk_radius)
        heights = np.concatenate([foot, np.linspace(foot[-1], top[1], 25)[1:]])[:, None]
        share = heights / top[1]
        sway = np.sin(share * rng.uniform(6, 11, 3) + rng.uniform(0, 2 * np.pi, 3)) * (1, 0, 1)
        bent = share**2 * top * (1, 0, 1) + 16 * self.crookedness * share**1.5 * (1 - share) * sway
        return np.asarray(heights * UP + bent)

    def _stubs(self, trunk: Limb, rng: np.random.Generator) -> list[Limb]:
        stubs = []
        for index, height in enumerate(self.lowest_fork * rng.uniform(0.55, 1, self.stubs)):
            foot = np.array([np.interp(height, trunk.path[:, 1], axis) for axis in trunk.path.T])
            length, angle = rng.uniform(0.4, 1.5), GOLDEN_ANGLE * index
            level = length * np.array([np.cos(angle), 0, np.sin(angle)])
            path = bend(foot, foot + level / 2 + 0.1 * UP, foot + level + rng.normal(0, 0.15, 3), 4)
            stubs.append(Limb(path, np.linspace(0.03, 0.012, 4)))
        return stubs

    def _cards(
        self, clumps: Floats, clump_radii: Floats, heart: Floats, radii: Floats, rng: np.random.Generator
    ) -> Cards:
        """Each clump is a ball of twigs that point outwards and turn their leaves to the light."""
        shape, one_each = (self.clumps, self.cards, 3), (self.clumps, self.cards, 1)
        around = normalize(spiral_directions(self.cards, lowest=-0.7) + rng.normal(0, 0.25, shape))
        centres = clumps + around * clump_radii * rng.uniform(0.5, 1.2, one_each)

        facing = normalize(around + 0.3 * UP + rng.normal(0, 0.4, shape))
        growth = around + 0.7 * normalize(centres - heart) + rng.normal(0, 0.3, shape)
        growth -= 0.65 * facing * np.sum(growth * facing, axis=-1, keepdims=True)
        spans = normalize(growth - self.droop * UP) * self.card_size * rng.uniform(0.8, 1.2, one_each)
        corners = corners_of(centres - spans / 2, spans, facing)
        volume = 0.7 * normalize(corners - clumps[:, None]) + 0.8 * (corners - heart) / radii + 0.4 * UP

        warmth = (
            rng.uniform(0, 0.3) + rng.uniform(0, 0.45, (self.clumps, 1, 1)) + rng.uniform(0, 0.25, one_each)
        )
        tints = (_COOL_TINT + warmth * (_WARM_TINT - _COOL_TINT)) * rng.uniform(0.8, 1, one_each)
        return Cards(
            corners.reshape(-1, 4, 3),
            (volume + 0.4 * facing[:, :, None]).reshape(-1, 4, 3),
            tints.reshape(-1, 1, 3) * np.array([[0.9], [1.0]]),
        )
