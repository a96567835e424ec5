"""Thinning foliage: keep one leaf of each few neighbours, and enlarge it to cover for the rest.

See Cook, Halstead, Planck and Ryu, "Stochastic Simplification of Aggregate Detail", 2007. Here the choice is not
random. Neighbours are paired again and again, so the crown thins evenly and each level's leaves are also in the last.
"""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.grouping import compact_groups
from trompe.models.levels.pieces import area_vectors, connected_pieces, first_equal, sums_by
from trompe.models.mesh import Mesh

# Fewer leaves than this are each a feature of the model.
LEAST_LEAVES = 48
# A leaf's radius is at most this share of the model's.
MAX_LEAF_RADIUS = 0.2
# A piece is closed, as a brick or a twig is, if its area vectors cancel to less than this share of its area.
LEAST_FLATNESS = 0.5
# Tiles, panes and planks face a few ways. They are not leaves if this share face along one of three axes.
MAX_ALIGNED_SHARE = 0.7


class Foliage:
    """The leaves of a mesh, which may have none. radius: the model's.

    triangles: whether each is part of a leaf.
    """

    def __init__(self, mesh: Mesh, radius: float) -> None:
        self._positions = positions = mesh.positions
        same = first_equal(positions)
        self._pieces = pieces = connected_pieces(same[mesh.indices], len(positions))[same]
        count, owners, corners = int(pieces.max()) + 1, pieces[mesh.indices[:, 0]], positions[mesh.indices]
        vectors = area_vectors(corners)
        triangle_areas = np.linalg.norm(vectors, axis=1)
        areas = np.maximum(np.bincount(owners, triangle_areas, count), 1e-300)
        self._centres = sums_by(pieces, positions, count) / np.bincount(pieces).clip(1)[:, None]
        radii = np.zeros(count)
        np.maximum.at(radii, pieces, np.linalg.norm(positions - self._centres[pieces], axis=1))

        is_leaf = (radii > 0) & (radii < MAX_LEAF_RADIUS * radius)
        facings = sums_by(owners, vectors, count) / areas[:, None]
        if mesh.material.alpha_mode == "opaque" or mesh.material.base_color_texture is None:
            is_leaf &= (np.linalg.norm(facings, axis=1) > LEAST_FLATNESS) & mesh.material.double_sided
        if is_leaf.sum() < LEAST_LEAVES or _are_aligned(facings[is_leaf]):
            is_leaf[:] = False
        self._is_leaf = is_leaf
        self.triangles: Bools = is_leaf[owners]
        self._owners = owners
        # For each halving: the share of the leaves' area that is left, and which pieces.
        self._halvings = [(1.0, is_leaf)]
        self._areas = areas

    def pruned(self, halvings: int, power: float) -> tuple[Bools, Floats]:
        """Which triangles are the leaves that are left, and all positions with those leaves enlarged.

        A leaf grows by `power` of the number that it stands for. 0.5 keeps the area, which covers too much.
        """
        while len(self._halvings) <= halvings:
            self._halve()
        share, kept = self._halvings[halvings]
        growth = np.where(self._is_leaf, share**-power - 1, 0)[self._pieces, None]
        return kept[self._owners], self._positions + growth * (self._positions - self._centres[self._pieces])

    def _halve(self) -> None:
        share, kept = self._halvings[-1]
        if len(leaves := np.flatnonzero(kept)) >= LEAST_LEAVES:
            kept = np.zeros_like(kept)
            kept[leaves[_one_of_each_pair(self._centres[leaves])]] = True
            share = self._areas[kept].sum() / self._areas[self._is_leaf].sum()
        self._halvings.append((float(share), kept))


def _one_of_each_pair(points: Floats) -> Ints:
    """Pairs are the nearest two, again and again, within compact groups."""
    size = 16
    groups = compact_groups(points, size)
    groups = np.where(groups < 0, groups[:, :1], groups)
    members, rows = points[groups], np.arange(len(groups))
    distances = np.linalg.norm(members[:, :, None] - members[:, None], axis=-1)
    distances[:, np.arange(size), np.arange(size)] = np.inf
    chosen, random = [], np.random.default_rng(0)
    for _ in range(size // 2):
        pair = np.divmod(distances.reshape(len(groups), -1).argmin(axis=1), size)
        # Always taking the first would favour one side of the crown, and one of two crossed quads.
        chosen.append(groups[rows, np.where(random.random(len(groups)) < 0.5, *pair)])
        for taken in pair:
            distances[rows, taken] = distances[rows, :, taken] = np.inf
    return np.unique(chosen)


def _are_aligned(facings: Floats) -> bool:
    sample = facings[:: len(facings) // 256 + 1]
    is_parallel = np.abs(sample @ sample.T) > 0.99
    for _ in range(3):
        is_parallel = is_parallel[:, ~is_parallel[is_parallel.sum(axis=1).argmax()]]
    return bool(is_parallel.shape[1] < (1 - MAX_ALIGNED_SHARE) * len(sample))
