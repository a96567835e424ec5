"""Questions about a mesh's triangles, answered without a GPU."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.models.material import Material
from trompe.models.mesh import Mesh
from trompe.models.texels import texel_indices, texture_uvs

# A blended surface is there, as glass is, unless it is clearer than this.
FAINTEST_ALPHA = 0.05

_trees: WeakKeyDictionary[Mesh, Bvh] = WeakKeyDictionary()


def triangle_bvh(mesh: Mesh) -> Bvh:
    """Built on first use, and kept for as long as the mesh is."""
    if mesh not in _trees:
        a, b, c = mesh.positions.take(mesh.indices.T, axis=0)
        _trees[mesh] = Bvh(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
    return _trees[mesh]


def interpolated(values: NDArray[Any], corners: Ints, weights: Floats) -> Floats:
    """Per-vertex (n, k) values at points that each have (m, 3) vertices, and as many weights."""
    return np.asarray(np.einsum("mc,mck->mk", weights, values.take(corners, axis=0)))


def is_solid(mesh: Mesh, triangles: Ints, weights: Floats) -> Bools:
    """Whether there is a surface at points of those triangles, rather than a hole in a cut-out."""
    material, corners = mesh.material, mesh.indices[triangles]
    if material.alpha_mode == "opaque":
        return np.ones(len(triangles), bool)
    alphas = np.full(len(triangles), material.base_color[3], np.float64)
    if mesh.colors is not None:
        alphas *= interpolated(mesh.colors, corners, weights)[:, 3]
    if texture := material.base_color_texture:
        uvs = texture_uvs(texture, interpolated(mesh.uvs[texture.uv_set], corners, weights))
        columns, rows = np.floor(uvs * texture.pixels.shape[1::-1]).astype(np.int64).T
        alphas *= texture.pixels.reshape(-1, 4)[texel_indices(texture, columns, rows), 3] / 255
    return np.asarray(alphas >= least_solid_alpha(material))


def least_solid_alpha(material: Material) -> float:
    return material.alpha_cutoff if material.alpha_mode == "mask" else FAINTEST_ALPHA
