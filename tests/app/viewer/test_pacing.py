"""Overlap and adaptive quality, with frame times that are made up."""

from threading import Event

import pytest

from trompe.app.viewer.pacing import AdaptiveQuality, FrameClock, QualityLevel
from trompe.gpu.device import device


def steps_taken(adaptive, fixed_ms, pixel_ms, frames=600):
    """`pixel_ms` is what the pixels of a whole window cost at "fast"."""
    steps = []
    for _ in range(frames):
        steps.append(step := adaptive.level)
        adaptive.record(fixed_ms + pixel_ms * step.scale**2 * (3 if step.quality == "high" else 1))
    return steps


@pytest.mark.parametrize(
    ("fixed_ms", "pixel_ms", "settled"),
    [
        (2, 10, QualityLevel("high")),
        (2, 14, QualityLevel("fast")),
        (2, 60, QualityLevel("fast", 0.7)),
        (2, 5000, QualityLevel("fast", 0.35)),
        (200, 1, QualityLevel("high")),
    ],
    ids=["quick", "just too slow", "slow", "hopeless", "not for its pixels"],
)
def test_it_settles_on_the_best_step_that_is_quick_enough(fixed_ms, pixel_ms, settled):
    assert set(steps_taken(AdaptiveQuality("high"), fixed_ms, pixel_ms)[60:]) == {settled}


def test_it_follows_the_scene_up_and_down():
    adaptive = AdaptiveQuality("fast")
    scenes = [(2, 120), (2, 10), (60, 1), (2, 200)]
    assert [steps_taken(adaptive, *costs)[-1].scale for costs in scenes] == [0.5, 1, 1, 0.35]


def test_one_slow_frame_changes_nothing():
    adaptive = AdaptiveQuality("high")
    for milliseconds in (10, 900, 10, 10, 10):
        adaptive.record(milliseconds)
        assert adaptive.level == QualityLevel("high")


def test_a_frame_is_waited_for_only_once_the_next_is_submitted(monkeypatch):
    monkeypatch.setitem(device().adapter.info, "backend_type", "Vulkan")
    is_gpu_done, reported = Event(), []
    monkeypatch.setattr("trompe.app.viewer.pacing.wait_until_idle", lambda: is_gpu_done.wait(60))
    clock = FrameClock()
    clock.submitted(0, lambda milliseconds: reported.append("first"))
    assert reported == []
    is_gpu_done.set()
    clock.submitted(0, lambda milliseconds: reported.append("second"))
    assert reported == ["first"]
    clock.finish()
    assert reported == ["first", "second"]
