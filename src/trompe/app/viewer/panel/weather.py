"""The panel's section for each snowfall or rain in the scene."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from trompe.app.viewer.panel.widgets import section, slider, switch
from trompe.errors import TrompeError
from trompe.scene.scene import Scene
from trompe.weather.precipitation import Precipitation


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


def weather_sections(scene: Scene) -> None:
    for weather, id in scene.others().items():
        if isinstance(weather, Precipitation):
            imgui.push_id(id)
            if section(type(weather).__name__):
                _options(weather)
            imgui.pop_id()


def _options(weather: Precipitation) -> None:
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
