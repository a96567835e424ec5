"""Widgets that edit an attribute in place, and small pieces of layout."""

from collections.abc import Iterable, Sequence

from imgui_bundle import imgui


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
