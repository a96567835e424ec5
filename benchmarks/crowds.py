"""The yardstick's crowd beside the flipbook peer, and the cost of moving it from arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from time import perf_counter

import numpy as np
from playwright.sync_api import JSHandle

import trompe as tp
from benchmarks import forests, yardstick
from benchmarks.browser import open_page, start
from benchmarks.forest_scene import FAR, FOV, NEAR, SIZE
from benchmarks.tables import print_table

KNIGHT, CLIP = yardstick.CORPUS / "data" / "animated" / "kaykit_knight.glb", "Walking_A"
HEIGHT, AREA_EACH = 1.7, 4.0
EYE, TARGET = (0, 15, 0), (0, 0, -60)
WARMUP, FRAMES, FPS = 3, 21, 60


def report_crowds() -> None:
    header = ["Figures", "flipbook peer, ms", "fast, ms", "ratio", "Python, ms", "coverage", "high, ms"]
    print_table("The yardstick's crowd", header, map(_row, (10_000, 100_000)))
    rows = ([f"{count:,}", *(f"{ms:.1f}" for ms in moving_times(count))] for count in (100_000, 1_000_000))
    print_table("Moving and turning every figure, in ms of Python", ["", "update", "render", "both"], rows)


@cache
def _model() -> tp.Model:
    return tp.load_model(KNIGHT)


@cache
def knight() -> tp.Impostor:
    return tp.bake(_model(), animations=[CLIP])


def crowd(count: int) -> tp.Scatter:
    rng, half = np.random.default_rng(0), np.sqrt(count * AREA_EACH) / 2
    positions = rng.uniform(-half, half, (count, 3)) * (1, 0, 1)
    return tp.Scatter(
        knight(),
        positions,
        yaw=rng.uniform(0, 360, count),
        phase=rng.random(count),
        scale=HEIGHT / np.ptp(_model().bounds[:, 1]),
    )


def moving_times(count: int) -> np.ndarray:
    scene, renderer, times = tp.Scene(), tp.Renderer(SIZE, "fast"), []
    walkers = scene.add(crowd(count))
    positions, yaws = walkers.positions, walkers.yaw
    for frame in range(WARMUP + FRAMES):
        yaws += 1
        positions[:, ::2] += np.column_stack([np.sin(np.radians(yaws)), np.cos(np.radians(yaws))]) / FPS
        started = perf_counter()
        walkers.update(positions=positions, yaw=yaws)
        update = 1000 * (perf_counter() - started)
        render = renderer.render(scene, forests.camera_at(EYE, TARGET), frame / FPS).wait().stats.python_ms
        times.append((update, render, update + render))
    return np.median(times[WARMUP:], axis=0)


def _row(count: int) -> list[str]:
    """The three take turns, so that a busy moment slows them alike."""
    scene, camera = tp.Scene(), forests.camera_at(EYE, TARGET)
    fast, high, times = tp.Renderer(SIZE, "fast"), tp.Renderer(SIZE, "high"), []
    with flipbook_peer(scene.add(crowd(count))) as peer:
        for time in np.arange(WARMUP + FRAMES) / FPS:
            theirs = peer.evaluate("(peer, time) => peer.frameTime(time)", time)
            started = perf_counter()
            frame = fast.render(scene, camera, time).wait()
            between = perf_counter()
            high.render(scene, camera, time).wait()
            own = 1000 * np.diff([started, between, perf_counter()])
            times.append((theirs, *own, frame.stats.python_ms))
    theirs, at_fast, at_high, python = np.median(times[WARMUP:], axis=0)
    coverage = (frame.rgba[..., 3] / 255).sum() / forests.reference_coverage(scene, camera).sum()
    figures = f"{theirs:.1f} {at_fast:.1f} {at_fast / theirs:.2f} {python:.1f} {coverage:.3f} {at_high:.0f}"
    return [f"{count:,}", *figures.split()]


@contextmanager
def flipbook_peer(figures: tp.Scatter) -> Iterator[JSHandle]:
    records = np.column_stack([figures.positions, np.radians(figures.yaw), figures.phase])
    order = np.argsort(np.linalg.norm(figures.positions - EYE, axis=1))
    settings = {
        "size": SIZE,
        "fov": FOV,
        "near": NEAR,
        "far": FAR,
        "eye": EYE,
        "target": TARGET,
        "clip": CLIP,
    }
    settings |= {"bounds": figures.impostor.bounds.tolist(), "scale": float(figures.scale[0, 0])}
    with open_page({"/model.glb": KNIGHT, "/figures.bin": records[order].astype("<f4").tobytes()}) as page:
        yield start(page, "flipbook.js", settings)
