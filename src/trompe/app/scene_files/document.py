"""A scene file's text as nested values, of a version that this release can read."""

import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any

from trompe.app.scene_files.key_lines import KeyPath, key_lines
from trompe.app.scene_files.spelling import quoted
from trompe.errors import TrompeError
from trompe.files import parsing, read_file

# It rises only if a key changes its meaning. Files of every earlier version must still give their scene.
FORMAT_VERSION = 1

# Long lists belong in tables, which are read far faster.
MAX_SCENE_BYTES = 4 * 2**20

# The parser takes the square of their number in time and memory.
_ENDLESS_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}"|'[^'\n]{0,99}')[ \t]*+){64}""")

_HINTS = {
    "Unescaped": "write a path with / or in 'single quotes'",
    "Invalid hex": "write a path with / or in 'single quotes'",
    "Invalid value": 'put text in "straight quotes", and write true, false and 0.5 just so',
    "Cannot overwrite": "give each key once",
    "Cannot declare": "head a section that comes more than once with double brackets, as [[scatter]]",
}


class Document:
    """sources: this file, and all that have been read for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sources = {path.absolute(): None}
        way_out = "move long lists to a table"
        with parsing(path, if_too_large=way_out):
            self._text = _text(read_file(path, limit=MAX_SCENE_BYTES, if_too_large=way_out))
            self.values = _parse(self._text)

    def line_of(self, keys: KeyPath) -> int:
        """Of the value, or else of the nearest thing that would hold it."""
        return self._lines.get(keys) or (self.line_of(keys[:-1]) if keys else 1)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return key_lines(self._text)


def _text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TrompeError(f"line {line}: not UTF-8 text, as TOML must be; save it as UTF-8") from error


def _parse(text: str) -> dict[str, Any]:
    if _ENDLESS_DOTTED_KEY.search(text):
        raise TrompeError("a key has more than 64 dots; no key of a scene has so many")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise TrompeError("its brackets are nested too deeply; no value needs more than three") from error
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        hint = next((hint for start, hint in _HINTS.items() if cause.startswith(start)), "mend it there")
        if not (at := re.match(r"line (\d+), column \d+", place)):
            last = text.rstrip().count("\n") + 1
            raise TrompeError(f"not valid TOML, at or before line {last}: {cause[:200]}; {hint}") from error
        # Quoting it shows what an editor does not, such as a no-break space.
        line = quoted(text.split("\n")[int(at[1]) - 1].rstrip("\r"))
        raise TrompeError(f"{at[0]}: {line} is not valid TOML: {cause[:200]}; {hint}") from error
