"""The rows under the header, without the empty ones, notes and totals, as columns of text."""

import csv
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from trompe.app.scene_files.tables.header import DEGREES_IN, METRES_IN, Header
from trompe.errors import TrompeError
from trompe.geometry.arrays import Ints

MAX_ROWS = 20_000_000

# Rows at a time. Few enough to stay in the cache, and to leave the garbage collector little to walk.
_BATCH = 512

# What spreadsheets and people call a row that sums the others up.
_SUMMARY_WORDS = (
    "total, totals, grand total, subtotal, sum, mean, average, avg, median, count, min, max, "
    "summe, gesamt, ergebnis, gesamtergebnis, mittelwert, somme, total général, moyenne, suma, soma, "
    "promedio, media, média, totale, totaal, gemiddelde, summa, medel, yhteensä, keskiarvo, razem, celkem, "
    "итого, всего, среднее, "
    "계, 합계, 합 계, 총계, 소계, 총합계, 요약, 평균, 合計, 合计, 総計, 总计, 集計, 平均"
)
_SUMMARIES = {word + end for word in _SUMMARY_WORDS.split(", ") for end in ("", ":", " :")}
_DOUBTFUL_STARTS = {"", *_SUMMARIES}
_UNITS = {"", "-", *METRES_IN, *DEGREES_IN}


class Body(NamedTuple):
    """rows: each item's row number. passed: those of rows that are neither items nor empty.
    columns: each as one string, with a line for each item.
    """

    rows: Ints
    passed: list[int]
    columns: dict[str, str]


def read_body(header: Header) -> Body:
    rows: list[Ints] = []
    passed: list[int] = []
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
            or (cells and _is_item(cells, first + index, header))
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
    return Body(np.concatenate(rows), passed, {name: "\n".join(texts) for name, texts in pieces.items()})


def _batches(header: Header) -> Iterator[tuple[int, list[list[str]]]]:
    """Rows, with the number of the first."""
    rows, first = islice(header.sheet.rows(), header.row, None), header.row + 1
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(rows, _BATCH))
        except csv.Error as error:
            raise TrompeError(
                f"row {first + len(batch)}: {error}; look for a quote that is not closed where its cell ends"
            ) from error
        if not batch:
            return
        if first + len(batch) > header.row + 1 + MAX_ROWS:
            raise TrompeError(f"it has more than the limit of {MAX_ROWS:,} rows; split it into several")
        yield first, batch
        first += len(batch)


def _is_item(cells: list[str], row: int, header: Header) -> bool:
    """In doubt it is one, so that a tree without a place is reported and not dropped."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if not filled or filled[0].lower() in _SUMMARIES or cells == header.cells:
        return False
    x, y = (_cell(cells, header.columns[name].place) for name in "xy")
    if not (x.lstrip("-+.,")[:1].isdigit() or y.lstrip("-+.,")[:1].isdigit()):
        if len(filled) == 1 or filled[0].startswith("#") or not "".join(filled).strip("-=_+:| "):
            return False
        if any(cell.split()[0].lower() in _SUMMARIES for cell in filled):
            return False
        if x and {cell.strip("()[]").lower() for cell in filled} <= _UNITS:
            raise TrompeError(f'row {row} holds units; put them in the headings, as in "height (m)"')
    # A separator within a cell, such as a decimal comma, moves every later cell along.
    if header.sheet.separator and "".join(cells[len(header.cells) :]).strip():
        raise TrompeError(
            f"row {row} has {len(cells)} cells, but the header has {len(header.cells)}; "
            f"put quotes round cells that hold a {header.sheet.separator!r}, or head every column"
        )
    return True


def _cell(cells: list[str], place: int) -> str:
    return cells[place].strip() if place < len(cells) else ""


def _as_lines(cells: tuple[str, ...]) -> str:
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        return "\n".join(" ".join(cell.splitlines()) for cell in cells)
    return text
