"""`[[scatter]]`: impostors of one model or of several species. It is read whole before anything is baked."""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from trompe.app.scene_files.assets import BAKE_OPTIONS, Asset, names_a_tree
from trompe.app.scene_files.context import LoadContext, Part
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.placement import PLACEMENT_KEYS, Placement, place, random_for, varied_arguments
from trompe.app.scene_files.scatters.motion import clips_to_bake, is_animated, randomize_phases, read_motion
from trompe.app.scene_files.scatters.species import species_of, with_own_trees
from trompe.app.scene_files.tree_sizes import crown_widths, diameters_of
from trompe.arguments import finite_array, per_item, require
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import quaternion_from_yaw, rotate
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.color import linear_colors, to_srgb
from trompe.models.levels.making import checked_levels
from trompe.models.model import Model
from trompe.models.standing import foot_of, scales_for
from trompe.spelling import folded

_OPTIONS = parameters_of(Scatter, "impostor", "positions", "near", "count", "rotation", "animation")

_COLUMNS = ("height", "dbh", "crown", "yaw")

# To fit a stem's diameter, one of trompe's own trees is made at most this much narrower.
_NARROWEST = 0.6
# They vary between these sizes and these tints, and are darkened by up to this share.
_SIZES, _DIMMEST = (0.7, 1.15), 0.12
_COOL, _WARM = np.array([(0.8, 0.88, 1), (1, 0.97, 0.82)], np.float32)


@dataclass(frozen=True, eq=False)
class PendingScatter:
    """The items of one species, as they will be once its model is baked.

    clips: more options for its bake. has_random_phases: whether its instances loop out of step.
    """

    section: Section
    species: str | None
    asset: Asset
    arguments: dict[str, Any]
    origin: dict[str, Any]
    clips: dict[str, list[str]]
    has_random_phases: bool

    def baked(self, context: LoadContext) -> Part:
        baking = self.section.child("bake")
        with baking.blaming() if baking.values else self.section.blaming("model"):
            impostor = context.assets.impostor(self.asset, baking.arguments(BAKE_OPTIONS) | self.clips)
        with self.section.blaming():
            scatter = Scatter(impostor, **self.arguments)
        if self.has_random_phases:
            randomize_phases(self.section, scatter)
        return Part(scatter, self.section, self.asset.path, self.species, **self.origin)


def read_scatter(section: Section, context: LoadContext) -> list[PendingScatter]:
    section.allow(("name", "model", "leaves", "mix", "near", "bake", "animation"), PLACEMENT_KEYS, _OPTIONS)
    section.child("bake").allow(BAKE_OPTIONS)
    if "table" not in section or "mix" in section:
        section.require("model", '"oak.glb", or model = { tree = "oak" }')
    if "model" in section and "leaves" in section:
        raise section.error("leaves", 'leaves goes with each model, as { tree = "oak", leaves = false }')
    assets = _assets(section, context) if "model" in section else {}
    by_species, is_grown = None not in assets, not any(asset.content.sources for asset in assets.values())
    if "mix" in section and not by_species:
        raise section.error("mix", "mix gives each species its share, but there is one model; leave it out")
    placement = place(section, context, (*_COLUMNS, *(["species"] if by_species else [])))
    count = len(placement.positions)
    if "model" not in section:
        section, kinds = with_own_trees(section, placement, context.notes)
        assets = _assets(section, context)
    else:
        kinds = species_of(section, placement, context) if by_species else np.zeros(count, np.int64)
    options = varied_arguments(section, _OPTIONS, count)
    motion = read_motion(section, options, count)
    has_random_phases = not placement.is_listed and "phase" not in motion
    with section.blaming():
        attributes = _attributes(section, placement, options)
    if is_grown and not placement.is_listed:
        attributes |= _natural_variety(section, placement)

    scatters = []
    is_hilly = context.terrain is not None and np.ptp(context.terrain.bounds[:, 1]) > 0
    for kind, (species, asset) in enumerate(assets.items()):
        if len(chosen := np.flatnonzero(kinds == kind)):
            own = _chosen_rows(motion, chosen)
            clips = clips_to_bake(section, asset, own)
            needs_roots = is_hilly and not (clips or is_animated(section, asset))
            # Roots move a model's foot to its origin, and a listed position is that of the origin.
            if needs_roots and not (placement.is_listed and foot_of(asset.content.bounds).any()):
                asset = context.assets.rooted(asset)
            with section.blaming("model"):
                own |= _instance_arguments(asset, placement, attributes, chosen)
            near = _near(section, context, asset)
            if needs_roots and isinstance(near, Model) and near is not asset.content:
                near = near if foot_of(near.bounds).any() else near.with_roots()
            arguments = options | own | {"near": near}
            origin = placement.origin(chosen)
            scatters.append(
                PendingScatter(section, species, asset, arguments, origin, clips, has_random_phases)
            )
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
    """Takes what differs by item out of `options`. Each has a row for each or for all. NaN is no size."""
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
    if table := placement.table:
        for name in table.numbers.keys() & {"yaw", "height", "crown"}:
            column = table.numbers[name]
            attributes[name] = np.where(np.isnan(column), attributes.get(name, np.nan), column)
    return attributes


def _natural_variety(section: Section, placement: Placement) -> dict[str, Floats]:
    """For trompe's own trees: the attributes that nothing gives, so that no two neighbours look alike."""
    count, table = len(placement.positions), placement.table
    given = section.values.keys() | (table.numbers.keys() if table else ())
    variety: dict[str, Floats] = {}
    if "yaw" not in given:
        variety["yaw"] = random_for(section, "yaw").uniform(0, 360, count)
    if not given & {"scale", "height"}:
        variety["scale"] = random_for(section, "scale").uniform(*_SIZES, count)
    if table and "dbh" in given:
        variety["usual_crown"] = crown_widths(diameters_of(table)[0])
    if "tint" not in given:
        warmth, brightness = random_for(section, "tint").random((2, count), np.float32)
        if table and (species := table.texts.get("species")):
            own = {name: crc32(folded(name).encode()) / 2**32 for name in set(species)}
            warmth = 0.75 * np.fromiter(map(own.__getitem__, species), np.float32, count) + 0.25 * warmth
        variety["tint"] = (_COOL + warmth[:, None] * (_WARM - _COOL)) * (1 - _DIMMEST * brightness[:, None])
    return variety


def _sizes(name: str, value: Any, count: int) -> Floats:
    sizes = finite_array(name, value)
    require(name, sizes, (sizes > 0) & (sizes < 1e9), "be more than 0, and below 1e9")
    if name == "scale" and (sizes.shape[1:] == (3,) or (sizes.shape == (3,) and count != 3)):
        return per_item(name, sizes, count, 3)
    return per_item(name, sizes, count)


def _chosen_rows(columns: dict[str, NDArray[Any]], chosen: Ints) -> dict[str, NDArray[Any]]:
    """A column of one row is for all the items."""
    return {name: values[chosen] if len(values) > 1 else values for name, values in columns.items()}


def _instance_arguments(
    asset: Asset, placement: Placement, attributes: dict[str, Floats], chosen: Ints
) -> dict[str, Floats]:
    """The per-item arguments of `Scatter`. `scale` multiplies the size that a height gives."""
    arguments = _chosen_rows(attributes, chosen)
    bounds, heights = asset.content.bounds, arguments.pop("height")
    foot = np.zeros(3) if placement.is_listed else foot_of(bounds)
    growth = scales_for(heights, bounds, str(asset.path))
    scales = arguments["scale"].reshape(len(arguments["scale"]), -1) * growth[:, None]
    if arguments.keys() & {"crown", "usual_crown"}:
        widths = max(np.ptp(bounds, axis=0)[::2].mean(), 1e-9) * growth
        usual = np.nan_to_num(arguments.pop("usual_crown", np.nan) / widths, nan=1).clip(_NARROWEST, 1)
        measured = arguments.pop("crown", np.nan) / widths
        scales = scales * np.where(np.isnan(measured), usual, measured)[:, None] ** (1, 0, 1)
    arguments["scale"] = scales if scales.shape[1] == 3 else scales[:, 0]
    arguments["positions"] = placement.positions[chosen]
    if foot.any():
        rotations = np.broadcast_to(quaternion_from_yaw(arguments["yaw"]), (len(chosen), 4))
        arguments["positions"] -= rotate(rotations, np.broadcast_to(foot * scales, (len(chosen), 3)))
    return arguments
