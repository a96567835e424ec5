"""From a section's table to positions in the world: where each row lies on the map, and how high."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from trompe.app.scene_files.areas import read_area
from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section
from trompe.app.scene_files.places import fits, off_the_terrain, to_world, way_onto_terrain
from trompe.app.scene_files.tables.header import lon_lat_headings
from trompe.app.scene_files.tables.table import Table, leave_out, read_table
from trompe.app.scene_files.tree_sizes import with_estimated_heights, with_feet_and_inches
from trompe.arguments import one_of
from trompe.errors import TrompeError
from trompe.files import parsing
from trompe.geometry.arrays import Floats
from trompe.models.gis.map_frames import checked_crs, metres_in_unit

TABLE_KEYS = ("columns", "sheet", "decimal", "encoding", "crs")

# Metres: the tallest tree, the usual error of an elevation model, and a depth that hides most trees.
_TALLEST, _TOLERANCE, _USUAL_HEIGHT = 130, 2, 10


def from_table(section: Section, context: LoadContext, columns: Sequence[str]) -> tuple[Floats, Table]:
    """(n, 3) positions, and their rows. columns: those to read, besides x and y."""
    renamed = section.child("columns")
    renamed.allow(("x", "y", *columns))
    with section.blaming("table"):
        table = _read(section, context, columns)
        context.count_items(section, "table", len(table.rows))
        table = _in_world(table, context)
        if area := read_area(section, context):
            if not (inside := area.holds(*_x_and_z(table))).any():
                raise TrompeError(f"no row of {table.path} is {area.words}; the data do not overlap")
            table.remarks.append(
                f"{table.path}: {np.count_nonzero(inside):,} of {len(inside):,} are {area.words}"
            )
            table = table.without(~inside)
        context.notes += table.notes()
        table, note = with_feet_and_inches(table)
        context.notes += [note] if note else []
        x, z = _x_and_z(table)
        ground = context.terrain.height_at(x, z) if context.terrain else np.zeros(len(x))
        if "height" in columns and not renamed.values.keys() & {"z", "height"}:
            table = _with_z_as_height(table, ground, context)
        if "dbh" in table.numbers and "height" not in section:
            table, note = with_estimated_heights(table)
            context.notes += [note] if note else []
        y = _elevations(table, ground, context, trust_z="z" in renamed)
    positions = np.column_stack([x, y, z])
    context.table_bounds.append(np.array([[each.min(), each.max()] for each in (x, y, z)]).T)
    return positions, table


def _read(section: Section, context: LoadContext, columns: Sequence[str]) -> Table:
    renamed = section.child("columns")
    headings = {name: renamed.plain(name, str) for name in renamed.values}
    read = partial(
        read_table,
        section.file("table"),
        columns,
        sheet=section.text("sheet"),
        decimal=section.get("decimal", one_of, (".", ",")),
        encoding=section.text("encoding"),
        crs=section.get("crs", checked_crs),
    )
    table = read(columns=headings)
    # Many inventories have both, and their x and y are in a system that they do not name.
    is_on_earth = context.terrain and context.frame and context.frame.crs
    if (
        is_on_earth
        and table.crs is None
        and "x" not in headings
        and (other := lon_lat_headings(table.unread))
    ):
        is_inside = fits(context, *_map_coordinates(table, context), None)
        return table if is_inside else read(columns=headings | other)
    return table


def _map_coordinates(table: Table, context: LoadContext) -> tuple[Floats, Floats]:
    """In the unit of their system. A heading that states a length has turned them into metres."""
    unit = metres_in_unit(table.crs or (context.frame.crs if context.frame else None))
    east, north = (table.numbers[name] / (unit if name in table.units else 1) for name in "xy")
    return east, north


def _x_and_z(table: Table) -> tuple[Floats, Floats]:
    return table.numbers["x"], -table.numbers["y"]


def _in_world(table: Table, context: LoadContext) -> Table:
    """With x and y in the world's own metres east and north."""
    east, north = _map_coordinates(table, context)
    with parsing(table.path, if_too_large="split it into several tables"):
        x, z = to_world(context, east, north, table.crs)
    table = replace(table, numbers=table.numbers | {"x": x, "y": -z})
    if context.terrain is None:
        return table
    assert context.frame
    outside = ~context.terrain.covers(x, z)
    # Where the terrain is no map, it may be just a part of the scene, and z can say how high the rest is.
    if context.frame.crs is None:
        outside &= np.isnan(table.numbers.get("z", np.nan))
    if not outside.any():
        return table
    first = int(np.argmax(outside))
    fault = off_the_terrain(context, east[first], north[first], table.crs)
    if outside.all():
        way_out = way_onto_terrain(context, east, north, table.crs)
        # Surveyors in many countries call the northing x.
        if table.row_word == "row" and fits(context, north, east, table.crs):
            one, other = table.headings["x"], table.headings["y"]
            way_out = f'x is the northing here, so add columns = {{ x = "{other}", y = "{one}" }}'
        raise table.error(first, f"{fault}, as is every {table.row_word}; {way_out}")
    if context.frame.crs is not None:
        return leave_out(table, outside, "the terrain has no ground there")
    table.remarks.append(table.remark(outside, f"{fault}; it takes the height of the edge"))
    return table


def _with_z_as_height(table: Table, ground: Floats, context: LoadContext) -> Table:
    """Laser scans list tree tops as X, Y and Z, where Z is measured from the ground."""
    z = table.numbers.get("z", np.zeros(0))
    known = ~np.isnan(z)
    is_plain = table.headings.get("z", "").lower().startswith("z") and "height" not in table.numbers
    if not (is_plain and known.any() and (z[known] > 0).all() and (z[known] <= _TALLEST).all()):
        return table
    depths = (ground - z)[known]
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


def _elevations(table: Table, ground: Floats, context: LoadContext, *, trust_z: bool) -> Floats:
    """(n,) metres. trust_z: an item stays where its z says, even if the terrain hides it there."""
    if (z := table.numbers.get("z")) is None:
        return ground
    unknown = np.isnan(z)
    if context.terrain is None:
        if unknown.any() and not unknown.all():
            context.notes.append(table.remark(unknown, "z is empty; with no [terrain], 0 is taken"))
        return np.nan_to_num(z)
    if not trust_z:
        depths = np.where(context.terrain.covers(*_x_and_z(table)), ground - z, 0)
        keep = f'to keep it there, add columns = {{ z = "{table.headings["z"]}" }}'
        # A GPS receiver's altitude is often tens of metres out, and from another zero than the map's.
        if table.is_in_degrees and (adrift := np.abs(depths) > _TOLERANCE).any():
            context.notes.append(table.remark(adrift, f"z is off the ground, so it stands on it; {keep}"))
            return np.where(unknown | adrift, ground, z)
        heights = np.nan_to_num(table.numbers.get("height", np.nan), nan=_USUAL_HEIGHT)
        # Map programs write 0 where they have no z.
        hidden = (depths > _TOLERANCE) & ((depths > heights) | (z == 0))
        if hidden.any():
            context.notes.append(table.remark(hidden, f"z is under the ground, so it stands on it; {keep}"))
        if (sunk := (depths > _TOLERANCE) & ~hidden).any():
            way_out = 'to stand everything on it, add columns = { z = "" }'
            context.notes.append(table.remark(sunk, f"z is over {_TOLERANCE} m under the ground; {way_out}"))
        unknown |= hidden
    return np.where(unknown, ground, z)
