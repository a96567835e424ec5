"""Grows limbs from a trunk to given tips, and thickens each by what it carries.

The furthest tips are reached first and become the boughs. Each later one forks from wherever on the tree is
cheapest. Radii follow Leonardo's rule: a limb's cross-section is about the sum of those that it feeds.
"""

from dataclasses import dataclass, field

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.trees.curves import UP, bend, distances_along, unit
from trompe.trees.wood import Limb

# What a metre of existing wood costs against a new one; also the cosine of the typical fork's angle.
_SHARED_WOOD_COST = 0.66
_SEGMENT_METRES = 0.38
_CROOKEDNESS = 0.045
_TIP_RADIUS = 0.008


@dataclass(eq=False)
class _Shoot:
    """path: (k, 3). costs: (k,) of forking at each point. fork: the parent, and the point's index on it."""

    path: Floats
    costs: Floats
    fork: "tuple[_Shoot, int] | None" = None
    tips_fed: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.tips_fed = np.ones(len(self.path))
        fork = self.fork
        while fork:
            parent, index = fork
            parent.tips_fed[: index + 1] += 1
            fork = parent.fork


def grow_limbs(
    trunk: Floats, tips: Floats, *, trunk_radius: float, lowest_fork: float, rng: np.random.Generator
) -> list[Limb]:
    """The trunk, along its (k, 3) path, and then one limb to each of the (n, 3) tips."""
    costs = np.where(trunk[:, 1] < lowest_fork, np.inf, _SHARED_WOOD_COST * distances_along(trunk))
    shoots = [_Shoot(trunk, costs)]
    for tip in tips[np.argsort(-np.hypot(tips[:, 0], tips[:, 2]))]:
        shoots.append(_fork_towards(tip, shoots, rng))
    return [Limb(shoot.path, _radii(shoot.tips_fed / len(shoots), trunk_radius)) for shoot in shoots]


def _fork_towards(tip: Floats, shoots: list[_Shoot], rng: np.random.Generator) -> _Shoot:
    forks = [(shoot, index) for shoot in shoots for index in range(1, len(shoot.path) - 1)]
    gaps = np.linalg.norm(np.concatenate([shoot.path[1:-1] for shoot in shoots]) - tip, axis=1)
    cheapest = np.argmin(gaps + np.concatenate([shoot.costs[1:-1] for shoot in shoots]))
    (parent, index), length = forks[cheapest], gaps[cheapest]

    start = parent.path[index]
    heading = unit(unit(parent.path[index + 1] - start) + 1.3 * unit(tip - start) + 0.1 * UP)
    path = bend(start, start + 0.45 * length * heading, tip, 3 + int(length / _SEGMENT_METRES))
    path[2:-1] += rng.normal(0, _CROOKEDNESS, path[2:-1].shape)
    return _Shoot(path, parent.costs[index] + _SHARED_WOOD_COST * distances_along(path), (parent, index))


def _radii(share_of_tips: Floats, trunk_radius: float) -> Floats:
    radii = trunk_radius * share_of_tips**0.55
    # Wood narrows gradually after a fork, not in one step.
    for index in range(1, len(radii)):
        radii[index] = (radii[index] + radii[index - 1]) / 2
    radii[-1] = _TIP_RADIUS
    return radii
