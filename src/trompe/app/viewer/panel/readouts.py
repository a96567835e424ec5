"""The parts of the panel that only tell: times, counts, captions and keys."""

from statistics import median

import numpy as np
from imgui_bundle import imgui

from trompe.app.viewer.panel.gui import section, table
from trompe.app.viewer.state import ViewerState, Viewport
from trompe.stats import Stats

# The figure is the median of this many frames, so that it holds still enough to read.
_FRAMES_AVERAGED = 9
_COUNTS = {
    "triangles": "triangles",
    "actor_meshes_drawn": "meshes",
    "near_meshes": "instances as meshes",
    "cards": "instances as cards",
    "splats": "instances as splats",
    "instances_occluded": "instances hidden",
    "instances_culled": "instances culled",
    "decals": "decals",
    "billboards": "billboards",
    "labels": "labels",
    "flakes": "flakes and drops",
    "draws": "draw calls",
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
    "H": "hide this panel",
}


def frame_time(state: ViewerState) -> None:
    milliseconds = sum(map(_recent_milliseconds, state.viewports))
    width, height = (
        sum(each.renderer.size[0] for each in state.viewports),
        state.viewports[0].renderer.size[1],
    )
    lowered = "" if state.level.quality == state.quality else f" {state.level.quality}"
    table([(f"frame, {width} x {height}{lowered}", f"{milliseconds:.1f} ms")])
    # The last pane's latest frame may still be on the GPU.
    timed = zip(*(each.milliseconds for each in state.viewports), strict=False)
    history = np.array([*map(sum, timed)], np.float32)
    imgui.plot_lines("##history", history, scale_min=0, scale_max=2.5 * milliseconds, graph_size=(-1, 30))


def counts(state: ViewerState, stats: list[Stats], seen: set[str]) -> None:
    """`seen` gathers the rows that have been more than zero."""
    if section("Counts", is_open=state.content.impostor is None):
        totals = {label: sum(getattr(each, name) for each in stats) for name, label in _COUNTS.items()}
        # A row stays once it has been seen, or those below would jump about under the pointer.
        seen.update(label for label, total in totals.items() if total)
        table((label, f"{total:,}") for label, total in totals.items() if label in seen)
    if len(state.viewports) == 1 and section("Passes", is_open=False):
        (only,) = stats
        table((name, f"{ms:.1f} ms") for name, ms in {"Python": only.python_ms, **only.pass_ms}.items())


def captions(state: ViewerState, pixel_ratio: float) -> None:
    """Over each of the panes that stand side by side."""
    canvas = imgui.get_background_draw_list()
    ink, plate = imgui.get_color_u32(imgui.Col_.text), imgui.get_color_u32(imgui.Col_.window_bg)
    for viewport in state.viewports:
        left, _, width, height = (pixels / pixel_ratio for pixels in viewport.area)
        if left:
            canvas.add_rect_filled((left - 1, 0), (left + 1, height), plate)
        if viewport.pane.caption:
            text = f"{viewport.pane.caption}, {_recent_milliseconds(viewport):.1f} ms"
            size = imgui.calc_text_size(text)
            x = left + max(width - size.x, 16) // 2
            canvas.push_clip_rect((left, 0), (left + width, height))
            canvas.add_rect_filled((x - 8, 8), (x + size.x + 8, size.y + 16), plate, 4)
            canvas.add_text((x, 12), ink, text)
            canvas.pop_clip_rect()


def keys() -> None:
    if section("Keys", is_open=False):
        table(_KEYS.items(), split=98)


def _recent_milliseconds(viewport: Viewport) -> float:
    return median(list(viewport.milliseconds)[-_FRAMES_AVERAGED:])
