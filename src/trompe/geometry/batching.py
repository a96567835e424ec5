"""Long arrays of short vectors.

NumPy is several times quicker along a long axis than a short one. So what is made here is stored a column at
a time, though its shape is the usual (n, k). Arithmetic keeps that order, and no result depends on it.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints

# From this many vectors in a row on, one product for them all is quicker than a product for each.
LONG_RUN = 48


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
