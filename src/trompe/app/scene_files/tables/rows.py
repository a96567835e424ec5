"""The rows of a text table, a workbook or the points of a GeoJSON file, as text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from trompe.app.scene_files.geojson import Features, is_json, parse_geojson, refuse_other_formats
from trompe.app.scene_files.tables.numbers import is_ambiguous
from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.text import decode_text, encoding_of

# Some 25 million rows of five columns. A workbook counts as it is when unpacked.
MAX_TABLE_BYTES = 2**30

# A space comes last, since a title often has some.
SEPARATORS = (",", ";", "\t", "|", " ")

IF_GARBLED = 'if names are garbled, save it as UTF-8 or give its code page, as encoding = "cp1250"'

# As many as Excel has.
_WORKSHEET_ROWS = 2**20

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAVE_AGAIN = "save it as CSV or .xlsx"

if TYPE_CHECKING:
    from _csv import Reader

DITTO = "\u3003"

_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*\s*")


class RowSource(NamedTuple):
    """One way to read a file: a worksheet, or text cut at `separator`. `rows` starts at the top each time.

    code_page: that in which its letters were read, if that was a guess.
    lines: the text that `rows` reads. Between two rows, the caller may take whole lines from it.
    features: those of a GeoJSON file, whose points are the rows under the first.
    """

    rows: Callable[[], Iterator[list[str]]]
    name: str | None = None
    separator: str | None = None
    code_page: str | None = None
    lines: io.StringIO | None = None
    features: Features | None = None


def row_sources(path: Path, encoding: str | None) -> list[RowSource]:
    """Whichever of them has the header is the table."""
    refuse_other_formats(path)
    data = read_file(path, limit=MAX_TABLE_BYTES, if_too_large="split it into several tables")
    if data.startswith(_OLD_EXCEL):
        raise TrompeError(f"this is an old or a locked Excel workbook; {_SAVE_AGAIN}")
    if data.startswith(_ZIP):
        return _worksheets(data)
    chosen = encoding or encoding_of(data)
    text = decode_text(data, chosen)
    code_page = None if encoding or chosen.lower().startswith("utf") else chosen
    return (
        [_points(parse_geojson(text), code_page)] if is_json(path, text) else _text_sources(text, code_page)
    )


def _points(features: Features, code_page: str | None) -> RowSource:
    if not (points := [shape for shape in features.shapes if shape.kind == "Point"]):
        raise TrompeError("it has no points; draw lines with [[lines]], or plant polygons with within")
    axes = ["x", "y", "z"][: 2 + any(len(point.coordinates) > 2 for point in points)]
    names = dict.fromkeys(name for point in points for name in point.properties)
    names = {name: None for name in names if name.strip().lower() not in axes}

    def rows() -> Iterator[list[str]]:
        yield [*axes, *names]
        for point in points:
            position = [*point.coordinates, None, None][: len(axes)]
            yield [*map(_cell_text, position), *map(_cell_text, map(point.properties.get, names))]

    return RowSource(rows, code_page=code_page, features=features._replace(shapes=points))


def _text_sources(text: str, code_page: str | None) -> list[RowSource]:
    declared = re.match(r'"?sep=([^"\r\n])', text, re.IGNORECASE)
    separators = dict.fromkeys([*(declared.groups() if declared else ()), *SEPARATORS])
    lines = io.StringIO(text.rstrip("\x1a"), newline="")  # DOS ends a file with that mark.
    has_quotes = '"' in text
    return [
        RowSource(partial(_text_rows, lines, separator, has_quotes), None, separator, code_page, lines)
        for separator in separators
    ]


def _text_rows(lines: io.StringIO, separator: str, has_quotes: bool) -> Iterator[list[str]]:
    lines.seek(0)
    return _rows_despite_quotes(lines, separator) if has_quotes else _csv_rows(lines, separator)


def _worksheets(data: bytes) -> list[RowSource]:
    # It streams, so a sheet that declares billions of cells takes no memory for them.
    from openpyxl import load_workbook

    with _reading_workbook():
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if unpacked > MAX_TABLE_BYTES:
        raise TrompeError(f"it unpacks to more than the limit of {MAX_TABLE_BYTES >> 30} GiB; save it as CSV")
    with _reading_workbook(), warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [
            RowSource(partial(_worksheet_rows, worksheet), name=worksheet.title)
            for worksheet in book.worksheets
        ]


def _worksheet_rows(worksheet: Any) -> Iterator[list[str]]:
    with _reading_workbook():
        worksheet.reset_dimensions()
        for number, row in enumerate(worksheet.iter_rows(values_only=True)):
            if number == _WORKSHEET_ROWS:
                raise ValueError(f"a sheet has more than {_WORKSHEET_ROWS:,} rows")
            yield [_cell_text(cell) for cell in row]


def _cell_text(cell: object) -> str:
    text = "" if cell is None else str(cell)
    # A true number's point groups no digits, and a fourth decimal says so.
    return f"{text}0" if isinstance(cell, float) and is_ambiguous(text) else text


@contextmanager
def _reading_workbook() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Zip and XML readers raise a dozen unrelated kinds on damaged data.
        raise TrompeError(f"not a whole .xlsx workbook ({error}); {_SAVE_AGAIN}") from error


def _csv_rows(lines: Iterable[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _rows_despite_quotes(lines: io.StringIO, separator: str) -> Iterator[list[str]]:
    """People type a lone quote for "as above", and forget to close others.

    Read as plain CSV, such a quote would join its row to the rows below, as far as the next quote.
    """
    reader, width = _csv_rows(lines, separator), 0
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
        return next(_csv_rows([line], separator))
    except csv.Error:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_NONE))
