"""A whole scene beside plain three.js: a walk through a forest, with ground, shadows and near meshes."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np
from playwright.sync_api import Page

import trompe as tp
from benchmarks import forests, yardstick
from benchmarks.browser import Routes, open_page, start
from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE, TREE_HEIGHT, Forest, Point, camera_pose, forest
from benchmarks.ring_peer import near_to_far_records
from benchmarks.tables import print_table

TREES = 100_000
TRACK_WIDTH, METRES_A_FRAME = 8, 0.15
GROUND_COLOR = "#6a8a40"
GRID, PEER_GRID = 513, 129
# The mean is taken, so that a frame which renews a cache counts.
WARMUP, FRAMES = 2, 40
WIND_SPEEDS, WIND_FRAMES, FPS = (4, 15), 16, 30


def report_walk() -> None:
    theirs = np.mean(_peer_times())
    rows = [["three.js", f"{theirs:.0f}", "1", ""]]
    for quality in forests.QUALITIES:
        times = _own_times(quality)
        mean = np.mean(times)
        rows.append([f'trompe, "{quality}"', f"{mean:.0f}", f"{mean / theirs:.2f}", f"{max(times):.0f}"])
    print_table("The walk", ["", "mean, ms", "ratio", "slowest, ms"], rows)


def report_wind() -> None:
    header = ["", "still, ms", *(f"{speed} m/s, times that" for speed in WIND_SPEEDS)]
    print_table("The walk in the wind", header, map(_wind_row, forests.QUALITIES))


def _wind_row(quality: str) -> list[str]:
    """The winds take turns, so that a busy moment slows them alike."""
    whole, winds = scene(), [None, *(tp.Wind((speed, 0, 0)) for speed in WIND_SPEEDS)]
    renderers, times = (
        [tp.Renderer(SIZE, quality) for _ in winds],
        np.zeros((WARMUP + WIND_FRAMES, len(winds))),
    )
    for frame, index in np.ndindex(times.shape):
        whole.wind, started = winds[index], perf_counter()
        renderers[index].render(whole, forests.camera_at(*pose(frame)), frame / FPS).wait()
        times[frame, index] = perf_counter() - started
    still, *windy = 1000 * times[WARMUP:].mean(axis=0)
    return [quality, f"{still:.0f}", *(f"{each / still:.2f}" for each in windy)]


def scene() -> tp.Scene:
    trees = _trees()
    whole = forests.scene_of(trees, near=yardstick.model(forests.OAK))
    whole.add(
        tp.Actor(
            tp.Terrain(_heights(trees.side, GRID), trees.side, color=GROUND_COLOR, detail=0, skirt=0).model
        )
    )
    whole.sun = tp.Sun((4, 8, 6), shadows=True)
    return whole


def pose(frame: int) -> tuple[Point, Point]:
    """The track is level, at a height of 0."""
    position, target = np.subtract(camera_pose("eye", 0, frame), (0, 0, METRES_A_FRAME * frame)).tolist()
    return position, target


def _trees() -> Forest:
    trees = forest(TREES)
    kept = np.abs(trees.positions[:, 0]) >= TRACK_WIDTH / 2
    x, _, z = trees.positions[kept].T
    return Forest(np.column_stack([x, _height_at(x, z), z]), trees.yaw[kept], trees.scale[kept], trees.side)


def _height_at(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return 25 * np.sin(x / 170) * np.sin(z / 230)


def _heights(side: float, grid: int) -> np.ndarray:
    return _height_at(*np.meshgrid(*[np.linspace(-side / 2, side / 2, grid)] * 2))


def _own_times(quality: str) -> list[float]:
    whole, renderer, moments = scene(), tp.Renderer(SIZE, quality), []
    for frame in range(WARMUP + FRAMES):
        renderer.render(whole, forests.camera_at(*pose(frame))).wait()
        moments.append(perf_counter())
    return (1000 * np.diff(moments[WARMUP - 1 :])).tolist()


def _peer_times() -> list[float]:
    with walk_page({}) as (page, settings):
        poses = [pose(frame) for frame in range(WARMUP + FRAMES)]
        return start(page, "walk.js", settings).evaluate("(peer, poses) => peer.frameTimes(poses)", poses)[
            WARMUP:
        ]


@contextmanager
def walk_page(routes: Routes) -> Iterator[tuple[Page, dict[str, Any]]]:
    """A page that can load the walk and `routes`, and the settings for its `start`."""
    trees = _trees()
    routes |= {
        "/model.glb": yardstick.model_path(forests.OAK),
        "/trees.bin": near_to_far_records(trees, "eye"),
        "/heights.bin": _heights(trees.side, PEER_GRID).astype("<f4").tobytes(),
    }
    settings = {"size": SIZE, "fov": FOV, "near": NEAR, "far": FAR, "treeHeight": TREE_HEIGHT}
    with open_page(routes) as page:
        yield page, settings | {"side": trees.side, "groundColor": GROUND_COLOR}
