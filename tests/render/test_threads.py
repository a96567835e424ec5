"""Using the GPU from several threads, and from a forked process."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import assert_same_frame, scene_of
from shapes import baked, box, panel, toy

import trompe as tp

CAMERA = tp.Camera((0, 5, 20), (0, 0, 0))


def crowd(seed):
    places = np.random.default_rng(seed).uniform(-9, 9, (50, 3))
    return scene_of(
        tp.Scatter(baked(toy()), places), tp.Actor(box()), tp.Actor(panel(3, opacity=0.8), places[0])
    )


def in_threads(work, inputs):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(work, inputs))


@pytest.mark.parametrize("renderers", [1, 3])
def test_each_thread_gets_its_own_picture(renderers):
    scenes, shared = [crowd(0), crowd(1)], [tp.Renderer((48, 32), "fast") for _ in range(renderers)]
    expected = [shared[0].render(scene, CAMERA) for scene in scenes]

    def draw_and_read(turn):
        frame = shared[turn % renderers].render(scenes[turn % 2], CAMERA)
        assert_same_frame(frame, expected[turn % 2])
        assert frame.stats.cards == expected[turn % 2].stats.cards

    in_threads(draw_and_read, range(40))


def test_threads_that_read_one_frame_all_get_its_blended_things():
    renderer, scene = tp.Renderer((8, 8)), scene_of(tp.Actor(panel(99, opacity=0.8)))
    frames = [renderer.render(scene, CAMERA) for _ in range(10)]
    assert np.isfinite(in_threads(lambda turn: frames[turn // 4].depth, range(40))).all()


def test_bakes_in_threads_equal_a_bake_alone():
    def albedo(model):
        return tp.bake(model, views=13, resolution=16, samples=1).maps["albedo"]

    for each in in_threads(albedo, [box()] * 3):
        assert_array_equal(each, albedo(box()))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("use", ["render", "new renderer", "rgba", "depth", "stats", "wait", "bake"])
def test_a_forked_process_is_told_to_spawn(use):
    renderer, scene = tp.Renderer((8, 8), "fast"), scene_of(tp.Actor(box()))
    frame = renderer.render(scene, CAMERA)
    uses = {
        "render": lambda: renderer.render(scene, CAMERA),
        "new renderer": tp.Renderer,
        "wait": frame.wait,
        "bake": lambda: tp.bake(box()),
    }

    def in_child():
        with pytest.raises(tp.TrompeError, match="spawn"):
            uses.get(use, lambda: getattr(frame, use))()

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
