"""The parts of the panel that change the scene, the camera or the quality."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from trompe.app.viewer.camera_text import point_text
from trompe.app.viewer.controls import Controls
from trompe.app.viewer.panel.gui import choice, note, section, slider, switch, table
from trompe.app.viewer.spray import SprayCan
from trompe.app.viewer.state import Showing, ViewerState
from trompe.errors import TrompeError
from trompe.geometry.transforms import compass_angles, compass_direction
from trompe.impostors.scatter import Scatter
from trompe.render.quality import QUALITIES
from trompe.scene.scene import Scene
from trompe.scene.wind import Wind
from trompe.weather.precipitation import Precipitation

_FORESTS = {"1k": 1_000, "10k": 10_000, "100k": 100_000, "1M": 1_000_000}


def quality_and_time(state: ViewerState) -> None:
    state.quality = choice(list(QUALITIES), state.quality)
    imgui.same_line()
    switch("adaptive", [state], "is_adaptive")
    # The row is always there, so that the controls below stay put when things start or stop moving.
    imgui.begin_disabled(not state.is_animated)
    switch("pause", [state], "is_paused")
    imgui.same_line()
    if imgui.button("rewind"):
        state.rewind()
    imgui.end_disabled()
    imgui.same_line()
    note(f"{state.time:.1f} s")


def save_and_copy(actions: Mapping[str, Callable[[], None]]) -> None:
    for index, (label, act) in enumerate(actions.items()):
        if index:
            imgui.same_line()
        if index == 1:
            note("copy")
            imgui.same_line()
        if imgui.button(label):
            act()
        if index:
            imgui.set_item_tooltip(f"Copy the camera as {label}")


def comparing(state: ViewerState) -> None:
    if len(state.viewports) == 2:
        *first_row, last = Showing
        state.showing = Showing(choice([last], choice(first_row, state.showing)))
        imgui.same_line()
    if state.content.floor:
        switch("on ground", [state], "has_floor")


def impostors(state: ViewerState) -> None:
    if not (scatters := state.scatters) or not section("Impostors"):
        return
    if (total := sum(map(len, scatters))) > 1:
        shown = sum(scatter.count for scatter in scatters)
        flags = imgui.SliderFlags_.no_input | (imgui.SliderFlags_.logarithmic if total > 10_000 else 0)
        label = "figures" if any(scatter.impostor.clips for scatter in scatters) else "trees"
        changed, shown = imgui.slider_int(label, shown, 0, total, f"{shown:,}", flags)
        if changed:
            _show_only(scatters, shown, total)
    switch("show cards", scatters, "show_cards")
    imgui.same_line()
    switch("blend views", scatters, "blend")
    if state.content.replant:
        for label, trees in _FORESTS.items():
            if imgui.button(label):
                state.replant(trees)
            imgui.same_line()
        imgui.text_unformatted("replant")


def _show_only(scatters: Sequence[Scatter], shown: int, total: int) -> None:
    """Each keeps its share of the whole."""
    ends = np.cumsum([0, *map(len, scatters)]) * shown // total
    for scatter, count in zip(scatters, np.diff(ends), strict=True):
        scatter.count = None if shown == total else count


def crowds(state: ViewerState) -> None:
    crowds = [each for each in state.scatters if each.impostor.clips and len(each)]
    if not crowds or not section("Animation"):
        return
    names = list(dict.fromkeys(name for each in crowds for name in each.impostor.animations))
    playing = {
        each.impostor.clips[int(end)].name for each in crowds for end in each.items.range_of("animation")
    }
    changed, index = imgui.combo("clip", names.index(min(playing)) if len(playing) == 1 else -1, names)
    for each in crowds if changed else ():
        if names[index] in each.impostor.animations:
            each.update(animation=names[index], start=state.time)
    fastest = max(each.items.range_of("speed")[1] for each in crowds)
    if (speed := slider("speed", fastest, 0, 3, "%.2f")) is not None:
        for each in crowds:
            each.update(speed=speed, phase=each.progress(state.time), start=state.time)


def wind(scene: Scene) -> None:
    is_felt = any(each.sways or isinstance(each, Precipitation) for each in scene.others())
    if not is_felt or not section("Wind"):
        return
    now = scene.wind or Wind((0, 0, 0))
    # As in a forecast, it is where the wind comes from.
    bearing, _ = compass_angles(-np.insert(now.direction, 1, 0))
    speed = slider("speed##wind", now.speed, 0, 25, "%.1f m/s")
    turned = slider("from", bearing, 0, 359, "%.0f°")
    if speed is not None or turned is not None:
        upwind = compass_direction(bearing if turned is None else turned, 0)
        scene.wind = replace(now, velocity=-upwind * (now.speed if speed is None else speed))
    if (gustiness := slider("gustiness", now.gustiness, 0, 1, "%.2f")) is not None:
        scene.wind = replace(now, gustiness=gustiness)


def sun(scene: Scene) -> None:
    if scene.sun is None or not section("Sun"):
        return
    bearing, elevation = compass_angles(scene.sun.unit_direction)
    if (turned := slider("bearing", bearing, 0, 359, "%.0f°")) is not None:
        scene.sun = replace(scene.sun, bearing=turned)
    # Short of the zenith, where the bearing would be lost.
    if (raised := slider("elevation", elevation, -10, 89, "%.0f°")) is not None:
        scene.sun = replace(scene.sun, elevation=raised)
    if imgui.checkbox("shadows", bool(scene.sun.shadows))[0]:
        scene.sun = replace(scene.sun, shadows=not scene.sun.shadows)


def spray(can: SprayCan) -> None:
    if not section("Spray"):
        return
    switch("click to spray", [can], "is_on")
    if can.is_on or can.decals:
        imgui.same_line()
        _, can.color = imgui.color_edit3("##paint", can.color, imgui.ColorEditFlags_.no_inputs)
        can.width = slider("width", can.width, 8, 400, "%.0f px", log=True) or can.width
        if imgui.button("undo"):
            can.undo()
        imgui.same_line()
        if imgui.button("wipe"):
            can.wipe()
        imgui.same_line()
        note("Paint lands on meshes.")


def camera(controls: Controls) -> None:
    if not section("Camera"):
        return
    controls.is_flying = choice(("orbit", "fly"), "fly" if controls.is_flying else "orbit") == "fly"
    imgui.same_line()
    if imgui.button("reset"):
        controls.go_home()
    table((name, point_text(controls.camera, name, 2)) for name in ("position", "target"))
    if controls.is_flying:
        table([("speed", f"{controls.speed:.3g} m/s")])


class _Slider(NamedTuple):
    """axis: of a vector. sign: -1 shows a downward speed as positive."""

    label: str
    attribute: str
    low: float
    high: float
    format: str = "%.2f"
    log: bool = False
    axis: int | None = None
    sign: int = 1


# Each kind of weather gets those whose attribute it has.
_SLIDERS = (
    _Slider("density", "density", 0.01, 100, "%.2f /m³", log=True),
    _Slider("size", "size", 0.001, 0.3, "%.3f m", log=True),
    _Slider("opacity", "opacity", 0, 1),
    _Slider("fall", "velocity", 0, 15, "%.1f m/s", axis=1, sign=-1),
    _Slider("wind x", "wind", -15, 15, "%.1f m/s", axis=0),
    _Slider("wind z", "wind", -15, 15, "%.1f m/s", axis=2),
    _Slider("turbulence", "turbulence", 0, 2, "%.2f m"),
    _Slider("shutter", "shutter", 0, 0.1, "%.3f s"),
    _Slider("cover", "cover", 0, 1),
    _Slider("splashes", "splashes", 0, 1),
    _Slider("wetness", "wetness", 0, 1),
    _Slider("puddles", "puddles", 0, 1),
)


def weather(scene: Scene) -> None:
    for drawable, id in scene.others().items():
        if isinstance(drawable, Precipitation):
            imgui.push_id(id)
            if section(type(drawable).__name__):
                _weather_options(drawable)
            imgui.pop_id()


def _weather_options(weather: Precipitation) -> None:
    switch("on", [weather], "visible")
    imgui.same_line()
    switch("shelter", [weather], "shelter")
    imgui.same_line()
    switch("lit", [weather], "lit")
    for each in _SLIDERS:
        if hasattr(weather, each.attribute):
            _edit(weather, each)


def _edit(weather: Precipitation, each: _Slider) -> None:
    values = np.array(getattr(weather, each.attribute), float)
    part = () if each.axis is None else each.axis
    moved = slider(
        each.label, each.sign * float(values[part]), each.low, each.high, each.format, log=each.log
    )
    if moved is not None:
        values[part] = each.sign * moved
        # Past the limit on flakes, the slider just goes no further.
        with suppress(TrompeError):
            setattr(weather, each.attribute, values)
