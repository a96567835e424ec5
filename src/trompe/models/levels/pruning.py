"""Thinning foliage: keep one leaf of each few neighbours, and enlarge it to cover for the rest.

See Cook, Halstead, Planck and Ryu, "Stochastic Simplification of Aggregate Detail", 2007. Here the
choice is not random. Neighbours that face alike are paired, again and again. So the crown thins evenly, and a
level's leaves are all in the finer levels too.
"""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.grouping import compact_groups
from trompe.geometry.transforms import normalize
from trompe.models.levels.pieces import area_vectors, connected_pieces, first_equal, snapped, sums_by
from trompe.models.mesh import Mesh

# Fewer leaves than this are each a feature of the model.
LEAST_LEAVES = 48
# A leaf's radius is at most this share of the model's.
MAX_LEAF_RADIUS = 0.2
# A piece is closed, as a brick or a twig is, if its area vectors cancel to less than this share of its area.
LEAST_FLATNESS = 0.5
# Tiles, panes and planks face a few ways. They are not leaves if this share face along one of three axes.
MAX_ALIGNED_SHARE = 0.7
# Two leaves at right angles differ about as much as two that are this many radii apart, times the root of 2.
FACING_WEIGHT = 1.5
# Pairs are sought among this many neighbours.
GROUP = 64


class Foliage:
    """The leaves of a mesh, which may have none. centre, radius: of the sphere round the model.

    triangles: whether each is part of a leaf. centres: (k, 3), of the leaves.
    """

    def __init__(self, mesh: Mesh, centre: Floats, radius: float) -> None:
        self._sphere = centre, radius
        self._positions = positions = mesh.positions
        same = first_equal(snapped(positions))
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
        self.centres: Floats = self._centres[is_leaf]
        self._owners, self._areas = owners, areas
        self._facings = facings * (FACING_WEIGHT * radii[:, None])
        # After each halving: the area that each piece stands for, or 0.
        self._halvings = [areas * is_leaf]

    def pruned(self, halvings: int, power: float) -> tuple[Bools, Floats]:
        """Which triangles are the leaves that are left, and all positions with those leaves enlarged.

        A leaf grows by `power` of the number that it stands for. 0.5 keeps the area, which covers too much.
        """
        while len(self._halvings) <= halvings:
            self._halvings.append(self._halved(self._halvings[-1]))
        areas = self._halvings[halvings]
        growth = np.maximum(areas / self._areas, 1) ** power - 1
        offsets = self._positions - self._centres[self._pieces]
        positions = self._positions + growth[self._pieces, None] * offsets
        # Culling goes by the model's sphere, so a leaf that has grown out of it is moved back in.
        (centre, radius), excess = self._sphere, np.zeros(len(areas))
        np.maximum.at(excess, self._pieces, np.linalg.norm(positions - centre, axis=1) - radius)
        moves = normalize(centre - self._centres) * (excess * self._is_leaf)[:, None]
        return areas[self._owners] > 0, positions + moves[self._pieces]

    def _halved(self, areas: Floats) -> Floats:
        if len(leaves := np.flatnonzero(areas)) < LEAST_LEAVES:
            return areas
        kept, dropped = leaves[_pairs(self._centres[leaves], self._facings[leaves])]
        areas = areas.copy()
        areas[kept] += areas[dropped]
        areas[dropped] = 0
        return areas


def _pairs(points: Floats, facings: Floats) -> Ints:
    """(2, k): the two that are most alike, again and again, within compact groups. One may be left over."""
    groups = compact_groups(points, GROUP)
    rows, offsets, turns = np.arange(len(groups)), points[groups] - points[groups[:, :1]], facings[groups]
    lengths = (offsets**2 + turns**2).sum(axis=-1)
    costs = lengths[:, None] + lengths[..., None] - 2 * (offsets @ offsets.mT + np.abs(turns @ turns.mT))
    costs[(groups[:, None] < 0) | (groups[..., None] < 0) | np.eye(GROUP, dtype=bool)] = np.inf
    found = []
    for _ in range(GROUP // 2):
        pair = np.divmod(costs.reshape(len(groups), -1).argmin(axis=1), GROUP)
        found.append(groups[rows, pair][:, costs[rows, *pair] < np.inf])
        for taken in pair:
            costs[rows, taken] = costs[rows, :, taken] = np.inf
    # Always keeping the first would favour one side of the crown.
    return np.random.default_rng(0).permuted(np.hstack(found), axis=0)


def _are_aligned(facings: Floats) -> bool:
    sample = facings[:: len(facings) // 256 + 1]
    is_parallel = np.abs(sample @ sample.T) > 0.99
    for _ in range(3):
        is_parallel = is_parallel[:, ~is_parallel[is_parallel.sum(axis=1).argmax()]]
    return bool(is_parallel.shape[1] < (1 - MAX_ALIGNED_SHARE) * len(sample))
