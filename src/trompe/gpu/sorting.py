"""The one sort and compaction on the GPU: a stable counting sort that drops what has no key.

1. A kernel gives slots their keys with `set_key` from sort_keys.wgsl, which counts the keys in each block.
2. A prefix sum over the counts gives the position of each key's first slot in each block.
3. One thread a slot adds the number of equal keys before it in its block, which it reads from bit masks.

No thread's work grows faster than the logarithm of the number of slots, and nothing depends on
the order in which threads run.
"""

from collections.abc import Sequence

import numpy as np
import wgpu

from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Recorder, Resource, Resources
from trompe.gpu.records import Record, share_constants

# A key has two digits. For each value of each digit, a group has a word with a bit for each of its slots.
RADIX = GROUP = 32
BINS = RADIX**2
GROUP_WORDS = GROUP + 2 * RADIX
BLOCK = 16 * GROUP
# Each thread of the prefix sum takes this many counts, and their total is a count on the next level.
FAN_OUT = 64
DRAW_BYTES = 20

share_constants(
    "SortConstants",
    RADIX=RADIX,
    GROUP=GROUP,
    BINS=BINS,
    GROUP_WORDS=GROUP_WORDS,
    BLOCK=BLOCK,
    FAN_OUT=FAN_OUT,
)
SORT_JOB = Record("SortJob", slots="u32", blocks="u32", bins="u32", draws="u32", items_per_instance="u32")
# Where a level's counts start, and how many threads it has.
SUM_LEVEL = Record("SumLevel", start="u32", threads="u32")


SUM, PLACE = Kernel("gpu/sort_sum.wgsl"), Kernel("gpu/sort.wgsl")


class Sorter:
    """After `finish`, `sorted` holds the number of slots with keys, then those slots by rising key."""

    def __init__(self) -> None:
        self._keys, self._counts, self._sorted = Scratch(), Scratch(), Scratch()
        self._draws = Scratch("STORAGE|INDIRECT")

    def start(self, recorder: Recorder, slots: int, *, compact_only: bool = False) -> Resources:
        """Returns the resources for sort_keys.wgsl, and `sorted`.

        compact_only: every rank will be 0, which makes the prefix sum much shorter.
        """
        self._slots, self._blocks = slots, max(-(-slots // BLOCK), 1)
        self._bins = 1 if compact_only else BINS
        self._levels: list[tuple[int, int]] = []
        start, threads = 0, self._blocks * self._bins
        while threads > 1:
            threads = -(-threads // FAN_OUT)
            self._levels.append((start, threads))
            start += threads * FAN_OUT
        self._resources: dict[str, Resource] = {
            "sorted": self._sorted.of(4 * (slots + 1)),
            "sort_blocks": recorder.put(np.array([self._blocks], np.uint32)),
        }
        for name, scratch, words in (
            ("keys", self._keys, self._blocks * BLOCK // GROUP * GROUP_WORDS),
            ("counts", self._counts, start + 1),
        ):
            self._resources[name] = buffer = scratch.of(4 * words)
            recorder.encoder.clear_buffer(buffer, 0, 4 * words)
        return self._resources

    def finish(
        self, recorder: Recorder, index_counts: Sequence[int] = (), items_per_instance: int = 1
    ) -> wgpu.GPUBuffer:
        """Sort, and return an indirect indexed draw for each of `index_counts`, with instances enough."""
        job = SORT_JOB.pack(
            slots=self._slots,
            blocks=self._blocks,
            bins=self._bins,
            draws=len(index_counts),
            items_per_instance=items_per_instance,
        )
        draws = self._draws.of(DRAW_BYTES * len(index_counts))
        for start, threads in self._levels:
            level = recorder.put(SUM_LEVEL.pack(start=start, threads=threads))
            recorder.dispatch(SUM, {**self._resources, "level": level}, threads)
        resources = {
            **self._resources,
            "job": recorder.put(job),
            "index_counts": recorder.put(np.array(index_counts, np.uint32)),
            "draws": draws,
        }
        recorder.dispatch(PLACE, resources, max(self._slots, len(index_counts), 1))
        return draws
