"""Decals as triangles, for other renderers and for files. It needs no GPU."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.arguments import instance_of, number
from trompe.decals.cutting.batch import DecalBatch
from trompe.decals.cutting.clipped_mesh import ClippedMesh
from trompe.decals.cutting.cut import cut, showing
from trompe.decals.cutting.subdivision import subdivided
from trompe.decals.decals import Decals
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints, take_rows
from trompe.geometry.transforms import normalize
from trompe.models.color import to_srgb
from trompe.models.model import Model
from trompe.scene.scene import Scene


@dataclass(frozen=True, eq=False)
class DecalMesh:
    """Triangles to draw with alpha blending, in the order given: later ones lie on top.

    positions: (n, 3) float64, in the world.
    normals: (n, 3) float32 and unit, of the surface beneath.
    uvs: (n, 2) float32, in the decal's image, with v running down.
    colors: (n, 4) float32, which multiply the image: the sRGB tint, and the opacity after every fade.
    indices: (m, 3), anticlockwise from the painted side.
    ids, image_indices: (m,), each triangle's decal, and which of the collection's images that has.
    objects: (m,), what it lies on, as `Scene.id_of` numbers it; 0 outside a scene.
    """

    positions: Floats
    normals: Floats
    uvs: Floats
    colors: Floats
    indices: Ints
    ids: Ints
    image_indices: Ints
    objects: Ints

    def __repr__(self) -> str:
        return f"DecalMesh({len(self.indices):,} triangles)"


def clip_decals(
    decals: Decals, onto: Any, *, lift: float | None = None, time: float | None = None
) -> DecalMesh:
    """The parts of a surface that decals paint, as plain arrays.

    onto: a Scene, a Model, a pair of (n, 3) vertices and (m, 3) faces, or a mesh that has those two as
        `.vertices` and `.faces`, as trimesh's does.
    lift: metres to move the triangles towards their projector, so that they do not z-fight with the
        surface. Later decals get up to twice as much. By default, a thousandth of the picture's width.
    time: give the decals as they are at that moment. By default lifetimes are ignored.
    """
    rows, opacities = showing(instance_of("decals", decals, Decals), time)
    colors = np.column_stack([to_srgb(decals.items["color"]), opacities]).astype(np.float32)
    lift = None if lift is None else number("lift", lift, 0)
    parts = [
        _meshed(decals, batch, clipped, colors, lift)
        for batch, painted in cut(decals, rows, _surface(onto))
        for clipped in painted
    ]
    mesh = _joined(parts)
    order = np.lexsort((mesh.ids, decals.items["order"][np.searchsorted(decals.items["id"], mesh.ids)]))
    return replace(mesh, **{name: getattr(mesh, name).take(order, axis=0) for name in _PER_TRIANGLE})


_PER_TRIANGLE = ("indices", "ids", "image_indices", "objects")
_NOTHING = DecalMesh(
    positions=np.zeros((0, 3)),
    normals=np.zeros((0, 3), np.float32),
    uvs=np.zeros((0, 2), np.float32),
    colors=np.zeros((0, 4), np.float32),
    indices=np.zeros((0, 3), np.int64),
    ids=np.zeros(0, np.int64),
    image_indices=np.zeros(0, np.int64),
    objects=np.zeros(0, np.int64),
)


def _surface(onto: Any) -> Scene | Model:
    if isinstance(onto, Scene | Model):
        return onto
    if hasattr(onto, "vertices") and hasattr(onto, "faces"):
        return Model.from_arrays(onto.vertices, onto.faces)
    if isinstance(onto, tuple | list) and len(onto) == 2:
        return Model.from_arrays(*onto)
    raise TrompeError(f"onto must be a Scene, a Model or a pair (vertices, faces), not {type(onto).__name__}")


def _meshed(
    decals: Decals, batch: DecalBatch, clipped: ClippedMesh, colors: Floats, lift: float | None
) -> DecalMesh:
    clipped, fades = subdivided(batch, clipped)
    points, which = clipped.polygons.points, clipped.point_decals
    indices, polygons = clipped.polygons.fans()
    labels = clipped.polygons.labels[polygons]
    rows = batch.rows[clipped.decals[labels]]
    colors = colors[batch.rows].take(which, axis=0)
    colors[:, 3] *= fades
    offsets = batch.offsets(points, which) + batch.lifts(points, which, lift)
    return DecalMesh(
        positions=take_rows(batch.volumes.origins, which) + offsets,
        normals=normalize(clipped.shading_normals(points, clipped.polygons.point_labels).astype(np.float32)),
        uvs=batch.uvs(points, which).astype(np.float32),
        colors=colors,
        indices=indices,
        ids=decals.items["id"][rows],
        image_indices=decals.items["image_index"][rows],
        objects=clipped.objects[labels],
    )


def _joined(meshes: list[DecalMesh]) -> DecalMesh:
    firsts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
    moved = [
        _NOTHING,
        *(replace(mesh, indices=mesh.indices + first) for mesh, first in zip(meshes, firsts, strict=False)),
    ]
    return DecalMesh(*(_stacked([getattr(mesh, each.name) for mesh in moved]) for each in fields(DecalMesh)))


def _stacked(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """Concatenated in row-major order, as a GPU takes them."""
    shape = sum(map(len, arrays)), *arrays[0].shape[1:]
    return np.concatenate(arrays, out=np.empty(shape, arrays[0].dtype))
