"""The sections for terrain, models, decals, billboards, labels and weather. Imports wait until needed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from trompe.app.scene_files.context import LoadContext, Part
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.placement import (
    PLACEMENT_KEYS,
    Placement,
    place,
    varied_arguments,
)
from trompe.app.scene_files.places import in_world, listed_positions
from trompe.arguments import number, require
from trompe.geometry.arrays import Floats
from trompe.models.gis.colors import GRASS
from trompe.models.gis.rasters import is_raster
from trompe.models.limits import MAX_COORDINATE
from trompe.models.terrain import Terrain
from trompe.scene.actor import Actor

_TERRAIN = parameters_of(Terrain, "material", "class_colors")
_ACTOR = parameters_of(Actor, "model", "position", "parent")
_GROUND_ACTOR = {name: _ACTOR[name] for name in ("visible", "layers", "casts_shadow")}
_LOCATING_KEYS = ("map_bounds", "centre", "origin", "crs")

_FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")


def read_terrain(section: Section, context: LoadContext) -> Part:
    section.allow(_TERRAIN, ["class_colors"], _GROUND_ACTOR)
    arguments = section.arguments(_TERRAIN)
    if not is_raster(arguments.get("heights")) and "map_bounds" not in section:
        section.require("size", "[400, 300]; or else give map_bounds = [west, south, east, north]")
    for key in ("size", "centre", "origin"):
        section.exclusive("map_bounds", key, because="where the terrain lies")
    if isinstance(heights := arguments.setdefault("heights", 0), int | float):
        arguments["heights"] = np.full((2, 2), section.get("heights", number) if heights else 0.0)
    if "class_colors" in section:
        colors = section.child("class_colors")
        arguments["class_colors"] = {key: colors.plain(key) for key in colors.values}
    if not arguments.keys() & {"texture", "tint"}:
        arguments.setdefault("color", GRASS)
    with section.blaming():
        context.terrain = Terrain(**arguments)
        context.actors["terrain"] = Actor(context.terrain.model, **section.arguments(_GROUND_ACTOR))
    context.notes += context.terrain.notes
    # Level ground that was given only a size fits anywhere, so it goes under the first map data.
    if not isinstance(heights, int | float) or section.values.keys() & _LOCATING_KEYS:
        context.frame = context.terrain.frame
    return Part(context.actors["terrain"], section)


def read_model(section: Section, context: LoadContext) -> Part:
    section.allow(("name", "model", "position", "lift", "parent"), _ACTOR)
    section.require("model", '"cabin.glb"')
    parent = context.actor(section, "parent", section.values["parent"]) if "parent" in section else None
    position: Floats = np.zeros((1, 3))
    if "position" in section:
        position = listed_positions(section, "position", context, on_ground=not parent)
    if len(position) != 1:
        raise section.error("position", "position must be one place; for many copies, use a [[scatter]]")
    position[:, 1] += section.get("lift", number, -MAX_COORDINATE, MAX_COORDINATE) or 0
    model = context.assets.model(section, "model")
    with section.blaming():
        actor = Actor(model, position[0], parent=parent, **section.arguments(_ACTOR))
        scale = np.abs(actor.scale)
        require(
            "scale", actor.scale, (scale >= 1e-9) & (scale <= 1e9), "be from 1e-9 to 1e9, or its negative"
        )
    if (name := section.text("name")) is not None and context.actors.setdefault(name, actor) is not actor:
        raise section.error("name", f"another model is named {name!r}; give each its own name")
    return Part(actor, section, context.assets.load(section, "model").path)


def read_decals(section: Section, context: LoadContext) -> Part:
    from trompe.decals.decals import Decals

    placement, arguments = _items(section, context, Decals, ("image", "normal_map", "attach_to"))
    if "attach_to" in section:
        arguments["attach_to"] = _each(
            section.plain("attach_to"), lambda name: context.actor(section, "attach_to", name)
        )
    with section.blaming():
        return Part(Decals(**arguments | _images(section)), section, **placement.origin())


def read_billboards(section: Section, context: LoadContext) -> Part:
    from trompe.billboards.billboards import Billboards

    placement, arguments = _items(section, context, Billboards, ("image",))
    with section.blaming():
        return Part(Billboards(**arguments | _images(section)), section, **placement.origin())


def read_labels(section: Section, context: LoadContext) -> Part:
    from trompe.labels.labels import Labels

    placement, arguments = _items(
        section, context, Labels, ("texts", "font"), columns=("text", "height", "dbh")
    )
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
        labels = Labels(**arguments)
    return Part(labels, section, **placement.origin())


def read_weather(section: Section, context: LoadContext) -> Part:
    from trompe.weather.precipitation import Rain, Snow

    section = in_world(section, context, "origin")
    if section.keys[0] == "rain":
        return Part(section.build(Rain), section)
    # In a real forest snow sifts down to the floor, where shelter would leave it green.
    if context.terrain and context.terrain.frame.crs and "model" not in section.document.values:
        section = replace(section, values={"shelter": False} | section.values)
    return Part(section.build(Snow), section)


READERS: dict[str, Callable[[Section, LoadContext], Part]] = {
    "decals": read_decals,
    "billboards": read_billboards,
    "labels": read_labels,
    "snow": read_weather,
    "rain": read_weather,
}


def _items(
    section: Section, context: LoadContext, kind: type, own: tuple[str, ...], columns: tuple[str, ...] = ()
) -> tuple[Placement, dict[str, Any]]:
    """Where they are, and the arguments of `kind` but for those that the caller reads on its `own`."""
    parameters = parameters_of(kind, "positions", *own)
    section.allow(["name"], own, PLACEMENT_KEYS, parameters)
    placement = place(section, context, columns)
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
