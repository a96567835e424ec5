"""Faces that lie back to back, as SketchUp writes a wall with two colours. Each must show only its front.

Two such faces need not be cut into the same triangles, but they have the same outline, in opposite
directions. So an edge that also runs backwards in a triangle of the opposite normal marks its ends, and a
triangle has a twin if all its corners are marked. Corners are compared by 64-bit hashes.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats
from trompe.geometry.transforms import normalize
from trompe.models.mesh import Mesh, tidied

Hashes = NDArray[np.uint64]

# Positions are the same within this share of the model's size, and normals within about 4 degrees.
POSITION_STEP, NORMAL_STEP = 1e-6, 1 / 15.3

ODD = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def with_twins_one_sided(meshes: list[Mesh]) -> list[Mesh]:
    if not any(mesh.material.double_sided for mesh in meshes):
        return meshes
    has_twin = have_twins(meshes)
    one_sided = {mesh.material: replace(mesh.material, double_sided=False) for mesh in meshes}
    result = []
    ends = np.cumsum([len(mesh.indices) for mesh in meshes])
    for mesh, twins in zip(meshes, np.split(has_twin, ends[:-1]), strict=True):
        if not (mesh.material.double_sided and twins.any()):
            result.append(mesh)
            continue
        for chosen, material in ((~twins, mesh.material), (twins, one_sided[mesh.material])):
            if chosen.any():
                result.append(tidied(replace(mesh, indices=mesh.indices[chosen], material=material), "it"))
    return result


def have_twins(meshes: list[Mesh]) -> Bools:
    """For each triangle of all the meshes, in order."""
    size = max(float(np.ptp(mesh.positions - mesh.positions[0])) for mesh in meshes) or 1.0
    starts, normals = [], []
    for mesh in meshes:
        vertices = _hashed((mesh.positions - meshes[0].positions[0]) / (size * POSITION_STEP))
        vertices ^= vertices >> np.uint64(29)
        a, b, c = mesh.positions.take(mesh.indices.T, axis=0)
        starts.append(vertices[mesh.indices])
        normals.append(_hashed(np.nan_to_num(normalize(np.cross(b - a, c - a))) / NORMAL_STEP))
    start, normal = np.concatenate(starts), np.concatenate(normals)[:, None]
    end = np.roll(start, -1, axis=1)
    # Reversing an edge and flipping its normal negates this hash.
    edges = (start * start * ODD[0] + start) - (end * end * ODD[0] + end) + normal
    keys = np.sort(edges, axis=None)
    opposites = -keys[::-1]
    shared = opposites[keys.take(np.searchsorted(keys, opposites), mode="clip") == opposites]
    if len(shared) == 0:
        return np.zeros(len(start), bool)
    folded = np.isin(edges, shared) & (normal != 0)
    marked = np.concatenate([(start + normal)[folded], (end + normal)[folded]])
    return np.asarray(np.isin(start + normal, marked).all(axis=1))


def _hashed(vectors: Floats) -> Hashes:
    """(n, 3) rounded -> (n,). The opposite vector gives the negative."""
    return np.asarray(np.rint(vectors).astype(np.int64).view(np.uint64) @ ODD)
