"""`[[scatter]]`: impostors of one model or of several species. It is read whole before anything is baked."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trompe.app.scene_files.assets import BAKE_OPTIONS, Asset
from trompe.app.scene_files.placement import PLACEMENT_KEYS, Placement, place
from trompe.app.scene_files.section import Section, parameters_of
from trompe.app.scene_files.species import species_of
from trompe.app.scene_files.stage import Part, Stage
from trompe.app.scene_files.variation import random_for, varied_arguments
from trompe.arguments import finite_array, per_item, require
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import quaternion_from_yaw, rotate
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.color import linear_colors, to_srgb
from trompe.models.model import Model

_SCATTER = parameters_of(Scatter, "impostor", "positions", "near", "count", "rotation")
_OPTIONS = {**_SCATTER, "height": _SCATTER["yaw"]}

# Of its height. A model that reaches no further below its origin has its roots there.
_DEEPEST_ROOTS = 0.2


@dataclass(frozen=True, eq=False)
class Stand:
    """The items of one species, as they will be once its model is baked."""

    section: Section
    species: str | None
    asset: Asset
    arguments: dict[str, Any]
    origin: dict[str, Any]

    def planted(self, stage: Stage) -> Part:
        baking = self.section.child("bake")
        with baking.blaming() if baking.values else self.section.blaming("model"):
            impostor = stage.assets.impostor(self.asset, baking.arguments(BAKE_OPTIONS))
        with self.section.blaming():
            scatter = Scatter(impostor, **self.arguments)
        return Part(scatter, self.section, self.asset.path, self.species, **self.origin)


def read_scatter(section: Section, stage: Stage) -> list[Stand]:
    section.allow(("name", "model", "mix", "near", "bake"), PLACEMENT_KEYS, _OPTIONS)
    section.require("model", '"oak.glb"')
    section.child("bake").allow(BAKE_OPTIONS)
    assets = _assets(section, stage)
    by_species = None not in assets
    if "mix" in section and not by_species:
        raise section.error("mix", "mix gives each species its share, but there is one model; leave it out")
    placement = place(section, stage, ("height", "yaw", *(["species"] if by_species else [])))
    count = len(placement.positions)
    kinds = species_of(section, placement, stage.notes) if by_species else np.zeros(count, np.int64)
    options = varied_arguments(section, _OPTIONS, count)
    with section.blaming():
        traits = _traits(section, placement, options)

    stands = []
    for kind, (species, asset) in enumerate(assets.items()):
        if len(chosen := np.flatnonzero(kinds == kind)):
            with section.blaming("model"):
                poses = _poses(asset, placement, traits, chosen)
            arguments = options | poses | {"near": _near(section, stage, asset)}
            stands.append(Stand(section, species, asset, arguments, placement.origin(chosen)))
    return stands


def _assets(section: Section, stage: Stage) -> dict[str | None, Asset]:
    model = section.values["model"]
    if not isinstance(model, dict) or "file" in model:
        return {None: stage.assets.load(section, "model")}
    return {species: stage.assets.load(section.child("model"), species) for species in model}


def _near(section: Section, stage: Stage, asset: Asset) -> Model | None:
    if not isinstance(section.values.get("near", True), bool):
        return stage.assets.model(
            section, "near", asset.content if isinstance(asset.content, Impostor) else None
        )
    return asset.content if section.switch("near", True) and isinstance(asset.content, Model) else None


def _traits(section: Section, placement: Placement, options: dict[str, Any]) -> dict[str, Floats]:
    """Takes what differs by item out of `options`. Each has a row for each or for all. NaN is no height."""
    count = len(placement.positions)
    yaw = random_for(section, "yaw").uniform(0, 360, count) if placement.is_random else 0
    traits = {
        "yaw": per_item("yaw", finite_array("yaw", options.pop("yaw", yaw)), count),
        "scale": _sizes("scale", options.pop("scale", 1), count),
        "height": np.full(1, np.nan),
    }
    if "height" in options:
        traits["height"] = _sizes("height", options.pop("height"), count)
    if "tint" in options:
        tints = np.clip(to_srgb(linear_colors("tint", options.pop("tint"))), 0, 1)
        traits["tint"] = per_item("tint", tints, count, 3)
    for name in ("yaw", "height"):
        if placement.table and (column := placement.table.numbers.get(name)) is not None:
            traits[name] = np.where(np.isnan(column), traits[name], column)
    return traits


def _sizes(name: str, value: Any, count: int) -> Floats:
    sizes = finite_array(name, value)
    require(name, sizes, (sizes > 0) & (sizes < 1e9), "be more than 0, and below 1e9")
    if name == "scale" and (sizes.shape[1:] == (3,) or (sizes.shape == (3,) and count != 3)):
        return per_item(name, sizes, count, 3)
    return per_item(name, sizes, count)


def _poses(asset: Asset, placement: Placement, traits: dict[str, Floats], chosen: Ints) -> dict[str, Floats]:
    """The per-item arguments of `Scatter`. `scale` multiplies the size that a height gives."""
    poses = {name: values[chosen] if len(values) > 1 else values for name, values in traits.items()}
    bounds, heights = asset.content.bounds, poses.pop("height")
    foot = _foot(bounds) if placement.table or placement.is_random else np.zeros(3)
    stature = bounds[1, 1] - _foot(bounds)[1]
    if not np.isnan(heights).all() and stature < 1e-9:
        raise TrompeError(
            f'{asset.path} is flat, so it can have no height; turn it: {{ file = ..., up = "z" }}'
        )
    growth = np.nan_to_num(heights / max(stature, 1e-9), nan=1)
    scales = poses["scale"].reshape(len(poses["scale"]), -1) * growth[:, None]
    poses["scale"] = scales if scales.shape[1] == 3 else scales[:, 0]
    poses["positions"] = placement.positions[chosen]
    if foot.any():
        turns = np.broadcast_to(quaternion_from_yaw(poses["yaw"]), (len(chosen), 4))
        poses["positions"] -= rotate(turns, np.broadcast_to(foot * scales, (len(chosen), 3)))
    return poses


def _foot(bounds: Floats) -> Floats:
    """The point of a model that meets the ground: its origin, unless that is not where a trunk could be."""
    low, high = bounds
    is_over_origin = bool(((low <= 0) & (high >= 0))[::2].all())
    x, _, z = (0, 0, 0) if is_over_origin else (low + high) / 2
    return np.array([x, 0 if 0 <= -low[1] <= _DEEPEST_ROOTS * (high[1] - low[1]) else low[1], z])
