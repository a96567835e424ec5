"""Clipping a mesh's triangles to decals' volumes."""

from typing import NamedTuple

import numpy as np

from trompe.decals.cutting.batch import COLUMNS, LOCAL, NORMAL, WEIGHTS, DecalBatch, Target, corner_weights
from trompe.decals.fading import facing_normals
from trompe.decals.lines import with_round_ends
from trompe.geometry.arrays import Bools, Floats, Ints, each_times, take_rows
from trompe.geometry.clipping import Polygons
from trompe.geometry.transforms import mirrors, normal_matrix, normalize, transform_boxes
from trompe.models.mesh import Mesh
from trompe.models.triangles import triangle_bvh

# The six planes of a decal's volume, facing in. Each has factors of x, y, z, the half size, the start and 1.
PLANES = np.array(
    [
        (1, 0, 0, 1, 0, 0),
        (-1, 0, 0, 1, 0, 0),
        (0, 1, 0, 1, 0, 0),
        (0, -1, 0, 1, 0, 0),
        (0, 0, 1, 0, -1, 0),
        (0, 0, -1, 0, 0, 1),
    ],
    np.float64,
)


class ClippedMesh(NamedTuple):
    """The polygons of one mesh that lie inside the volumes of a batch's decals.

    polygons: anticlockwise from their painted side. Each one's label is a row of the other arrays.
    decals, objects, triangles: which decal of the batch meets which triangle of `mesh`, in which object.
    backs: whether the triangle's back is the painted side.
    stray_normals: (n, 3, 3), the mesh's own normals at the corners, if the fade's normals differ from them.
    """

    mesh: Mesh
    polygons: Polygons
    decals: Ints
    objects: Ints
    triangles: Ints
    backs: Bools
    stray_normals: Floats | None

    @property
    def is_empty(self) -> bool:
        return not len(self.polygons.sizes)

    @property
    def polygon_decals(self) -> Ints:
        return self.decals[self.polygons.labels]

    @property
    def point_decals(self) -> Ints:
        return np.repeat(self.polygon_decals, self.polygons.sizes)

    def shading_normals(self, points: Floats, labels: Ints) -> Floats:
        """(n, 3) normals for lighting, at some points of the polygons with those labels."""
        if self.stray_normals is None:
            return points[:, NORMAL]
        normals = np.einsum("nc,nck->nk", corner_weights(points), self.stray_normals[labels])
        return np.asarray(np.where(self.backs[labels, None], -normals, normals))

    def facing(self, batch: DecalBatch) -> "ClippedMesh":
        """Without the polygons that face so far away that no paint lands anywhere on them."""
        which = self.point_decals
        return self.where_any(
            batch.cosines(self.polygons.points, which) > np.minimum(batch.ramps[which, 0], 0)
        )

    def where_any(self, kept: Bools) -> "ClippedMesh":
        """Only the polygons that have a point in the mask `kept`."""
        return self if kept.all() else self.where(np.logical_or.reduceat(kept, self.polygons.starts))

    def where(self, kept: Bools) -> "ClippedMesh":
        """Only the polygons in the mask `kept`."""
        return self._replace(polygons=self.polygons.take(np.flatnonzero(kept)))


def clip_mesh(batch: DecalBatch, target: Target, *, two_sided: bool) -> ClippedMesh:
    """two_sided: whether each triangle comes twice, once for each side."""
    mesh, matrices, volumes = target.mesh, target.world_from_model, batch.volumes[target.decals]
    pairs, triangles = _near_triangles(target, *volumes.bounds)
    # Both origins may be map coordinates, so they are subtracted before anything is multiplied.
    origins = np.linalg.solve(matrices[..., :3], volumes.origins[..., None] - matrices[..., 3:])
    corners = mesh.positions.take(mesh.indices.take(triangles, axis=0), axis=0)
    corners -= np.repeat(origins.mT, 3, axis=1).take(pairs, axis=0)
    local = each_times(volumes.inverses @ matrices[..., :3], np.repeat(pairs, 3), corners.reshape(-1, 3))
    local = local.T.reshape(3, -1, 3)

    first, second, third = _outside_planes(local, volumes.starts[pairs])
    touching = np.flatnonzero(first & second & third == 0)
    crossed = (first | second | third)[touching]
    # Those that need the most cuts go last, and each side has its own row.
    order = np.repeat(np.argsort(np.bitwise_count(crossed), kind="stable"), 1 + two_sided)
    touching, crossed, backs = touching[order], crossed[order], np.arange(len(order)) % (1 + two_sided) == 1
    pairs, triangles = pairs[touching], triangles[touching]

    own, normals = corner_normals(mesh, triangles, normal_matrix(matrices), pairs)
    local = np.moveaxis(local.take(touching, axis=1), 0, -1)
    points = corner_points(local, normals, backs, mirrors(matrices)[pairs])
    whole = Polygons.of_triangles(points, np.arange(len(points)))
    polygons = _clipped(whole, crossed, volumes.starts[pairs])
    if batch.are_strokes:
        polygons = with_round_ends(polygons, volumes, pairs)
    strays = None if normals is own else own
    return ClippedMesh(mesh, polygons, target.decals[pairs], target.objects[pairs], triangles, backs, strays)


def corner_points(local: Floats, normals: Floats, backs: Bools, mirrored: Bools | bool) -> Floats:
    """(n, 3, COLUMNS), anticlockwise from the side that is painted."""
    points = np.moveaxis(np.zeros((COLUMNS, len(local), 3)), 0, -1)
    points[..., LOCAL], points[..., NORMAL] = local, normals
    points[:, 1, WEIGHTS.start] = points[:, 2, WEIGHTS.start + 1] = 1
    points[np.flatnonzero(backs), :, NORMAL] *= -1
    reversed_ones = np.flatnonzero(backs != mirrored)
    points[reversed_ones] = points[reversed_ones, ::-1]
    return points


def corner_normals(mesh: Mesh, triangles: Ints, matrices: Floats, which: Ints) -> tuple[Floats, Floats]:
    """(n, 3, 3) unit vectors, twice: the mesh's own normals, and those that the angle fade uses.

    matrices: (m, 3, 3), which transform normals to the world. which: each triangle's matrix.
    """
    corners = mesh.indices.take(triangles, axis=0)
    a, b, c = mesh.positions.take(corners.T, axis=0)
    flat = normalize(each_times(matrices, which, np.cross(b - a, c - a)))
    if mesh.normals is None:
        own = np.repeat(flat[:, None], 3, axis=1)
        return own, own
    own = mesh.normals.take(corners.ravel(), axis=0).astype(np.float64)
    own = normalize(each_times(matrices, np.repeat(which, 3), own)).reshape(-1, 3, 3)
    return own, facing_normals(own, flat)


def _near_triangles(target: Target, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
    """Every (pair, triangle) where the triangle's AABB meets the pair's AABB in the world."""
    linear, translations = target.world_from_model[..., :3], target.world_from_model[:, None, :, 3]
    model_from_world = np.pad(np.linalg.inv(linear), [(0, 0), (0, 0), (0, 1)])
    centres, half_sizes = transform_boxes(model_from_world, np.stack([lows, highs], axis=1) - translations)
    return triangle_bvh(target.mesh).overlaps(centres - half_sizes, centres + half_sizes)


def _outside_planes(local: Floats, starts: Floats) -> Ints:
    """(3, n): for each corner, a bit for each of `PLANES` that it lies beyond. local: (xyz, n, corner)."""
    x, y, z = local
    starts = np.repeat(starts, 3).reshape(-1, 3)
    half_sizes = np.where(starts > 0, z, 1)
    bits = np.zeros(x.shape, np.uint8)
    for bit, beyond in enumerate(
        (-x > half_sizes, x > half_sizes, -y > half_sizes, y > half_sizes, z < starts, z > 1)
    ):
        bits |= beyond.view(np.uint8) << bit
    return bits.T


def _clipped(polygons: Polygons, crossed: Ints, starts: Floats) -> Polygons:
    """Cut each polygon by only the planes that it crosses. They come sorted by how many those are."""
    done = []
    while True:
        finished, polygons = polygons.parted(int(np.sum(crossed[polygons.labels] == 0)))
        done.append(finished)
        if not len(polygons.labels):
            return Polygons.joined(done)
        bits, near = crossed[polygons.labels], starts[polygons.labels]
        a, b, c, per_half_size, per_start, d = take_rows(PLANES, np.bitwise_count(bits ^ (bits - 1)) - 1).T
        c, d = c + per_half_size * (near > 0), d + per_half_size * (near == 0) + per_start * near
        crossed[polygons.labels] = bits & (bits - 1)
        polygons = polygons.cut(polygons.heights(np.array([a, b, c, d]).T))
