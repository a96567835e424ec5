"""Turning the bytes of a text file into text, in whichever encoding it was saved."""

import codecs
import io
import re
from itertools import filterfalse, islice

from trompe.errors import TrompeError

# So many lines with letters outside ASCII are enough to tell the encoding.
_SAMPLE_LINES = 20_000

# The second byte of a Chinese, Japanese or Korean letter is never below "@".
_WORD = re.compile(rb"[@-\xff]+")


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """A byte that the encoding lacks is spelt out, as \\x81, so names that differ as bytes stay different."""
    encoding = encoding or encoding_of(data)
    try:
        return data.decode(encoding, "backslashreplace").lstrip("\ufeff")
    except (LookupError, ValueError) as error:
        raise TrompeError(f'{encoding!r} is no encoding; give one such as "utf-8" or "cp1250"') from error


def encoding_of(data: bytes) -> str:
    """Certain for Unicode, and a guess for a code page. Files that share names should share one guess."""
    # Slow to import, and most binary models need none of it.
    import chardet

    found = chardet.detect(_sample(data), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if found["encoding"] is None:
        raise TrompeError("it is not text; check the file and its extension")
    return found["encoding"]


def _sample(data: bytes) -> bytes:
    """Each word outside ASCII, once. Tables and models are mostly digits, which would drown the letters."""
    if data.startswith(codecs.BOM_UTF8):  # It says all, even if a letter further on is damaged.
        return codecs.BOM_UTF8
    if data.startswith((codecs.BOM_LE, codecs.BOM_BE)) or b"\0" in data[:100]:  # UTF-16 cannot be cut so.
        return data
    lines = () if data.isascii() else islice(filterfalse(bytes.isascii, io.BytesIO(data)), _SAMPLE_LINES)
    words = dict.fromkeys(_WORD.findall(b"".join(lines)))
    return b",".join(b" " + word for word in words if not word.isascii())
