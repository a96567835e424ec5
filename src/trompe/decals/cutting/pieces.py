"""The pieces of a mesh's triangles that lie inside decals' volumes."""

from typing import NamedTuple

import numpy as np

from trompe.decals.cutting.beams import COLUMNS, LOCAL, NORMAL, WEIGHTS, Beams
from trompe.decals.cutting.targets import Target
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.clipping import Polygons
from trompe.geometry.transforms import mirrors, normal_matrix, normalize, transform_boxes
from trompe.models.mesh import Mesh
from trompe.models.triangles import triangle_bvh


class Pieces(NamedTuple):
    """polygons: anticlockwise from their painted side. Each one's label is a row of the other arrays.
    beams, objects, triangles: which beam meets which triangle of `mesh`, and in which object.
    backs: whether it is the triangle's back that is painted.
    """

    mesh: Mesh
    polygons: Polygons
    beams: Ints
    objects: Ints
    triangles: Ints
    backs: Bools

    @property
    def point_beams(self) -> Ints:
        return np.repeat(self.beams[self.polygons.labels], self.polygons.sizes)

    def keeping(self, kept: Bools) -> "Pieces":
        """Without the polygons none of whose points is `kept`."""
        if kept.all():
            return self
        polygons = np.flatnonzero(np.logical_or.reduceat(kept, self.polygons.starts))
        return self._replace(polygons=self.polygons.take(polygons))


def pieces_inside(beams: Beams, target: Target, *, two_sided: bool) -> Pieces:
    """two_sided: whether each triangle comes twice, once for each side."""
    mesh, matrices, volumes = target.mesh, target.world_from_model, beams.volumes[target.beams]
    pairs, triangles = _near_triangles(target, *volumes.bounds)
    # Both origins may be map coordinates, so they meet before anything is multiplied.
    model_from_world = np.linalg.inv(matrices[..., :3])
    origins = np.einsum("nij,nj->ni", model_from_world, volumes.origins - matrices[..., 3])
    corners = mesh.positions.take(mesh.indices.take(triangles, axis=0), axis=0)
    corners -= origins.take(pairs, axis=0)[:, None]
    local = corners @ (volumes.inverses @ matrices[..., :3]).mT.take(pairs, axis=0)

    outside = _outside_planes(local, volumes.starts[pairs])
    touching = np.flatnonzero(outside[0] & outside[1] & outside[2] == 0)
    if two_sided:
        touching = np.repeat(touching, 2)
    backs = np.arange(len(touching)) % 2 == 1 if two_sided else np.zeros(len(touching), bool)
    pairs, triangles = pairs[touching], triangles[touching]

    points = np.empty((len(touching), 3, COLUMNS))
    points[..., LOCAL], points[..., WEIGHTS] = local.take(touching, axis=0), np.eye(3)[:, 1:]
    normals = corner_normals(mesh, triangles) @ normal_matrix(matrices).mT.take(pairs, axis=0)
    points[..., NORMAL] = normalize(normals)
    points[backs, :, NORMAL] *= -1
    turned = backs != mirrors(matrices)[pairs]
    points[turned] = points[turned, ::-1]

    crossing = (outside[0] | outside[1] | outside[2])[touching] > 0
    whole, cut = (
        Polygons.of_triangles(points.take(each, axis=0), each)
        for each in map(np.flatnonzero, (~crossing, crossing))
    )
    polygons = Polygons.joined([whole, _clipped(cut, volumes.starts[pairs])])
    return Pieces(mesh, polygons, target.beams[pairs], target.objects[pairs], triangles, backs)


def _near_triangles(target: Target, lows: Floats, highs: Floats) -> tuple[Ints, Ints]:
    """Every (pair, triangle) where the triangle's box meets the pair's box in the world."""
    linear, places = target.world_from_model[..., :3], target.world_from_model[:, None, :, 3]
    model_from_world = np.pad(np.linalg.inv(linear), [(0, 0), (0, 0), (0, 1)])
    centres, half_sizes = transform_boxes(model_from_world, np.stack([lows, highs], axis=1) - places)
    return triangle_bvh(target.mesh).overlaps(centres - half_sizes, centres + half_sizes)


def _heights(x: Floats, y: Floats, z: Floats, starts: Floats, plane: int) -> Floats:
    """How far points of decals' spaces are inside one of the six planes round them."""
    if plane >= 4:
        return z - starts if plane == 4 else 1 - z
    return np.asarray(np.where(starts > 0, z, 1) + (x, y)[plane // 2] * (1, -1)[plane % 2])


def _outside_planes(local: Floats, starts: Floats) -> Ints:
    """(3, n): for each corner of (n, 3, 3) triangles, a bit for each plane that it lies beyond."""
    x, y, z = np.ascontiguousarray(local.T)
    bits = np.zeros(x.shape, np.uint8)
    for plane in range(6):
        bits |= (_heights(x, y, z, starts, plane) < 0).view(np.uint8) << plane
    return bits


def _clipped(polygons: Polygons, starts: Floats) -> Polygons:
    for plane in range(6):
        x, y, z = polygons.points[:, LOCAL].T
        heights = _heights(x, y, z, np.repeat(starts[polygons.labels], polygons.sizes), plane)
        polygons = polygons.cut(heights)
    return polygons


def corner_normals(mesh: Mesh, triangles: Ints) -> Floats:
    """(n, 3, 3), or (n, 1, 3) for a mesh that is shaded flat."""
    if mesh.normals is not None:
        return mesh.normals.take(mesh.indices.take(triangles, axis=0), axis=0)
    a, b, c = mesh.positions.take(mesh.indices[triangles].T, axis=0)
    return np.cross(b - a, c - a)[:, None]
