"""Frame times of forests: the yardstick's beside the ring peer, and others that it does not cover."""

from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np
import wgpu

import trompe as tp
from benchmarks import yardstick
from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE, TREE_HEIGHT, Forest, Point, camera_pose, forest
from benchmarks.ring_peer import RingPeer
from benchmarks.tables import print_table

OAK = "eztree_oak_medium"
BARE_TRUNK = "CommonTree_1"
QUALITIES = ("fast", "high")
CASES = {"1,400": (1_400, "eye"), "100k": (100_000, "eye"), "1M": (10**6, "eye"), "1M, air": (10**6, "air")}
WARMUP, FRAMES = 3, 15
# The reference for coverage is drawn this many times larger, with every shortcut off.
SUPERSAMPLING = 2

Path = Callable[[int], tuple[Point, Point]]


class Timing(NamedTuple):
    milliseconds: float
    python_milliseconds: float


def report_forests(peer: RingPeer) -> None:
    header = ["Trees", "ring peer, ms"]
    for quality in QUALITIES:
        header += [f"{quality}, ms", "ratio", "Python, ms", "coverage", "horizon"]
    print_table("The yardstick's forests", header, (_yardstick_row(name, peer) for name in CASES))


def report_ten_million() -> None:
    trees = forest(10**7)
    yardstick.impostor(OAK)
    started = perf_counter()
    scene = scene_of(trees)
    renderer = tp.Renderer(SIZE)
    renderer.render(scene, camera_at(*camera_pose("air", trees.side, 0))).wait()
    print(f"\nTen million trees took {perf_counter() - started:.1f} s from arrays to their first frame.")
    buffers = wgpu.diagnostics.object_counts.get_dict()["Buffer"]["resource_mem"]
    print(f"All GPU buffers, working space included, then came to {buffers / 10**7:.1f} bytes a tree.")
    del renderer
    fewer = forest(10**6)
    small_scene = scene_of(fewer)

    def row(view: str, quality: str) -> list[str]:
        one = _time(small_scene, quality, turning(view, fewer)).milliseconds
        ten = _time(scene, quality, turning(view, trees)).milliseconds
        return [f"{view}, {quality}", f"{one:.0f}", f"{ten:.0f}", f"{ten / one:.2f}"]

    rows = (row(view, quality) for view in ("eye", "air") for quality in QUALITIES)
    print_table("Ten million trees", ["View", "1M, ms", "10M, ms", "ratio"], rows)


def other_scenes() -> Iterator[tuple[str, tp.Scene, Path]]:
    trees = forest(10**6)
    scene = scene_of(trees)
    yield "Flying 60 m up, 5 m a frame", scene, lambda frame: ((0, 60, -5 * frame), (0, 30, -5 * frame - 100))
    yield "Just above the crowns", scene, lambda frame: ((0, 11, 0), (frame, 5, -100))
    yield "Trees with bare trunks, eye level", scene_of(trees, BARE_TRUNK), turning("eye", trees)


def _yardstick_row(name: str, peer: RingPeer) -> list[str]:
    count, view = CASES[name]
    trees = forest(count)
    scene, path = scene_of(trees), turning(view, trees)
    ring = median(peer.frame_times(trees, view, FRAMES, WARMUP))
    camera = camera_at(*path(WARMUP))
    reference = reference_coverage(scene, camera)
    row = [name, f"{ring:.1f}"]
    for quality in QUALITIES:
        timing = _time(scene, quality, path)
        coverage = tp.Renderer(SIZE, quality).render(scene, camera).rgba[..., 3] / 255
        row += [
            f"{timing.milliseconds:.1f}",
            f"{timing.milliseconds / ring:.2f}",
            f"{timing.python_milliseconds:.1f}",
            *coverage_cells(coverage, reference),
        ]
    return row


def coverage_cells(coverage: np.ndarray, reference: np.ndarray) -> list[str]:
    """Ratios of two (h, w) coverages: in all, and in the worst row that ought to be full, at the horizon."""
    rows, wanted = coverage.mean(axis=1), reference.mean(axis=1)
    worst_row = (rows / wanted.clip(1e-9))[wanted > 0.98].min(initial=1)
    return [f"{rows.sum() / wanted.sum():.3f}", f"{worst_row:.3f}"]


def reference_coverage(scene: tp.Scene, camera: tp.Camera) -> np.ndarray:
    width, height = SIZE
    renderer = tp.Renderer((width * SUPERSAMPLING, height * SUPERSAMPLING), "high", shortcuts=False)
    coverage = renderer.render(scene, camera).rgba[..., 3] / 255
    return coverage.reshape(height, SUPERSAMPLING, width, SUPERSAMPLING).mean(axis=(1, 3))


def scene_of(trees: Forest, name: str = OAK, near: tp.Model | None = None) -> tp.Scene:
    impostor = yardstick.impostor(name)
    scale = trees.scale * TREE_HEIGHT / np.ptp(impostor.bounds[:, 1])
    scene = tp.Scene()
    scene.add(tp.Scatter(impostor, trees.positions, yaw=trees.yaw, scale=scale, near=near))
    return scene


def _time(scene: tp.Scene, quality: str, path: Path) -> Timing:
    renderer, times = tp.Renderer(SIZE, quality), []
    for index in range(WARMUP + FRAMES):
        started = perf_counter()
        frame = renderer.render(scene, camera_at(*path(index))).wait()
        times.append((1000 * (perf_counter() - started), frame.stats.python_ms))
    return Timing(*np.median(times[WARMUP:], axis=0))


def turning(view: str, trees: Forest) -> Path:
    return lambda frame: camera_pose(view, trees.side, frame)


def camera_at(position: Point, target: Point) -> tp.Camera:
    return tp.Camera(position, target, fov=FOV, near=NEAR, far=FAR)
