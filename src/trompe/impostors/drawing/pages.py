"""A Scatter's instances on the GPU, in buffers small enough for every adapter to bind."""

from itertools import pairwise

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints
from trompe.gpu.buffers import create_buffer, enlarged, write_buffer
from trompe.impostors.instances import CHUNK, CHUNKS_AT_ONCE, INSTANCE, Instances

# A power of two.
CHUNKS_PER_PAGE = 1 << 15
CHUNK_BYTES = CHUNK * INSTANCE.size
assert CHUNKS_PER_PAGE * CHUNK_BYTES <= 128 << 20, "WebGPU promises no larger storage binding"


class Pages:
    def __init__(self, instances: Instances) -> None:
        self._instances = instances
        self._revision = 0
        self.buffers: list[wgpu.GPUBuffer] = []

    def upload_changes(self) -> None:
        instances = self._instances
        if self._revision == instances.revision:
            return
        stale = instances.chunks.revisions > self._revision
        del self.buffers[-(-len(stale) // CHUNKS_PER_PAGE) :]
        for page, first in enumerate(range(0, len(stale), CHUNKS_PER_PAGE)):
            self._make_room(page, min(len(stale) - first, CHUNKS_PER_PAGE))
            indices = np.flatnonzero(stale[first : first + CHUNKS_PER_PAGE])
            for start in range(0, len(indices), CHUNKS_AT_ONCE):
                some = indices[start : start + CHUNKS_AT_ONCE]
                _write_runs(self.buffers[page], some, instances.records(first + some))
        self._revision = instances.revision

    def _make_room(self, page: int, chunks: int) -> None:
        if page == len(self.buffers):
            self.buffers.append(create_buffer(chunks * CHUNK_BYTES))
        elif self.buffers[page].size < chunks * CHUNK_BYTES:
            # Room to grow is left only in a page that has had to.
            room = min(chunks * 9 // 8 + 1, CHUNKS_PER_PAGE)
            self.buffers[page] = enlarged(self.buffers[page], room * CHUNK_BYTES)


def _write_runs(buffer: wgpu.GPUBuffer, chunks: Ints, records: NDArray[np.void]) -> None:
    breaks = np.flatnonzero(np.diff(chunks) > 1) + 1
    for start, end in pairwise([0, *breaks.tolist(), len(chunks)]):
        write_buffer(buffer, records[start * CHUNK : end * CHUNK], int(chunks[start]) * CHUNK_BYTES)
