"""From a tree of nodes to matrices, and from those to vertices."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import mirrors, normal_matrix
from trompe.models.mesh import Mesh


class Influences(NamedTuple):
    """joints, weights: (n, k), for each vertex."""

    joints: Ints
    weights: Floats

    def matrices(self, joints: Floats) -> Floats:
        """(n, 4, 4), blended from the (j, 4, 4) of the joints."""
        blended = np.zeros((len(self.joints), 4, 4))
        for joint, weight in zip(self.joints.T, self.weights.T, strict=True):
            blended += joints[joint] * weight[:, None, None]
        blended[blended[:, 3, 3] == 0] = joints[0]  # A vertex with no weight follows the first joint.
        blended /= blended[:, 3:, 3:].copy()
        return blended


def skinned(mesh: Mesh, matrices: Floats) -> Mesh:
    """With each vertex moved by its own of (n, 4, 4). Directions are not left at unit length."""

    def rotated(matrices: Floats, vectors: Floats) -> Floats:
        return np.asarray(np.einsum("nij,nj->ni", matrices[:, :3, :3], vectors[:, :3]))

    mesh = replace(mesh, positions=rotated(matrices, mesh.positions) + matrices[:, :3, 3])
    mirrored = mirrors(matrices)
    if mesh.normals is not None:
        mesh = replace(mesh, normals=rotated(normal_matrix(matrices), mesh.normals))
    if mesh.tangents is not None:
        handedness = mesh.tangents[:, 3] * np.where(mirrored, -1, 1)
        mesh = replace(mesh, tangents=np.column_stack([rotated(matrices, mesh.tangents), handedness]))
    inside_out = mirrored.take(mesh.indices[:, :1], mode="clip")  # `tidied` reports an index out of range.
    return replace(mesh, indices=np.where(inside_out, mesh.indices[:, [0, 2, 1]], mesh.indices))


def world_matrices(parents: Ints, matrices: Floats) -> Floats:
    """(n, 4, 4), from each node's matrix in the space of its parent, which is -1 for a root.

    This is pointer jumping: in each round, every node skips to its ancestor's ancestor. Any tree takes at
    most log n rounds, so a node that is not at the top by then is in a cycle.
    """
    # One more node, above all the roots and its own parent.
    ancestors, matrices = np.append(parents, -1), np.concatenate([matrices, np.eye(4)[None]])
    for _ in range(len(parents).bit_length()):
        if (ancestors < 0).all():
            break
        matrices = matrices[ancestors] @ matrices
        ancestors = ancestors[ancestors]
    if (ancestors >= 0).any():
        node = ancestors[ancestors >= 0][0]
        raise TrompeError(f"node {node} is its own ancestor, in a cycle; export it again")
    return matrices[:-1]
