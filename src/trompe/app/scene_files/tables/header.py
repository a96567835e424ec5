"""Finding the header, and what each heading means."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from trompe.app.scene_files.tables.rows import IF_GARBLED, RowSource
from trompe.errors import TrompeError
from trompe.spelling import folded, listed, quoted

# Titles and notes may fill this many rows above it.
MAX_ROWS_ABOVE = 100
MAX_HEADING_LENGTH = 200
# As many as Excel has.
MAX_COLUMNS = 2**14

LONGITUDES = ("longitude", "lon", "long", "lng", "decimallongitude", "longitud", "경도")
LATITUDES = ("latitude", "lat", "decimallatitude", "latitud", "위도")

# The headings of each column, best first.
HEADINGS = {
    "x": ("x", "easting", "east", "x coord", "x coordinate", "point x", "utm x"),
    "y": ("y", "northing", "north", "y coord", "y coordinate", "point y", "utm y"),
    "z": ("z", "elevation", "elev", "altitude", "z coord", "z coordinate", "point z"),
    "height": ("height", "tree height", "total height", "ht"),
    "dbh": ("dbh", "diameter at breast height", "diameter", "diam", "d13", "d1 3", "bhd", "dap", "흉고직경"),
    "crown": ("crown width", "crown diameter", "crown spread"),
    "yaw": ("yaw",),
    "species": ("species", "tree species", "scientific name", "scientificname", "spp", "sp", "genus"),
    "text": ("text", "label", "name"),
}

_LENGTHS = {
    1.0: "m metre metres meter meters",
    0.1: "dm",
    0.01: "cm centimetres centimeters",
    0.001: "mm millimetres millimeters",
    1000.0: "km kilometres kilometers",
    0.3048: "ft foot feet",
    1200 / 3937: "ftus usft",
    0.0254: "in inch inches",
    0.9144: "yd yards",
}
_ANGLES = {1.0: "° deg degree degrees dd", math.degrees(1): "rad radian radians", 0.9: "gon"}
METRES_IN = {unit: metres for metres, units in _LENGTHS.items() for unit in units.split()}
DEGREES_IN = {unit: degrees for degrees, units in _ANGLES.items() for unit in units.split()}
_UNITS = METRES_IN | DEGREES_IN


class Column(NamedTuple):
    position: int
    heading: str
    unit: str | None

    @property
    def is_lon_or_lat(self) -> bool:
        return self.unit in DEGREES_IN or _without_unit(folded(self.heading))[0] in LONGITUDES + LATITUDES


class Header(NamedTuple):
    """row: counted from 1, as a spreadsheet does."""

    source: RowSource
    row: int
    cells: list[str]
    columns: dict[str, Column]


def find_header(sources: Sequence[RowSource], wanted: Sequence[str], renamed: Mapping[str, str]) -> Header:
    """The first row that has an x and a y, or else a longitude and a latitude.

    `renamed` gives the headings that the user has named.
    """
    headers: list[Header] = []
    widest: list[str] = []
    for source in sources:
        # Cut at the wrong separator, a cell may be too long.
        with suppress(csv.Error):
            for row, cells in enumerate(islice(source.rows(), MAX_ROWS_ABOVE + 1), start=1):
                if len(cells) > MAX_COLUMNS:
                    raise TrompeError(f"row {row} is past the limit of {MAX_COLUMNS:,} columns; keep fewer")
                tried = (renamed, {**lon_lat_headings(cells), **renamed})
                if found := [
                    each for each in tried if _matches(cells, "x", each) and _matches(cells, "y", each)
                ]:
                    headers.append(Header(source, row, cells, _columns(source, cells, wanted, found[0])))
                    break
                if source.separator != " " and len(words := _words(cells)) > len(widest):
                    widest = words
        if headers and source.separator:
            break
    if len(headers) > 1:
        names = listed(str(header.source.name) for header in headers)
        raise TrompeError(f"the sheets {names} all have x and y; choose one with the key sheet")
    if not headers:
        x, y = (quoted(renamed.get(name, name)) for name in "xy")
        raise TrompeError(
            f"no row has the headings {x} and {y}{f' (found: {listed(widest)})' if widest else ''}; "
            "head the columns of east and north so, or as longitude and latitude, "
            'or name them: columns = { x = "E", y = "N" }' + _garbling(sources[0] if sources else None)
        )
    return headers[0]


def lon_lat_headings(cells: list[str]) -> dict[str, str]:
    """Those that would stand for x and y. It is empty unless there are both."""
    bare = {_without_unit(folded(cell))[0]: cell for cell in cells if len(cell) <= MAX_HEADING_LENGTH}
    x, y = ([bare[name] for name in names if name in bare] for names in (LONGITUDES, LATITUDES))
    return {"x": x[0], "y": y[0]} if x and y else {}


def _garbling(source: RowSource | None) -> str:
    return f"; {IF_GARBLED}" if source and source.code_page else ""


def _words(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()[:1].isalpha()]


def _columns(
    source: RowSource, cells: list[str], wanted: Sequence[str], renamed: Mapping[str, str]
) -> dict[str, Column]:
    columns = {}
    for name in wanted:
        matches = _matches(cells, name, renamed)
        if len(matches) > 1:
            raise TrompeError(
                f"{listed(quoted(match.heading) for match in matches)} could each be the column {name}; "
                "rename all but one"
            )
        if matches:
            columns[name] = matches[0]
        elif renamed.get(name):
            raise TrompeError(
                f"no column is headed {quoted(renamed[name])}; it has {listed(cells)}{_garbling(source)}"
            )
    return columns


def _matches(cells: list[str], name: str, renamed: Mapping[str, str]) -> list[Column]:
    """The columns that bear the best of the headings that `name` may have."""
    if renamed.get(name) == "":
        return []
    taken = {folded(heading) for other, heading in renamed.items() if other != name}
    found: dict[str, list[Column]] = {}
    for index, cell in enumerate(cells):
        if 0 < len(heading := cell.strip()) <= MAX_HEADING_LENGTH and folded(heading) not in taken:
            bare, unit = _without_unit(folded(heading))
            for spelling in {bare, folded(heading)}:
                found.setdefault(spelling, []).append(Column(index, heading, unit))
    headings = (folded(renamed[name]),) if name in renamed else HEADINGS[name]
    return next((found[heading] for heading in headings if heading in found), [])


def _without_unit(heading: str) -> tuple[str, str | None]:
    """Of "height (m)", "height [m]", "height m", "height/m" and "height in m": "height" and "m"."""
    name, *remarks = re.split(r"[(\[]", heading, maxsplit=1)
    words = re.findall(r"\w+|°", name)
    units = [word for word in re.findall(r"\w+|°", "".join(remarks)) if word in _UNITS]
    while len(words) > 1 and words[-1] in _UNITS:
        units.append(words.pop())
    # Beside another unit, "in" is just a word.
    return " ".join(words), min(units, key=lambda unit: unit == "in", default=None)
