"""`[[decals]]`, `[[billboards]]`, `[[labels]]`, `[snow]` and `[rain]`. Each is imported only if used."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import numpy as np

import trompe as tp
from trompe.app.scene_files.placement import PLACEMENT_KEYS, Placement, place
from trompe.app.scene_files.section import Section, parameters_of
from trompe.app.scene_files.stage import Part, Stage
from trompe.app.scene_files.variation import varied_arguments

_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")


def read_decals(section: Section, stage: Stage) -> Part:
    placement, arguments = _items(section, stage, tp.Decals, ("image", "normal_map", "attach_to"))
    if "attach_to" in section:
        arguments["attach_to"] = _each(
            section.plain("attach_to"), lambda name: stage.actor(section, "attach_to", name)
        )
    with section.blaming():
        return Part(tp.Decals(**arguments | _images(section)), section, **placement.origin())


def read_billboards(section: Section, stage: Stage) -> Part:
    placement, arguments = _items(section, stage, tp.Billboards, ("image",))
    with section.blaming():
        return Part(tp.Billboards(**arguments | _images(section)), section, **placement.origin())


def read_labels(section: Section, stage: Stage) -> Part:
    placement, arguments = _items(section, stage, tp.Labels, ("texts", "font"), columns=("text", "height"))
    table = placement.table
    if table and "text" in table.texts and "texts" not in section:
        arguments["texts"] = [text.strip() for text in table.texts["text"]]
    else:
        section.require("texts", '["Oak"]; or else name the table\'s column: columns = { text = "id" }')
        arguments["texts"] = _each(section.plain("texts"), str)
    if table and "height" in table.numbers:
        arguments["positions"][:, 1] += np.nan_to_num(table.numbers["height"])
    if "font" in section:
        arguments["font"] = _each(section.plain("font"), lambda name: _font(section, str(name)))
    with section.blaming():
        labels = tp.Labels(**arguments)
    return Part(labels, section, **placement.origin())


READERS: dict[str, Callable[[Section, Stage], Part]] = {
    "decals": read_decals,
    "billboards": read_billboards,
    "labels": read_labels,
    "snow": lambda section, stage: Part(section.build(tp.Snow), section),
    "rain": lambda section, stage: Part(section.build(tp.Rain), section),
}


def _items(
    section: Section, stage: Stage, kind: type, own: tuple[str, ...], columns: tuple[str, ...] = ()
) -> tuple[Placement, dict[str, Any]]:
    """Where they are, and the arguments of `kind` but for those that the caller reads on its `own`."""
    parameters = parameters_of(kind, "positions", *own)
    section.allow(["name"], own, PLACEMENT_KEYS, parameters)
    placement = place(section, stage, columns)
    arguments = varied_arguments(section, parameters, len(placement.positions))
    return placement, arguments | {"positions": placement.positions}


def _images(section: Section) -> dict[str, Any]:
    section.require("image", '"sign.png"')
    images = {}
    for key in ("image", "normal_map"):
        if key in section:
            images[key] = _each(section.plain(key), lambda name, key=key: section.path(key, str(name)))
    return images


def _font(section: Section, name: str) -> Any:
    """A file, or the name of an installed font."""
    return section.path("font", name) if PurePath(name).suffix.lower() in _FONT_SUFFIXES else name


def _each(value: Any, convert: Callable[..., Any]) -> Any:
    return [convert(item) for item in value] if isinstance(value, list) else convert(value)
