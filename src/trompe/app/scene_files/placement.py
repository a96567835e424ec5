"""Where a section's items stand: at listed positions, as a table says, or at random. And how they vary."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from trompe.app.scene_files.areas import AREA_KEYS, Boundary, read_area
from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Parameters, Section, parameters_of
from trompe.app.scene_files.inventory import TABLE_KEYS, from_table
from trompe.app.scene_files.places import listed_positions
from trompe.app.scene_files.tables.table import Table
from trompe.arguments import finite_array, number, require, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.color import linear_color, to_srgb
from trompe.models.limits import MAX_COORDINATE
from trompe.models.terrain import Terrain
from trompe.spelling import listed, quoted

_SCATTERING = parameters_of(Terrain.scatter, "where", "region", "seed")
PLACEMENT_KEYS = ("positions", "position", "table", *TABLE_KEYS, *_SCATTERING, *AREA_KEYS, "seed", "lift")

# A side. A few coarse pixels that do not line up with the terrain would move the borders of their classes.
_LEAST_CLASS_CELLS = 512

_ENDS = ("from", "to")


class Placement(NamedTuple):
    positions: Floats
    table: Table | None = None
    is_random: bool = False

    @property
    def is_listed(self) -> bool:
        """Whether the section gives each position itself. Those are of a model's origin, not of its foot."""
        return not (self.table or self.is_random)

    def origin(self, chosen: Ints | slice = slice(None)) -> dict[str, Any]:
        """The fields of a `Part` that lead back to the table."""
        return {"table": self.table.path, "rows": self.table.rows[chosen]} if self.table else {}


def place(section: Section, context: LoadContext, columns: Sequence[str] = ()) -> Placement:
    """`columns` are those of a table that the section has a use for, besides x, y and z."""
    amount_key = "count" if "count" in section else "density"
    area_key = "table" if "table" in section else amount_key
    section.exclusive("positions", "position", "table", amount_key, because="where things go")
    for keys, needed in ((TABLE_KEYS, "table"), (_SCATTERING, amount_key), (AREA_KEYS, area_key)):
        if needed not in section and (stray := next((key for key in keys if key in section), None)):
            raise section.error(stray, f"{stray} does nothing without {needed}; leave it out")
    if "table" in section:
        placement = Placement(*from_table(section, context, ("z", *columns)))
    elif amount_key in section:
        placement = Placement(_scattered(section, context, read_area(section, context)), is_random=True)
    elif "position" in section:
        placement = Placement(listed_positions(section, "position", context))
    else:
        section.require("positions", '[[0, 0, 0]]; or else give table = "trees.csv", density or count')
        placement = Placement(listed_positions(section, "positions", context))
    placement.positions[:, 1] += section.get("lift", number, -MAX_COORDINATE, MAX_COORDINATE) or 0
    return placement


def _scattered(section: Section, context: LoadContext, area: Boundary | None) -> Floats:
    if (terrain := context.terrain) is None:
        raise section.error(None, "density and count spread things over the terrain; add a [terrain]")
    rules: list[Callable[[Floats, Floats], Bools]] = [area.holds] if area else []
    if isinstance(section.values.get("density"), dict):
        arguments = section.arguments({key: kind for key, kind in _SCATTERING.items() if key != "density"})
        arguments["density"], is_planted = _densities_by_class(section, terrain)
        rules.append(is_planted)
    else:
        arguments = section.arguments(_SCATTERING)
    if rules:
        arguments["where"] = lambda x, z: np.all([rule(x, z) for rule in rules], axis=0)
    size = np.prod(np.ptp(terrain.bounds, axis=0)[::2])
    if area and area.within:
        arguments["region"], size = area.within.corners, area.within.size
    with section.blaming():
        if (count := section.get("count", whole_number)) is None:
            arguments["density"] = terrain.densities(arguments["density"], arguments.pop("peak", None))
            count = round(float(np.minimum(arguments["density"], MAX_COORDINATE).mean() * size))
        context.count_items(section, "count" if "count" in section else "density", count)
        return terrain.scatter(**arguments, seed=seed_of(section))


def _densities_by_class(
    section: Section, terrain: Terrain
) -> tuple[Floats, Callable[[Floats, Floats], Bools]]:
    """A map that covers the terrain, and a test for the classes that are named. Nothing grows on others."""
    if (cover := terrain.land_cover) is None:
        raise section.error("density", 'density is by class, so [terrain] needs a land_cover = "classes.tif"')
    given = section.child("density")
    classes = cover.resampled(*np.maximum(cover.values.shape, _LEAST_CLASS_CELLS))
    densities = np.zeros(classes.shape)
    for key in given.values:
        if (code := class_number(key)) is None:
            raise given.error(key, f"{quoted(key)} is no class; give their numbers, as in {{ 41 = 0.02 }}")
        if not (here := classes == code).any():
            present = listed(f"{each:g}" for each in np.unique(classes[~np.isnan(classes)]))
            raise given.error(key, f"the land cover has no class {code} on the terrain; it has {present}")
        densities[here] = given.get(key, number, 0, MAX_COORDINATE)
    return densities, lambda x, z: np.isin(cover.at(x, z), [int(key) for key in given.values])


def class_number(key: str) -> int | None:
    return int(key) if re.fullmatch(r"-?[0-9]{1,15}", key) else None


def seed_of(section: Section) -> int:
    """By default each section has its own, so that two woods of one density do not stand in each other."""
    seed = section.get("seed", whole_number)
    return crc32(" ".join(map(str, section.keys)).encode()) if seed is None else seed


def random_for(section: Section, key: str) -> np.random.Generator:
    """Each key has its own numbers, so that adding one changes no other."""
    return np.random.default_rng([seed_of(section), crc32(key.encode())])


def varied_arguments(section: Section, parameters: Parameters, count: int) -> dict[str, Any]:
    """As `Section.arguments`, but where an array may be given, a range becomes `count` random values."""
    ranges = [
        key
        for key, value in section.values.items()
        if isinstance(value, dict) and "_SupportsArray" in str(parameters.get(key))
    ]
    fixed = {key: annotation for key, annotation in parameters.items() if key not in ranges}
    return section.arguments(fixed) | {key: _random_values(section, key, count) for key in ranges}


def _random_values(section: Section, key: str, count: int) -> Floats:
    ends = section.child(key)
    ends.allow(_ENDS)
    with section.blaming(key):
        if len(ends.values) < 2:
            raise TrompeError(f"a range of {key} needs both ends, as in {{ from = 0.8, to = 1.2 }}")
        both = finite_array(key, [_end(key, ends.plain(end)) for end in _ENDS])
        require(key, both, np.abs(both) <= MAX_COORDINATE, f"be within {MAX_COORDINATE:g}")
        if both[0].size > 4:
            raise TrompeError(f"each end of a range of {key} must be one item's value")
    values: Floats = both[0] + np.multiply.outer(random_for(section, key).random(count), both[1] - both[0])
    return values


def _end(key: str, value: Any) -> Any:
    return np.clip(to_srgb(linear_color(key, value)), 0, 1) if isinstance(value, str) else value
