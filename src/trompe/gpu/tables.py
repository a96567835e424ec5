"""Tables of rows that stay on the GPU between frames. Only the rows that change are uploaded.

A table does not find out what has changed. Its owner remembers the revision that it last saw:

    rows = as_slice(items.changed_since(revision))
    table.write(rows, records_of(items, rows))
    revision = items.revision
"""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from trompe.geometry.arrays import Ints
from trompe.gpu.buffers import create_buffer, power_of_two_above, write_buffer
from trompe.gpu.costs import costs
from trompe.gpu.device import allocating, device, max_texture_side
from trompe.gpu.records import share_constants
from trompe.gpu.textures import create_texture

# Rising indices, or a slice with a start and a stop.
Rows: TypeAlias = Ints | slice

TABLE_WIDTH = 4096
TEXEL_BYTES = 16
share_constants("TextureTableConstants", TABLE_WIDTH=TABLE_WIDTH)


def as_slice(rows: Ints) -> Rows:
    """Rising rows as a slice if they are consecutive, since NumPy reads a slice without copying."""
    is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    return slice(int(rows[0]), int(rows[-1]) + 1) if is_run else rows


class Table(ABC):
    """Rows with a copy on the host. Call `write`, or edit `host` and then call `upload`."""

    host: NDArray[Any]
    _is_shared = False

    def write(self, rows: Rows, values: NDArray[Any], first: int = 0) -> None:
        """rows: counted from `first`, for a table that holds several collections."""
        if self._is_shared:
            self.host, self._is_shared = self.host.copy(), False
        self.host[first:][rows] = values
        self.upload(rows, first)

    def upload(self, rows: Rows, first: int = 0) -> None:
        """Rows that lie close together go in one write, with the unchanged rows between them."""
        runs = _runs(rows, max_step=max(costs().write_cost_bytes // self.host.strides[0], 1))
        self._send([(first + start, first + stop) for start, stop in runs])

    def snapshot(self) -> NDArray[Any]:
        """`host` as it is now. The next `write` makes a copy, and leaves this one alone."""
        self._is_shared = True
        return self.host

    @abstractmethod
    def _send(self, runs: list[tuple[int, int]]) -> None: ...


class BufferTable(Table):
    """A table in a storage buffer."""

    def __init__(self, length: int, dtype: DTypeLike) -> None:
        self.host = np.zeros(max(length, 1), dtype)
        self.buffer = create_buffer(self.host.nbytes)

    def _send(self, runs: list[tuple[int, int]]) -> None:
        for start, stop in runs:
            write_buffer(self.buffer, self.host[start:stop], start * self.host.strides[0])


class TextureTable(Table):
    """A table in a texture, which tables.wgsl reads. A row is a whole number of `vec4u` texels.

    A texture holds eight times what a storage buffer may bind on Mesa, and is read about as quickly.
    """

    def __init__(self, length: int, dtype: np.dtype[Any]) -> None:
        self._row_texels = dtype.itemsize // TEXEL_BYTES
        height = max(-(-length * self._row_texels // TABLE_WIDTH), 1)
        self.view = create_texture((TABLE_WIDTH, height), "rgba32uint").create_view()
        # Rounded up, so that the last line of texels can be sent whole.
        self.host = np.zeros(-(-height * TABLE_WIDTH // self._row_texels), dtype)

    @staticmethod
    def max_texels() -> int:
        return TABLE_WIDTH * max_texture_side()

    def _send(self, runs: list[tuple[int, int]]) -> None:
        if len(runs) > costs().max_texture_writes:
            runs = [(runs[0][0], runs[-1][1])]
        for start, stop in runs:
            self._write_texels(start * self._row_texels, stop * self._row_texels)

    def _write_texels(self, start: int, stop: int) -> None:
        (top, left), bottom = divmod(start, TABLE_WIDTH), -(-stop // TABLE_WIDTH)
        if bottom - top > 1:
            left, start, stop = 0, top * TABLE_WIDTH, bottom * TABLE_WIDTH
        width = min(stop - start, TABLE_WIDTH)
        texels = self.host.reshape(-1).view(np.uint8)[start * TEXEL_BYTES : stop * TEXEL_BYTES]
        destination = {"texture": self.view.texture, "origin": (left, top, 0)}
        layout = {"bytes_per_row": width * TEXEL_BYTES}
        with allocating("an upload"):
            device().queue.write_texture(destination, texels, layout, (width, bottom - top, 1))


class WriteOnlyTable:
    """Rows in a storage buffer that can grow. It keeps no copy on the host, to save memory."""

    def __init__(self, length: int, row_bytes: int) -> None:
        self.length, self._row_bytes = length, row_bytes
        self.buffer = create_buffer(length * row_bytes)

    def write(self, rows: Rows, values: NDArray[Any]) -> None:
        """values: the bytes of those rows, in order."""
        remaining = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        for start, stop in _runs(rows, max_step=1):
            size = (stop - start) * self._row_bytes
            write_buffer(self.buffer, remaining[:size], start * self._row_bytes)
            remaining = remaining[size:]

    def resize(self, length: int, room: int | None = None) -> None:
        """If the buffer is too small, move to one of `room` rows: by default the next power of two.

        The old buffer keeps its rows, for whoever still holds it.
        """
        self.length = length
        if length * self._row_bytes > self.buffer.size:
            larger = create_buffer((room or power_of_two_above(length)) * self._row_bytes)
            encoder = device().create_command_encoder()
            encoder.copy_buffer_to_buffer(self.buffer, 0, larger, 0, self.buffer.size)
            device().queue.submit([encoder.finish()])
            self.buffer = larger

    def append(self, values: NDArray[Any]) -> int:
        """Returns the first new row."""
        first = self.length
        self.resize(first + len(values))
        self.write(slice(first, self.length), values)
        return first


def _runs(rows: Rows, max_step: int) -> list[tuple[int, int]]:
    """The start and stop of each run of rows, in which neighbours are at most `max_step` apart."""
    if isinstance(rows, slice):
        return [(rows.start, rows.stop)] if rows.stop > rows.start else []
    if not len(rows):
        return []
    ends = np.flatnonzero(np.diff(rows) > max_step)
    starts, lasts = rows[ends + 1].tolist(), rows[ends].tolist()
    return [(a, b + 1) for a, b in zip([int(rows[0]), *starts], [*lasts, int(rows[-1])], strict=True)]
