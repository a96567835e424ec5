"""A Dear ImGui context with its style, input and drawing, and the small widgets that the sections share."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from importlib.resources import files
from time import perf_counter

import wgpu
from imgui_bundle import imgui
from PIL import ImageColor
from wgpu.utils.imgui import ImguiWgpuBackend

from trompe.app.viewer.controls import WHEEL_UNITS_PER_NOTCH, Event
from trompe.gpu.device import device
from trompe.render.targets import COLOR_FORMAT

FONT_SIZE = 15.0
_FONT = files("imgui_bundle") / "assets/fonts/DroidSans.ttf"
_BUTTONS = (1, 2, 3)
_COLORS = {
    "#e4e6ea": ("text",),
    "#9096a0": ("text_disabled",),
    "#22252b": ("window_bg", "popup_bg", "scrollbar_bg", "title_bg"),
    "#2f333b": ("header", "title_bg_active", "tab"),
    "#3a3f49": ("frame_bg", "button", "header_hovered", "header_active"),
    "#4a505d": ("frame_bg_hovered", "frame_bg_active", "button_hovered", "button_active", "tab_hovered"),
    "#3f7fb4": ("slider_grab", "slider_grab_active", "tab_selected"),
    "#7cc0f4": ("check_mark", "plot_lines"),
}


class Gui:
    """`describe` declares the widgets, and acts on them. It runs for each event, and for each draw."""

    def __init__(self, describe: Callable[[], None]) -> None:
        self._describe = describe
        self._context = imgui.create_context()
        weakref.finalize(self, imgui.destroy_context, self._context)
        imgui.set_current_context(self._context)
        self.backend = ImguiWgpuBackend(device(), COLOR_FORMAT)
        self._io = imgui.get_io()
        self._io.fonts.add_font_from_file_ttf(str(_FONT), FONT_SIZE)
        self._io.config_input_trickle_event_queue = False
        self._ran_at = perf_counter()
        _set_style()

    def resize(self, size: tuple[float, float], pixel_ratio: float) -> None:
        # The backend multiplies these back to pixels, and rounds down.
        self._io.display_size = imgui.ImVec2(size[0] + 0.01, size[1] + 0.01)
        self._io.display_framebuffer_scale = imgui.ImVec2(pixel_ratio, pixel_ratio)

    def handle(self, event: Event) -> bool:
        """Take a pointer event, and say whether it was meant for a widget."""
        imgui.set_current_context(self._context)
        kind = event["event_type"]
        if kind == "pointer_leave" and not imgui.is_any_item_active():
            self._io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)
        elif "x" in event:
            self._io.add_mouse_pos_event(event["x"], event["y"])
        if kind == "wheel":
            self._io.add_mouse_wheel_event(0, -event["dy"] / WHEEL_UNITS_PER_NOTCH)
        elif kind in ("pointer_down", "pointer_up") and event["button"] in _BUTTONS:
            # A finger lands without having moved there, and a widget must be hovered before it is pressed.
            self.run()
            self._io.add_mouse_button_event(event["button"] - 1, kind == "pointer_down")
        self.run()
        return self._io.want_capture_mouse

    def draw(self, encoder: wgpu.GPURenderPassEncoder) -> None:
        self.run()
        self.backend.render(imgui.get_draw_data(), encoder)

    def run(self) -> None:
        imgui.set_current_context(self._context)
        earlier, self._ran_at = self._ran_at, perf_counter()
        self._io.delta_time = max(self._ran_at - earlier, 1e-6)
        imgui.new_frame()
        self._describe()
        imgui.render()


def _set_style() -> None:
    style = imgui.get_style()
    style.window_border_size, style.frame_rounding, style.grab_rounding = 0, 3, 3
    style.scrollbar_size = 8
    style.window_padding, style.item_spacing = imgui.ImVec2(10, 10), imgui.ImVec2(8, 5)
    for color, names in _COLORS.items():
        red, green, blue = (channel / 255 for channel in ImageColor.getrgb(color))
        for name in names:
            style.set_color_(imgui.Col_[name], imgui.ImVec4(red, green, blue, 1))


def section(title: str, *, is_open: bool = True) -> bool:
    """A heading that folds. Says whether what is under it shows."""
    return imgui.collapsing_header(title, imgui.TreeNodeFlags_.default_open if is_open else 0)


def switch(label: str, owners: Sequence[object], attribute: str) -> None:
    """One check box for all of `owners`."""
    changed, is_on = imgui.checkbox(label, all(getattr(owner, attribute) for owner in owners))
    for owner in owners if changed else ():
        setattr(owner, attribute, is_on)


def slider(
    label: str, value: float, low: float, high: float, format: str, *, log: bool = False
) -> float | None:
    """The new value, if the user has just moved it. `format` is printf's."""
    flags = imgui.SliderFlags_.no_input | (imgui.SliderFlags_.logarithmic if log else 0)
    changed, value = imgui.slider_float(label, value, low, high, format, flags)
    return value if changed else None


def choice(labels: Sequence[str], chosen: str) -> str:
    """Radio buttons in a row."""
    for index, label in enumerate(labels):
        if index:
            imgui.same_line()
        if imgui.radio_button(label, label == chosen):
            chosen = label
    return chosen


def table(rows: Iterable[tuple[str, str]], *, split: float | None = None) -> None:
    """Dim names, and their values from `split` pixels on, or else flush right."""
    for name, value in rows:
        right = imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x
        note(name)
        imgui.same_line(split or right - imgui.calc_text_size(value).x)
        imgui.text_unformatted(value)


def note(text: str) -> None:
    imgui.push_style_color(imgui.Col_.text, imgui.get_style_color_vec4(imgui.Col_.text_disabled))
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(text)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()
