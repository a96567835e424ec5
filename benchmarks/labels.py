"""Frame times of moving labels beside pygfx's MultiText, and the time that labels take to make."""

from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter

import numpy as np
import pygfx

import trompe as tp
from benchmarks.billboards import DISTANCE, FOV, SHIFTS, SIZE, WARMUP, cloud
from benchmarks.tables import print_table

PIXELS = 12
# The count, the outline as a share of the size, and the ratio to aim for.
CASES = ((1_000, 0, "0.5"), (1_000, 0.1, "0.5"), (10_000, 0, ""), (10_000, 0.1, ""))
CAMERA = tp.Camera((0, 0, DISTANCE), (0, 0, 0), fov=FOV, near=0.1, far=1000)

# Moves the labels to these positions, draws them and waits. What it returns reads the picture back.
Draw = Callable[[np.ndarray], Callable[[], np.ndarray]]


def report_labels() -> None:
    header = ["Labels", "outline", "pygfx, ms", "fast, ms", "ratio", "target", "coverage"]
    header += ["glyph by glyph, ms", "decluttered, ms", "high, ms"]
    print_table("Moving labels of 12 px", header, _moving_rows())
    print_table("Labels from strings to a first frame, in s", ["Labels", "pygfx", "trompe"], _making_rows())


def _moving_rows() -> Iterator[list[str]]:
    """Coverage is the sum of alpha as a ratio to the peer's, whose strokes are bolder and outlines thinner.

    Glyph by glyph is how labels that are rolled or sized in metres are drawn.
    """
    for count, outline, target in CASES:
        texts, positions = _names(count), cloud(count)
        few = SHIFTS[: WARMUP + 3]
        shifts = SHIFTS if count <= 1000 else few
        theirs, their_ink = _time(_pygfx(texts, outline), positions, shifts)
        fast, ink = _time(_trompe(texts, outline), positions, shifts)
        row = [f"{count:,}", str(outline), f"{theirs:.1f}", f"{fast:.1f}", f"{fast / theirs:.2f}", target]
        others = ({"shortcuts": False}, {"declutter": True}, {"quality": "high"})
        times = [_time(_trompe(texts, outline, **options), positions, few)[0] for options in others]
        yield [*row, f"{ink / their_ink:.2f}", *(f"{time:.1f}" for time in times)]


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


def _time(draw: Draw, positions: np.ndarray, shifts: np.ndarray) -> tuple[float, float]:
    """The median milliseconds, and the sum of the last picture's alpha."""
    times = []
    for shift in shifts:
        started = perf_counter()
        read = draw(positions + np.array([shift, 0, 0]))
        times.append(1000 * (perf_counter() - started))
    return median(times[WARMUP:]), read()[..., 3].sum()


def _trompe(
    texts: list[str], outline: float, quality: str = "fast", declutter: bool = False, shortcuts: bool = True
) -> Draw:
    scene, renderer = tp.Scene(), tp.Renderer(SIZE, quality, shortcuts=shortcuts)
    labels = scene.add(tp.Labels(texts, cloud(len(texts)), size=PIXELS, outline=outline, declutter=declutter))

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
