"""`[terrain]` and `[[model]]`: what is drawn as real geometry."""

from typing import Any

import numpy as np

from trompe.app.scene_files.placement import listed_positions
from trompe.app.scene_files.section import Section, parameters_of
from trompe.app.scene_files.stage import Part, Stage
from trompe.arguments import number, require, vector
from trompe.geometry.arrays import Floats
from trompe.models.limits import MAX_COORDINATE
from trompe.models.terrain import Terrain
from trompe.scene.actor import Actor

_TERRAIN = parameters_of(Terrain, "material")
_ACTOR = parameters_of(Actor, "model", "position", "parent")
_GROUND_ACTOR = {name: _ACTOR[name] for name in ("visible", "layers", "casts_shadow")}

_GRASS = "#7d9458"


def read_terrain(section: Section, stage: Stage) -> Part:
    section.allow(_TERRAIN, ["map_bounds"], _GROUND_ACTOR)
    arguments = section.arguments(_TERRAIN) | _extent(section)
    if isinstance(heights := arguments.setdefault("heights", 0), int | float):
        arguments["heights"] = np.full((2, 2), section.get("heights", number) if heights else 0.0)
    if not arguments.keys() & {"texture", "tint"}:
        arguments.setdefault("color", _GRASS)
    with section.blaming():
        stage.terrain = Terrain(**arguments)
        stage.actors["terrain"] = Actor(stage.terrain.model, **section.arguments(_GROUND_ACTOR))
    return Part(stage.actors["terrain"], section)


def _extent(section: Section) -> dict[str, Any]:
    for key in ("size", "centre", "origin"):
        section.exclusive("map_bounds", key, because="where the terrain lies")
    if (bounds := section.get("map_bounds", vector, 4)) is None:
        section.require("size", "[400, 300]; or else give map_bounds = [west, south, east, north]")
        return {}
    west, south, east, north = bounds.tolist()
    if east <= west or north <= south:
        raise section.error("map_bounds", "map_bounds must be [west, south, east, north], the lesser first")
    return {"origin": (west, -north), "size": (east - west, north - south)}


def read_model(section: Section, stage: Stage) -> Part:
    section.allow(("name", "model", "position", "lift", "parent"), _ACTOR)
    section.require("model", '"cabin.glb"')
    parent = stage.actor(section, "parent", section.values["parent"]) if "parent" in section else None
    position: Floats = np.zeros((1, 3))
    if "position" in section:
        position = listed_positions(section, "position", None if parent else stage.terrain)
    if len(position) != 1:
        raise section.error("position", "position must be one place; for many copies, use a [[scatter]]")
    position[:, 1] += section.get("lift", number, -MAX_COORDINATE, MAX_COORDINATE) or 0
    model = stage.assets.model(section, "model")
    with section.blaming():
        actor = Actor(model, position[0], parent=parent, **section.arguments(_ACTOR))
        scale = np.abs(actor.scale)
        require(
            "scale", actor.scale, (scale >= 1e-9) & (scale <= 1e9), "be from 1e-9 to 1e9, or its negative"
        )
    if (name := section.text("name")) is not None and stage.actors.setdefault(name, actor) is not actor:
        raise section.error("name", f"another model is named {name!r}; give each its own name")
    return Part(actor, section, stage.assets.load(section, "model").path)
