"""A whole landscape's light against a path tracer's pictures, and what a large terrain costs."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import numpy as np
from PIL import Image

import trompe as tp
from benchmarks import yardstick
from benchmarks.forest_scene import SIZE
from benchmarks.forests import QUALITIES
from benchmarks.tables import print_table

HILLS = yardstick.CORPUS / "yardstick" / "landscapes" / "hills.json"
SCORES = ("flip", "stops", "brightness")
GRIDS, TERRAIN_METRES = (513, 4097), 4000
WARMUP, FRAMES = 2, 9


def report_light() -> None:
    compare = yardstick.script("landscapes/compare.py")
    spec, scene = compare.build(HILLS, yardstick.CORPUS / "data" / "models")

    def rows() -> Iterator[list[str]]:
        for quality in QUALITIES:
            renderer, scores = tp.Renderer(spec["picture"], quality), []
            for view in spec["views"]:
                frame = renderer.render(scene, compare.aim(spec, scene, view))
                reference = Image.open(HILLS.with_name(f"hills-{view}.png")).convert("RGBA")
                scores.append(compare.score(reference, frame.rgba))
            for name in SCORES:
                values = [score[name] for score in scores]
                yield [f'"{quality}", {name}', *(f"{each:.3f}" for each in (*values, np.mean(values)))]

    print_table("Light on the hills, against Cycles", ["", *spec["views"], "mean"], rows())


def report_terrain() -> None:
    rows = (_terrain_row(grid) for grid in GRIDS)
    print_table("Rough terrain from 200 m up", ["Grid", "to the first frame, s", *QUALITIES], rows)


def _terrain_row(grid: int) -> list[str]:
    z, x = np.ogrid[0 : TERRAIN_METRES : grid * 1j, 0 : TERRAIN_METRES : grid * 1j]
    # Each octave is half as long and half as high, as on real land.
    heights = sum(80 / 2**k * np.sin(x * 2**k / 300 + k) * np.sin(z * 2**k / 370 - k) for k in range(9))
    started, scene = perf_counter(), tp.Scene()
    scene.add(tp.Actor(tp.Terrain(heights, TERRAIN_METRES).model))
    firsts, frames = [], []
    for quality in QUALITIES:
        renderer, moments = tp.Renderer(SIZE, quality), []
        for frame in range(WARMUP + FRAMES):
            renderer.render(scene, tp.Camera((0, 200, 1500 - 5 * frame), (0, 0, 0))).wait()
            moments.append(perf_counter())
        firsts.append(moments[0] - started)
        frames.append(1000 * median(np.diff(moments[WARMUP:])))
    return [f"{grid}x{grid}", f"{firsts[0]:.1f}", *(f"{each:.0f}" for each in frames)]
