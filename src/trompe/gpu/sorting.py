"""A stable counting sort on the GPU, which also drops what has no key and writes indirect draws.

A kernel gives slots their keys with `set_key` from sort_keys.wgsl. Slots are taken in blocks: each block
counts its keys, a scan turns the counts into positions, and one thread a block places its slots in turn.
Nothing depends on the order in which threads run, so the result is always the same.
"""

from collections.abc import Sequence

import numpy as np
import wgpu

from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record, share_constants

BINS = 1024
BLOCK = 512
DRAW_BYTES = 20

share_constants("SortConstants", BINS=BINS, BLOCK=BLOCK)
SORT_JOB = Record("SortJob", slots="u32", draws="u32", items_per_instance="u32")


class Sorter:
    """After `finish`, `sorted` holds the number of slots with keys, then those slots by rising key."""

    def __init__(self) -> None:
        self._keys, self._counts, self._sorted = Scratch(), Scratch(), Scratch()
        self._bin_starts = Scratch()
        self._draws = Scratch("STORAGE|INDIRECT")

    def start(self, recorder: Recorder, slots: int) -> Resources:
        """What sort_keys.wgsl needs, and what readers of the result do."""
        self._slots = slots
        self._resources = {
            "sorted": self._sorted.of(4 * (slots + 1)),
            "bin_starts": self._bin_starts.of(4 * BINS),
        }
        for name, scratch, count in (
            ("keys", self._keys, slots),
            ("counts", self._counts, self._blocks * BINS),
        ):
            self._resources[name] = scratch.of(4 * count)
            recorder.encoder.clear_buffer(self._resources[name], 0, 4 * count)
        return self._resources

    def finish(
        self, recorder: Recorder, index_counts: Sequence[int], items_per_instance: int
    ) -> wgpu.GPUBuffer:
        """Sort, and return an indirect indexed draw for each of `index_counts`, with instances enough."""
        job = SORT_JOB.pack(slots=self._slots, draws=len(index_counts), items_per_instance=items_per_instance)
        draws = self._draws.of(DRAW_BYTES * len(index_counts))
        resources = {
            **self._resources,
            "job": recorder.put(job),
            "index_counts": recorder.put(np.array(index_counts, np.uint32)),
            "draws": draws,
        }
        for entry_point, threads in (("scan_blocks", BINS), ("scan_bins", 1), ("place", self._blocks)):
            recorder.dispatch(Kernel("gpu/sort.wgsl", entry_point), resources, threads)
        return draws

    @property
    def _blocks(self) -> int:
        return -(-self._slots // BLOCK)
