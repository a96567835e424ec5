"""`read_table`: find the header, gather the columns under it, and turn them into metres and degrees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from trompe.app.scene_files.tables.body import read_body
from trompe.app.scene_files.tables.header import DEGREES_IN, METRES_IN, Column, Header, find_header
from trompe.app.scene_files.tables.numbers import decimal_marks, is_ambiguous, parse_numbers, tidied
from trompe.app.scene_files.tables.sheets import IF_GARBLED, Sheet, sheets_of
from trompe.errors import TrompeError, printable
from trompe.files import parsing
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.spelling import folded, listed, quoted, suggestion

TEXT_COLUMNS = ("species", "text")

# Metres. A greater height is in some other unit, and a lower elevation is a mark for no data.
MAX_HEIGHT = 1000
MIN_ELEVATION = -9000
MAX_DISTANCE = 1e9

_PROJECT = "give metres, in a map projection such as UTM"

# Programs, which group no digits, write the bars and spaces. Spreadsheets of every country write tabs.
_DECIMAL_BY_SEPARATOR = {",": ".", ";": ",", "|": ".", " ": "."}


@dataclass(frozen=True, eq=False)
class Table:
    """rows: (n,), each item's row as a spreadsheet numbers it. `passed` has those of notes and totals.
    numbers: (n,) metres or degrees for each column that it has, with NaN where a cell is empty.
    headings: of the columns that were read. `unread` has the others.
    code_page: that in which its letters were read, if that was a guess.
    """

    path: Path
    rows: Ints
    passed: list[int]
    headings: dict[str, str]
    unread: list[str]
    code_page: str | None
    numbers: dict[str, Floats] = field(default_factory=dict)
    texts: dict[str, list[str]] = field(default_factory=dict)

    def error(self, item: int, message: str) -> TrompeError:
        return TrompeError(printable(f"{self.path}: row {self.rows[item]}: {message}"))

    def refuse(self, name: str, wrong: Bools, message: str) -> None:
        """Raise for the first item that is `wrong`."""
        if wrong.any():
            item = int(np.argmax(wrong))
            raise self.error(item, f"{name} is {self.numbers[name][item]:.12g} m, {message}")

    def notes(self) -> list[str]:
        """What its author should check: a misspelt heading is just a column that is not read."""
        unread = f"; not read: {listed(self.unread)}" if self.unread else ""
        count = "1 row" if len(self.rows) == 1 else f"{len(self.rows):,} rows"
        notes = [f"{self.path}: {count} of {listed(self.headings.values())}{unread}"]
        if self.code_page and not all("".join(texts).isascii() for texts in self.texts.values()):
            notes.append(f"{self.path}: read as {self.code_page}; {IF_GARBLED}")
        if self.passed:
            notes.append(f"{self.path}: taken for notes or totals: row {listed(map(str, self.passed))}")
        x, y = self.numbers["x"], self.numbers["y"]
        if 0 < max(np.ptp(x), np.ptp(y)) < 0.5 and 1 < abs(x[0]) <= 180 and abs(y[0]) <= 90:
            notes.append(f"{self.path}: x and y look like degrees; {_PROJECT}")
        return notes


def read_table(
    path: Path,
    optional: Sequence[str],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """x and y, and whichever of the `optional` columns it has.

    columns: the heading of each column that has an unusual one. An empty one leaves the column unread.
    decimal: the decimal mark, for cells that could be read either way.
    """
    with parsing(path, if_too_large="split it into several tables"):
        sheets = _chosen(sheets_of(path, encoding), sheet)
        header = find_header(sheets, ("x", "y", *optional), columns or {})
        rows, passed, texts = read_body(header)
    read = {column.place for column in header.columns.values()}
    table = Table(
        path,
        rows,
        passed,
        headings={name: column.heading for name, column in header.columns.items()},
        unread=[
            cell.strip() for place, cell in enumerate(header.cells) if cell.strip() and place not in read
        ],
        code_page=header.sheet.code_page,
        texts={name: texts.pop(name).split("\n") for name in TEXT_COLUMNS if name in texts},
    )
    _read_numbers(table, header, texts, decimal)
    table = _without_sums(table)
    _check_ranges(table)
    return table


def _chosen(sheets: list[Sheet], name: str | None) -> list[Sheet]:
    named = [sheet for sheet in sheets if sheet.name is not None]
    if name is None or not named:
        return sheets
    names = [str(sheet.name) for sheet in named]
    if not (chosen := [sheet for sheet in named if folded(str(sheet.name)) == folded(name)]):
        raise TrompeError(f"it has no sheet {quoted(name)}; {suggestion(name, names)}")
    return chosen


def _read_numbers(table: Table, header: Header, texts: dict[str, str], decimal: str | None) -> None:
    factors, marks = {}, {}
    for name, text in texts.items():
        factors[name], spellings = _unit(table, name, header.columns[name])
        texts[name] = tidied(text, spellings)
        is_small = name in ("height", "yaw") and factors[name] >= METRES_IN["ft"]
        marks[name] = decimal_marks(texts[name], is_small=is_small)
    proven = set().union(*marks.values())
    usual = set(_DECIMAL_BY_SEPARATOR.get(header.sheet.separator or "", ""))
    for name, text in texts.items():
        # Where nothing says otherwise, the usual mark is a decimal one, but the other may be either.
        unproven = {mark for mark in usual if mark in text}
        possible = marks[name] or ({decimal} if decimal else proven or unproven)
        values = parse_numbers(text, min(possible) if len(possible) == 1 else None)
        wrong = ~np.isfinite(values) if name in ("x", "y") else np.isinf(values)
        if wrong.any():
            item = int(np.argmax(wrong))
            raise table.error(item, _fault(table.headings[name], text.split("\n")[item]))
        with np.errstate(over="ignore"):
            table.numbers[name] = values * factors[name]


def _unit(table: Table, name: str, column: Column) -> tuple[float, list[str]]:
    """The metres or degrees in the column's unit, and the ways to write it."""
    units = DEGREES_IN if name == "yaw" else METRES_IN
    if column.unit is not None and column.unit not in units:
        way_out = "give degrees" if name == "yaw" else _PROJECT
        raise TrompeError(printable(f"{table.path}: {name} cannot be in {column.unit}; {way_out}"))
    factor = units[column.unit] if column.unit else 1.0
    return factor, [unit for unit in units if units[unit] == factor]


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


def _without_sums(table: Table) -> Table:
    """A last row that adds up the others is no item, whatever it is called."""
    columns = [values for values in table.numbers.values() if not np.isnan(values[-1])]
    with np.errstate(all="ignore"):
        # A spreadsheet rounds what it shows, and adds up what it does not.
        adds_up = all(np.isclose(values[-1], np.nansum(values[:-1]), 1e-3, 0.01) for values in columns)
        # The far corner of a square is the sum of the other three.
        stands_out = any(
            abs(values[-1]) > 2.5 * np.fmax.reduce(abs(values[:-1]), initial=0.1) for values in columns
        )
    if not (adds_up and stands_out):
        return table
    return replace(
        table,
        rows=table.rows[:-1],
        passed=sorted([*table.passed, int(table.rows[-1])]),
        numbers={name: values[:-1] for name, values in table.numbers.items()},
        texts={name: texts[:-1] for name, texts in table.texts.items()},
    )


def _check_ranges(table: Table) -> None:
    for name, values in table.numbers.items():
        table.refuse(name, np.abs(values) > MAX_DISTANCE, f"past the limit of {MAX_DISTANCE:g}; mend it")
    if (heights := table.numbers.get("height")) is not None:
        table.refuse("height", heights <= 0, "but must be more than 0; leave it empty if it is not known")
        table.refuse("height", heights > MAX_HEIGHT, 'too tall; put any unit in the heading: "height (cm)"')
    if (elevations := table.numbers.get("z")) is not None:
        table.refuse("z", elevations < MIN_ELEVATION, "a mark for no data; leave it empty")
