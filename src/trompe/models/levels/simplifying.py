"""Simplifying a surface by collapsing edges, many at a time.

A collapse moves one end of an edge onto the other, so no vertex is ever made or changed. Its cost is a
quadric error that counts attributes too: Hoppe, "New Quadric Metric for Simplifying Meshes with Appearance
Attributes", 1999. Each pass makes the cheapest collapses that share no triangle.

Vertices at the same position are one *point*, and move together. So seams and hard edges stay closed.
"""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.rasterizing import signed_areas
from trompe.geometry.transforms import normalize
from trompe.models.levels.pieces import area_vectors, connected_pieces, first_equal, snapped, sums_by
from trompe.models.mesh import Mesh

# What a slide of the texture costs, beside the same move of the surface.
UV_WEIGHT = 0.25
# A change of 1 in a normal or a colour costs as much as a move by this many short edges.
NORMAL_WEIGHT, COLOR_WEIGHT = 0.25, 4.0
# An open border is held in place this much more firmly than a surface.
BORDER_WEIGHT = 4.0
# A triangle may not turn further than the angle of this cosine.
LEAST_COSINE = 0.25
# Normals that are nearer than this are not a hard edge.
SMOOTH_COSINE = 0.99
# Passes stop once one removes less than this share of the triangles.
LEAST_PROGRESS = 0.02
# How often a pass looks for more collapses that fit between those that it has chosen.
ROUNDS = 3


class Simplifier:
    """Simplifies some (m, 3) `triangles` of a mesh, further at each call.

    freedom: for each vertex, what the tolerance is multiplied by. One with 0 stays.
    moves: more attributes, in the units of the positions, with a row for each of the mesh's `origins`.
    """

    def __init__(self, mesh: Mesh, triangles: Ints, freedom: Floats, moves: Floats | None = None) -> None:
        positions = mesh.positions - mesh.positions.mean(axis=0)
        self._points = first_equal(snapped(positions))
        self._triangles = self._whole(_welded(mesh)[triangles])
        self._places = np.column_stack([positions, np.ones(len(positions))])
        self._freedom = freedom
        if len(self._triangles):
            self._attributes = _attributes(mesh, self._triangles)
            if moves is not None:
                self._attributes = np.hstack([self._attributes, moves[mesh.origins]])
            self._quadrics = self._first_quadrics()

    def within(self, tolerance: float) -> Ints:
        """The triangles that are left once the surface has moved by up to about that distance."""
        while count := len(self._triangles):
            self._collapse(tolerance)
            if len(self._triangles) > (1 - LEAST_PROGRESS) * count:
                break
        return self._triangles

    def _whole(self, triangles: Ints) -> Ints:
        a, b, c = self._points[triangles].T
        return triangles.compress((a != b) & (b != c) & (c != a), axis=0)

    def _first_quadrics(self) -> Floats:
        """A row for each vertex: a 4x4 quadric, 4 terms for each attribute's gradient, and the area."""
        triangles, count = self._triangles, len(self._places)
        corners, values = self._places[triangles, :3], self._attributes[triangles]
        vectors = area_vectors(corners)
        areas, normals = np.linalg.norm(vectors, axis=1), normalize(vectors)
        edges = np.roll(corners, -1, axis=1) - corners
        inward = np.cross(normals[:, None], edges)
        slopes = np.roll(inward, -1, axis=1).mT @ values / np.maximum(2 * areas, 1e-30)[:, None, None]
        gradients = np.concatenate([slopes, values[:, :1] - corners[:, :1] @ slopes], axis=1)
        planes = np.dstack([_planes(normals, corners[:, 0])[..., None], gradients])
        rows = np.column_stack(
            [(planes @ planes.mT).reshape(-1, 16), gradients.reshape(len(areas), -1), np.ones(len(areas))]
        )
        rows *= areas[:, None]
        quadrics = sum(sums_by(corner, rows, count) for corner in triangles.T)
        assert isinstance(quadrics, np.ndarray)

        # A plane that stands on each border or seam keeps it from sliding across the surface.
        ends = np.roll(triangles, -1, axis=1)
        is_open = _uses(triangles.ravel(), ends.ravel(), count).reshape(-1, 3) == 1
        walls = _planes(normalize(inward[is_open]), corners[is_open])
        weights = BORDER_WEIGHT * np.minimum((edges**2).sum(axis=2), areas[:, None])[is_open]
        rows = (walls[:, :, None] * walls[:, None]).reshape(-1, 16) * weights[:, None]
        for vertices in (triangles[is_open], ends[is_open]):
            quadrics[:, :16] += sums_by(vertices, rows, count)
        return quadrics

    def _collapse(self, tolerance: float) -> None:
        triangles, points, count = self._triangles, self._points, len(self._points)
        starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
        # A move takes a vertex to a neighbour. A collapse is all the moves from one point to another.
        movers, goals = np.divmod(np.unique([starts * count + ends, ends * count + starts]), count)
        keys, collapse_of = np.unique(points[movers] * count + points[goals], return_inverse=True)
        sources, targets = np.divmod(keys, count)
        areas = np.bincount(collapse_of, self._quadrics[movers, -1])
        # Rounding can make a cost negative, which would move even a vertex that has no freedom.
        costs = np.bincount(collapse_of, self._errors(movers, goals)).clip(0) / np.maximum(areas, 1e-300)

        # Each vertex of the point needs a neighbour to go to, or else a seam would tear.
        vertices_at = np.bincount(points[np.unique(starts)], minlength=count)
        moved = np.bincount(np.unique(collapse_of * count + movers) // count)
        is_allowed = (moved == vertices_at[sources]) & (moved == np.bincount(collapse_of))
        limits = (tolerance * self._freedom[sources]) ** 2
        allowed = np.flatnonzero(is_allowed & (costs < limits))
        # Equal costs, as on a plane, are shuffled. In order, each would wait for its neighbour.
        allowed = np.random.default_rng(0).permutation(allowed)
        allowed = allowed[np.argsort(np.rint(costs[allowed] / limits[allowed] * 64), kind="stable")]
        cheapest = allowed[np.sort(np.unique(sources[allowed], return_index=True)[1])]

        chosen = np.zeros(len(keys), bool)
        chosen[cheapest[self._independent(sources[cheapest], targets[cheapest])]] = True
        movers, goals = movers[chosen[collapse_of]], goals[chosen[collapse_of]]
        np.add.at(self._quadrics, goals, self._quadrics[movers])
        renamed = np.arange(count)
        renamed[movers] = goals
        self._triangles = self._whole(renamed[triangles])

    def _errors(self, movers: Ints, goals: Ints) -> Floats:
        places, values = self._places, self._attributes
        gradient_terms = (places[:, :, None] * values[:, None]).reshape(len(places), -1)
        squares = (places[:, :, None] * places[:, None]).reshape(-1, 16)
        terms = np.column_stack([squares, -2 * gradient_terms, (values**2).sum(axis=1)])
        batches = [slice(start, start + (1 << 14)) for start in range(0, len(movers), 1 << 14)]
        return np.concatenate(
            [np.einsum("ij,ij->i", self._quadrics[movers[some]], terms[goals[some]]) for some in batches]
        )

    def _independent(self, sources: Ints, targets: Ints) -> Bools:
        """Of collapses from distinct points, the best first: some that share no triangle and flip none."""
        corners, count, last = self._points[self._triangles], len(self._points), len(sources)
        target_of, ranks = np.arange(count), np.full(count, last)
        target_of[sources], ranks[sources] = targets, np.arange(last)
        for turn in range(3):
            a, b, c = np.roll(corners, turn, axis=1).T
            turning = (ranks[a] < last) & (target_of[a] != b) & (target_of[a] != c)
            before, after = (
                normalize(area_vectors(self._places[np.column_stack([first, b, c])[turning], :3]))
                for first in (a, target_of[a])
            )
            ranks[a[turning][((before * after).sum(axis=1) < LEAST_COSINE) & before.any(axis=1)]] = last

        chosen = np.zeros(count, bool)
        for _ in range(ROUNDS):
            best_near = np.full(count, last)
            np.minimum.at(best_near, corners.ravel(), ranks[corners].min(axis=1).repeat(3))
            chosen |= (ranks == best_near) & (ranks < last)
            ranks[corners[chosen[corners].any(axis=1)]] = last
        return np.asarray(chosen[sources])


def _welded(mesh: Mesh) -> Ints:
    """For each vertex, the first that looks the same. Exporters split many for no visible reason."""
    given = [each.round(4) for each in (mesh.colors, *mesh.uvs) if each is not None]
    alike = first_equal(np.hstack([snapped(mesh.positions), *given]))
    if mesh.normals is None:
        return alike
    is_smooth = (mesh.normals * mesh.normals[alike]).sum(axis=1) > SMOOTH_COSINE
    return np.where(is_smooth, alike, first_equal(np.column_stack([alike, mesh.normals.round(2)])))


def _attributes(mesh: Mesh, triangles: Ints) -> Floats:
    """(n, k), each scaled so that an error in it is a distance."""
    corners = mesh.positions[triangles]
    edge = np.median(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).min(axis=1))
    columns = [np.zeros((len(mesh.positions), 1))]
    for values, weight in ((mesh.normals, NORMAL_WEIGHT), (mesh.colors, COLOR_WEIGHT)):
        if values is not None:
            columns.append(values * (weight * edge))
    if uv_sets := sorted({texture.uv_set for texture in mesh.material.textures}):
        # A twig and a trunk may each have the whole texture.
        pieces = connected_pieces(triangles, len(mesh.positions))
        owners, count = pieces[triangles[:, 0]], int(pieces.max()) + 1
        areas = np.bincount(owners, np.linalg.norm(area_vectors(corners), axis=1), count)
        for uvs in (mesh.uvs[index] for index in uv_sets):
            uv_areas = np.bincount(owners, np.abs(signed_areas(uvs[triangles])), count)
            # A palette's UVs have no area, and any change in them is a change of colour.
            metres = np.sqrt(areas / np.maximum(uv_areas, 1e-4))
            columns.append(uvs * (UV_WEIGHT * metres[pieces, None]))
    return np.hstack(columns[1:] or columns, dtype=np.float64)


def _planes(normals: Floats, through: Floats) -> Floats:
    return np.column_stack([normals, -(normals * through).sum(axis=1)])


def _uses(starts: Ints, ends: Ints, count: int) -> Ints:
    """For each edge, how many there are between the same two vertices."""
    keys = np.minimum(starts, ends) * count + np.maximum(starts, ends)
    _, which, uses = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(uses[which])
