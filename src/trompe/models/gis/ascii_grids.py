"""ESRI's ASCII grids, made safe for GDAL, which reads a word as 0 and ignores values that are left over."""

import io
import re
from pathlib import Path

from trompe.errors import TrompeError, printable
from trompe.files import read_file
from trompe.text import decode_text

_KEYS = rb"ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|d[xy]|nodata_value|byteorder"
_START = re.compile(rb"[\s\x80-\xff]*(?:%b)\s" % _KEYS, re.IGNORECASE)
_HEADER_LINE = re.compile(rb"\s*(%b)[ \t]+(\S+)" % _KEYS, re.IGNORECASE)
_NUMBER = re.compile(rb"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?[,;]?", re.IGNORECASE)
# A word, such as NA or *, or what Microsoft's C prints for NaN.
_GAP = re.compile(rb"(?<!\S)(?:[^\s\d]+|-?\d\.#\w+|#DIV/0!)(?!\S)")
# With all their digits alike, millions of values have only a few shapes to check.
_SHAPES = bytes.maketrans(b"123456789", b"000000000")


def tidied_grid(path: Path) -> bytes | None:
    """What GDAL should read in the place of the file; None if it is no ASCII grid, or will do as it is."""
    with path.open("rb") as file:
        if not _START.match(file.read(256).replace(b"\0", b"")):
            return None
    text = saved = read_file(path, if_too_large="save it as a GeoTIFF")
    if not text.isascii() or b"\0" in text:
        text = decode_text(text).replace("\N{MINUS SIGN}", "-").encode()
    text = text.lstrip().removesuffix(b"\x1a")  # DOS's end of file

    header, start = {}, 0
    while entry := _HEADER_LINE.match(text, start):
        key, start = entry[1].lower().decode(), entry.end()
        header[key] = entry[2]
        if key not in ("nodata_value", "byteorder") and not _NUMBER.fullmatch(entry[2]):
            raise TrompeError(f"{path}: its {key} is {_quoted(entry[2])}; it must be a number")
    count, has_words = _checked_values(path, text, start)
    if all(header.get(key, b"").isdigit() for key in ("ncols", "nrows")):
        columns, rows = int(header["ncols"]), int(header["nrows"])
        if count != columns * rows:
            raise TrompeError(
                f"{path}: its header says {columns} x {rows} values, which is {columns * rows:,}, "
                f"but it has {count:,}; export or copy it again"
            )
    if has_words or _GAP.fullmatch(header.get("nodata_value", b"")):
        lines = (b"%b %b" % (key.encode(), _GAP.sub(b"nan", value)) for key, value in header.items())
        text = b"\n".join(lines) + _GAP.sub(b"nan", text[start:])
    return None if text == saved else text


def _checked_values(path: Path, text: bytes, start: int) -> tuple[int, bool]:
    """How many values follow `start`, and whether any is a word."""
    count, has_words, seen = 0, False, set[bytes]()
    lines = io.BytesIO(text)
    lines.seek(start)
    for number, line in enumerate(lines, text.count(b"\n", 0, start) + 1):
        shapes = line.translate(_SHAPES).split()
        count += len(shapes)
        for shape in sorted(set(shapes) - seen, key=shapes.index):
            seen.add(shape)
            if _GAP.fullmatch(shape):
                has_words = True
            elif not _NUMBER.fullmatch(shape):
                value = _quoted(line.split()[shapes.index(shape)])
                raise TrompeError(
                    f"{path}: line {number} has {value}, which is not a number; "
                    "put spaces between the values, and NA where there is none"
                )
    return count, has_words


def _quoted(value: bytes) -> str:
    return f"'{printable(value[:30].decode(errors='replace'))}'"
