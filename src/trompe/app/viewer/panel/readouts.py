"""The parts of the panel that only tell: times, counts, captions and keys."""

from statistics import median

import numpy as np
from imgui_bundle import imgui

from trompe.app.viewer.panel.gui import section, table
from trompe.app.viewer.state import Showing, ViewerState, Viewport
from trompe.billboards.billboards import Billboards
from trompe.impostors.scatter import Scatter
from trompe.labels.labels import Labels
from trompe.stats import Stats
from trompe.weather.precipitation import Precipitation

# The figure is the median of this many frames, so that it holds still enough to read.
_FRAMES_AVERAGED = 9
# The rows for each kind of drawable. They go by the scene and not by the counts, so the controls stay put.
_COUNTS: dict[type, dict[str, str]] = {
    object: {
        "triangles": "triangles",
        "actor_meshes_drawn": "meshes",
        "decals": "decals",
        "draws": "draw calls",
    },
    Scatter: {
        "near_meshes": "instances as meshes",
        "cards": "instances as cards",
        "splats": "instances as splats",
        "instances_occluded": "instances hidden",
        "instances_culled": "instances culled",
    },
    Billboards: {"billboards": "billboards"},
    Labels: {"labels": "labels"},
    Precipitation: {"flakes": "flakes and drops"},
}
_KEYS = {
    "Drag": "orbit, or look round",
    "Right-drag": "pan",
    "Wheel": "zoom, or set the speed",
    "Double-click": "orbit that point",
    "W A S D Q E": "fly; Shift hurries",
    "F": "orbit or fly",
    "R": "reset the camera",
    "Ctrl-drag": "spray",
    "Space": "pause",
    "P": "save the picture",
    "C, Shift-C": "copy the camera",
    "M": "mesh or impostor",
    "X, B": "difference, or both",
    "G": "ground",
    "H": "hide this panel",
}


def frame_time(state: ViewerState) -> None:
    milliseconds = sum(map(_recent_milliseconds, state.viewports))
    width, height = (
        sum(each.renderer.size[0] for each in state.shown),
        state.viewports[0].renderer.size[1],
    )
    lowered = "" if state.level.quality == state.quality else f" {state.level.quality}"
    table([(f"frame, {width} x {height}{lowered}", f"{milliseconds:.1f} ms")])
    # The last pane's latest frame may still be on the GPU.
    timed = zip(*(each.milliseconds for each in state.viewports), strict=False)
    history = np.array([*map(sum, timed)], np.float32)
    imgui.plot_lines("##history", history, scale_min=0, scale_max=2.5 * milliseconds, graph_size=(-1, 30))


def counts(state: ViewerState, stats: list[Stats]) -> None:
    if section("Counts", is_open=state.content.impostor is None):
        kinds = {object, *map(type, state.scene.others())}
        for kind, rows in _COUNTS.items():
            if any(issubclass(each, kind) for each in kinds):
                table(
                    (label, f"{sum(getattr(each, name) for each in stats):,}") for name, label in rows.items()
                )


def passes(stats: list[Stats]) -> None:
    if len(stats) == 1 and section("Passes", is_open=False):
        (only,) = stats
        table((name, f"{ms:.1f} ms") for name, ms in {"Python": only.python_ms, **only.pass_ms}.items())


def captions(state: ViewerState, pixel_ratio: float) -> None:
    """Over each pane."""
    canvas = imgui.get_background_draw_list()
    for viewport in state.shown:
        left, _, width, height = (pixels / pixel_ratio for pixels in viewport.area)
        if left:
            canvas.add_rect_filled(
                (left - 1, 0), (left + 1, height), imgui.get_color_u32(imgui.Col_.window_bg)
            )
        if viewport.pane.caption:
            text = f"{viewport.pane.caption}, {_recent_milliseconds(viewport):.1f} ms"
            if state.showing == Showing.DIFFERENCE:
                text = "difference: black is none, yellow 30% or more"
            canvas.push_clip_rect((left, 0), (left + width, height))
            _plate(text, left + max(width - imgui.calc_text_size(text).x, 16) // 2, 12)
            canvas.pop_clip_rect()


def message(text: str, height: float) -> None:
    if text:
        _plate(text, 16, height - 12 - imgui.calc_text_size(text).y)


def _plate(text: str, x: float, y: float) -> None:
    canvas, size = imgui.get_background_draw_list(), imgui.calc_text_size(text)
    plate = imgui.get_color_u32(imgui.Col_.window_bg)
    canvas.add_rect_filled((x - 8, y - 4), (x + size.x + 8, y + size.y + 4), plate, 4)
    canvas.add_text((x, y), imgui.get_color_u32(imgui.Col_.text), text)


def keys() -> None:
    if section("Keys", is_open=False):
        table(_KEYS.items(), split=98)


def _recent_milliseconds(viewport: Viewport) -> float:
    return median(list(viewport.milliseconds)[-_FRAMES_AVERAGED:])
