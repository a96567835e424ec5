"""Small arrays that live for one submit, packed together so that they go up in one write."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.buffers import Span, create_buffer, power_of_two_above, write_buffer

# The strictest offset alignment that an adapter may ask for.
ALIGNMENT = 256
BLOCK_BYTES = 1 << 16


class _Block:
    def __init__(self, size: int) -> None:
        self.buffer = create_buffer(size, "UNIFORM|STORAGE")
        self.bytes = np.zeros(size, np.uint8)
        self.used = 0


class Arena:
    """Spans are rounded to powers of two, so similar frames get the same spans and keep their bind groups."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    def put(self, array: NDArray[Any]) -> Span:
        size = max(power_of_two_above(array.nbytes), ALIGNMENT)
        block = next((block for block in self._blocks if block.used + size <= len(block.bytes)), None)
        if block is None:
            block = _Block(max(size, BLOCK_BYTES))
            self._blocks.append(block)
        offset, block.used = block.used, block.used + size
        block.bytes[offset : offset + array.nbytes] = array.reshape(-1).view(np.uint8)
        return Span(block.buffer, offset, size)

    def flush(self, *, keep: bool = False) -> None:
        """Upload what was put, and start again unless it is to `keep`. Blocks that went unused are let go."""
        self._blocks = [block for block in self._blocks if block.used]
        for block in self._blocks:
            write_buffer(block.buffer, block.bytes[: block.used])
        if not keep:
            self.discard()

    def discard(self) -> None:
        for block in self._blocks:
            block.used = 0
