"""Making, filling and reading buffers."""

from typing import Any, NamedTuple

import numpy as np
import wgpu
from numpy.typing import DTypeLike, NDArray

from trompe.gpu.device import allocating, device


class Span(NamedTuple):
    """Part of a buffer, in bytes."""

    buffer: wgpu.GPUBuffer
    offset: int
    size: int


def create_buffer(size: int, usage: str = "STORAGE") -> wgpu.GPUBuffer:
    """A zeroed buffer that can also be copied to and from."""
    with allocating(f"a buffer of {size / 1e6:.0f} MB"):
        return device().create_buffer(size=max(-(-size // 4) * 4, 16), usage=f"{usage}|COPY_DST|COPY_SRC")


def upload_buffer(array: NDArray[Any], usage: str = "STORAGE") -> wgpu.GPUBuffer:
    buffer = create_buffer(array.nbytes, usage)
    write_buffer(buffer, array)
    return buffer


@allocating("an upload")
def write_buffer(buffer: wgpu.GPUBuffer, array: NDArray[Any], offset: int = 0) -> None:
    device().queue.write_buffer(buffer, offset, np.ascontiguousarray(array).reshape(-1).view(np.uint8))


@allocating("a buffer to read back")
def read_buffer(buffer: wgpu.GPUBuffer, dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(device().queue.read_buffer(buffer), dtype)


class Scratch:
    """A buffer whose contents last one frame, and which grows to the largest size asked of it."""

    def __init__(self, usage: str = "STORAGE") -> None:
        self._usage = usage
        self._buffer: wgpu.GPUBuffer | None = None

    def of(self, size: int) -> wgpu.GPUBuffer:
        if self._buffer is None or self._buffer.size < size:
            self._buffer = create_buffer(power_of_two_above(size), self._usage)
        return self._buffer

    def holding(self, array: NDArray[Any]) -> Span:
        """Exactly the bytes of `array`. They arrive before the submit starts, so call it once a frame."""
        write_buffer(buffer := self.of(array.nbytes), array)
        return Span(buffer, 0, array.nbytes)


def power_of_two_above(count: int) -> int:
    """The least power of two that is not below `count`."""
    return 1 << max(int(count) - 1, 0).bit_length()
