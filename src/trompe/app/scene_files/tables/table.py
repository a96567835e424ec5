"""`read_table`: find the header, gather the columns under it, and turn them into metres and degrees."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np

from trompe.app.scene_files.tables.body import read_body, summary_rows
from trompe.app.scene_files.tables.header import DEGREES_IN, METRES_IN, Column, Header, find_header
from trompe.app.scene_files.tables.numbers import (
    as_decimal_degrees,
    decimal_marks,
    is_ambiguous,
    parse_numbers,
    stray_marks,
    tidied,
)
from trompe.app.scene_files.tables.rows import IF_GARBLED, RowSource, row_sources
from trompe.errors import TrompeError, printable
from trompe.files import parsing
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.gis.map_frames import LON_LAT, is_degrees
from trompe.spelling import first_few, folded, listed, quoted, suggestion

TEXT_COLUMNS = ("species", "text")

# Metres. A greater height is in some other unit, and a lower elevation is a mark for no data.
MAX_HEIGHT = 1000
MIN_ELEVATION = -9000
MAX_DISTANCE = 1e9

# What people type where they have no measurement.
_NO_DATA = (-9999, -99999, 9999, 99999)

# An item is astray if it is so many metres from the middle, and so many times farther than most are.
_STRAY_METRES, _STRAY_TIMES = 100_000, 100

# About so many, from south to north.
_METRES_IN_DEGREE = 111_000

# These only help to shape a tree, so a cell that makes no sense counts as empty.
_SHAPING = ("dbh", "crown")

# Programs, which group no digits, write the bars and spaces. Spreadsheets of every country write tabs.
_DECIMAL_BY_SEPARATOR = {",": ".", ";": ",", "|": ".", " ": "."}


class LeftOutWarning(UserWarning):
    """Some rows of a table are not drawn. The same line is among its notes."""


@dataclass(frozen=True, eq=False)
class Table:
    """rows: (n,), each item's row as a spreadsheet numbers it. `skipped` has those of notes and totals.
    numbers: (n,) metres or degrees for each column that it has, with NaN where a cell is empty. A column
        whose heading has no unit is as it was written.
    units: those that the headings state.
    crs: that of x and y, if the caller or the file says. row_word: what its rows are called.
    headings: of the columns that were read. `unread` has the others.
    code_page: that in which its letters were read, if that was a guess.
    remarks: on the rows and cells that could not be used.
    """

    path: Path
    rows: Ints
    skipped: list[int]
    headings: dict[str, str]
    unread: list[str]
    code_page: str | None
    units: dict[str, str]
    crs: str | None
    row_word: str
    numbers: dict[str, Floats] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    @property
    def is_in_degrees(self) -> bool:
        return self.crs is not None and (self.crs == LON_LAT or is_degrees(self.crs))

    def error(self, item: int, message: str) -> TrompeError:
        return TrompeError(printable(f"{self.path}: {self.row_word} {self.rows[item]}: {message}"))

    def remark(self, items: Bools, message: str) -> str:
        """A line about each of some items."""
        return printable(f"{self.path}: {self.row_word} {first_few(self.rows[items], 10)}: {message}")

    def without(self, items: Bools) -> "Table":
        if not items.any():
            return self
        return replace(
            self,
            rows=self.rows[~items],
            numbers={name: values[~items] for name, values in self.numbers.items()},
            texts={name: list(compress(texts, ~items)) for name, texts in self.texts.items()},
        )

    def refuse(self, name: str, wrong: Bools, message: str) -> None:
        """Raise for the first item that is `wrong`."""
        if wrong.any():
            item = int(np.argmax(wrong))
            raise self.error(item, f"{name} is {self.numbers[name][item]:.12g} m, {message}")

    def notes(self) -> list[str]:
        """What its author should check: a misspelt heading is just a column that is not read."""
        unread = f"; not read: {listed(self.unread)}" if self.unread else ""
        count = f"{len(self.rows):,} {self.row_word}{'s' * (len(self.rows) != 1)}"
        notes = [f"{self.path}: {count} of {listed(self.headings.values())}{unread}"]
        if self.code_page and not all("".join(texts).isascii() for texts in self.texts.values()):
            notes.append(f"{self.path}: read as {self.code_page}; {IF_GARBLED}")
        if self.skipped:
            notes.append(f"{self.path}: taken for notes or totals: row {listed(map(str, self.skipped))}")
        return notes + self.remarks


def read_table(
    path: Path,
    optional: Sequence[str],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    crs: str | None = None,
) -> Table:
    """x and y, and whichever of the `optional` columns it has.

    columns: the heading of each column that has an unusual one. An empty one leaves the column unread.
    decimal: the decimal mark, for cells that could be read either way.
    crs: the system of x and y. Headings such as "longitude" need none.
    """
    with parsing(path, if_too_large="split it into several tables"):
        sources = _chosen(row_sources(path, encoding), sheet)
        header = find_header(sources, ("x", "y", *optional), columns or {})
        rows, skipped, kinds, texts = read_body(header)
    read = {column.position for column in header.columns.values()}
    features = header.source.features
    if features:
        numbers = np.array([shape.feature for shape in features.shapes])
        rows, skipped, crs = numbers[rows - 2], [], crs or features.crs
    elif header.columns["x"].is_lon_or_lat and header.columns["y"].is_lon_or_lat:
        crs = crs or LON_LAT
    table = Table(
        path,
        rows,
        skipped,
        headings={name: column.heading for name, column in header.columns.items()},
        unread=[
            cell.strip() for index, cell in enumerate(header.cells) if cell.strip() and index not in read
        ],
        code_page=header.source.code_page,
        units={name: column.unit for name, column in header.columns.items() if column.unit},
        crs=crs,
        row_word="feature" if features else "row",
        texts={name: texts.pop(name).split("\n") for name in TEXT_COLUMNS if name in texts},
    )
    _read_numbers(table, header, texts, decimal)
    if features and (others := np.setdiff1d(np.arange(features.total) + 1, table.rows)).size:
        table.remarks.append(f"{path}: feature {first_few(others, 10)}: left out, as it is no point")
    table = _without_unplaced(table if features else _without_summaries(table, kinds))
    if table.crs is None and _seems_in_degrees(table):
        table = replace(table, crs=LON_LAT)
        if not features:
            table.remarks.append(
                f'{path}: x and y are taken for longitude and latitude; if they are metres, head one "x (m)"'
            )
    table = _without_strays(table)
    _check_ranges(table)
    return table


def _seems_in_degrees(table: Table) -> bool:
    """GeoJSON's points are, unless they cannot be. Others are if, as metres, most would fit on a plate."""
    points = np.column_stack([table.numbers[name][:: len(table.rows) // 1000 + 1] for name in "xy"])
    points = points[~np.isin(points, (0, *_NO_DATA)).any(axis=1)]
    if not len(points) or table.units.keys() & {"x", "y"}:
        return False
    middle = np.median(points, axis=0)
    if table.row_word == "feature":
        return bool(np.abs(middle).max() <= 360)
    has_many_decimals = (np.abs(points - points.round(3)) > 1e-9).mean() > 0.5
    spread = np.median(np.abs(points - middle), axis=0).max()
    return bool(has_many_decimals and 10 < np.abs(middle).max() <= 180 and 0 < spread < 0.1)


def _chosen(sources: list[RowSource], worksheet: str | None) -> list[RowSource]:
    names = [source.name for source in sources if source.name is not None]
    if worksheet is None or not names:
        return sources
    if not (chosen := [source for source in sources if folded(str(source.name)) == folded(worksheet)]):
        raise TrompeError(f"it has no sheet {quoted(worksheet)}; {suggestion(worksheet, names)}")
    return chosen


def _read_numbers(table: Table, header: Header, texts: dict[str, str], decimal: str | None) -> None:
    factors, marks = {}, {}
    for name, text in texts.items():
        factors[name], spellings = _unit(table, name, header.columns[name])
        is_angle = name in ("x", "y") and table.is_in_degrees
        texts[name] = tidied(as_decimal_degrees(text) if is_angle else text, spellings)
        is_small = is_angle or (name in ("height", "yaw", "crown") and factors[name] >= METRES_IN["ft"])
        marks[name] = decimal_marks(texts[name], is_small=is_small)
    strays = stray_marks(texts.values())
    marks = {name: shown - strays for name, shown in marks.items()}
    proven = set().union(*(shown for name, shown in marks.items() if name not in _SHAPING))
    usual = set(_DECIMAL_BY_SEPARATOR.get(header.source.separator or "", ""))
    for name, text in texts.items():
        # Where nothing says otherwise, the usual mark is a decimal one, but the other may be either.
        unproven = {mark for mark in usual if mark in text}
        possible = marks[name] or proven or unproven
        if decimal and len(marks[name]) != 1:
            possible = {decimal}
        values = parse_numbers(text, min(possible) if len(possible) == 1 else None)
        wrong, unknown = np.isinf(values), np.isnan(values)
        # Rows without a place are left out later, but some row must have one.
        if not wrong.any() and unknown.all() and name in ("x", "y"):
            wrong = unknown
        if name in _SHAPING:
            values[wrong] = np.nan
        elif wrong.any():
            item = int(np.argmax(wrong))
            raise table.error(item, _fault(table.headings[name], text.split("\n")[item]))
        if name not in ("x", "y"):
            _blank_no_data(table, name, values, text)
        with np.errstate(over="ignore"):
            table.numbers[name] = values * factors[name]


def _blank_no_data(table: Table, name: str, values: Floats, text: str) -> None:
    """Words and marks for no data count as empty cells, and are reported."""
    values[values <= MIN_ELEVATION if name == "z" else np.isin(values, _NO_DATA)] = np.nan
    if name in ("height", *_SHAPING):
        values[values <= 0] = np.nan
    if (unknown := np.isnan(values)).any():
        cells = np.array(text.split("\n"), object)
        if (odd := unknown & (cells != "")).any():
            shown = listed(map(quoted, dict.fromkeys(cells[odd])))
            table.remarks.append(table.remark(odd, f"{table.headings[name]} is taken as empty: {shown}"))


def _unit(table: Table, name: str, column: Column) -> tuple[float, list[str]]:
    """The metres or degrees in the column's unit, and the ways to write it."""
    is_angle = name == "yaw" or (name in ("x", "y") and table.is_in_degrees)
    units = DEGREES_IN if is_angle else METRES_IN
    if column.unit is not None and column.unit not in units:
        way_out = "give degrees" if is_angle else "give metres"
        raise TrompeError(printable(f"{table.path}: {name} cannot be in {column.unit}; {way_out}"))
    factor = units[column.unit] if column.unit else 1.0
    return factor, [
        unit for unit in units if units[unit] == (0.01 if name == "dbh" and not column.unit else factor)
    ]


def _fault(heading: str, cell: str) -> str:
    if not cell:
        return f"{heading} is empty; fill it in, or remove the row"
    if is_ambiguous(cell):
        return (
            f"{heading} is {cell}, which may be {cell[:-4]}.{cell[-3:]} or {cell[:-4]}{cell[-3:]}; "
            'give the decimal mark beside the table, as decimal = "." or decimal = ","'
        )
    has_unit = cell[0].isdigit() and cell[-1].isalpha()
    way_out = 'put any unit in the heading, as in "height (ft)"' if has_unit else "write one such as -12.5"
    return f"{heading} is {quoted(cell)}, which is no number; {way_out}"


def _without_summaries(table: Table, kinds: Ints) -> Table:
    with np.errstate(all="ignore"):
        # Degrees are written with more decimals than metres are.
        scales = dict.fromkeys("xy", 1000) if table.is_in_degrees else {}
        columns = [each * scales.get(name, 1) for name, each in table.numbers.items() if name not in _SHAPING]
        found = summary_rows(np.array(columns).T, kinds)
    return replace(table.without(found), skipped=sorted([*table.skipped, *table.rows[found].tolist()]))


def _without_unplaced(table: Table) -> Table:
    if (unplaced := np.isnan(table.numbers["x"]) | np.isnan(table.numbers["y"])).all():
        raise table.error(0, "neither this nor any other row has both x and y; fill them in")
    return leave_out(table, unplaced, "it has no number for x or y")


def _without_strays(table: Table) -> Table:
    """A lost digit, or 0 for "not measured", puts one item so far off that a view of all would show none."""
    points = np.array([table.numbers["x"], table.numbers["y"]]).T
    far = _STRAY_METRES / (_METRES_IN_DEGREE if table.is_in_degrees else 1)
    if len(points) < 3 or np.ptp(points, axis=0).max() < far:
        return table
    is_mark = np.isin(points, (0, *_NO_DATA)).any(axis=1)
    if is_mark.all():
        return table
    distances = np.abs(points - np.median(points[~is_mark], axis=0)).max(axis=1)
    strays = distances > max(far, _STRAY_TIMES * float(np.median(distances[~is_mark])))
    # More than a few are another site.
    if np.count_nonzero(strays & ~is_mark) > max(2, len(points) / 100):
        strays &= is_mark
    return leave_out(table, strays, f"it is over {_STRAY_METRES // 1000} km from the others; check x and y")


def leave_out(table: Table, items: Bools, reason: str) -> Table:
    if items.any():
        table.remarks.append(table.remark(items, f"left out, as {reason}"))
        warnings.warn(table.remarks[-1], LeftOutWarning, stacklevel=2)
    return table.without(items)


def _check_ranges(table: Table) -> None:
    for name, values in table.numbers.items():
        table.refuse(name, np.abs(values) > MAX_DISTANCE, f"past the limit of {MAX_DISTANCE:g}; mend it")
    if (heights := table.numbers.get("height")) is not None:
        table.refuse("height", heights > MAX_HEIGHT, 'too tall; put any unit in the heading: "height (cm)"')
