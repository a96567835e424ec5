"""The rows of a text table or a workbook, as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from trompe.app.scene_files.tables.numbers import is_ambiguous
from trompe.app.scene_files.tables.quotes import csv_rows, rows_despite_quotes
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


class Sheet(NamedTuple):
    """One way to read a file: a worksheet, or text cut at `separator`. `rows` starts at the top each time.

    code_page: that in which its letters were read, if that was a guess.
    """

    rows: Callable[[], Iterator[list[str]]]
    name: str | None = None
    separator: str | None = None
    code_page: str | None = None


def sheets_of(path: Path, encoding: str | None) -> list[Sheet]:
    """Whichever of them has the header is the table."""
    data = read_file(path, limit=MAX_TABLE_BYTES, if_too_large="split it into several tables")
    if data.startswith(_OLD_EXCEL):
        raise TrompeError(f"this is an old or a locked Excel workbook; {_SAVE_AGAIN}")
    if data.startswith(_ZIP):
        return _worksheets(data)
    chosen = encoding or encoding_of(data)
    return _cuts(decode_text(data, chosen), None if encoding or chosen.lower().startswith("utf") else chosen)


def _cuts(text: str, code_page: str | None) -> list[Sheet]:
    declared = re.match(r'"?sep=([^"\r\n])', text, re.IGNORECASE)
    separators = dict.fromkeys([*(declared.groups() if declared else ()), *SEPARATORS])
    lines = io.StringIO(text.rstrip("\x1a"), newline="")  # DOS ends a file with that mark.
    has_quotes = '"' in text
    return [
        Sheet(partial(_text_rows, lines, separator, has_quotes), separator=separator, code_page=code_page)
        for separator in separators
    ]


def _text_rows(lines: io.StringIO, separator: str, has_quotes: bool) -> Iterator[list[str]]:
    lines.seek(0)
    return rows_despite_quotes(lines, separator) if has_quotes else csv_rows(lines, separator)


def _worksheets(data: bytes) -> list[Sheet]:
    # It streams, so a sheet that declares billions of cells takes no memory for them.
    from openpyxl import load_workbook

    with _reading_workbook():
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if unpacked > MAX_TABLE_BYTES:
        raise TrompeError(f"it unpacks to more than the limit of {MAX_TABLE_BYTES >> 30} GiB; save it as CSV")
    with _reading_workbook(), warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [Sheet(partial(_worksheet_rows, sheet), name=sheet.title) for sheet in book.worksheets]


def _worksheet_rows(sheet: Any) -> Iterator[list[str]]:
    with _reading_workbook():
        sheet.reset_dimensions()
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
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
