"""Grows limbs from a trunk to given tips, and thickens each by what it carries.

The furthest tips are reached first and become the boughs. Each later one forks from wherever on the tree is
cheapest. Radii follow Leonardo's rule: a limb's cross-section is about the sum of those that it feeds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.trees.curves import UP, bend, distances_along
from trompe.trees.wood import Limb

# As a share of the trunk's radius.
_TIP_RADIUS = 0.025
# How much a trunk narrows over its length, even where nothing forks from it.
_TAPER = 0.35


@dataclass(eq=False)
class _Shoot:
    """path: (k, 3). fork: the parent, and the point's index on it."""

    path: Floats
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
    trunk: Floats,
    tips: Sequence[Floats],
    *,
    trunk_radius: float,
    lowest_fork: float,
    fork_angle: float,
    crookedness: float,
    rng: np.random.Generator,
) -> list[Limb]:
    """The trunk, along its (k, 3) path, and then one limb to each tip. tips: (n, 3) arrays, taken in turn."""
    # If a metre of existing wood costs this much against a new one, the cheapest forks have that angle.
    price, height = np.cos(np.radians(fork_angle)), trunk[-1, 1]
    segment = 0.25 + height / 30
    shoots = [_Shoot(trunk)]
    # The points that may fork: where each is, and what it costs to reach.
    indices = np.flatnonzero(trunk[:-1, 1] >= lowest_fork)
    forks = [(shoots[0], int(index)) for index in indices]
    points, costs = trunk[indices], price * distances_along(trunk)[indices]
    for tip in np.concatenate([each[np.argsort(-np.hypot(each[:, 0], each[:, 2]))] for each in tips]):
        gaps = np.linalg.norm(points - tip, axis=1)
        cheapest = np.argmin(gaps + costs)
        (parent, index), start, length = forks[cheapest], points[cheapest], gaps[cheapest]
        along = normalize(parent.path[index + 1] - start)
        heading = normalize(price * 1.4 * along + 1.3 * normalize(tip - start) + 0.1 * UP)
        path = bend(start, start + 0.45 * length * heading, tip, 3 + int(length / segment))
        path[2:-1] += rng.normal(0, crookedness, path[2:-1].shape)
        shoots.append(_Shoot(path, (parent, index)))
        forks += [(shoots[-1], index) for index in range(1, len(path) - 1)]
        points = np.concatenate([points, path[1:-1]])
        costs = np.concatenate([costs, costs[cheapest] + price * distances_along(path)[1:-1]])
    return [Limb(shoot.path, trunk_radius * _thickness(shoot, len(shoots), height)) for shoot in shoots]


def _thickness(shoot: _Shoot, tips: int, height: float) -> Floats:
    shares: Floats = (shoot.tips_fed / tips) ** 0.5 * (1 - _TAPER * shoot.path[:, 1] / height)
    # Wood narrows gradually after a fork, not in one step.
    for index in range(1, len(shares)):
        shares[index] = (shares[index] + shares[index - 1]) / 2
    shares[-1] = _TIP_RADIUS
    return shares
