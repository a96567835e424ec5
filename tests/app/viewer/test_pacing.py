"""Overlap and adaptive quality, with frame times that are made up."""

from threading import Event

import pytest

from trompe.app.viewer.pacing import FrameClock, QualityLadder, Step
from trompe.gpu.device import device


def steps_taken(ladder, fixed_ms, pixel_ms, frames=600):
    """`pixel_ms` is what the pixels of a whole window cost at "fast"."""
    steps = []
    for _ in range(frames):
        steps.append(step := ladder.step)
        ladder.note(fixed_ms + pixel_ms * step.scale**2 * (3 if step.quality == "high" else 1))
    return steps


@pytest.mark.parametrize(
    ("fixed_ms", "pixel_ms", "settled"),
    [
        (2, 10, Step("high")),
        (2, 14, Step("fast")),
        (2, 60, Step("fast", 0.7)),
        (2, 5000, Step("fast", 0.35)),
        (200, 1, Step("high")),
    ],
    ids=["quick", "just too slow", "slow", "hopeless", "not for its pixels"],
)
def test_it_settles_on_the_best_step_that_is_quick_enough(fixed_ms, pixel_ms, settled):
    assert set(steps_taken(QualityLadder("high"), fixed_ms, pixel_ms)[60:]) == {settled}


def test_it_follows_the_scene_up_and_down():
    ladder = QualityLadder("fast")
    scenes = [(2, 120), (2, 10), (60, 1), (2, 200)]
    assert [steps_taken(ladder, *costs)[-1].scale for costs in scenes] == [0.5, 1, 1, 0.35]


def test_one_slow_frame_changes_nothing():
    ladder = QualityLadder("high")
    for milliseconds in (10, 900, 10, 10, 10):
        ladder.note(milliseconds)
        assert ladder.step == Step("high")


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
