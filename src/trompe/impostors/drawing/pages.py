"""A Scatter's instances on the GPU, in buffers small enough for every adapter to bind."""

import numpy as np
import wgpu

from trompe.gpu.buffers import create_buffer, write_buffer
from trompe.impostors.instances import CHUNK, CHUNKS_AT_ONCE, INSTANCE, Instances

# A power of two.
CHUNKS_PER_PAGE = 1 << 15
CHUNK_BYTES = CHUNK * INSTANCE.size
assert CHUNKS_PER_PAGE * CHUNK_BYTES <= 128 << 20, "WebGPU promises no larger storage binding"
assert CHUNKS_PER_PAGE % CHUNKS_AT_ONCE == 0, "an upload must not straddle pages"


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
            needed = min(len(stale) - first, CHUNKS_PER_PAGE)
            if page == len(self.buffers) or self.buffers[page].size < needed * CHUNK_BYTES:
                # Room to grow is left only in a page that has had to.
                room = needed if page == len(self.buffers) else min(needed * 9 // 8 + 1, CHUNKS_PER_PAGE)
                self.buffers[page : page + 1] = [create_buffer(room * CHUNK_BYTES)]
                stale[first : first + needed] = True

        chunks = np.flatnonzero(stale)
        breaks = np.flatnonzero((np.diff(chunks) > 1) | (chunks[1:] % CHUNKS_AT_ONCE == 0)) + 1
        for run in filter(len, np.split(chunks, breaks)):
            page, first = divmod(int(run[0]), CHUNKS_PER_PAGE)
            write_buffer(
                self.buffers[page], instances.records(slice(run[0], run[-1] + 1)), first * CHUNK_BYTES
            )
        self._revision = instances.revision
