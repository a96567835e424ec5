"""The rows under the header, without the empty ones, notes and totals, as columns of text."""

import csv
import re
from collections.abc import Iterator
from itertools import accumulate, islice, zip_longest
from typing import NamedTuple

import numpy as np

from trompe.app.scene_files.tables.header import DEGREES_IN, METRES_IN, Header
from trompe.app.scene_files.tables.quotes import DITTO
from trompe.app.scene_files.tables.summaries import SUMMARY_WORDS
from trompe.errors import TrompeError
from trompe.geometry.arrays import Ints
from trompe.spelling import folded

MAX_ROWS = 20_000_000

# Rows at a time. Few enough to stay in the cache, and to leave the garbage collector little to walk.
_BATCH = 512

_DOUBTFUL_STARTS = {"", *SUMMARY_WORDS}
_UNITS = {"", "-", *METRES_IN, *DEGREES_IN}

# What people write for "as above".
_DITTO_SIGNS = (DITTO, '"', "\u201c", "\u201d", "\u201e", "//", "ditto")
_DITTO = re.compile(rf"[- ]*(?:{'|'.join(_DITTO_SIGNS)})[- ]*")


class Body(NamedTuple):
    """rows: each item's row number. passed: those of rows that are neither items nor empty.
    kinds: for each item, the kind of summary that its first word suggests, or -1.
    columns: each as one string, with a line for each item.
    """

    rows: Ints
    passed: list[int]
    kinds: Ints
    columns: dict[str, str]


def read_body(header: Header) -> Body:
    rows: list[Ints] = []
    passed: list[int] = []
    named: dict[int, int] = {}
    pieces: dict[str, list[str]] = {name: [] for name in header.columns}
    x, y, width = header.columns["x"].place, header.columns["y"].place, len(header.cells)
    for first, batch in _batches(header):
        # The first test is only a short cut, for the rows that plainly are items.
        kept = [
            index
            for index, cells in enumerate(batch)
            if (
                len(cells) == width
                and cells[x][-1:].isdigit()
                and cells[y][-1:].isdigit()
                and cells[0].strip().lower() not in _DOUBTFUL_STARTS
            )
            or (cells and _is_item(cells, first + index, header, named))
        ]
        if len(kept) < len(batch):
            others = sorted(set(range(len(batch))).difference(kept))
            passed += (first + index for index in others if "".join(batch[index]).strip())
        if not kept:
            continue
        rows.append(first + np.array(kept))
        columns = list(islice(zip_longest(header.cells, *map(batch.__getitem__, kept), fillvalue=""), width))
        for name, column in header.columns.items():
            pieces[name].append(_as_lines(columns[column.place][1:]))
    if not rows:
        raise TrompeError(f"there is nothing under the header in row {header.row}; add a row for each item")
    numbers = np.concatenate(rows)
    kinds = np.full(len(numbers), -1)
    kinds[np.searchsorted(numbers, list(named))] = list(named.values())
    filled = {name: _without_dittos("\n".join(texts)) for name, texts in pieces.items()}
    return Body(numbers, passed, kinds, filled)


def _batches(header: Header) -> Iterator[tuple[int, list[list[str]]]]:
    """Rows, with the number of the first."""
    rows, first = islice(header.sheet.rows(), header.row, None), header.row + 1
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(rows, _BATCH))
        except csv.Error as error:
            raise TrompeError(f"row {first + len(batch)}: {error}; shorten that cell") from error
        if not batch:
            return
        if first + len(batch) > header.row + 1 + MAX_ROWS:
            raise TrompeError(f"it has more than the limit of {MAX_ROWS:,} rows; split it into several")
        yield first, batch
        first += len(batch)


def _is_item(cells: list[str], row: int, header: Header, named: dict[int, int]) -> bool:
    """In doubt it is one, so a tree without a place is reported. `named` gets any kind that it has."""
    if not (filled := [cell.strip() for cell in cells if cell.strip()]):
        return False
    x, y = (_cell(cells, header.columns[name].place) for name in "xy")
    numbered = [cell.lstrip("-+.,'\"=\u2212 ")[:1].isdigit() for cell in (x, y)]
    if not all(numbered) and (filled[0].lower() in SUMMARY_WORDS or re.match(r"#[\d\s#]", filled[0])):
        return False
    if not any(numbered):
        if len(filled) == 1 or filled[0].startswith("#") or not "".join(filled).strip("-=_+:| "):
            return False
        if any(cell.split()[0].lower() in SUMMARY_WORDS for cell in filled) or _repeats(cells, row, header):
            return False
        if x and {cell.strip("()[]").lower() for cell in filled} <= _UNITS:
            raise TrompeError(f'row {row} holds units; put them in the headings, as in "height (m)"')
    # A separator within a cell, such as a decimal comma, moves every later cell along.
    if header.sheet.separator and "".join(cells[len(header.cells) :]).strip():
        raise TrompeError(
            f"row {row} has {len(cells)} cells, but the header has {len(header.cells)}; "
            f"put quotes round cells that hold a {header.sheet.separator!r}, or head every column"
        )
    if filled[0].lower() in SUMMARY_WORDS:
        named[row] = SUMMARY_WORDS[filled[0].lower()]
    return True


def _repeats(cells: list[str], row: int, header: Header) -> bool:
    """Whether it is the header again, as where tables were pasted together."""
    headings = [folded(cell) for cell in cells]
    if not all(folded(header.columns[name].heading) in headings for name in "xy"):
        return False
    if any(_cell(headings, column.place) != folded(column.heading) for column in header.columns.values()):
        raise TrompeError(f"row {row} starts a table with other columns; give it a file of its own")
    return True


def _without_dittos(column: str) -> str:
    if not any(sign in column for sign in _DITTO_SIGNS):
        return column
    return "\n".join(
        accumulate(column.split("\n"), lambda above, cell: above if _DITTO.fullmatch(cell) else cell)
    )


def _cell(cells: list[str], place: int) -> str:
    return cells[place].strip() if place < len(cells) else ""


def _as_lines(cells: tuple[str, ...]) -> str:
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        return "\n".join(" ".join(cell.splitlines()) for cell in cells)
    return text
