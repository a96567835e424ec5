"""Foliage cards: squares that each show one painted spray.

Their normals are those of the crown and not of the card, so the crown shades as one soft volume. A
double-sided material would flip them into the crown on every back face, so each card has two front faces.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.models.material import Material
from trompe.models.mesh import Mesh
from trompe.trees.curves import UP
from trompe.trees.sprays import GRID
from trompe.trees.wood import Limb

_CORNER_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
_BOTH_FACES = np.array([(0, 1, 2), (0, 2, 3), (2, 1, 0), (3, 2, 0)])
_TWIGS_PER_LIMB = 3


class Cards(NamedTuple):
    """corners: (n, 4, 3), the two at the twig's foot first. normals: likewise, of any length.

    tints: (n, 2, 3) linear, multiplying the texture at the foot and at the tip.
    """

    corners: Floats
    normals: Floats
    tints: Floats

    @property
    def spans(self) -> Floats:
        """(n, 3), from each twig's foot to its tip."""
        return np.asarray(self.corners[:, 3] - self.corners[:, 0])


def corners_of(feet: Floats, spans: Floats, facing: Floats) -> Floats:
    """(..., 4, 3) of squares. facing: roughly at right angles to each."""
    widths = normalize(np.cross(spans, facing)) * np.linalg.norm(spans, axis=-1, keepdims=True)
    u, v = _CORNER_UVS.T[..., None]
    corners = feet[..., None, :] + (u - 0.5) * widths[..., None, :] + (1 - v) * spans[..., None, :]
    # A bush's lowest twigs rest on the ground.
    return np.asarray(corners - UP * corners[..., 1:2].min(axis=-2, keepdims=True).clip(max=0))


def twig_cards(limbs: Sequence[Limb], leaves: Cards, rng: np.random.Generator) -> Cards:
    """Cards for a bare tree. They grow along the outer half of each limb, and hang as its `leaves` would."""
    halves = [limb.path[(len(limb.path) - 1) // 2 :] for limb in limbs[1:]]
    segments = np.concatenate([np.stack([half[:-1], half[1:]], axis=1) for half in halves])
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1).cumsum()
    # Even steps along the wood, since twigs that bunch look like nests.
    count = _TWIGS_PER_LIMB * len(limbs)
    chosen = np.searchsorted(lengths, (np.arange(count) + 0.5) * lengths[-1] / count)
    before, tips = segments[chosen].swapaxes(0, 1)
    feet = tips + (before - tips) * rng.uniform(0, 1, (count, 1))
    hang = normalize(leaves.spans).mean(axis=0)
    headings = normalize(normalize(tips - before) + hang + rng.normal(0, 0.5, (count, 3)))
    spans = headings * np.linalg.norm(leaves.spans, axis=1).mean() * rng.uniform(0.7, 1.1, (count, 1))
    corners = corners_of(feet, spans, rng.normal(size=(count, 3)))
    normals = normalize(corners - tips.mean(axis=0)) + 0.6 * UP
    return Cards(corners, normals, rng.uniform(0.75, 1, (count, 1, 1)) * np.ones((2, 3)))


def foliage_mesh(cards: Cards, material: Material, rng: np.random.Generator) -> Mesh:
    count = len(cards.corners)
    colors = np.ones((count, 4, 4), np.float32)
    colors[..., :3] = cards.tints.repeat(2, axis=1)
    cells = rng.integers(GRID, size=(count, 1, 2))
    return Mesh(
        positions=cards.corners.reshape(-1, 3),
        indices=(4 * np.arange(count)[:, None, None] + _BOTH_FACES).reshape(-1, 3).astype(np.uint32),
        material=material,
        normals=normalize(cards.normals).reshape(-1, 3).astype(np.float32),
        uvs=(((cells + _CORNER_UVS) / GRID).reshape(-1, 2).astype(np.float32),),
        colors=colors.reshape(-1, 4),
    )
