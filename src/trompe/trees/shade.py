"""The crown's shade on itself and on the wood, baked into vertex colours.

The cards are counted into a coarse grid, and each vertex looks through it at the sky in a few directions.
"""

from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.models.mesh import Mesh
from trompe.trees.curves import spiral_directions
from trompe.trees.foliage import Cards

_SKY = spiral_directions(14, lowest=-0.15)
# In cells, which are about half as wide as a card.
_STEPS = np.arange(1, 9)
# The share of a card's area that stops a ray: it is seen at a slant, is mostly clear, and leaves glow.
_CARD_OPACITY = 0.15
# Light that reaches the heart of a crown has come through leaves, so it is dim and green.
_DEEPEST_SHADE = np.array([0.3, 0.37, 0.3])
# Even the outermost leaves have the crown behind them.
_FULLY_LIT = 0.75


def shaded(mesh: Mesh, cards: Cards) -> Mesh:
    """The mesh with its colours darkened where the cards hide the sky."""
    daylight = np.minimum(_sky_seen(mesh.positions, cards) / _FULLY_LIT, 1)[:, None]
    colors = np.array(mesh.colors)
    colors[:, :3] *= _DEEPEST_SHADE + (1 - _DEEPEST_SHADE) * daylight
    return replace(mesh, colors=colors)


def _sky_seen(points: Floats, cards: Cards) -> Floats:
    """(n,) from 0 to 1, for (n, 3) points."""
    centres, areas = cards.corners.mean(axis=1), np.sum(cards.spans**2, axis=1)
    cell = 0.55 * np.sqrt(areas.mean())
    # Rays that leave the grid are clamped to its rim, which this margin keeps empty.
    low, high = centres.min(axis=0) - 2 * cell, centres.max(axis=0) + 2 * cell
    depth_per_step = np.zeros(np.ceil((high - low) / cell).astype(int) + 1)

    def cells(positions: Floats) -> Ints:
        indices = np.moveaxis((positions - low) / cell, -1, 0).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(indices), depth_per_step.shape, mode="clip"))

    np.add.at(depth_per_step.ravel(), cells(centres), _CARD_OPACITY * areas / cell**2)
    depths = [
        depth_per_step.take(cells(points[:, None] + cell * _STEPS[:, None] * ray)).sum(axis=1) for ray in _SKY
    ]
    return np.asarray(np.exp(-np.array(depths)).mean(axis=0))
