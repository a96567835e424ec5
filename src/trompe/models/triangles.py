"""Questions about a mesh's triangles and their texels, answered without a GPU."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.models.material import Material, Texture, Wrap
from trompe.models.mesh import Mesh

# A blended surface is there, as glass is, unless it is clearer than this. render/meshes/mesh.wgsl agrees.
FAINTEST_ALPHA = 0.02

_trees: WeakKeyDictionary[Mesh, Bvh] = WeakKeyDictionary()


def texture_uvs(texture: Texture, uvs: Floats) -> Floats:
    """A mesh's (..., 2) UVs, moved by the texture's transform."""
    transform = np.array(texture.transform, np.float64)
    return np.asarray(uvs @ transform[:, :2].T + transform[:, 2])


def texel_indices(texture: Texture, columns: Ints, rows: Ints) -> Ints:
    """Places in `texture.pixels.reshape(-1, 4)`, for columns and rows that may lie beyond its edges."""
    height, width, _ = texture.pixels.shape
    across, down = texture.wrap
    return np.asarray(_wrapped(rows, height, down) * width + _wrapped(columns, width, across))


def _wrapped(indices: Ints, size: int, wrap: Wrap) -> Ints:
    if wrap == "clamp":
        return np.clip(indices, 0, size - 1)
    if wrap == "mirror":
        return np.asarray(np.minimum(indices % (2 * size), ~indices % (2 * size)))
    return indices % size


def triangle_bvh(mesh: Mesh) -> Bvh:
    """Built on first use, and kept for as long as the mesh is."""
    if mesh not in _trees:
        _trees[mesh] = Bvh.of_triangles(*mesh.positions.take(mesh.indices.T, axis=0))
    return _trees[mesh]


def interpolated(values: NDArray[Any], corners: Ints, weights: Floats) -> Floats:
    """Per-vertex (n, k) values at points that each have (m, 3) vertices, and as many weights."""
    return np.asarray(np.einsum("mc,mck->mk", weights, values.take(corners, axis=0)))


def is_solid(mesh: Mesh, triangles: Ints, weights: Floats) -> Bools:
    """Whether there is a surface at points of those triangles, rather than a hole in a cut-out."""
    material = mesh.material
    if material.alpha_mode == "opaque":
        return np.ones(len(triangles), bool)
    return own_alphas(mesh, triangles, weights) * material.base_color[3] >= least_solid_alpha(material)


def own_alphas(mesh: Mesh, triangles: Ints, weights: Floats) -> Floats:
    """What the texture and the vertex colours make of the material's alpha at those points."""
    material, corners, alphas = mesh.material, mesh.indices[triangles], np.ones(len(triangles))
    if mesh.colors is not None:
        alphas *= interpolated(mesh.colors, corners, weights)[:, 3]
    if texture := material.base_color_texture:
        uvs = texture_uvs(texture, interpolated(mesh.uvs[texture.uv_set], corners, weights))
        columns, rows = np.floor(uvs * texture.pixels.shape[1::-1]).astype(np.int64).T
        alphas *= texture.pixels.reshape(-1, 4)[texel_indices(texture, columns, rows), 3] / 255
    return alphas


def least_solid_alpha(material: Material) -> float:
    return material.alpha_cutoff if material.alpha_mode == "mask" else FAINTEST_ALPHA
