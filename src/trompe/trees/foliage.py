"""Foliage cards: squares that each show one painted spray.

Their normals are those of the crown and not of the card, so the crown shades as one soft volume. A
double-sided material would flip them into the crown on every back face, so each card has two front faces.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.material import Material
from trompe.models.mesh import Mesh
from trompe.trees.curves import unit
from trompe.trees.sprays import GRID

_CORNER_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
_BOTH_FACES = np.array([(0, 1, 2), (0, 2, 3), (2, 1, 0), (3, 2, 0)])


@dataclass(frozen=True, eq=False)
class Cards:
    """feet: (n, 3), where each twig starts.

    spans: (n, 3), from there to its tip.
    facing: (n, 3), roughly at right angles to the card.
    tints: (n, 2, 3) linear, multiplying the texture at the foot and at the tip.
    """

    feet: Floats
    spans: Floats
    facing: Floats
    tints: Floats


def foliage_mesh(
    cards: Cards, outward: Callable[[Floats], Floats], material: Material, rng: np.random.Generator
) -> Mesh:
    """`outward` gives the direction to shade by at each of the cards' (n, 4, 3) corners."""
    count = len(cards.feet)
    widths = unit(np.cross(cards.spans, cards.facing)) * np.linalg.norm(cards.spans, axis=1, keepdims=True)
    u, v = _CORNER_UVS.T[..., None]
    corners = cards.feet[:, None] + (u - 0.5) * widths[:, None] + (1 - v) * cards.spans[:, None]
    colors = np.ones((count, 4, 4), np.float32)
    colors[..., :3] = cards.tints.repeat(2, axis=1)
    cells = rng.integers(GRID, size=(count, 1, 2))
    return Mesh(
        positions=corners.reshape(-1, 3),
        indices=(4 * np.arange(count)[:, None, None] + _BOTH_FACES).reshape(-1, 3).astype(np.uint32),
        material=material,
        normals=unit(outward(corners)).reshape(-1, 3).astype(np.float32),
        uvs=(((cells + _CORNER_UVS) / GRID).reshape(-1, 2).astype(np.float32),),
        colors=colors.reshape(-1, 4),
    )
