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
        if row is None or (reader.line_num > line + 1 and _holds_rows(row, separator, width)):
            lines.seek(start)
            row = _one_line(lines.readline(), separator)
        elif len(row) < width and reader.line_num == line + 1 and separator in "".join(row):
            # Two ditto marks in one line quote all that is between them.
            lines.seek(start)
            row = cells if len(cells := _one_line(lines.readline(), separator)) == width else row
        width = max(width, len(row))
        yield row


def _holds_rows(row: list[str], separator: str, width: int) -> bool:
    """Whether its lines are rows themselves, with their numbers caught inside a quoted cell."""
    first, *later = separator.join(row).splitlines(keepends=True)
    shortest = min(first.count(separator), max((line.count(separator) for line in later), default=0))
    if len(row) == width and shortest < width - 1:
        return False
    quoted = [line for cell in row if "\n" in cell or "\r" in cell for line in cell.splitlines()]
    return any(sum(bool(_NUMBER.fullmatch(piece)) for piece in line.split(separator)) >= 2 for line in quoted)


def _one_line(line: str, separator: str) -> list[str]:
    between = re.escape(separator)
    line = re.sub(rf'(^|{between}) *" *(?={between}|$)', rf"\1{DITTO}", line.rstrip("\r\n"))
    try:
        return next(csv_rows([line], separator))
    except csv.Error:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_NONE))
