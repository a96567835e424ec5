"""A mesh, and the steps that every reader takes with one: tidy it, place it, merge it with its like."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import mirrors, normal_matrix, normalize, transform_points
from trompe.models.limits import MAX_COORDINATE
from trompe.models.material import Material
from trompe.models.report import ModelReport


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles of one material, anticlockwise from the front.

    positions: (n, 3) float64.
    indices: (m, 3) uint32.
    normals: (n, 3) float32, unit length. None shades each triangle flat.
    tangents: (n, 4) float32, as in glTF. None derives them from the UVs.
    uvs: up to two sets of (n, 2) float32, with v running down the image.
    colors: (n, 4) float32, linear; multiplies the base colour.
    origins: (n,), the vertex of a rig or of a finer mesh that each came from, or -1. Users' models have none.
    """

    positions: Floats
    indices: Ints
    material: Material = field(default_factory=Material)
    normals: Floats | None = None
    tangents: Floats | None = None
    uvs: tuple[Floats, ...] = ()
    colors: Floats | None = None
    origins: Ints | None = None


def tidied(mesh: Mesh, label: str, report: ModelReport | None = None) -> Mesh:
    """A mesh of at least one triangle, as a file gave it, made to keep the promises of `Mesh`.

    Bad indices and positions are errors. Bad normals, tangents, UVs and colours are common in files that
    look fine elsewhere, so they are mended. Unused vertices go, which makes bounds tight. `colors` may
    come as (n, 3). With a `report` to tell, a few triangles with bad positions are left out instead.
    """
    count = len(mesh.positions)
    for index in (mesh.indices.min(), mesh.indices.max()):
        if not 0 <= index < count:
            raise TrompeError(f"{label} uses vertex {index}, but has only {count}; export the model again")
    if report and not np.isfinite(mesh.positions).all():
        is_whole = np.asarray(np.isfinite(mesh.positions[mesh.indices]).all(axis=(1, 2)))
        if is_whole.mean() >= 0.9:
            mesh = replace(mesh, indices=mesh.indices[is_whole])
            if not is_whole.all():
                report.note("left out a few triangles whose positions are NaN or infinite")
    used = np.zeros(count, bool)
    used[mesh.indices] = True
    check_positions(mesh.positions if used.all() else np.where(used[:, None], mesh.positions, 0), label)
    if not used.all():
        mesh = map_vertices(mesh, lambda values: values[used], (np.cumsum(used) - 1)[mesh.indices])

    uvs = _enough_uvs(mesh, tuple(_finite(uv, 0) for uv in mesh.uvs))
    colors = None
    if mesh.colors is not None:
        colors = np.ones((len(mesh.colors), 4), np.float32)
        colors[:, : mesh.colors.shape[1]] = np.clip(_finite(mesh.colors, 1), 0, 1)
    positions, indices = mesh.positions.astype(np.float64), mesh.indices.astype(np.uint32)
    return with_unit_directions(replace(mesh, positions=positions, indices=indices, uvs=uvs, colors=colors))


def with_material(meshes: list[Mesh], material: Material, report: ModelReport) -> list[Mesh]:
    if material.textures and not any(mesh.uvs for mesh in meshes):
        report.note("the textures of {} show one texel, for lack of UVs; export it with UVs", material.name)
    changed = (replace(mesh, material=material) for mesh in meshes)
    return [replace(mesh, uvs=_enough_uvs(mesh, mesh.uvs)) for mesh in changed]


def check_positions(positions: Floats, label: str) -> None:
    """Raise for the first of (n, 3) that is NaN, infinite or absurdly far away."""
    sane = np.abs(positions) <= MAX_COORDINATE
    if not sane.all():
        vertex = int(np.argmin(sane)) // 3
        cause = f"past {MAX_COORDINATE:g} m" if np.isfinite(positions[vertex]).all() else "NaN or infinite"
        raise TrompeError(
            f"{label} has a position that is {cause}: vertex {vertex} is {positions[vertex].tolist()}; "
            "mend the vertex or its transform"
        )


def placed(mesh: Mesh, matrices: Floats) -> Mesh:
    """One mesh that holds a copy of `mesh` for each of the (k, 4, 4) affine `matrices`."""
    copies, count = len(matrices), len(mesh.positions)
    if copies == 1 and np.array_equal(matrices[0], np.eye(4)):
        return mesh
    mirrored = mirrors(matrices)
    indices = mesh.indices + (np.arange(copies, dtype=np.uint32) * count)[:, None, None]
    indices[mirrored] = indices[mirrored][..., [0, 2, 1]]
    normals = tangents = None
    if mesh.normals is not None:
        normals = (mesh.normals @ normal_matrix(matrices).mT).reshape(-1, 3)
    if mesh.tangents is not None:
        handedness = mesh.tangents[:, 3] * np.where(mirrored, -1, 1)[:, None]
        tangents = np.dstack([mesh.tangents[:, :3] @ matrices[:, :3, :3].mT, handedness]).reshape(-1, 4)
    positions = transform_points(matrices, mesh.positions).reshape(-1, 3)
    check_positions(positions, "once transformed, the model")
    uvs = tuple(np.tile(uv, (copies, 1)) for uv in mesh.uvs)
    colors = None if mesh.colors is None else np.tile(mesh.colors, (copies, 1))
    return with_unit_directions(
        Mesh(positions, indices.reshape(-1, 3), mesh.material, normals, tangents, uvs, colors)
    )


def merged(meshes: Iterable[Mesh]) -> tuple[Mesh, ...]:
    """As few meshes as can be: one for each material and set of attributes, in order of first use."""
    groups = defaultdict(list)
    for mesh in meshes:
        lacks = (mesh.normals is None, mesh.tangents is None, mesh.colors is None)
        groups[mesh.material, len(mesh.uvs), lacks].append(mesh)
    return tuple(group[0] if len(group) == 1 else _concatenated(group) for group in groups.values())


def grid_triangles(rows: int, columns: int, *, rows_go_up: bool = False) -> Ints:
    """(m, 3) over that many vertices, row by row. Each cell is cut from its first vertex to its last.

    From the front, columns go right, and rows go down as on a map, unless `rows_go_up`.
    """
    firsts = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1]
    corners = np.array([(0, columns + 1, 1), (0, columns, columns + 1)], np.uint32)
    return (firsts[..., None, None] + (corners[:, [0, 2, 1]] if rows_go_up else corners)).reshape(-1, 3)


def aabb_of(meshes: Iterable[Mesh]) -> Floats:
    """(2, 3): the lowest and the highest corner."""
    corners = [reduce(mesh.positions, axis=0) for mesh in meshes for reduce in (np.min, np.max)]
    return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])


def smooth_normals(positions: Floats, indices: Ints) -> Floats:
    """(n, 3) unit normals, the mean of each vertex's triangles by area. Up, where those cancel."""
    a, b, c = positions[indices.T]
    per_corner = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    vertices = indices.ravel().astype(np.intp)
    sums = np.column_stack([np.bincount(vertices, axis, len(positions)) for axis in per_corner.T])
    normals = normalize(sums)
    normals[~_is_unit(normals)] = (0, 1, 0)
    return normals


def _enough_uvs(mesh: Mesh, uvs: tuple[Floats, ...]) -> tuple[Floats, ...]:
    needed = max((texture.uv_set + 1 for texture in mesh.material.textures), default=0)
    return uvs + (np.zeros((len(mesh.positions), 2), np.float32),) * (needed - len(uvs))


def _concatenated(meshes: list[Mesh]) -> Mesh:
    def joined(arrays: list[Floats | None]) -> Floats | None:
        present = [array for array in arrays if array is not None]
        return np.concatenate(present) if present else None

    origins = None
    if any(mesh.origins is not None for mesh in meshes):
        origins = np.concatenate(
            [np.full(len(mesh.positions), -1) if mesh.origins is None else mesh.origins for mesh in meshes]
        )
    firsts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]], dtype=np.uint32)
    return Mesh(
        positions=np.concatenate([mesh.positions for mesh in meshes]),
        indices=np.concatenate([mesh.indices + first for mesh, first in zip(meshes, firsts, strict=True)]),
        material=meshes[0].material,
        normals=joined([mesh.normals for mesh in meshes]),
        tangents=joined([mesh.tangents for mesh in meshes]),
        uvs=tuple(np.concatenate(uvs) for uvs in zip(*(mesh.uvs for mesh in meshes), strict=True)),
        colors=joined([mesh.colors for mesh in meshes]),
        origins=origins,
    )


def map_vertices(mesh: Mesh, change: Callable[[NDArray[Any]], NDArray[Any]], indices: Ints) -> Mesh:
    normals, tangents, colors, origins = (
        None if values is None else change(values)
        for values in (mesh.normals, mesh.tangents, mesh.colors, mesh.origins)
    )
    uvs = tuple(map(change, mesh.uvs))
    return Mesh(change(mesh.positions), indices, mesh.material, normals, tangents, uvs, colors, origins)


def with_unit_directions(mesh: Mesh) -> Mesh:
    """Normals of no length are taken from the triangles; tangents are left to the UVs if any is bad."""
    normals = tangents = None
    with np.errstate(all="ignore"):
        if mesh.normals is not None:
            normals = normalize(mesh.normals).astype(np.float32)
            bad = ~_is_unit(normals)
            if bad.all():
                normals = None
            elif bad.any():
                normals[bad] = smooth_normals(mesh.positions, mesh.indices)[bad]
        if normals is not None and mesh.tangents is not None:
            directions = normalize(mesh.tangents[:, :3])
            if _is_unit(directions).all():
                handedness = np.where(mesh.tangents[:, 3] < 0, -1, 1)
                tangents = np.column_stack([directions, handedness]).astype(np.float32)
    return replace(mesh, normals=normals, tangents=tangents)


def _is_unit(vectors: Floats) -> Bools:
    return np.asarray(np.abs(np.einsum("nk,nk->n", vectors, vectors) - 1) < 1e-3)


def _finite(values: Floats, instead: float) -> Floats:
    values = values.astype(np.float32)
    values[~np.isfinite(values)] = instead
    return values
