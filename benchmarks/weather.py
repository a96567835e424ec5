"""What snow and rain add to a frame, in Python and in all."""

from collections.abc import Callable, Iterator
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks.tables import print_table

SIZE = (1280, 720)
WARMUP, FRAMES = 2, 15
MILLION = 1_000_000
# Of a walker at 60 frames a second, and a turn of the head.
METRES_A_FRAME, DEGREES_A_FRAME = 0.025, 0.5

Weather = tp.Snow | tp.Rain

CASES: dict[str, Callable[[], Weather]] = {
    "Snow(1,000,000)": lambda: tp.Snow(MILLION),
    "Rain(1,000,000)": lambda: tp.Rain(MILLION),
    "Snow(1,000,000), all in view": lambda: tp.Snow(MILLION, origin=(-20, 0, -100), extent=(40, 20, 40)),
    "Snow()": tp.Snow,
    "Snow(cover=1)": lambda: tp.Snow(cover=1),
    "Rain(wetness=1)": lambda: tp.Rain(wetness=1),
}


def report_weather() -> None:
    header = [
        "Weather",
        "flakes sent",
        "Python, ms",
        "added, ms",
        "frame, ms",
        "added, ms",
    ]
    print_table('Weather over a village, at "fast"', header, _rows())


def _rows() -> Iterator[list[str]]:
    for name, make in CASES.items():
        yield [name, *_compare(make())]
    yield ["Snow(1,000,000), a roof moving", *_compare(tp.Snow(MILLION), moving=True)]


def _compare(weather: Weather, *, moving: bool = False) -> list[str]:
    """Frames with the weather and without take turns, so that both meet the same machine."""
    scenes, renderers = (village(), village()), [tp.Renderer(SIZE, "fast") for _ in range(2)]
    scenes[1].add(weather)
    times = np.zeros((WARMUP + FRAMES, 2, 2))
    for index in range(WARMUP + FRAMES):
        for side, (scene, renderer) in enumerate(zip(scenes, renderers, strict=True)):
            if moving and isinstance(roof := scene[1], tp.Actor):
                roof.rotation = index
            camera, started = walking_camera(index), perf_counter()
            frame = renderer.render(scene, camera, time=index / 60).wait()
            times[index, side, 1] = 1000 * (perf_counter() - started)
            times[index, side, 0] = frame.stats.python_ms
    bare, (python, whole) = np.median(times[WARMUP:], axis=0)
    flakes = f"{frame.stats.flakes:,}"
    return [flakes, f"{python:.2f}", f"{python - bare[0]:.2f}", f"{whole:.0f}", f"{whole - bare[1]:.0f}"]


def village() -> tp.Scene:
    """Level ground, and a hundred roofs."""
    square = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, -1)])
    tile = tp.Model.from_arrays(square, [0, 1, 2, 0, 2, 3], color="#806850", double_sided=True)
    scene = tp.Scene(background="#506070")
    scene.add(tp.Actor(tile, scale=500))
    for x, z in np.random.default_rng(0).uniform(-60, 60, (100, 2)):
        scene.add(tp.Actor(tile, (x, 3, z), scale=2))
    return scene


def walking_camera(frame: int) -> tp.Camera:
    angle, z = np.radians(DEGREES_A_FRAME * frame), -METRES_A_FRAME * frame
    return tp.Camera((0, 1.7, z), (np.sin(angle), 1.7, z - np.cos(angle)))
