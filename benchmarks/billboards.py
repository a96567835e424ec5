"""Frame times of moving, blended discs, beside three.js's Sprite and Points in Chromium."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks.browser import Routes, decode_picture, open_page, start
from benchmarks.tables import print_table

SIZE, FOV, DISTANCE = (1280, 720), 50, 100
EXTENT = (150, 84, 10)
PIXELS, IMAGE_SIDE = 8, 32
# The count, the peer's method, and the frames in a round. The first half of those are
# a warm-up: long enough for the browser to optimise, and for the system to spread threads over its cores.
CASES = ((5_000, "Sprite", 100), (100_000, "Points", 14))
# The two take turns, so that a busy moment of the machine weighs on both.
ROUNDS = 3


def report_billboards() -> None:
    header = ["Discs", "peer", "peer, ms", "fast, ms", "ratio", "Python, ms", "coverage"]
    header += ["fast without shortcuts, ms", "high, ms"]
    print_table("Moving, blended billboards", header, _rows())


def _rows() -> Iterator[list[str]]:
    """Coverage is the sum of alpha as a ratio to the peer's, which shows that both draw the same discs."""
    routes: Routes = {"/disc.bin": soft_disc().tobytes()}
    settings = {"size": SIZE, "fov": FOV, "distance": DISTANCE, "pixels": PIXELS, "imageSide": IMAGE_SIDE}
    with open_page(routes) as page:
        peer = start(page, "billboards.js", settings)
        for count, method, frames in CASES:
            positions = cloud(count)
            routes["/positions.bin"] = positions.astype("<f4").tobytes()
            peer.evaluate("(peer, method) => peer.place(method)", method)
            rounds, renderer = [], tp.Renderer(SIZE, "fast")
            for _ in range(ROUNDS):
                times = peer.evaluate("(peer, shifts) => peer.frameTimes(shifts)", shifts(frames))
                fast, python, frame = time_frames(renderer, positions, frames)
                rounds.append((warmed(times), fast, python))
            theirs, fast, python = np.median(rounds, axis=0)
            their_alpha = decode_picture(peer.evaluate("peer => peer.picture()"))[..., 3]

            slower = (tp.Renderer(SIZE, "fast", shortcuts=False), tp.Renderer(SIZE, "high"))
            others = [f"{time_frames(each, positions, frames=4)[0]:.0f}" for each in slower]
            timings = [f"{theirs:.1f}", f"{fast:.1f}", f"{fast / theirs:.2f}", f"{python:.1f}"]
            coverage = frame.rgba[..., 3].sum() / their_alpha.sum()
            yield [f"{count:,}", method, *timings, f"{coverage:.3f}", *others]


def shifts(frames: int) -> list[float]:
    """How far along X every disc is moved in each frame."""
    return np.sin(np.arange(frames) / 3).tolist()


def warmed(times: list[float]) -> float:
    return median(times[len(times) // 2 :])


def cloud(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-0.5, 0.5, (count, 3)) * EXTENT


def soft_disc() -> np.ndarray:
    radii = np.hypot(*np.indices((IMAGE_SIDE, IMAGE_SIDE)) - (IMAGE_SIDE - 1) / 2) / (IMAGE_SIDE / 2)
    disc = np.full((IMAGE_SIDE, IMAGE_SIDE, 4), 255, np.uint8)
    disc[..., 3] = 255 * np.clip(1 - radii**2, 0, 1)
    return disc


def time_frames(renderer: tp.Renderer, positions: np.ndarray, frames: int) -> tuple[float, float, tp.Frame]:
    """Median milliseconds to move, render and wait, and of those in Python; and the last frame."""
    scene = tp.Scene()
    discs = scene.add(tp.Billboards(soft_disc(), positions, size=PIXELS, units="px", alpha="blend"))
    camera = tp.Camera((0, 0, DISTANCE), (0, 0, 0), fov=FOV, near=0.1, far=1000)
    moved, whole, python = positions.copy(), [], []
    for shift in shifts(frames):
        started = perf_counter()
        np.add(positions[:, 0], shift, out=moved[:, 0])
        discs.update(positions=moved)
        updated = perf_counter()
        frame = renderer.render(scene, camera).wait()
        whole.append(1000 * (perf_counter() - started))
        python.append(1000 * (updated - started) + frame.stats.python_ms)
    return warmed(whole), warmed(python), frame
