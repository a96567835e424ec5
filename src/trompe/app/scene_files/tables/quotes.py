"""Cutting text into rows of cells, where a quote may be no part of CSV's quoting.

People type a lone quote for "as above", and forget to close others. Read as CSV, such a quote joins its
row to the rows below, as far as the next quote.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _csv import Reader

DITTO = "\u3003"

_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*\s*")


def csv_rows(lines: Iterable[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def rows_despite_quotes(lines: io.StringIO, separator: str) -> Iterator[list[str]]:
    reader, width = csv_rows(lines, separator), 0
    while True:
        start, line = lines.tell(), reader.line_num
        try:
            if (row := next(reader, None)) is None:
                return
        except csv.Error:
            row = None
        count = reader.line_num - line
        if row is None or count > 1 or (len(row) < width and separator in "".join(row)):
            lines.seek(start)
            alone, second = _one_line(lines.readline(), separator), lines.tell()
            later = [_one_line(lines.readline(), separator) for _ in range(count - 1)] if row else []
            if row is None or _are_rows(alone, later, row, width):
                row = alone
                lines.seek(second)
        width = max(width, len(row))
        yield row


def _are_rows(first: list[str], later: list[list[str]], joined: list[str], width: int) -> bool:
    """Whether lines make more sense each by itself than as the one row that CSV makes of them."""
    if not later:  # Two ditto marks in one line quote all that is between them.
        return len(first) == width
    if not (rows := [cells for cells in later if _both_have_places(first, cells)]):
        return False
    is_whole = len(first) == width or (DITTO in first and DITTO in later[-1])
    return len(joined) != width or (is_whole and width in map(len, rows))


def _both_have_places(first: list[str], second: list[str]) -> bool:
    """Items have numbers in the same two columns, at least."""
    return sum(all(map(_NUMBER.fullmatch, cells)) for cells in zip(first, second, strict=False)) >= 2


def _one_line(line: str, separator: str) -> list[str]:
    between = re.escape(separator)
    line = re.sub(rf'(^|{between}) *" *(?={between}|$)', rf"\1{DITTO}", line.rstrip("\r\n"))
    try:
        return next(csv_rows([line], separator))
    except csv.Error:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_NONE))
