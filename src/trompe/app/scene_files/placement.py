"""Where a section's items stand: at listed positions, as a table says, or at random over the terrain."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from trompe.app.scene_files.elevations import elevations, with_z_as_height
from trompe.app.scene_files.section import Section, parameters_of
from trompe.app.scene_files.stage import Stage
from trompe.app.scene_files.tables.table import Table, read_table
from trompe.arguments import number, one_of, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.models.grey_maps import density_map
from trompe.models.limits import MAX_COORDINATE, coordinates
from trompe.models.terrain import Terrain

_SOWING = parameters_of(Terrain.scatter, "seed")
_READING = ("columns", "sheet", "decimal", "encoding")
PLACEMENT_KEYS = ("positions", "position", "table", *_READING, *_SOWING, "seed", "lift")


class Placement(NamedTuple):
    positions: Floats
    table: Table | None = None
    is_random: bool = False

    def origin(self, chosen: Ints | slice = slice(None)) -> dict[str, Any]:
        """The fields of a `Part` that lead back to the table."""
        return {"table": self.table.path, "rows": self.table.rows[chosen]} if self.table else {}


def place(section: Section, stage: Stage, columns: Sequence[str] = ()) -> Placement:
    """`columns` are those of a table that the section has a use for, besides x, y and z."""
    sowing = "count" if "count" in section else "density"
    section.exclusive("positions", "position", "table", sowing, because="where things go")
    for keys, needed in ((_READING, "table"), (_SOWING, sowing)):
        if needed not in section and (stray := next((key for key in keys if key in section), None)):
            raise section.error(stray, f"{stray} does nothing without {needed}; leave it out")
    if "table" in section:
        placement = _from_table(section, stage, ("z", *columns))
    elif sowing in section:
        placement = Placement(_sown(section, stage), is_random=True)
    elif "position" in section:
        placement = Placement(listed_positions(section, "position", stage.terrain))
    else:
        section.require("positions", '[[0, 0, 0]]; or else give table = "trees.csv", density or count')
        placement = Placement(listed_positions(section, "positions", stage.terrain))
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


def _sown(section: Section, stage: Stage) -> Floats:
    if stage.terrain is None:
        raise section.error(None, "density and count spread things over the terrain; add a [terrain]")
    arguments = section.arguments(_SOWING)
    with section.blaming():
        if (count := section.get("count", whole_number)) is None:
            width, _, depth = np.ptp(stage.terrain.bounds, axis=0).tolist()
            densities = density_map(arguments["density"], arguments.get("peak"), None)
            count = round(float(np.minimum(densities, MAX_COORDINATE).mean()) * width * depth)
        stage.count_in(section, "count" if "count" in section else "density", count)
        return stage.terrain.scatter(**arguments, seed=seed_of(section))


def seed_of(section: Section) -> int:
    """By default each section has its own, so that two woods of one density do not stand in each other."""
    seed = section.get("seed", whole_number)
    return crc32(" ".join(map(str, section.keys)).encode()) if seed is None else seed


def _from_table(section: Section, stage: Stage, columns: Sequence[str]) -> Placement:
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
        stage.count_in(section, "table", len(table.rows))
        stage.notes += table.notes()
        if "height" in columns and not renamed.values.keys() & {"z", "height"}:
            table = with_z_as_height(table, stage)
        y = elevations(table, stage, trust_z="z" in renamed)
    positions = np.column_stack([table.numbers["x"], y, -table.numbers["y"]])
    stage.table_bounds.append(np.array([positions.min(axis=0), positions.max(axis=0)]))
    return Placement(positions, table)
