"""Frame times of moving labels beside pygfx's MultiText, and the time that labels take to make."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import numpy as np
import pygfx

import trompe as tp
from benchmarks.billboards import DISTANCE, FOV, SIZE, cloud, shifts, warmed
from benchmarks.tables import print_table

PIXELS = 12
METRES = PIXELS / SIZE[1] * 2 * DISTANCE * np.tan(np.radians(FOV / 2))
# The count, and the outline as a share of the size.
CASES = ((1_000, 0), (1_000, 0.1), (10_000, 0), (10_000, 0.1))
CAMERA = tp.Camera((0, 0, DISTANCE), (0, 0, 0), fov=FOV, near=0.1, far=1000)

# Moves the labels to these positions, draws them and waits. What it returns reads the picture back.
Draw = Callable[[np.ndarray], Callable[[], np.ndarray]]


def report_labels() -> None:
    header = ["Labels", "outline", "pygfx, ms", "fast, ms", "ratio", "coverage"]
    header += ["in metres, ms", "its ratio", "decluttered, ms", "high, ms"]
    print_table("Moving labels of 12 px", header, _moving_rows())
    print_table("Labels from strings to a first frame, in s", ["Labels", "pygfx", "trompe"], _making_rows())


def _moving_rows() -> Iterator[list[str]]:
    """Coverage is the sum of alpha as a ratio to the peer's, whose strokes are bolder and outlines thinner.

    Labels in metres, which are as large here, are drawn glyph by glyph, as rolled ones are.
    """
    for count, outline in CASES:
        texts, positions = _names(count), cloud(count)
        frames = 24 if count <= 1000 else 6
        theirs, their_ink = _time(_pygfx(texts, outline), positions, frames)
        fast, ink = _time(_trompe(texts, outline), positions, frames)
        in_metres, _ = _time(_trompe(texts, outline, size=METRES, units="m"), positions, frames)
        decluttered, _ = _time(_trompe(texts, outline, declutter=True), positions, frames=6)
        high, _ = _time(_trompe(texts, outline, "high"), positions, frames=6)
        row = [f"{count:,}", str(outline), f"{theirs:.1f}", f"{fast:.1f}", f"{fast / theirs:.2f}"]
        row += [f"{ink / their_ink:.2f}", f"{in_metres:.1f}", f"{in_metres / theirs:.2f}"]
        yield [*row, f"{decluttered:.1f}", f"{high:.1f}"]


def _making_rows() -> Iterator[list[str]]:
    """Shaders are compiled by now. The font that pygfx comes with has no Hangul."""
    names = _names(10_000)
    yield ["10,000 in English", _time_making(_pygfx, names), _time_making(_trompe, names)]
    syllables = np.random.default_rng(0).choice(np.arange(0xAC00, 0xD7A4, 11), (10_000, 4))
    names = ["".join(map(chr, name)) for name in syllables]
    yield [f"10,000 in Hangul, of {len(np.unique(syllables)):,} syllables", "", _time_making(_trompe, names)]


def _time_making(make: Callable[[list[str], float], Draw], texts: list[str]) -> str:
    started = perf_counter()
    make(texts, 0)(cloud(len(texts)))
    return f"{perf_counter() - started:.2f}"


def _names(count: int) -> list[str]:
    return [f"Label {index}" for index in range(count)]


def _time(draw: Draw, positions: np.ndarray, frames: int) -> tuple[float, float]:
    """The median milliseconds, and the sum of the last picture's alpha."""
    times = []
    for shift in shifts(frames):
        started = perf_counter()
        read = draw(positions + np.array([shift, 0, 0]))
        times.append(1000 * (perf_counter() - started))
    return warmed(times), read()[..., 3].sum()


def _trompe(texts: list[str], outline: float, quality: str = "fast", **options: Any) -> Draw:
    scene, renderer = tp.Scene(), tp.Renderer(SIZE, quality)
    labels = scene.add(tp.Labels(texts, cloud(len(texts)), outline=outline, **{"size": PIXELS} | options))

    def draw(positions: np.ndarray) -> Callable[[], np.ndarray]:
        labels.update(positions=positions)
        frame = renderer.render(scene, CAMERA).wait()
        return lambda: frame.rgba

    return draw


def _pygfx(texts: list[str], outline: float) -> Draw:
    """At its quickest: one sample a pixel, no filter over the picture, and positions written as one array."""
    material = pygfx.TextMaterial(outline_thickness=outline, aa=True)
    text = pygfx.MultiText(font_size=PIXELS, screen_space=True, anchor="middle-center", material=material)
    for block, string in zip(text.create_text_blocks(len(texts)), texts, strict=True):
        block.set_text(string)
    scene, camera = pygfx.Scene(), pygfx.PerspectiveCamera(FOV, depth_range=(0.1, 1000))
    scene.add(text)
    camera.local.z = DISTANCE
    target = pygfx.Texture(dim=2, size=(*SIZE, 1), format="rgba8unorm")
    renderer = pygfx.WgpuRenderer(target, pixel_ratio=1, ppaa="none", pixel_filter="nearest")

    def draw(positions: np.ndarray) -> Callable[[], np.ndarray]:
        text.geometry.positions.data[: len(positions)] = positions
        text.geometry.positions.update_full()
        renderer.render(scene, camera)
        renderer.device.queue.on_submitted_work_done_sync()
        return renderer.snapshot

    return draw


if __name__ == "__main__":
    report_labels()
