"""A still Scatter's instances on the GPU, chunk by chunk. Only the chunks that change are uploaded."""

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.gpu.records import Record
from trompe.gpu.tables import WriteOnlyTable
from trompe.impostors.instances import CHUNKS_AT_ONCE, NONE, STEPS, Instances
from trompe.impostors.regions import CHUNK
from trompe.impostors.scatter import Scatter

INSTANCE = Record(
    "Instance",
    offset="array<i32, 3>",  # of its centre from its chunk's, in steps
    item="u32",  # its id, or EMPTY
    rotation="vec2u",  # a quaternion in four signed 16-bit fractions
    scale="array<f32, 3>",
    tint="u32",  # with the sway in its last byte
)
EMPTY = 0xFFFFFFFF
# A sway is stored as this many times its square root.
SWAY_STEPS = 80.0
# A power of two.
CHUNKS_PER_PAGE = 1 << 15
assert CHUNKS_PER_PAGE * CHUNK * INSTANCE.size <= 128 << 20, "WebGPU promises no larger storage binding"


class Pages:
    """The instances' records, in buffers that are small enough for every adapter to bind."""

    def __init__(self) -> None:
        self.tables: list[WriteOnlyTable] = []
        self._revision = 0

    def upload_changes(self, scatter: Scatter) -> None:
        instances = scatter.items
        if self._revision == instances.revision:
            return
        changed = instances.chunks.revisions > self._revision
        del self.tables[-(-len(changed) // CHUNKS_PER_PAGE) :]
        for page, first in enumerate(range(0, len(changed), CHUNKS_PER_PAGE)):
            length = min(len(changed) - first, CHUNKS_PER_PAGE)
            if page == len(self.tables):
                self.tables.append(WriteOnlyTable(length, CHUNK * INSTANCE.size))
            # Only a page that has had to grow gets spare room.
            self.tables[page].resize(length, room=min(length * 9 // 8 + 1, CHUNKS_PER_PAGE))
            indices = np.flatnonzero(changed[first : first + length])
            for start in range(0, len(indices), CHUNKS_AT_ONCE):
                some = indices[start : start + CHUNKS_AT_ONCE]
                self.tables[page].write(some, _instance_records(instances, first + some))
        self._revision = instances.revision


def _instance_records(instances: Instances, indices: Ints) -> NDArray[np.void]:
    """One for each slot of those chunks."""
    chunks = instances.chunks
    rows = chunks.slots[indices].ravel().astype(np.intp)
    rotations, scales = instances.take("rotation", rows), instances.take("scale", rows)
    offsets = instances.centres(rows, rotations, scales).reshape(3, -1, CHUNK)
    offsets -= chunks.centres[:, indices, None]
    offsets /= step_sizes(chunks.half_sizes[:, indices])[:, None]
    return INSTANCE.pack(
        len(rows),
        offset=(np.rint(offsets).reshape(3, -1) * (rows != NONE)).T,
        item=np.where(rows == NONE, EMPTY, instances.take("id", rows)),
        rotation=np.rint(rotations * 32767).astype(np.int16).view(np.uint32),
        scale=scales,
        tint=tints_and_sways(instances.take("tint", rows), instances.take("sway", rows)),
    )


def step_sizes(half_sizes: Floats) -> Floats:
    """The length of a step in each of (3, n) chunks."""
    return np.asarray(np.maximum(half_sizes.max(axis=0), 1e-20) / STEPS)


def tints_and_sways(tints: NDArray[np.uint32], sways: Floats) -> NDArray[np.uint32]:
    return np.asarray(tints | np.rint(SWAY_STEPS * np.sqrt(sways)).astype(np.uint32) << 24)
