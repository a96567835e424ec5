"""The vertices of triangles that lie just over a part's own, and move as those do.

Each vertex is interpolated from three of the part's, and so are its morph targets. Skinning is not linear, so
a new vertex inside a triangle that bends would sink in or float off. Those triangles are therefore copied
whole, and their picture gets a transparent border.
"""

from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.decals.cutting.batch import COLUMNS, NORMAL, DecalBatch, corner_weights
from trompe.decals.cutting.clipped_mesh import ClippedMesh, corner_normals, corner_points
from trompe.decals.cutting.subdivision import subdivided
from trompe.decals.export.patch import Part
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.clipping import Polygons
from trompe.geometry.transforms import mirrors, normalize
from trompe.models.triangles import interpolated

Attributes = dict[str, NDArray[Any]]


class Corners(NamedTuple):
    """The corners of triangles, three at a time and anticlockwise from the painted side.

    rows, ranks: the decal's, as in `DecalBatch`. triangles, weights, backs: where on the part each lies.
    uvs, fades: of the picture. lifts, normals, rights, ups: (n, 3) in the world.
    """

    rows: Ints
    ranks: Floats
    triangles: Ints
    weights: Floats
    backs: Bools
    uvs: Floats
    fades: Floats
    lifts: Floats
    normals: Floats
    rights: Floats
    ups: Floats

    @classmethod
    def joined(cls, parts: list["Corners"]) -> "Corners":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, triangles: Ints) -> "Corners":
        return Corners(*(values[(3 * triangles[:, None] + np.arange(3)).ravel()] for values in self))


def corners_over(
    part: Part, batch: DecalBatch, clipped: ClippedMesh, lift: float | None, floors: Floats
) -> Corners:
    """floors: for each of the decals' rows, the lift of the decals that the model has already."""
    bends = _bends(part, clipped.triangles)[clipped.polygons.labels]
    rigid, fades = subdivided(batch, clipped.where(~bends))
    whole, faded_as = _whole_triangles(batch, clipped.where(bends))
    clipped = clipped._replace(polygons=Polygons.joined([rigid.polygons, whole]))
    fades = np.append(fades, batch.fades(faded_as, clipped.decals[whole.point_labels]))

    corners = clipped.polygons.fans()[0].ravel()
    points, labels = clipped.polygons.points[corners], clipped.polygons.point_labels[corners]
    which, axes = clipped.decals[labels], batch.volumes.axes
    return Corners(
        rows=batch.rows[which],
        ranks=batch.ranks[which],
        triangles=clipped.triangles[labels],
        weights=corner_weights(points),
        backs=clipped.backs[labels],
        uvs=batch.uvs(points, which),
        fades=fades[corners],
        lifts=batch.lifts(points, which, lift, floors[batch.rows]),
        normals=points[:, NORMAL],
        rights=axes[which, :, 0],
        ups=axes[which, :, 1],
    )


def surface_attributes(part: Part, corners: Corners, uv_set: str | None, *, bumpy: bool) -> list[Attributes]:
    """The shape and the skin at those corners in the part's own space, and then each morph target's offsets.

    uv_set: the part's UVs to copy, as TEXCOORD_1. bumpy: whether tangents are to follow the picture.
    """
    vertices, sources = part.vertices, part.corners_of(corners.triangles)
    nearest = np.take_along_axis(sources, corners.weights.argmax(axis=1)[:, None], axis=1)[:, 0]
    world_from_vertex = part.world_from_vertex(corners.triangles, nearest)[:, :3, :3]
    vertex_from_world = np.linalg.pinv(world_from_vertex)
    sides = np.where(corners.backs, -1, 1)[:, None]

    def mixed(values: Floats) -> Floats:
        return interpolated(np.nan_to_num(values, posinf=0, neginf=0), sources, corners.weights)

    def to_part(vectors: Floats) -> Floats:
        return np.asarray(np.einsum("nij,nj->ni", vertex_from_world, vectors))

    attributes: Attributes = {"POSITION": mixed(vertices.read("POSITION", 3)) + to_part(corners.lifts)}
    if part.mesh.normals is not None or bumpy:
        stored = mixed(vertices.read("NORMAL", 3)) * sides
        posed = np.einsum("nji,nj->ni", world_from_vertex, corners.normals)
        normals = attributes["NORMAL"] = normalize(np.where(stored.any(axis=1, keepdims=True), stored, posed))
        if bumpy:
            attributes["TANGENT"] = _tangents(normals, to_part(corners.rights), to_part(corners.ups))
        elif part.mesh.tangents is not None:
            tangents = vertices.read("TANGENT", 4)
            handedness = np.where(tangents[nearest, 3:] < 0, -1, 1)
            attributes["TANGENT"] = np.hstack([normalize(mixed(tangents[:, :3])), handedness]) * sides
    if uv_set:
        attributes["TEXCOORD_1"] = mixed(vertices.read(uv_set, 2))
    attributes |= {name: values[nearest] for name, values in _skin(part).items()}

    targets: list[Attributes] = []
    for target in part.primitive.targets:
        names: list[str] = [name for name in ("NORMAL", "TANGENT") if name in target and name in attributes]
        offsets = {name: mixed(part.buffers.floats(target[name], 3)) * sides for name in names}
        moves = (
            mixed(part.buffers.floats(target["POSITION"], 3)) if "POSITION" in target else 0 * corners.lifts
        )
        targets.append({"POSITION": moves, **offsets})
    return [attributes, *targets]


def winding(part: Part, corners: Corners) -> Ints:
    """(n, 3) of the corners, anticlockwise in the part's own space."""
    triangles = corners.triangles[::3]
    mirrored = mirrors(part.world_from_vertex(triangles, part.corners_of(triangles)[:, 0]))
    order = np.where(mirrored[:, None], (0, 2, 1), (0, 1, 2))
    return np.arange(0, len(corners.triangles), 3)[:, None] + order


def _skin(part: Part) -> Attributes:
    """Its joints and weights, which add up to 1."""
    if part.drawn.joints is None:
        return {}
    layers = list(takewhile(lambda layer: part.vertices.has(f"JOINTS_{layer}"), count()))
    weights = np.array([part.vertices.read(f"WEIGHTS_{layer}", 4) for layer in layers], np.float64)
    weights /= np.maximum(weights.sum(axis=(0, 2), keepdims=True), 1e-30)
    skin = {}
    for layer, shares in zip(layers, weights, strict=True):
        joints = np.where(shares > 0, part.vertices.read(f"JOINTS_{layer}", 4), 0)
        skin[f"JOINTS_{layer}"], skin[f"WEIGHTS_{layer}"] = joints.astype(np.uint16), shares
    return skin


def _bends(part: Part, triangles: Ints) -> Bools:
    """Which triangles have corners with different joints or weights."""
    bends = np.zeros(len(triangles), bool)
    for values in _skin(part).values():
        at_corners = values[part.corners_of(triangles)]
        bends |= (at_corners != at_corners[:, :1]).any(axis=(1, 2))
    return bends


def _whole_triangles(batch: DecalBatch, clipped: ClippedMesh) -> tuple[Polygons, Floats]:
    """The triangles that the polygons were cut from; and their points, clamped to the painted depths."""
    labels, owners = np.unique(clipped.polygons.point_labels, return_inverse=True)
    triangles, volumes = clipped.triangles[labels], batch.volumes[clipped.decals[labels]]
    offsets = clipped.mesh.positions[clipped.mesh.indices[triangles]] - volumes.origins[:, None]
    _, normals = corner_normals(clipped.mesh, triangles, np.eye(3)[None], np.zeros_like(triangles))
    points = corner_points(offsets @ volumes.inverses.mT, normals, clipped.backs[labels], mirrored=False)
    points[..., 2] = np.maximum(points[..., 2], volumes.starts[:, None])

    shallowest, deepest = np.ones(len(labels)), np.zeros(len(labels))
    np.minimum.at(shallowest, owners, clipped.polygons.points[:, 2])
    np.maximum.at(deepest, owners, clipped.polygons.points[:, 2])
    faded_as = points.copy()
    faded_as[..., 2] = np.clip(points[..., 2], shallowest[:, None], deepest[:, None])
    return Polygons.of_triangles(points, labels), faded_as.reshape(-1, COLUMNS)


def _tangents(normals: Floats, rights: Floats, ups: Floats) -> Floats:
    tangents = normalize(rights - normals * np.vecdot(normals, rights)[:, None])
    tangents[~tangents.any(axis=1)] = normalize(ups[~tangents.any(axis=1)])
    return np.column_stack([tangents, np.where(np.vecdot(np.cross(normals, tangents), ups) < 0, -1, 1)])
