"""What is removed from a scene leaves the GPU, and drawing leaves nothing in the driver."""

from itertools import islice

import psutil
from everything import CAMERA, everything, scene_with

import trompe as tp
from benchmarks.leaks import churn, gpu_holdings


def test_adding_and_removing_leaves_nothing_behind():
    frames, most = churn(), []
    for _ in range(3):
        most.append(max(gpu_holdings()[0] for _ in islice(frames, 0, 36, 6)))
    # Each round replaces 36 objects, so one leaked buffer of any kind would add at least 6 a round.
    assert most[2] < most[1] + 6


def test_the_driver_keeps_nothing_of_a_frame():
    """A branch on a uniform once made Mesa keep 0.7 MB for every draw."""
    scene, renderer, sizes = scene_with(everything()), tp.Renderer((32, 18), "fast"), []
    for _ in range(2):
        for _ in range(40):
            renderer.render(scene, CAMERA).wait()
        sizes.append(psutil.Process().memory_info().rss)
    assert sizes[1] - sizes[0] < 20e6
