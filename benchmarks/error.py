"""How closely meshes and impostors match the yardstick's references, and how steady they are in motion."""

from collections.abc import Iterator

import numpy as np

import trompe as tp
from benchmarks import yardstick
from benchmarks.tables import print_table
from trompe.models.color import LUMINANCE, to_linear

ORBIT_FRAMES = 120
ORBIT_STEP = 0.25  # degrees a frame; the orbit passes two or three baked views
ORBIT_ELEVATION = 15


def report_error() -> None:
    sides = yardstick.SIDES
    header = ["Model", *(f"{kind} {side}" for kind in ("high", "fast", "mesh") for side in sides)]
    print_table("FLIP", [*header, "coverage", "brightness", "worst view", "MB"], _error_rows())


def report_flicker() -> None:
    header = ["Model", *(f"{quality} {side}" for quality in ("high", "fast") for side in yardstick.SIDES)]
    print_table("Flicker, as a ratio to the mesh's", header, map(_flicker_row, yardstick.names()))


def _error_rows() -> Iterator[list[str]]:
    flips = []
    for name in yardstick.names():
        impostor = yardstick.impostor(name)
        scatter, actor = tp.Scatter(impostor, [(0, 0, 0)]), tp.Actor(yardstick.model(name))
        scores = [
            yardstick.score(name, yardstick.strip(name, drawable, side, quality))
            for drawable, quality in ((scatter, "high"), (scatter, "fast"), (actor, "high"))
            for side in yardstick.SIDES
        ]
        flips.append([score["flip"] for score in scores])
        high = scores[: len(yardstick.SIDES)]
        yield [
            name,
            *(f"{flip:.3f}" for flip in flips[-1]),
            *(" / ".join(f"{score[ratio]:.2f}" for score in high) for ratio in ("coverage", "brightness")),
            f"{max(score['worst_view'] for score in high):.1%}",
            f"{impostor.nbytes / 1e6:.1f}",
        ]
    yield ["**Mean**", *(f"**{flip:.3f}**" for flip in np.mean(flips, axis=0)), "", "", "", ""]


def _flicker_row(name: str) -> list[str]:
    model = yardstick.model(name)
    scatter, actor = tp.Scatter(yardstick.impostor(name), [(0, 0, 0)]), tp.Actor(model)
    ratios = [
        _flicker(scatter, model.bounds, side, quality) / _flicker(actor, model.bounds, side, quality)
        for quality in ("high", "fast")
        for side in yardstick.SIDES
    ]
    return [name, *(f"{ratio:.2f}" for ratio in ratios)]


def _flicker(drawable: tp.Actor | tp.Scatter, bounds: np.ndarray, side: int, quality: str) -> float:
    """The root mean square of lightness's second difference in time. Smooth motion adds little to that."""
    scene, renderer = tp.Scene(background="#d8ecf5"), tp.Renderer((side, side), quality)
    scene.add(drawable)
    frames = []
    for turn in np.radians(ORBIT_STEP * np.arange(ORBIT_FRAMES)):
        direction = (np.sin(turn), np.tan(np.radians(ORBIT_ELEVATION)), np.cos(turn))
        rgba = renderer.render(scene, tp.Camera.framing(bounds, direction=direction, fov=14.25)).rgba
        frames.append(np.sqrt(to_linear(rgba[..., :3] / 255) @ LUMINANCE))
    return float(np.sqrt(np.mean(np.diff(frames, n=2, axis=0) ** 2)))
