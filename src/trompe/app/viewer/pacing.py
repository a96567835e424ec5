"""Keeping a moving picture smooth: Python runs a frame ahead of the GPU, and slow frames lose quality."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from statistics import median
from time import perf_counter
from typing import NamedTuple

from trompe.gpu.device import allocating, device, wait_until_idle

# 25 frames a second.
LONG_FRAME_MS = 40.0
# Hysteresis: the quality rises only if frames are then expected to be this quick.
SHORT_FRAME_MS = 0.75 * LONG_FRAME_MS
# A level is judged by the median of a few frames or more, once they have taken this long together.
FEWEST_FRAMES, MOST_FRAMES, JUDGING_MS = 3, 30, 300.0
# How many times faster a step down is. Less is not worth the blur; more means that the scene has changed.
LEAST_GAIN, MOST_GAIN = 1.1, 4.0


class FrameClock:
    """Lets one frame be recorded while the GPU draws the one before, and times each."""

    def __init__(self) -> None:
        # A wait holds OpenGL's one context, and wgpu aborts if another thread is kept from it for long.
        self._overlaps = not device().adapter.info["backend_type"].startswith("OpenGL")
        self._waiter = ThreadPoolExecutor(1)
        self._in_flight: tuple[Future[float], float, Callable[[float], None]] | None = None
        self._finished_at = 0.0

    def submitted(self, started_at: float, report: Callable[[float], None]) -> None:
        """Wait for the frame before this one. `report` later gets the milliseconds that this one added."""
        self.finish()
        self._in_flight = self._waiter.submit(_time_when_idle), started_at, report
        if not self._overlaps:
            self.finish()

    def finish(self) -> None:
        """Wait for the latest frame, and report its time."""
        if self._in_flight:
            (finishing, started_at, report), self._in_flight = self._in_flight, None
            with allocating("this frame"):
                earlier, self._finished_at = self._finished_at, finishing.result()
            report(1000 * (self._finished_at - max(started_at, earlier)))


def _time_when_idle() -> float:
    wait_until_idle()
    return perf_counter()


class QualityLevel(NamedTuple):
    """scale: the share of the window's width and height that is drawn, and then stretched."""

    quality: str
    scale: float = 1.0


class AdaptiveQuality:
    """Picks the level to draw at while things move. Each has at most about half the samples of the last."""

    def __init__(self, quality: str) -> None:
        self.best = QualityLevel(quality)
        cheaper = [QualityLevel("fast", scale) for scale in (1, 0.7, 0.5, 0.35)]
        self._levels = [*dict.fromkeys([self.best, *cheaper])]
        self._index = 0
        self._milliseconds: list[float] = []
        # By index: a frame's time just before the step down from it, and how many times faster that was.
        self._left_at: dict[int, float] = {}
        self._gains: dict[int, float] = {}

    @property
    def level(self) -> QualityLevel:
        return self._levels[self._index]

    def record(self, milliseconds: float) -> None:
        """Take the time of a frame that was drawn at `level`."""
        times = self._milliseconds
        times.append(milliseconds)
        if len(times) >= MOST_FRAMES or (len(times) >= FEWEST_FRAMES and sum(times) >= JUDGING_MS):
            self._index += self._move(median(times))
            times.clear()

    def _move(self, milliseconds: float) -> int:
        index, above = self._index, self._index - 1
        if index:
            gain = self._gains.setdefault(above, min(self._left_at[above] / milliseconds, MOST_GAIN))
            # Fewer pixels are no help where the time goes on triangles, or in Python.
            if gain < LEAST_GAIN or milliseconds * gain < SHORT_FRAME_MS:
                return -1
        was_no_help = self._gains.get(index, MOST_GAIN) < LEAST_GAIN
        if was_no_help and 0.5 < milliseconds / self._left_at[index] < 2:
            return 0
        if milliseconds > LONG_FRAME_MS and index + 1 < len(self._levels):
            self._left_at[index] = milliseconds
            self._gains.pop(index, None)
            return 1
        return 0
