"""Each technique at its usual size and at ten times that, over hills, to show that cost grows no faster."""

from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks.decals import disc
from benchmarks.forest_scene import SIZE
from benchmarks.tables import print_table
from trompe.scene.drawable import Drawable

SIDE = 400
WARMUP, FRAMES = 1, 5
STONE = tp.Model.from_arrays([(-0.2, 0, 0), (0.2, 0, 0), (0, 0.3, 0)], double_sided=True)

Maker = Callable[[np.ndarray], list[Drawable]]
CASES: dict[str, tuple[int, Maker]] = {
    "Actors": (10_000, lambda points: [tp.Actor(STONE, point) for point in points]),
    "Decals": (100_000, lambda points: [tp.Decals(disc(), points, size=0.3)]),
    "Cut-out billboards": (100_000, lambda points: [tp.Billboards(disc(), points, size=0.3)]),
    "Blended billboards": (100_000, lambda points: [tp.Billboards(disc(), points, size=0.3, alpha="blend")]),
    "Labels": (
        2_000,
        lambda points: [tp.Labels([f"No. {i}" for i in range(len(points))], np.add(points, (0, 1, 0)))],
    ),
    "Snow": (300_000, lambda points: [tp.Snow(len(points))]),
}


def report_scaling() -> None:
    header = ["", "count", "to the first frame, ms", "at 10 times", "a frame, ms", "at 10 times"]
    print_table('Ten times the size, at "fast"', header, _rows())


def _rows() -> Iterator[list[str]]:
    x, z = np.meshgrid(*[np.linspace(-SIDE / 2, SIDE / 2, 65)] * 2)
    ground = tp.Terrain(5 * np.sin(x / 37) * np.sin(z / 29), SIDE)
    for name, (count, make) in CASES.items():
        # The smallest only compiles the shaders.
        _, usual, large = (_times(ground, make, each) for each in (100, count, 10 * count))
        yield [
            name,
            f"{count:,}",
            *(f"{each:.0f}" for pair in zip(usual, large, strict=True) for each in pair),
        ]


def _times(ground: tp.Terrain, make: Maker, count: int) -> tuple[float, float]:
    x, z = np.random.default_rng(count).uniform(-SIDE / 2, SIDE / 2, (2, count))
    points = np.column_stack([x, ground.height_at(x, z), z])
    scene, renderer = tp.Scene(), tp.Renderer(SIZE, "fast")
    scene.add(tp.Actor(ground.model))
    marks = [perf_counter()]
    for drawable in make(points):
        scene.add(drawable)
    for frame in range(1 + WARMUP + FRAMES):
        renderer.render(scene, tp.Camera((frame / 5, 12, 60), (0, 0, 0)), frame / 60).wait()
        marks.append(perf_counter())
    first, *others = 1000 * np.diff(marks)
    return first, median(others[WARMUP:])
