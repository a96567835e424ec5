"""What the viewer adds to a frame: composing it, the panel, and handing it to the display."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import numpy as np

import trompe as tp
from benchmarks.tables import print_table

SIZES = ((640, 360), (1280, 720), (2560, 1440))
FRAMES, WARMUP = 30, 5


def report_viewer() -> None:
    """A real window, on a virtual display. The scene is slight, so that the viewer's own cost stands out."""
    with _virtual_display(max(SIZES)) as display:
        command = [sys.executable, "-m", "benchmarks.viewer", "--in-window"]
        done = subprocess.run(
            command, env=os.environ | {"DISPLAY": display}, stdout=subprocess.PIPE, check=True
        )
    header = ["Window", "`render`", "`.rgba` adds", "The viewer adds", "With its panel"]
    print_table('The viewer, in ms a frame at "fast"', header, json.loads(done.stdout))


@contextmanager
def _virtual_display(size: tuple[int, int]) -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size[0]}x{size[1]}x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def _rows() -> Iterator[list[str]]:
    # Before the window's module, which would load another build of GLFW.
    from trompe.app.viewer import why_no_window

    assert why_no_window() is None
    from trompe.app.viewer import window

    window.MAX_FPS = 10_000
    scene = tp.Scene(background="#c6e0f6")
    scene.add(tp.Actor(tp.Terrain(np.random.default_rng(0).random((16, 16)), 30).model))
    camera = tp.Camera((0, 12, 30))
    for size in SIZES:
        added = (_added_by_viewer(scene, camera, size, panel) for panel in (False, True))
        yield [
            f"{size[0]}x{size[1]}",
            *(f"{ms:.1f}" for ms in (*_render_and_read(scene, camera, size), *added)),
        ]


def _render_and_read(scene: tp.Scene, camera: tp.Camera, size: tuple[int, int]) -> np.ndarray:
    renderer, moments = tp.Renderer(size, "fast"), []
    for _ in range(WARMUP + FRAMES):
        started = perf_counter()
        frame = renderer.render(scene, camera).wait()
        drawn = perf_counter()
        _ = frame.rgba
        moments.append((started, drawn, perf_counter()))
    return 1000 * np.median(np.diff(moments[WARMUP:]), axis=0)


def _added_by_viewer(scene: tp.Scene, camera: tp.Camera, size: tuple[int, int], panel: bool) -> float:
    """Each frame's whole turn of the loop, less its own render. A mean, as the panel skips frames."""
    starts = []

    def note(camera: tp.Camera, time: float) -> bool:
        starts.append(perf_counter())
        return len(starts) <= WARMUP + FRAMES

    viewer = tp.show(scene, camera, size=size, quality="fast", panel=panel, adaptive=False, on_frame=note)
    viewer.state.clock.finish()
    renders = np.array(viewer.state.viewports[0].milliseconds)
    return float(np.mean((1000 * np.diff(starts) - renders)[WARMUP:]))


if __name__ == "__main__":
    if "--in-window" in sys.argv:
        print(json.dumps([*_rows()]))
    else:
        report_viewer()
