"""Where a section's items stand: at listed positions, as a table says, or at random. And how they vary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Parameters, Section, parameters_of
from trompe.app.scene_files.tables.table import Table, read_table
from trompe.arguments import finite_array, number, one_of, require, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.color import linear_color, to_srgb
from trompe.models.grey_maps import density_map
from trompe.models.limits import MAX_COORDINATE, coordinates
from trompe.models.terrain import Terrain

_SCATTERING = parameters_of(Terrain.scatter, "where", "region", "seed")
_TABLE_KEYS = ("columns", "sheet", "decimal", "encoding")
PLACEMENT_KEYS = ("positions", "position", "table", *_TABLE_KEYS, *_SCATTERING, "seed", "lift")

# Metres: the tallest tree, the usual error of an elevation model, and a depth that hides most trees.
_TALLEST, _TOLERANCE, _USUAL_HEIGHT = 130, 2, 10

# Metres. Anything nearer the scene than this may well be meant.
_FAR = 10_000
# The mended position must be this many times nearer.
_NEARER = 20

_ENDS = ("from", "to")


class Placement(NamedTuple):
    positions: Floats
    table: Table | None = None
    is_random: bool = False

    def origin(self, chosen: Ints | slice = slice(None)) -> dict[str, Any]:
        """The fields of a `Part` that lead back to the table."""
        return {"table": self.table.path, "rows": self.table.rows[chosen]} if self.table else {}


def place(section: Section, context: LoadContext, columns: Sequence[str] = ()) -> Placement:
    """`columns` are those of a table that the section has a use for, besides x, y and z."""
    amount_key = "count" if "count" in section else "density"
    section.exclusive("positions", "position", "table", amount_key, because="where things go")
    for keys, needed in ((_TABLE_KEYS, "table"), (_SCATTERING, amount_key)):
        if needed not in section and (stray := next((key for key in keys if key in section), None)):
            raise section.error(stray, f"{stray} does nothing without {needed}; leave it out")
    if "table" in section:
        placement = _from_table(section, context, ("z", *columns))
    elif amount_key in section:
        placement = Placement(_scattered(section, context), is_random=True)
    elif "position" in section:
        placement = Placement(listed_positions(section, "position", context.terrain))
    else:
        section.require("positions", '[[0, 0, 0]]; or else give table = "trees.csv", density or count')
        placement = Placement(listed_positions(section, "positions", context.terrain))
    placement.positions[:, 1] += section.get("lift", number, -MAX_COORDINATE, MAX_COORDINATE) or 0
    return placement


def listed_positions(section: Section, key: str, terrain: Terrain | None) -> Floats:
    """(n, 3), from one position or a list. Each is [x, y, z], or [x, z] for a place on the ground."""
    with section.blaming(key):
        points = coordinates(key, section.plain(key))
        if points.shape == (0,):
            return np.zeros((0, 3))
        if points.ndim not in (1, 2) or points.shape[-1] not in (2, 3):
            raise TrompeError(f"{key} must be [x, y, z], or [x, z] for a place on the ground")
    points = np.atleast_2d(points)
    if points.shape[1] == 3:
        return points
    return np.insert(points, 1, terrain.height_at(*points.T) if terrain else 0, axis=1)


def _scattered(section: Section, context: LoadContext) -> Floats:
    if context.terrain is None:
        raise section.error(None, "density and count spread things over the terrain; add a [terrain]")
    arguments = section.arguments(_SCATTERING)
    with section.blaming():
        if (count := section.get("count", whole_number)) is None:
            width, _, depth = np.ptp(context.terrain.bounds, axis=0).tolist()
            densities = density_map(arguments["density"], arguments.get("peak"), None)
            count = round(float(np.minimum(densities, MAX_COORDINATE).mean()) * width * depth)
        context.count_items(section, "count" if "count" in section else "density", count)
        return context.terrain.scatter(**arguments, seed=seed_of(section))


def seed_of(section: Section) -> int:
    """By default each section has its own, so that two woods of one density do not stand in each other."""
    seed = section.get("seed", whole_number)
    return crc32(" ".join(map(str, section.keys)).encode()) if seed is None else seed


def _from_table(section: Section, context: LoadContext, columns: Sequence[str]) -> Placement:
    renamed = section.child("columns")
    renamed.allow(("x", "y", *columns))
    with section.blaming("table"):
        table = read_table(
            section.file("table"),
            columns,
            columns={name: renamed.plain(name, str) for name in renamed.values},
            sheet=section.text("sheet"),
            decimal=section.get("decimal", one_of, (".", ",")),
            encoding=section.text("encoding"),
        )
        context.count_items(section, "table", len(table.rows))
        context.notes += table.notes()
        if "height" in columns and not renamed.values.keys() & {"z", "height"}:
            table = _with_z_as_height(table, context)
        y = _elevations(table, context, trust_z="z" in renamed)
    positions = np.column_stack([table.numbers["x"], y, -table.numbers["y"]])
    context.table_bounds.append(np.array([positions.min(axis=0), positions.max(axis=0)]))
    return Placement(positions, table)


def _with_z_as_height(table: Table, context: LoadContext) -> Table:
    """Laser scans list tree tops as X, Y and Z, where Z is measured from the ground."""
    z = table.numbers.get("z", np.zeros(0))
    known = ~np.isnan(z)
    is_plain = table.headings.get("z", "").lower().startswith("z") and "height" not in table.numbers
    if not (is_plain and known.any() and (z[known] > 0).all() and (z[known] <= _TALLEST).all()):
        return table
    depths = (_ground(table, context.terrain) - z)[known] if context.terrain else -z[known]
    if np.median(depths) <= _TOLERANCE:
        if np.median(np.abs(depths)) > _TOLERANCE:
            context.notes.append(
                f"{table.path}: z is read as the elevation of each item's foot; "
                f'if it is the height above the ground, add columns = {{ height = "{table.headings["z"]}" }}'
            )
        return table
    context.notes.append(f"{table.path}: z would be under the ground, so it is read as the height above it")
    numbers = {"height" if name == "z" else name: values for name, values in table.numbers.items()}
    return replace(table, numbers=numbers)


def _elevations(table: Table, context: LoadContext, *, trust_z: bool) -> Floats:
    """(n,) metres. trust_z: an item stays where its z says, even if the terrain hides it there."""
    z = table.numbers.get("z", np.full(len(table.rows), np.nan))
    unknown = np.isnan(z)
    if context.terrain is None:
        if unknown.any() and not unknown.all():
            context.notes.append(table.remark(unknown, "z is empty; with no [terrain], 0 is taken"))
        return np.nan_to_num(z)
    ground = _ground(table, context.terrain)
    outside = _is_outside(table.numbers["x"], table.numbers["y"], context.terrain)
    if (outside & unknown).any():
        _report_outside(table, outside & unknown, context.terrain, context.notes)
    if not trust_z:
        depths = np.where(outside, 0, ground - z)
        heights = np.nan_to_num(table.numbers.get("height", np.nan), nan=_USUAL_HEIGHT)
        # Map programs write 0 where they have no z.
        hidden = (depths > _TOLERANCE) & ((depths > heights) | (z == 0))
        if hidden.any():
            way_out = f'to keep it there, add columns = {{ z = "{table.headings["z"]}" }}'
            context.notes.append(
                table.remark(hidden, f"z is under the ground, so it stands on it; {way_out}")
            )
        if (sunk := (depths > _TOLERANCE) & ~hidden).any():
            way_out = 'to stand everything on it, add columns = { z = "" }'
            context.notes.append(table.remark(sunk, f"z is over {_TOLERANCE} m under the ground; {way_out}"))
        unknown |= hidden
    return np.where(unknown, ground, z)


def _ground(table: Table, terrain: Terrain) -> Floats:
    return terrain.height_at(table.numbers["x"], -table.numbers["y"])


def _is_outside(east: Floats, north: Floats, terrain: Terrain) -> Bools:
    low, high = terrain.bounds
    return np.asarray((east < low[0]) | (east > high[0]) | (-north < low[2]) | (-north > high[2]))


def _report_outside(table: Table, outside: Bools, terrain: Terrain, notes: list[str]) -> None:
    east, north = table.numbers["x"], table.numbers["y"]
    (low, high), first = terrain.bounds, int(np.argmax(outside))
    bounds = ", ".join(f"{edge + 0:.12g}" for edge in (low[0], -high[2], high[0], -low[2]))
    fault = f"({east[first]:.12g}, {north[first]:.12g}) is off the terrain, whose map_bounds are [{bounds}]"
    if not outside.all():
        notes.append(table.remark(outside, f"{fault}; it takes the height of the edge"))
        return
    way_out = "give [terrain] its true map_bounds"
    # Surveyors in many countries call the northing x.
    if not _is_outside(north, east, terrain).all():
        x, y = table.headings["x"], table.headings["y"]
        way_out = f'x is the northing here, so add columns = {{ x = "{y}", y = "{x}" }}'
    raise table.error(first, f"{fault}, as is every row; {way_out}")


def refuse_northings(top: Section, context: LoadContext) -> None:
    """Refuse a position that was copied from a table unchanged, and so has the northing for Z.

    Call it after reading every section. The terrain and the tables say where the scene is.
    """
    listed = [*_listed(top)]
    known = [*context.table_bounds, *([context.terrain.bounds] if context.terrain else [])]
    # Without those, the positions whose Z is negative are taken to be right.
    anchors = [points[:, [0, -1]] for points in known or (each[each[:, -1] < 0] for _, _, each in listed)]
    if not any(map(len, anchors)):
        return
    low, high = np.concatenate(anchors).min(axis=0), np.concatenate(anchors).max(axis=0)

    def gaps(points: Floats) -> Floats:
        level = points[:, [0, -1]]
        return np.asarray(np.linalg.norm(level - np.clip(level, low, high), axis=1))

    for section, key, points in listed:
        far = gaps(points)
        # A table has the northing second, before any elevation.
        for mended in (points.copy(), np.column_stack([points[:, 0], points[:, 2:], points[:, 1]])):
            mended[:, -1] *= -1
            if (wrong := (far > _FAR) & (gaps(mended) * _NEARER < far)).any():
                first = np.argmax(wrong)
                right = ", ".join(f"{value:.12g}" for value in mended[first])
                raise section.error(
                    key,
                    f"{key} is {far[first] / 1000:,.0f} km from the rest of the scene; "
                    f"north is -Z, so a map's northing comes last and changes its sign: [{right}]",
                )


def _listed(top: Section) -> Iterator[tuple[Section, str, Floats]]:
    """(n, 2) or (n, 3) points, for each key that gives places in the world."""
    sections = [
        each for kind in ("model", "scatter", "decals", "billboards", "labels") for each in top.children(kind)
    ]
    for section in (*sections, top.child("camera"), *top.child("camera").children("path")):
        for key in ("position", "positions", "target"):
            if section.values.get(key) and "parent" not in section:
                yield section, key, np.atleast_2d(np.array(section.values[key], float))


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
