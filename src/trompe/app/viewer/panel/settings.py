"""The parts of the panel that change the scene, the camera or the quality."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from trompe.app.viewer.controls import Controls
from trompe.app.viewer.panel.widgets import choice, note, section, slider, switch, table
from trompe.app.viewer.spray import SprayCan
from trompe.app.viewer.stage import Stage
from trompe.impostors.scatter import Scatter
from trompe.render.quality import QUALITIES
from trompe.scene.scene import Scene

_FORESTS = {"1k": 1_000, "10k": 10_000, "100k": 100_000, "1M": 1_000_000}


def quality_and_time(stage: Stage) -> None:
    stage.quality = choice(list(QUALITIES), stage.quality)
    imgui.same_line()
    switch("adaptive", [stage], "is_adaptive")
    if stage.is_animated:
        switch("pause", [stage], "is_paused")
        imgui.same_line()
        if imgui.button("rewind"):
            stage.rewind()
        imgui.same_line()
        note(f"{stage.time:.1f} s")


def impostors(stage: Stage) -> None:
    if not (scatters := stage.scatters) or not section("Impostors"):
        return
    if (total := sum(map(len, scatters))) > 1:
        shown = sum(scatter.count for scatter in scatters)
        flags = imgui.SliderFlags_.no_input | (imgui.SliderFlags_.logarithmic if total > 10_000 else 0)
        changed, shown = imgui.slider_int("trees", shown, 0, total, f"{shown:,}", flags)
        if changed:
            _show_only(scatters, shown, total)
    switch("show cards", scatters, "show_cards")
    imgui.same_line()
    switch("blend views", scatters, "blend")
    if stage.exhibit.replant:
        for label, trees in _FORESTS.items():
            if imgui.button(label):
                stage.replant(trees)
            imgui.same_line()
        imgui.text_unformatted("replant")


def _show_only(scatters: Sequence[Scatter], shown: int, total: int) -> None:
    """Each keeps its share of the whole."""
    ends = np.cumsum([0, *map(len, scatters)]) * shown // total
    for scatter, count in zip(scatters, np.diff(ends), strict=True):
        scatter.count = None if shown == total else count


def sun(scene: Scene) -> None:
    if scene.sun is None or not section("Sun"):
        return
    east, up, south = scene.sun.unit_direction
    bearing, elevation = math.degrees(math.atan2(east, -south)) % 360, math.degrees(math.asin(up))
    if (turned := slider("bearing", bearing, 0, 359, "%.0f°")) is not None:
        scene.sun = replace(scene.sun, direction=_direction(turned, elevation))
    # Short of the zenith, where the bearing would be lost.
    if (raised := slider("elevation", elevation, -10, 89, "%.0f°")) is not None:
        scene.sun = replace(scene.sun, direction=_direction(bearing, raised))
    if imgui.checkbox("shadows", bool(scene.sun.shadows))[0]:
        scene.sun = replace(scene.sun, shadows=not scene.sun.shadows)


def _direction(bearing: float, elevation: float) -> tuple[float, float, float]:
    """A compass's bearing: north is -Z, and east +X."""
    around, above = math.radians(bearing), math.radians(elevation)
    return math.sin(around) * math.cos(above), math.sin(above), -math.cos(around) * math.cos(above)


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
    places = {"at": controls.camera.position, "target": controls.camera.target}
    # Enough decimals to tell a hundredth of the distance between them.
    decimals = min(max(2 - math.floor(math.log10(math.dist(*places.values()))), 0), 6)
    table((name, ", ".join(f"{metres:z.{decimals}f}" for metres in place)) for name, place in places.items())
    if controls.is_flying:
        table([("speed", f"{controls.speed:.3g} m/s")])
