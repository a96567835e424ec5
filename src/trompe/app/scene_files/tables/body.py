"""The rows under the header, without the empty ones, notes and totals, as columns of text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import accumulate, islice, zip_longest
from typing import NamedTuple

import numpy as np

from trompe.app.scene_files.tables.header import DEGREES_IN, METRES_IN, Header
from trompe.app.scene_files.tables.rows import DITTO
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.spelling import folded

SUM, MIDDLE, LEAST, GREATEST = range(4)

_WORDS = {
    SUM: "total, totals, grand total, subtotal, sum, count, summe, gesamt, ergebnis, gesamtergebnis, somme, "
    "total général, suma, soma, totale, totaal, summa, yhteensä, razem, celkem, итого, всего, "
    "계, 합계, 합 계, 총계, 소계, 총합계, 요약, 合計, 合计, 総計, 总计, 集計",
    MIDDLE: "mean, average, avg, median, mittelwert, moyenne, promedio, media, média, gemiddelde, medel, "
    "keskiarvo, průměr, średnia, среднее, 평균, 平均",
    LEAST: "min, minimum, минимум, 최소, 最小",
    GREATEST: "max, maximum, максимум, 최대, 最大",
}
# What spreadsheets and people call such a row, and its kind.
SUMMARY_WORDS = {
    word + end: kind
    for kind, words in _WORDS.items()
    for word in words.split(", ")
    for end in ("", ":", " :")
}

# The kind of each statistic of `_statistics`: sum, count, mean, median, least and greatest.
_KINDS = np.array([SUM, SUM, MIDDLE, MIDDLE, LEAST, GREATEST])

# So many rows at the top or the bottom may sum up the whole table.
_MOST_AT_AN_END = 8

MAX_ROWS = 20_000_000

# Rows at a time. Few enough to stay in the cache, and to leave the garbage collector little to walk.
_BATCH = 512

# Characters at a time, for the same reason.
_BLOCK = 2**17

_SUMMARY_STARTS = {"", *SUMMARY_WORDS}
_UNITS = {"", "-", *METRES_IN, *DEGREES_IN}

# What people write for "as above".
_DITTO_SIGNS = (DITTO, '"', "\u201c", "\u201d", "\u201e", "//", "ditto")
_DITTO = re.compile(rf"[- ]*(?:{'|'.join(_DITTO_SIGNS)})[- ]*")


def summary_rows(values: Floats, kinds: Ints) -> Bools:
    """Which rows sum up others. Their first word must agree with their numbers, since Max may be a surveyor.

    values: (n, k), NaN where empty. kinds: (n,), that of the word that starts each row, or -1.
    """
    found, named = np.zeros(len(values), bool), kinds >= 0
    # A subtotal follows its own rows.
    plain_above = np.cumsum(~named)
    if len(rows := np.flatnonzero(named & (plain_above > 0))):
        ends, blocks = np.unique(plain_above[rows], return_inverse=True)
        statistics = _statistics(values[~named][: ends[-1]], np.r_[0, ends[:-1]])
        found[rows] = _agrees(values[rows], kinds[rows], statistics[:, blocks])
    for order in (slice(None), slice(None, None, -1)):
        _mark_at_the_end(values[order], kinds[order], found[order])
    # A last row that adds up the others is no item, whatever it is called.
    if len(values) > 1 and not found[-1] and _stands_out(values[-1], above := _unfound(values, found)):
        found[-1] = _agrees(values[-1:], np.array([SUM]), np.nansum(above, axis=0)[None, None])[0]
    return found


def _unfound(values: Floats, found: Bools) -> Floats:
    """The rows before the last that are no summaries."""
    return values[:-1][~found[:-1]] if found.any() else values[:-1]


def _mark_at_the_end(values: Floats, kinds: Ints, found: Bools) -> None:
    for row in range(max(len(values) - _MOST_AT_AN_END, 1), len(values)):
        if (kinds[row:] >= 0).all() and not found[row] and len(above := values[:row][~found[:row]]):
            agrees = _agrees(values[[row]], kinds[[row]], _statistics(above, np.array([0])))[0]
            # A total that was typed in may be out of date.
            found[row] = agrees or (kinds[row] == SUM and _stands_out(values[row], above))


def _statistics(values: Floats, starts: Ints) -> Floats:
    """(6, blocks, k), for the blocks of rows that begin at `starts`."""
    blocks = np.searchsorted(starts, np.arange(len(values)), "right")
    ordered = np.column_stack([column[np.lexsort((column, blocks))] for column in values.T])
    sums, counts = np.add.reduceat(np.nan_to_num(values), starts), np.add.reduceat(~np.isnan(values), starts)
    last = np.maximum(counts - 1, 0)
    least, low, high, greatest = (
        np.take_along_axis(ordered, starts[:, None] + index, axis=0)
        for index in (0 * last, last // 2, counts // 2, last)
    )
    return np.stack([sums, counts, sums / (last + 1), (low + high) / 2, least, greatest])


def _agrees(rows: Floats, kinds: Ints, statistics: Floats) -> Bools:
    """Whether each row is one statistic throughout. A row that is called a total may be any."""
    own_kinds = _KINDS[: len(statistics), None]
    # A spreadsheet rounds what it shows, and adds up what it does not.
    rounding = np.where(rows == np.rint(rows), 0.51, 0.051)
    slack = rounding + 1e-3 * np.abs(rows) * (own_kinds == SUM)[..., None]
    agrees = ~(np.abs(rows - statistics) > slack).any(axis=2)
    return np.asarray((agrees & ((own_kinds == kinds) | (kinds == SUM))).any(axis=0))


def _stands_out(row: Floats, others: Floats) -> bool:
    """More is needed than that it adds up: the far corner of a square is the sum of the other three."""
    return bool((np.abs(row) > 2.5 * np.fmax.reduce(np.abs(others), axis=0, initial=0.1)).any())


class Body(NamedTuple):
    """rows: each item's row number. skipped: those of rows that are neither items nor empty.
    kinds: for each item, the kind of summary that its first word suggests, or -1.
    columns: each as one string, with a line for each item.
    """

    rows: Ints
    skipped: list[int]
    kinds: Ints
    columns: dict[str, str]


def read_body(header: Header) -> Body:
    rows: list[Ints] = []
    skipped: list[int] = []
    named: dict[int, int] = {}
    pieces: dict[str, list[str]] = {name: [] for name in header.columns}
    x, y, width = header.columns["x"].position, header.columns["y"].position, len(header.cells)
    for first, batch in _batches(header):
        if isinstance(batch, dict):
            rows.append(first + np.arange(batch["x"].count("\n") + 1))
            for name, text in batch.items():
                pieces[name].append(text)
            continue
        # The first test is only a short cut, for the rows that plainly are items.
        kept = [
            index
            for index, cells in enumerate(batch)
            if (
                len(cells) == width
                and cells[x][-1:].isdigit()
                and cells[y][-1:].isdigit()
                and cells[0].strip().lower() not in _SUMMARY_STARTS
            )
            or (cells and _is_item(cells, first + index, header, named))
        ]
        if len(kept) < len(batch):
            others = sorted(set(range(len(batch))).difference(kept))
            skipped += (first + index for index in others if "".join(batch[index]).strip())
        if not kept:
            continue
        rows.append(first + np.array(kept))
        columns = list(islice(zip_longest(header.cells, *map(batch.__getitem__, kept), fillvalue=""), width))
        for name, column in header.columns.items():
            pieces[name].append(_as_lines(columns[column.position][1:]))
    if not rows:
        raise TrompeError(f"there is nothing under the header in row {header.row}; add a row for each item")
    numbers = np.concatenate(rows)
    kinds = np.full(len(numbers), -1)
    kinds[np.searchsorted(numbers, list(named))] = list(named.values())
    filled = {name: _without_dittos("\n".join(texts)) for name, texts in pieces.items()}
    return Body(numbers, skipped, kinds, filled)


def _batches(header: Header) -> Iterator[tuple[int, list[list[str]] | dict[str, str]]]:
    """Rows, with the number of the first. Where they plainly are items, they come as whole columns."""
    rows, lines, first = header.source.rows(), header.source.lines, header.row + 1
    list(islice(rows, header.row))
    block_end = 0
    while True:
        if first > header.row + 1 + MAX_ROWS:
            raise TrompeError(f"it has more than the limit of {MAX_ROWS:,} rows; split it into several")
        if lines and (start := lines.tell()) >= block_end:
            if columns := _plain_columns(lines, header):
                yield first, columns
                first += columns["x"].count("\n") + 1
                continue
            block_end = lines.tell()
            lines.seek(start)
        batch: list[list[str]] = []
        try:
            batch.extend(islice(rows, _BATCH))
        except csv.Error as error:
            raise TrompeError(f"row {first + len(batch)}: {error}; shorten that cell") from error
        if not batch:
            return
        yield first, batch
        first += len(batch)


def _plain_columns(lines: io.StringIO, header: Header) -> dict[str, str] | None:
    """The next block of lines, cut up with no step for each row. None if any line needs a closer look."""
    separator, width = str(header.source.separator), len(header.cells)
    block = (lines.read(_BLOCK) + lines.readline()).replace("\r\n", "\n").removesuffix("\n")
    # A short table gains nothing.
    if len(block) < _BLOCK // 2 or separator == " " or any(sign in block for sign in "\r\0\1"):
        return None
    if '"' in block:
        parts, edged = block.split('"'), f"\n{block}\n".replace(separator, "\n")
        inside = "\0".join(parts[1::2])
        if "\n" in inside or not edged.count('\n"') == edged.count('"\n') == (len(parts) - 1) / 2:
            return None
        parts[1::2] = inside.replace(separator, "\1").split("\0")
        block = "".join(parts)
    count, cells = block.count("\n") + 1, block.replace("\n", f"{separator}\n{separator}").split(separator)
    if len(cells) + 1 != count * (width + 1) or cells[width :: width + 1].count("\n") != count - 1:
        return None
    columns = {
        name: "\n".join(cells[column.position :: width + 1]).replace("\1", separator)
        for name, column in header.columns.items()
    }
    starts = "\n".join(cells[:: width + 1])
    has_no_words = _end_in_digits(starts) or _SUMMARY_STARTS.isdisjoint(
        map(str.strip, starts.lower().split("\n"))
    )
    return columns if has_no_words and _end_in_digits(columns["x"]) and _end_in_digits(columns["y"]) else None


def _end_in_digits(column: str) -> bool:
    codes = np.frombuffer(f"\n{column}\n".encode(), np.uint8)
    return bool(
        (codes[np.flatnonzero(codes[2:] == ord("\n")) + 1] - ord("0") < 10).all() and codes[1] != ord("\n")
    )


def _is_item(cells: list[str], row: int, header: Header, named: dict[int, int]) -> bool:
    """A doubtful row is an item, so that it gets reported. `named` gets its kind of summary, if any."""
    if not (filled := [cell.strip() for cell in cells if cell.strip()]):
        return False
    x, y = (_cell(cells, header.columns[name].position) for name in "xy")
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
    if header.source.separator and "".join(cells[len(header.cells) :]).strip():
        raise TrompeError(
            f"row {row} has {len(cells)} cells, but the header has {len(header.cells)}; "
            f"put quotes round cells that hold a {header.source.separator!r}, or head every column"
        )
    if filled[0].lower() in SUMMARY_WORDS:
        named[row] = SUMMARY_WORDS[filled[0].lower()]
    return True


def _repeats(cells: list[str], row: int, header: Header) -> bool:
    """Whether it is the header again, as where tables were pasted together."""
    headings = [folded(cell) for cell in cells]
    if not all(folded(header.columns[name].heading) in headings for name in "xy"):
        return False
    if any(_cell(headings, column.position) != folded(column.heading) for column in header.columns.values()):
        raise TrompeError(f"row {row} starts a table with other columns; give it a file of its own")
    return True


def _without_dittos(column: str) -> str:
    if not any(sign in column for sign in _DITTO_SIGNS):
        return column
    return "\n".join(
        accumulate(column.split("\n"), lambda above, cell: above if _DITTO.fullmatch(cell) else cell)
    )


def _cell(cells: list[str], index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _as_lines(cells: tuple[str, ...]) -> str:
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        return "\n".join(" ".join(cell.splitlines()) for cell in cells)
    return text
