"""Every technique's scene with no peer beside it, so that it runs on a machine with no browser.

On a GPU the host is often the slower half, so each frame is also split into Python's time and the GPU's.
"""

from collections.abc import Callable, Iterator
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks import billboards, decals, forests, walk, weather
from benchmarks.forest_scene import SIZE, forest
from benchmarks.tables import print_table

WARMUP, FRAMES = 3, 15

# Makes the changes for a frame, and gives its camera.
Step = Callable[[int], tp.Camera]


def report_frames() -> None:
    header = ["Scene"]
    for quality in forests.QUALITIES:
        header += [quality, "Python", "GPU"]
    rows = (
        [name, *(f"{ms:.1f}" for quality in forests.QUALITIES for ms in _time(scene, quality, step))]
        for name, scene, step in scenes()
    )
    print_table("Frames, in ms", header, rows)


def scenes() -> Iterator[tuple[str, tp.Scene, Step]]:
    for name, (count, view) in forests.CASES.items():
        trees = forest(count)
        yield f"Trees: {name}", forests.scene_of(trees), _along(forests.turning(view, trees))
    for name, scene, path in forests.other_scenes():
        yield name, scene, _along(path)
    yield "The walk", walk.scene(), _along(walk.pose)

    model, discs, camera = decals.hills()
    yield "100,000 decals on hills", _holding(tp.Actor(model), discs), lambda frame: camera

    places = billboards.cloud(100_000)
    smoke = tp.Billboards(billboards.soft_disc(), places, size=billboards.PIXELS, units="px", alpha="blend")
    yield "100,000 moving, sorted billboards", _holding(smoke), _moving(smoke, places)
    labels = tp.Labels([f"Label {index}" for index in range(10_000)], places[:10_000], size=12)
    yield "10,000 moving labels", _holding(labels), _moving(labels, places[:10_000])

    village = weather.village()
    village.add(tp.Snow(weather.MILLION))
    yield "A million snowflakes", village, weather.walking_camera


def _holding(*drawables: tp.Actor | tp.Decals | tp.Billboards | tp.Labels) -> tp.Scene:
    scene = tp.Scene()
    for drawable in drawables:
        scene.add(drawable)
    return scene


def _along(path: forests.Path) -> Step:
    return lambda frame: forests.camera_at(*path(frame))


def _moving(items: tp.Billboards | tp.Labels, places: np.ndarray) -> Step:
    def step(frame: int) -> tp.Camera:
        items.update(positions=places + np.array([np.sin(frame / 3), 0, 0]))
        return tp.Camera((0, 0, billboards.DISTANCE), fov=billboards.FOV)

    return step


def _time(scene: tp.Scene, quality: str, step: Step) -> np.ndarray:
    """Medians: the whole frame, Python's part up to the end of the submit, and the GPU's own."""
    renderer, times = tp.Renderer(SIZE, quality), []
    for index in range(WARMUP + FRAMES):
        started = perf_counter()
        frame = renderer.render(scene, step(index), index / 60)
        submitted = perf_counter()
        frame.wait()
        whole = perf_counter() - started
        times.append((1000 * whole, 1000 * (submitted - started), sum(frame.stats.pass_ms.values())))
    return np.median(times[WARMUP:], axis=0)
