"""Numbers as spreadsheets write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5.

Only a cell such as 1,234 can be read in two ways. The rest of its column settles that, or else the other
columns do, or else the separator; failing all three, it is refused.

A column is one string with a line for each cell, so that most of the work is done inside `re` and `str`.
"""

import math
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress

import msgspec
import numpy as np

from trompe.geometry.arrays import Floats

_OTHER_MARK = {".": ",", ",": "."}
_PLAIN_SIGNS = str.maketrans("\u2212\u2013\u2019", "--'")

# What follows a mark that groups digits, in threes or as in India.
_GROUP = r"(?:\d\d[.,]){0,3}\d{3}(?![\de])"


def _decimal_pattern(mark: str) -> re.Pattern[str]:
    """Finds `mark` where it can group no digits, or the other mark twice in one number."""
    this, other = re.escape(mark), re.escape(_OTHER_MARK[mark])
    odd_start = rf"(?<=\d{{4}}{this})|(?<!\d{this})|(?<=(?<!\d)0{this})|(?<={other}\d{{3}}{this})"
    return re.compile(rf"{this}(?=\d)(?:(?!{_GROUP})|{odd_start})|{other}\d{{3}}{other}\d{{3}}", re.I)


_DECIMAL_PATTERNS = {mark: _decimal_pattern(mark) for mark in _OTHER_MARK}
_GROUPING = {mark: re.compile(rf"[{other}](?<=\d.)(?={_GROUP})") for mark, other in _OTHER_MARK.items()}
_SPACED_GROUPING = re.compile(r"[ '](?<=\d.)(?=\d{3}(?!\d))")

_NUMBERS = msgspec.json.Decoder(list[float | None])

# Such as 38°53'26.2"N, N 38 53.44 or 78.14 W.
_PART = r"(\d+(?:[.,]\d+)?)"
_SEXAGESIMAL = re.compile(
    rf"([-+NSEW]?) ?{_PART}(?:(?:[°ºd:] ?| ){_PART}(?:(?:['\u2032m:] ?| ){_PART})?)?"
    r"[°º'\u2032\"\u201d ]*([NSEW]?)"
)


def as_decimal_degrees(column: str) -> str:
    """For a column of longitudes or latitudes, some of which may have minutes, seconds or a hemisphere."""
    if not column.encode().translate(None, b"0123456789.,-\n"):
        return column
    return "\n".join(map(_decimal_degrees, column.replace("\u2033", '"').translate(_PLAIN_SIGNS).split("\n")))


def _decimal_degrees(cell: str) -> str:
    if not (found := _SEXAGESIMAL.fullmatch(cell.strip())):
        return cell
    before, *parts, after = found.groups("0")
    degrees, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
    sign = "-" if {before, after} & set("-SW") else ""
    return f"{sign}{degrees + minutes / 60 + seconds / 3600:.9f}" if max(minutes, seconds) <= 60 else cell


def tidied(column: str, units: Collection[str]) -> str:
    """Without padding, spaces between digits, marks that keep a number as text, or `units` after it."""
    if not column.encode().translate(None, b"0123456789.,-\n"):
        return column
    column = _SPACED_GROUPING.sub("", unicodedata.normalize("NFKC", column).translate(_PLAIN_SIGNS))
    column = "\n".join([cell.strip(" \t\r'\"=\u200b\u200e\u200f\ufeff") for cell in column.split("\n")])
    return re.sub(rf"(?<=\d) ?(?:{'|'.join(units)})$", "", column, flags=re.MULTILINE)


def decimal_marks(column: str, *, is_small: bool = False) -> set[str]:
    """Those that it is sure to use. `is_small`: its values are under 1000, so no mark groups digits."""
    present = [mark for mark in _DECIMAL_PATTERNS if mark in column]
    if is_small and len(present) == 1:
        return set(present)
    if len(present) == 1 and _DECIMAL_PATTERNS[present[0]].search(column):
        return set(present)
    return {mark for mark, proof in _DECIMAL_PATTERNS.items() if present and proof.search(column)}


def stray_marks(columns: Collection[str]) -> set[str]:
    """A decimal mark that only one cell has, while several have the other. It is a typing mistake."""
    counts = {mark: sum(column.count(mark) for column in columns) for mark in _OTHER_MARK}
    lone = {mark for mark, other in _OTHER_MARK.items() if counts[mark] == 1 and counts[other] >= 3}
    return set() if lone and any(re.search(r"[.,]\d{3}[.,]", column) for column in columns) else lone


def is_ambiguous(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell) is not None


def parse_numbers(column: str, decimal: str | None) -> Floats:
    """NaN for a cell that has no value, such as "n.d.", and infinity for one whose digits make no number.

    decimal: the mark of the cells that do not show their own. With None, those make no number.
    """
    others = [mark for mark in _DECIMAL_PATTERNS if mark != decimal and mark in column]
    if others and (decimal is None or _DECIMAL_PATTERNS[others[0]].search(column)):
        return np.array([_by_its_own_marks(cell, decimal) for cell in column.split("\n")])
    column = _with_points(column, decimal or ".")
    if "," not in column:
        # JSON's parser is the quickest, and knows most numbers. Empty cells in a row need two passes.
        listed = f"\n{column}\n".replace("\n\n", "\nnull\n").replace("\n\n", "\nnull\n")[1:-1]
        with suppress(msgspec.DecodeError):
            return np.array(_NUMBERS.decode("[" + listed.replace("\n", ",") + "]"), np.float64)
    cells = column.split("\n")
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return np.fromiter(map(_number, cells), np.float64, len(cells))


def _with_points(text: str, decimal: str) -> str:
    return (_GROUPING[decimal].sub("", text) if _OTHER_MARK[decimal] in text else text).replace(decimal, ".")


def _by_its_own_marks(cell: str, decimal: str | None) -> float:
    if is_ambiguous(cell):
        return _number(_with_points(cell, decimal)) if decimal else math.inf
    return _number(_with_points(cell, "," if _DECIMAL_PATTERNS[","].search(cell) else "."))


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.inf if not cell.startswith("#") and any(map(str.isdigit, cell)) else math.nan
