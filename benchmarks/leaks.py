"""What is left after ten thousand frames of adding and removing everything that a scene can hold."""

import gc
import os
from collections import deque
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import wgpu

import trompe as tp
from benchmarks.tables import print_table

FRAMES, SETTLED = 10_000, 2_000
CORNERS, FACES = [(-1, 0, -1), (1, 0, -1), (0, 0, 1), (0, 2, 0)], [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)]


def report_leaks() -> None:
    def rows() -> Iterator[list[str]]:
        frames = churn()
        for done in range(SETTLED, FRAMES + 1, SETTLED):
            deque(islice(frames, SETTLED), maxlen=0)
            objects, megabytes = gpu_holdings()
            yield [f"{done:,}", f"{objects}", f"{megabytes:.1f}", f"{len(gc.get_objects()):,}", _resident()]

    print_table(
        "Adding and removing", ["Frames", "GPU objects", "GPU MB", "Python objects", "process MB"], rows()
    )


def gpu_holdings() -> tuple[int, float]:
    gc.collect()
    total = wgpu.diagnostics.object_counts.get_dict()["total"]
    return total["count"], total["resource_mem"] / 1e6


def churn() -> Iterator[tp.Frame]:
    """Frames without end. In each, every collection gains and loses items, and a whole object is replaced."""
    random, image = np.random.default_rng(0), np.full((8, 8, 4), 200, np.uint8)
    tent = tp.Model.from_arrays(CORNERS, FACES)
    impostor = tp.bake(tent, views=25, resolution=16)

    def places(count: int = 2) -> np.ndarray:
        return random.uniform(-4, 4, (count, 3)) * (1, 0, 1)

    makers = [
        lambda: tp.Actor(
            tp.Model.from_arrays(CORNERS, FACES, uvs=np.zeros((4, 2)), texture=image), places()[0]
        ),
        lambda: tp.Scatter(impostor, places(8)),
        lambda: tp.Decals(image.copy(), places(8)),
        lambda: tp.Billboards(image.copy(), places(8), alpha="blend"),
        lambda: tp.Labels([f"{number:x}" for number in random.integers(10**6, size=8)], places(8)),
        lambda: tp.Snow(100),
    ]
    scene, renderer, camera = tp.Scene(), tp.Renderer((32, 18), "fast"), tp.Camera((0, 6, 9))
    scene.add(tp.Actor(tent, scale=(9, 0.01, 9)))
    scatter, decals, billboards, labels = (scene.add(make()) for make in makers[1:5])
    visitors = deque(scene.add(make()) for make in makers)
    for frame in count():
        scene.remove(visitors.popleft())
        visitors.append(scene.add(makers[frame % len(makers)]()))
        for collection in (scatter, decals, billboards):
            collection.add(places())
        labels.add(places(), [f"{frame} {index}" for index in range(2)])
        for collection in (scatter, decals, billboards, labels):
            collection.remove(collection.ids[:2])
        yield renderer.render(scene, camera, frame / 60).wait()


def _resident() -> str:
    if not (status := Path("/proc/self/statm")).exists():
        return ""
    return f"{int(status.read_text().split()[1]) * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f}"
