"""A buffer that is only ever added to, so whoever holds it may go on reading what was there."""

from typing import Any

from numpy.typing import NDArray

from trompe.gpu.buffers import create_buffer, enlarged, power_of_two_above, write_buffer


class Appended:
    def __init__(self) -> None:
        self.buffer = create_buffer(1024)
        self.length = 0

    def append(self, rows: NDArray[Any]) -> int:
        """Returns the index of the first. Every row ever given must be of one size."""
        first, self.length = self.length, self.length + len(rows)
        if len(rows):
            stride = rows.nbytes // len(rows)
            if self.length * stride > self.buffer.size:
                self.buffer = enlarged(self.buffer, power_of_two_above(self.length * stride))
            write_buffer(self.buffer, rows, first * stride)
        return first
