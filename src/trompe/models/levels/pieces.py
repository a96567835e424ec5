"""Which vertices of a mesh are the same, and which are joined."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints


def first_equal(rows: NDArray[Any]) -> Ints:
    """For each of (n, k) rows, the index of the first one that equals it."""
    # Adding zero turns -0.0 into 0.0.
    whole = np.ascontiguousarray(rows + 0).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, which = np.unique(whole, return_index=True, return_inverse=True)
    return np.asarray(firsts[which])


def snapped(positions: Floats) -> Floats:
    """(n, 3) in whole millionths of their extent. The two sides of a seam often differ by rounding."""
    return np.asarray(np.rint((positions - positions[0]) * (1e6 / (np.ptp(positions, axis=0).max() or 1))))


def connected_pieces(triangles: Ints, vertex_count: int) -> Ints:
    """For each vertex, the number of its piece. Triangles that share a vertex are in one piece."""
    roots = np.arange(vertex_count)
    while ((corners := roots[triangles]) != corners[:, :1]).any():
        np.minimum.at(roots, corners.ravel(), corners.min(axis=1).repeat(3))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return np.asarray(np.unique(roots, return_inverse=True)[1])


def sums_by(groups: Ints, values: Floats, count: int) -> Floats:
    """(count, k): the sum of the (n, k) values in each group."""
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def area_vectors(corners: Floats) -> Floats:
    """The normals of (n, 3, 3) triangles, each as long as its triangle's area."""
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2)
