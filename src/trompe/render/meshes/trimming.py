"""Shrinking leaf quads to the part of their texture that is not empty, which is often half of it.

A quad keeps its four vertices and two triangles, since more triangles would cost more than they save.
Only parallelograms are trimmed, over which every attribute is linear. So what is left looks the same.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.material import Texture
from trompe.models.mesh import Mesh

# The sides of a trimmed quad face this many ways. A multiple of 4, so that the quad's own are among them.
DIRECTIONS = 24
# Coarser mips spread a leaf past its outline, so none is read that has fewer texels across a quad than this.
LEAST_TEXELS = 16
# The room for that spread, as a share of the quad's side.
MARGIN = 0.25 / LEAST_TEXELS
# A quad's part of the texture is searched in no more than this many blocks a side.
MAX_BLOCKS = 256
# Only so many parts of the texture are searched, those with the most quads first.
MAX_OUTLINES = 64
# A mesh whose quads would keep more than this share of their area is left as it is.
WORTHWHILE_AREA = 0.9

_SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])


class Trimmed(NamedTuple):
    """coarsest_level: the last mip level of the base colour that may be read."""

    mesh: Mesh
    coarsest_level: float


def trimmed(mesh: Mesh) -> Trimmed | None:
    """None if there is little to trim."""
    material, texture = mesh.material, mesh.material.base_color_texture
    if texture is None or material.alpha_mode != "mask" or texture.uv_set >= len(mesh.uvs):
        return None
    quads = _parallelograms(mesh)
    rows, size = np.array(texture.transform), texture.pixels.shape[1::-1]
    texels = (mesh.uvs[texture.uv_set][quads] @ rows[:, :2].T + rows[:, 2]) * size
    parts, part_of, counts = np.unique(texels.round(2), axis=0, return_inverse=True, return_counts=True)
    outlines, sides = np.tile(_SQUARE, (len(parts), 1, 1)), []
    for index in np.argsort(-counts, kind="stable")[:MAX_OUTLINES]:
        outline = _outline(parts[index], texture, material.alpha_cutoff / max(material.base_color[3], 1e-6))
        if outline is not None:
            outlines[index] = outline
            sides.append(np.linalg.norm(parts[index, [1, 3]] - parts[index, 0], axis=1).min())
    if not sides or np.average(_areas(outlines), weights=counts) > WORTHWHILE_AREA:
        return None

    corners = outlines[part_of.ravel()]

    def moved(values: Floats) -> Floats:
        first, result = values[quads[:, :1]], values.copy()
        result[quads] = first + corners @ (values[quads[:, [1, 3]]] - first)
        return result

    changed = {name: moved(values) for name, values in _attributes(mesh).items()}
    mesh = replace(mesh, **changed, uvs=tuple(map(moved, mesh.uvs)))  # type: ignore[arg-type]
    return Trimmed(mesh, max(float(np.log2(min(sides) / LEAST_TEXELS)), 1))


def _attributes(mesh: Mesh) -> dict[str, Floats]:
    names = ("positions", "normals", "tangents", "colors")
    return {name: values for name in names if (values := getattr(mesh, name)) is not None}


def _parallelograms(mesh: Mesh) -> Ints:
    """(n, 4): the vertices, in order round it, of each pair of triangles that is one and stands alone."""
    first, second = mesh.indices[:-1].astype(np.intp), mesh.indices[1:].astype(np.intp)
    same = first[:, :, None] == second[:, None]
    in_first, in_second = same.any(axis=2), same.any(axis=1)
    uses = np.bincount(mesh.indices.ravel())
    is_alone = (uses[first] == 1 + in_first).all(axis=1) & (uses[second] == 1 + in_second).all(axis=1)
    pairs = is_alone & (in_first.sum(axis=1) == 2) & (in_second.sum(axis=1) == 2)
    first, second, in_first, in_second = first[pairs], second[pairs], in_first[pairs], in_second[pairs]
    start, end = first[in_first].reshape(-1, 2).T
    quads = np.column_stack([start, first[~in_first], end, second[~in_second]])
    for values in (*_attributes(mesh).values(), *mesh.uvs):
        quads = quads[_is_linear(values[quads])]
    return quads


def _is_linear(corners: Floats) -> Bools:
    twist = np.abs(corners[:, 0] + corners[:, 2] - corners[:, 1] - corners[:, 3]).max(axis=1)
    return np.asarray(twist <= 1e-3 * np.ptp(corners, axis=1).max(axis=1) + 1e-6)


def _outline(corners: Floats, texture: Texture, cutoff: float) -> Floats | None:
    """The smallest quadrilateral round the texels that show in a parallelogram, which is the unit square.

    corners: (4, 2), in texels.
    """
    edges, size = corners[[1, 3]] - corners[0], np.array(texture.pixels.shape[1::-1])
    if abs(np.linalg.det(edges)) < LEAST_TEXELS**2 or (corners < -0.5).any() or (corners > size + 0.5).any():
        return None
    # Filtering reaches one texel further.
    low, end = np.maximum(corners.min(axis=0) - 1, 0).astype(int), (corners.max(axis=0) + 2).astype(int)
    shows = texture.pixels[low[1] : end[1], low[0] : end[0], 3] >= 255 * cutoff - 0.5
    block = -(-max(shows.shape) // MAX_BLOCKS)
    for axis in (0, 1):
        shows = np.logical_or.reduceat(shows, np.arange(0, shows.shape[axis], block), axis)
    square_from_texels = np.linalg.inv(edges)
    points = ((np.argwhere(shows)[:, ::-1] + 0.5) * block + low - corners[0]) @ square_from_texels
    margin = MARGIN + (block + 1) / 2 * np.abs(square_from_texels).sum(axis=0).max() * np.sqrt(2)
    points = points[(np.abs(points - 0.5) <= 0.5 + margin).all(axis=1)]
    if not len(points):
        return None

    normals, sides, solvers = _quadrilaterals()
    heights = np.minimum((points @ normals.T).max(axis=0) + margin, (_SQUARE @ normals.T).max(axis=0))
    choices = np.einsum("qcij,qcj->qci", solvers, heights[sides])
    choices = choices[(np.abs(choices - 0.5) <= 0.5 + 1e-9).all(axis=(1, 2))]
    return np.asarray(choices[_areas(choices).argmin()])


@cache
def _quadrilaterals() -> tuple[Floats, Ints, Floats]:
    """The directions, every choice of four, and the matrices that find a corner from two sides' heights."""
    angles = np.arange(DIRECTIONS) * (2 * np.pi / DIRECTIONS)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    choices = np.array([*combinations(range(DIRECTIONS), 4)])
    sides = np.stack([choices, np.roll(choices, -1, axis=1)], axis=2)
    sides = sides[(np.diff(sides) % DIRECTIONS < DIRECTIONS // 2).all(axis=(1, 2))]
    return normals, sides, np.linalg.inv(normals[sides])


def _areas(quads: Floats) -> Floats:
    first, second = quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]
    return np.asarray(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2
