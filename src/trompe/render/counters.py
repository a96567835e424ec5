"""A frame's counts and times as they are gathered. Each count has the name of a field of `Stats`."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from trompe.gpu.buffers import create_buffer, read_buffer
from trompe.gpu.recorder import Recorder
from trompe.gpu.records import share_constants
from trompe.gpu.timing import Stopwatch
from trompe.stats import Stats

MAX_GPU_COUNTS = 32
_gpu_indices: dict[str, int] = {}


def declare_gpu_counts(include: str, *names: str) -> None:
    """Declare counts that only the GPU knows. A shader includes them, and adds to `counters[NAME]`."""
    indices = {name.upper(): _gpu_indices.setdefault(name, len(_gpu_indices)) for name in names}
    assert len(_gpu_indices) <= MAX_GPU_COUNTS
    share_constants(include, **indices)


class FrameCounters:
    """counts: what the host knows.
    buffer: what shaders bind as `counters`.
    derivations: functions that add counts which follow from others, once the GPU's have been read.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.buffer = create_buffer(4 * MAX_GPU_COUNTS)
        self.derivations: list[Callable[[Counter[str]], None]] = []
        self.python_ms = 0.0
        self._stopwatch = Stopwatch()

    def start(self, recorder: Recorder) -> None:
        self.counts.clear()
        self.derivations.clear()
        recorder.time_with(self._stopwatch)
        recorder.encoder.clear_buffer(self.buffer)

    def read(self) -> Stats:
        counts = self.counts.copy()
        counts.update(dict(zip(_gpu_indices, read_buffer(self.buffer, np.uint32).tolist(), strict=False)))
        for derive in self.derivations:
            derive(counts)
        return Stats(**counts, pass_ms=self._stopwatch.milliseconds(), python_ms=self.python_ms)
