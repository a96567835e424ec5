"""How long the GPU spent in each stage of a submit."""

import time
from functools import cache
from typing import Any

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.gpu.buffers import create_buffer, read_buffer
from trompe.gpu.device import device
from trompe.gpu.pipelines import Kernel, compile_kernel

MAX_STAGES = 16
CALIBRATION_SECONDS = 0.03


class Stopwatch:
    """A timestamp at the start of each stage and one at the end, on adapters that have them."""

    def __init__(self) -> None:
        self.stages: list[str] = []
        self._timestamps = create_buffer(8 * (MAX_STAGES + 1), "QUERY_RESOLVE")

    def timestamp_writes(self) -> dict[str, Any] | None:
        """For the first pass of the next stage."""
        queries = _queries()
        return queries and {"query_set": queries, "beginning_of_pass_write_index": len(self.stages)}

    def stop(self, encoder: wgpu.GPUCommandEncoder) -> None:
        if queries := _queries():
            # Only a pass takes a timestamp, and on Metal only one with work in it.
            last = encoder.begin_compute_pass(timestamp_writes=self.timestamp_writes())
            last.set_pipeline(compile_kernel(Kernel("gpu/timing.wgsl")).pipeline)
            last.dispatch_workgroups(1)
            last.end()
            encoder.resolve_query_set(queries, 0, len(self.stages) + 1, self._timestamps, 0)

    def ticks(self) -> NDArray[np.int64]:
        """Waits for the GPU."""
        return read_buffer(self._timestamps, np.int64)[: len(self.stages) + 1]

    def milliseconds(self) -> dict[str, float]:
        """Each stage's time, in order."""
        if not _queries():
            return {}
        spans = np.diff(self.ticks()).clip(0) * _milliseconds_a_tick()
        return dict(zip(self.stages, spans.tolist(), strict=True))


@cache
def _queries() -> wgpu.GPUQuerySet | None:
    """Metal allows a process only 32 query sets, so every stopwatch uses this one and keeps a copy."""
    if "timestamp-query" not in device().features:
        return None
    return device().create_query_set(type="timestamp", count=MAX_STAGES + 1)


@cache
def _milliseconds_a_tick() -> float:
    """A tick lasts from 1 to about 80 ns, by the make of GPU. wgpu does not say which, so it is measured."""
    first_tick, started = _both_clocks()
    time.sleep(CALIBRATION_SECONDS)
    last_tick, ended = _both_clocks()
    return 1000 * (ended - started) / max(last_tick - first_tick, 1)


def _both_clocks() -> tuple[int, float]:
    stopwatch, encoder = Stopwatch(), device().create_command_encoder()
    stopwatch.stop(encoder)
    device().queue.submit([encoder.finish()])
    return int(stopwatch.ticks()[0]), time.perf_counter()
