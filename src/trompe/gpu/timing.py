"""How long the GPU spent in each stage of a submit."""

from collections import defaultdict
from typing import Any

import numpy as np
import wgpu

from trompe.gpu.buffers import create_buffer, read_buffer
from trompe.gpu.device import device

# Several times the passes of the busiest frame. Any more go untimed.
MAX_PASSES = 128


class Stopwatch:
    """Timestamps round each pass, on adapters that have them."""

    def __init__(self) -> None:
        self._stages: list[str] = []
        self._queries = None
        if "timestamp-query" in device().features:
            self._queries = device().create_query_set(type="timestamp", count=2 * MAX_PASSES)
        self._nanoseconds = create_buffer(16 * MAX_PASSES, "QUERY_RESOLVE")

    def reset(self) -> None:
        self._stages = []

    def time_pass(self, stage: str) -> dict[str, Any] | None:
        """The `timestamp_writes` for a new pass."""
        if self._queries is None or len(self._stages) == MAX_PASSES:
            return None
        first = 2 * len(self._stages)
        self._stages.append(stage)
        return {
            "query_set": self._queries,
            "beginning_of_pass_write_index": first,
            "end_of_pass_write_index": first + 1,
        }

    def milliseconds(self) -> dict[str, float]:
        """Each stage's total, in the order that they began. Waits for the GPU."""
        if self._queries is None or not self._stages:
            return {}
        encoder: wgpu.GPUCommandEncoder = device().create_command_encoder()
        encoder.resolve_query_set(self._queries, 0, 2 * len(self._stages), self._nanoseconds, 0)
        device().queue.submit([encoder.finish()])
        totals: dict[str, float] = defaultdict(float)
        spans = read_buffer(self._nanoseconds, np.int64).reshape(-1, 2).tolist()
        for stage, (start, end) in zip(self._stages, spans, strict=False):
            totals[stage] += max(end - start, 0) / 1e6
        return dict(totals)
