"""Lifting a moving camera over the hills that lie between its keyframes."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.terrain import Terrain

# Between two keyframes, it keeps this share of the lower one's height above the ground.
CLEARANCE = 0.75
# The ground is sampled this often on each leg, and at most about so often in all.
_SAMPLES, _MOST_SAMPLES = 256, 20_000


def lifts_over(
    terrain: Terrain, position_at: Callable[[float], Floats], stops: Floats
) -> tuple[Floats, Floats]:
    """(n,) times, and the metres to add at each. They are 0 at `stops`, and change gently between them."""
    shares = np.linspace(0, 1, int(np.clip(_MOST_SAMPLES / len(stops), 4, _SAMPLES)))
    inner, at = shares[1:-1, None], shares[:-1]
    # For each sample, a hump that has its top there and spans the whole leg.
    humps = np.sin(np.minimum(at / inner, (1 - at) / (1 - inner)) * np.pi / 2) ** 2
    times, lifts = [], []
    for start, end in pairwise(stops):
        x, y, z = np.array([position_at(time) for time in start + shares * (end - start)]).T
        heights = y - terrain.height_at(x, z)
        lacking = np.maximum(CLEARANCE * min(heights[0], heights[-1]) - heights[1:-1], 0)
        times.append(start + at * (end - start))
        lifts.append((lacking[:, None] * humps).max(axis=0))
    return np.concatenate([*times, stops[-1:]]), np.concatenate([*lifts, [0]])
