"""`[[scatter]]`: impostors of one model or of several species. It is read whole before anything is baked."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from trompe.app.scene_files.context import BAKE_OPTIONS, Asset, LoadContext, Part, names_a_tree
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.placement import PLACEMENT_KEYS, Placement, place, random_for, varied_arguments
from trompe.app.scene_files.tables.rows import IF_GARBLED
from trompe.app.scene_files.tables.table import Table
from trompe.arguments import finite_array, number, per_item, require
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import quaternion_from_yaw, rotate
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.color import linear_colors, to_srgb
from trompe.models.levels.making import checked_levels
from trompe.models.model import Model
from trompe.models.standing import foot_of, scales_for
from trompe.spelling import folded, listed, nearest, quoted

_OPTIONS = parameters_of(Scatter, "impostor", "positions", "near", "count", "rotation")

# The key of the model for every species that has none of its own.
ANY_OTHER = "*"


@dataclass(frozen=True, eq=False)
class PendingScatter:
    """The items of one species, as they will be once its model is baked."""

    section: Section
    species: str | None
    asset: Asset
    arguments: dict[str, Any]
    origin: dict[str, Any]

    def baked(self, context: LoadContext) -> Part:
        baking = self.section.child("bake")
        with baking.blaming() if baking.values else self.section.blaming("model"):
            impostor = context.assets.impostor(self.asset, baking.arguments(BAKE_OPTIONS))
        with self.section.blaming():
            scatter = Scatter(impostor, **self.arguments)
        return Part(scatter, self.section, self.asset.path, self.species, **self.origin)


def read_scatter(section: Section, context: LoadContext) -> list[PendingScatter]:
    section.allow(("name", "model", "mix", "near", "bake"), PLACEMENT_KEYS, _OPTIONS)
    section.require("model", '"oak.glb"')
    section.child("bake").allow(BAKE_OPTIONS)
    assets = _assets(section, context)
    by_species = None not in assets
    if "mix" in section and not by_species:
        raise section.error("mix", "mix gives each species its share, but there is one model; leave it out")
    placement = place(section, context, ("height", "yaw", *(["species"] if by_species else [])))
    count = len(placement.positions)
    kinds = species_of(section, placement, context.notes) if by_species else np.zeros(count, np.int64)
    options = varied_arguments(section, _OPTIONS, count)
    with section.blaming():
        attributes = _attributes(section, placement, options)

    scatters = []
    for kind, (species, asset) in enumerate(assets.items()):
        if len(chosen := np.flatnonzero(kinds == kind)):
            with section.blaming("model"):
                poses = _poses(asset, placement, attributes, chosen)
            arguments = options | poses | {"near": _near(section, context, asset)}
            scatters.append(PendingScatter(section, species, asset, arguments, placement.origin(chosen)))
    return scatters


def _assets(section: Section, context: LoadContext) -> dict[str | None, Asset]:
    model = section.values["model"]
    if not isinstance(model, dict) or "file" in model or names_a_tree(model):
        return {None: context.assets.load(section, "model")}
    return {species: context.assets.load(section.child("model"), species) for species in model}


def _near(section: Section, context: LoadContext, asset: Asset) -> Model | tuple[Model, ...] | None:
    near = section.values.get("near", True)
    impostor = asset.content if isinstance(asset.content, Impostor) else None
    if isinstance(near, list):
        parts = [Section(section.document, section.keys, {"near": level}) for level in near]
        levels = [context.assets.model(part, "near", impostor) for part in parts]
        with section.blaming("near"):
            return checked_levels("near", levels)
    if not isinstance(near, bool):
        return context.assets.model(section, "near", impostor)
    return asset.content if section.switch("near", True) and isinstance(asset.content, Model) else None


def _attributes(section: Section, placement: Placement, options: dict[str, Any]) -> dict[str, Floats]:
    """Takes what differs by item out of `options`. Each has a row for each or for all. NaN is no height."""
    count = len(placement.positions)
    yaw = random_for(section, "yaw").uniform(0, 360, count) if placement.is_random else 0
    attributes = {
        "yaw": per_item("yaw", finite_array("yaw", options.pop("yaw", yaw)), count),
        "scale": _sizes("scale", options.pop("scale", 1), count),
        "height": np.full(1, np.nan),
    }
    if "height" in options:
        attributes["height"] = _sizes("height", options.pop("height"), count)
    if "tint" in options:
        tints = np.clip(to_srgb(linear_colors("tint", options.pop("tint"))), 0, 1)
        attributes["tint"] = per_item("tint", tints, count, 3)
    for name in ("yaw", "height"):
        if placement.table and (column := placement.table.numbers.get(name)) is not None:
            attributes[name] = np.where(np.isnan(column), attributes[name], column)
    return attributes


def _sizes(name: str, value: Any, count: int) -> Floats:
    sizes = finite_array(name, value)
    require(name, sizes, (sizes > 0) & (sizes < 1e9), "be more than 0, and below 1e9")
    if name == "scale" and (sizes.shape[1:] == (3,) or (sizes.shape == (3,) and count != 3)):
        return per_item(name, sizes, count, 3)
    return per_item(name, sizes, count)


def _poses(
    asset: Asset, placement: Placement, attributes: dict[str, Floats], chosen: Ints
) -> dict[str, Floats]:
    """The per-item arguments of `Scatter`. `scale` multiplies the size that a height gives."""
    poses = {name: values[chosen] if len(values) > 1 else values for name, values in attributes.items()}
    bounds, heights = asset.content.bounds, poses.pop("height")
    foot = foot_of(bounds) if placement.table or placement.is_random else np.zeros(3)
    growth = scales_for(heights, bounds, str(asset.path))
    scales = poses["scale"].reshape(len(poses["scale"]), -1) * growth[:, None]
    poses["scale"] = scales if scales.shape[1] == 3 else scales[:, 0]
    poses["positions"] = placement.positions[chosen]
    if foot.any():
        rotations = np.broadcast_to(quaternion_from_yaw(poses["yaw"]), (len(chosen), 4))
        poses["positions"] -= rotate(rotations, np.broadcast_to(foot * scales, (len(chosen), 3)))
    return poses


def species_of(section: Section, placement: Placement, notes: list[str]) -> Ints:
    """For each item, the index of its species among the keys of `model`."""
    models = section.child("model")
    if not models.values:
        raise section.error("model", 'model names no species; fill it in, as { oak = "oak.glb" }')
    if placement.table is None or "mix" in section:
        return _mixed(section, list(models.values), len(placement.positions))
    indices: dict[str, int] = {}
    for index, name in enumerate(models.values):
        if indices.setdefault(_spelling(name), index) != index:
            raise models.error(name, f"the species {quoted(name)} is there twice, in two spellings; keep one")
    with section.blaming("table"):
        return _looked_up(placement.table, indices, section, notes)


def _mixed(section: Section, names: list[str], count: int) -> Ints:
    mix = section.child("mix")
    mix.allow(names)
    shares = np.array([mix.get(name, number, 0, 1e9) or 0 if mix.values else 1 for name in names], float)
    if not shares.any():
        raise section.error("mix", "mix must give some species a share of more than 0")
    return random_for(section, "mix").choice(len(names), count, p=shares / shares.sum())


def _looked_up(table: Table, indices: dict[str, int], section: Section, notes: list[str]) -> Ints:
    if (cells := table.texts.get("species")) is None:
        raise section.error(
            "model",
            f"model is by species, but {table.path} has no species column; name it, as in "
            'columns = { species = "Kind" }, or give one model',
        )
    spellings = {cell: _spelling(cell) for cell in dict.fromkeys(cells)}
    others = [cell for cell, spelling in spellings.items() if spelling not in indices]
    # Under a wrong code page no name with other letters than ASCII's matches, and "*" would hide that.
    foreign = {name for name in indices if not name.isascii()}
    if table.code_page and foreign and foreign.isdisjoint(spellings.values()):
        for cell in others:
            if not cell.isascii():
                fault = f"read as {table.code_page}, the species {quoted(cell.strip())} has no model"
                raise table.error(cells.index(cell), f"{fault}; {IF_GARBLED}")
    if others and ANY_OTHER not in indices:
        names = list(section.child("model").values)
        raise table.error(cells.index(others[0]), _fault(others[0].strip(), names))
    if others:
        shown = listed(quoted(cell.strip()) for cell in others)
        notes.append(f'{table.path}: drawn with the model for "{ANY_OTHER}": {shown}')
    known = {cell: indices[name if name in indices else ANY_OTHER] for cell, name in spellings.items()}
    return np.fromiter(map(known.__getitem__, cells), np.int64, len(cells))


def _spelling(name: str) -> str:
    """A spreadsheet makes the code 012 into 12, or 12.0."""
    name = folded(name).strip("'\"=\0\u200b\ufeff")
    return code[1] if (code := re.fullmatch(r"0{0,9}(\d+)(?:[.,]0+)?", name)) else name


def _fault(cell: str, names: list[str]) -> str:
    if not cell:
        return f'species is empty; fill it in, or add "{ANY_OTHER}" = "tree.glb" to model for all others'
    way_out = f'add it to model, or "{ANY_OTHER}" for all others'
    if not cell.isascii():
        way_out += f"; {IF_GARBLED}"
    guess = f" (did you mean {near!r}?)" if (near := nearest(cell, names)) else ""
    return f"the species {quoted(cell)} has no model{guess}; {way_out}"
