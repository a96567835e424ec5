"""The array types used throughout, and helpers for ragged rows and for long arrays of short vectors.

NumPy is several times quicker along a long axis than along a short one. So the vectors that are made here are
*stored by column*, though their shape is the usual (n, k). Arithmetic keeps that order.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

# From this many vectors in a row on, one product for them all is quicker than a product for each.
LONG_RUN = 48


class Area(NamedTuple):
    """In pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int


def starts_of(counts: Ints) -> Ints:
    """Where each of some runs of these lengths begins, when they are laid end to end."""
    return np.asarray(np.cumsum(counts) - counts)


def unroll(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each element's run, and its index in that run."""
    runs = np.repeat(np.arange(len(counts)), counts)
    return runs, np.arange(len(runs)) - np.repeat(starts_of(counts), counts)


def take_rows(values: NDArray[Any], which: Ints) -> NDArray[Any]:
    """`values[which]`, for (n, k) values that are few or are already stored by column."""
    return values.T.take(which, axis=1).T


def each_times(matrices: Floats, which: Ints, vectors: Floats) -> Floats:
    """(n, 3) vectors, each multiplied by the one of (k, 3, 3) `matrices` that it names."""
    if (matrices == matrices[:1]).all():
        starts = [0][: len(which)]
    else:
        starts = [0, *(np.flatnonzero(which[1:] != which[:-1]) + 1).tolist()]
    if len(starts) * LONG_RUN >= len(vectors):
        return np.asarray(np.einsum("nij,nj->ni", matrices.take(which, axis=0), vectors, order="F"))
    columns, products = vectors.T, np.empty((3, len(vectors)))
    for (start, stop), matrix in zip(pairwise([*starts, len(which)]), matrices[which[starts]], strict=True):
        np.matmul(matrix, columns[:, start:stop], products[:, start:stop])
    return products.T
