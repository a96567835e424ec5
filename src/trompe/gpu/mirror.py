"""An array that is kept both on the host and on the GPU."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from trompe.geometry.arrays import Ints
from trompe.gpu.buffers import create_buffer, write_buffer

# One write costs about as much as sending this many more bytes in another.
WRITE_COST = 64_000


class Mirror:
    def __init__(self, length: int, dtype: DTypeLike) -> None:
        self.array: NDArray[Any] = np.zeros(length, dtype)
        self.buffer = create_buffer(self.array.nbytes)
        self._is_lent = False

    def snapshot(self) -> NDArray[Any]:
        """The array as it is now, whatever is written later."""
        self._is_lent = True
        return self.array

    def write(self, first: int, rows: Ints | slice, values: NDArray[Any]) -> None:
        """rows: counted from `first`; rising, or a slice from 0."""
        if self._is_lent:
            self.array, self._is_lent = self.array.copy(), False
        part, stride = self.array[first:], self.array.strides[0]
        part[rows] = values
        if isinstance(rows, slice):
            spans = [(0, rows.stop)]
        else:
            breaks = 1 + np.flatnonzero(np.diff(rows) * stride > WRITE_COST)
            spans = [(run[0], run[-1] + 1) for run in np.split(rows, breaks)]
        for start, stop in spans:
            write_buffer(self.buffer, part[start:stop], int(first + start) * stride)
