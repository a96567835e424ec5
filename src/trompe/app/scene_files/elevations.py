"""How high a table's items stand: at their z, or on the terrain."""

from dataclasses import replace

import numpy as np

from trompe.app.scene_files.stage import Stage
from trompe.app.scene_files.tables.table import Table
from trompe.geometry.arrays import Bools, Floats
from trompe.models.terrain import Terrain

# Metres: the tallest tree, the usual error of an elevation model, and a depth that hides most trees.
_TALLEST, _TOLERANCE, _USUAL_HEIGHT = 130, 2, 10


def with_z_as_height(table: Table, stage: Stage) -> Table:
    """Laser scans list tree tops as X, Y and Z, where Z is measured from the ground."""
    z = table.numbers.get("z", np.zeros(0))
    known = ~np.isnan(z)
    is_plain = table.headings.get("z", "").lower().startswith("z") and "height" not in table.numbers
    if not (is_plain and known.any() and (z[known] > 0).all() and (z[known] <= _TALLEST).all()):
        return table
    depths = (_ground(table, stage.terrain) - z)[known] if stage.terrain else -z[known]
    if np.median(depths) <= _TOLERANCE:
        if np.median(np.abs(depths)) > _TOLERANCE:
            stage.notes.append(
                f"{table.path}: z is read as the elevation of each item's foot; "
                f'if it is the height above the ground, add columns = {{ height = "{table.headings["z"]}" }}'
            )
        return table
    stage.notes.append(f"{table.path}: z would be under the ground, so it is read as the height above it")
    numbers = {"height" if name == "z" else name: values for name, values in table.numbers.items()}
    return replace(table, numbers=numbers)


def elevations(table: Table, stage: Stage, *, trust_z: bool) -> Floats:
    """(n,) metres. trust_z: an item stays where its z says, even if the terrain hides it there."""
    z = table.numbers.get("z", np.full(len(table.rows), np.nan))
    unknown = np.isnan(z)
    if stage.terrain is None:
        if unknown.any() and not unknown.all():
            stage.notes.append(table.remark(unknown, "z is empty; with no [terrain], 0 is taken"))
        return np.nan_to_num(z)
    ground, outside = (
        _ground(table, stage.terrain),
        _is_outside(table.numbers["x"], table.numbers["y"], stage.terrain),
    )
    if (outside & unknown).any():
        _report_outside(table, outside & unknown, stage.terrain, stage.notes)
    if not trust_z:
        depths = np.where(outside, 0, ground - z)
        heights = np.nan_to_num(table.numbers.get("height", np.nan), nan=_USUAL_HEIGHT)
        # Map programs write 0 where they have no z.
        hidden = (depths > _TOLERANCE) & ((depths > heights) | (z == 0))
        if hidden.any():
            way_out = f'to keep it there, add columns = {{ z = "{table.headings["z"]}" }}'
            stage.notes.append(table.remark(hidden, f"z is under the ground, so it stands on it; {way_out}"))
        if (sunk := (depths > _TOLERANCE) & ~hidden).any():
            way_out = 'to stand everything on it, add columns = { z = "" }'
            stage.notes.append(table.remark(sunk, f"z is over {_TOLERANCE} m under the ground; {way_out}"))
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
