"""The same land as a coarse grid and as a fine one, to show that a frame costs about the same."""

from collections.abc import Iterator
from time import process_time

import numpy as np
from PIL import Image

import trompe as tp
from benchmarks.forest_scene import SIZE
from benchmarks.tables import print_table

SIDE, COARSE, FINE = 4000, 513, 4097
FRAMES = 4
# Each octave's height, as a share of the last one's.
LANDS = {"hills": 0.35, "mountains": 0.45}


def report_terrain_levels() -> None:
    header = [
        "",
        "grid",
        "to the first frame, ms",
        "from the air, ms",
        "triangles",
        "on the ground, ms",
        "triangles",
    ]
    print_table('Terrain at "fast", in CPU time', header, _rows())


def _rows() -> Iterator[list[str]]:
    for name, roughness in LANDS.items():
        heights = rough_land(roughness, FINE)
        for grid in (COARSE, FINE):
            step = (FINE - 1) // (grid - 1)
            yield [name, str(grid), *_measured(heights[::step, ::step])]


def rough_land(roughness: float, side: int) -> np.ndarray:
    """Noise with detail down to the single samples of a grid of 4097."""
    random, heights = np.random.default_rng(1), np.zeros((side, side), np.float32)
    for octave in range(11):
        noise = Image.fromarray(random.random((4 * 2**octave + 1,) * 2, np.float32) - 0.5)
        heights += 300 * roughness**octave * np.asarray(noise.resize((side, side), Image.Resampling.BICUBIC))
    return heights


def _measured(heights: np.ndarray) -> Iterator[str]:
    started = process_time()
    terrain, scene, renderer = tp.Terrain(heights, SIDE), tp.Scene(), tp.Renderer(SIZE, "fast")
    scene.add(tp.Actor(terrain.model))
    eyes = [(0, 1200, 3600), (0, float(terrain.height_at(0, 1500)) + 20, 1500)]
    cameras = [tp.Camera(eye, (0, 0, 0), far=20_000) for eye in eyes]
    renderer.render(scene, cameras[0]).wait()
    yield f"{1000 * (process_time() - started):.0f}"
    for camera in cameras:
        started = process_time()
        for _ in range(FRAMES):
            frame = renderer.render(scene, camera).wait()
        yield f"{1000 * (process_time() - started) / FRAMES:.0f}"
        yield f"{frame.stats.triangles:,}"
