"""Reading text files, in whichever encoding they were saved, and parsing TOML."""

import codecs
import io
import re
import tomllib
from itertools import filterfalse, islice
from typing import Any

from trompe.errors import TrompeError
from trompe.spelling import quoted

# So many lines with letters outside ASCII are enough to tell the encoding.
_SAMPLE_LINES = 20_000

# The second byte of a Chinese, Japanese or Korean letter is never below "@".
_WORD = re.compile(rb"[@-\xff]+")

# The parser takes the square of their number in time and memory.
_ENDLESS_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}"|'[^'\n]{0,99}')[ \t]*+){64}""")

_HINTS = {
    "Unescaped": "write a path with / or in 'single quotes'",
    "Invalid hex": "write a path with / or in 'single quotes'",
    "Invalid value": 'put text in "straight quotes", and write true, false and 0.5 just so',
    "Cannot overwrite": "give each key once",
    "Cannot declare": "head a section that comes more than once with double brackets, as [[scatter]]",
}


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


def parse_toml(text: str) -> dict[str, Any]:
    """People write it by hand, so each error says how to mend it."""
    if "\0" in text:
        raise TrompeError("it is not text; check the file and its extension")
    if _ENDLESS_DOTTED_KEY.search(text):
        raise TrompeError("a key has more than 64 dots; no key has so many")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise TrompeError("its brackets are nested too deeply; no value needs more than three") from error
    except ValueError as error:
        cause, _, location = str(error).partition(" (at ")
        hint = next((hint for start, hint in _HINTS.items() if cause.startswith(start)), "mend it there")
        if not (at := re.match(r"line (\d+), column \d+", location)):
            last = text.rstrip().count("\n") + 1
            raise TrompeError(f"not valid TOML, at or before line {last}: {cause[:200]}; {hint}") from error
        # Quoting it shows what an editor does not, such as a no-break space.
        line = quoted(text.split("\n")[int(at[1]) - 1].rstrip("\r"))
        raise TrompeError(f"{at[0]}: {line} is not valid TOML: {cause[:200]}; {hint}") from error
