"""Many vectors through a few matrices."""

import numpy as np

from trompe.geometry.arrays import Floats, Ints

# From this many vectors in a row on, one product for them all is quicker than a product for each.
LONG_RUN = 48


def each_times(matrices: Floats, which: Ints, vectors: Floats) -> Floats:
    """(n, ..., 3) vectors, each row of them multiplied by the one of (k, 3, 3) `matrices` that it names."""
    starts = np.flatnonzero(np.diff(which, prepend=-1))
    if len(starts) * LONG_RUN >= vectors.size // 3:
        return np.asarray(np.einsum("nij,n...j->n...i", matrices.take(which, axis=0), vectors))
    products = np.empty(vectors.shape)
    for start, stop, matrix in zip(
        starts, [*starts[1:], len(which)], matrices.mT[which[starts]], strict=True
    ):
        np.matmul(vectors[start:stop].reshape(-1, 3), matrix, out=products[start:stop].reshape(-1, 3))
    return products
