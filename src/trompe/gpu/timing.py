"""How long the GPU spent in each stage of a submit."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import wgpu

from trompe.gpu.buffers import create_buffer, read_buffer
from trompe.gpu.device import device, wait_until_idle

MAX_STAGES = 16
CALIBRATION_SECONDS = 0.03


class Stopwatch:
    """Timestamps at the ends of stages, on adapters that have them."""

    def __init__(self) -> None:
        self._ended: list[str] = []
        self._queries = None
        if "timestamp-query" in device().features:
            self._queries = device().create_query_set(type="timestamp", count=MAX_STAGES + 1)
        self._stamps = create_buffer(8 * (MAX_STAGES + 1), "QUERY_RESOLVE")

    def start(self, encoder: wgpu.GPUCommandEncoder) -> None:
        self._ended = []
        self._stamp(encoder)

    def end_stage(self, encoder: wgpu.GPUCommandEncoder, stage: str) -> None:
        self._ended.append(stage)
        self._stamp(encoder)

    def milliseconds(self) -> dict[str, float]:
        """Each stage's time, in order. Waits for the GPU."""
        if self._queries is None:
            return {}
        return {stage: ticks * _milliseconds_a_tick() for stage, ticks in self.ticks().items()}

    def ticks(self) -> dict[str, int]:
        encoder = device().create_command_encoder()
        encoder.resolve_query_set(self._queries, 0, len(self._ended) + 1, self._stamps, 0)
        device().queue.submit([encoder.finish()])
        spans = np.diff(read_buffer(self._stamps, np.int64)).clip(0)
        return dict(zip(self._ended, spans.tolist(), strict=False))

    def _stamp(self, encoder: wgpu.GPUCommandEncoder) -> None:
        # WebGPU takes timestamps only at the ends of a pass, so this is an empty one.
        if self._queries is not None:
            writes = {"query_set": self._queries, "end_of_pass_write_index": len(self._ended)}
            encoder.begin_compute_pass(timestamp_writes=writes).end()


@cache
def _milliseconds_a_tick() -> float:
    """A tick lasts from 1 to about 80 ns, by the make of GPU. wgpu does not say which, so it is measured."""
    stopwatch = Stopwatch()
    wait_until_idle()
    started = _when_done(stopwatch.start)
    time.sleep(CALIBRATION_SECONDS)
    ended = _when_done(lambda encoder: stopwatch.end_stage(encoder, "sleep"))
    return 1000 * (ended - started) / max(stopwatch.ticks()["sleep"], 1)


def _when_done(record: Callable[[wgpu.GPUCommandEncoder], None]) -> float:
    encoder = device().create_command_encoder()
    record(encoder)
    device().queue.submit([encoder.finish()])
    wait_until_idle()
    return time.perf_counter()
