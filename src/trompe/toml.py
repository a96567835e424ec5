"""Parsing TOML that people write by hand, with errors that say how to mend it."""

import re
import tomllib
from typing import Any

from trompe.errors import TrompeError
from trompe.spelling import quoted

# The parser takes the square of their number in time and memory.
_ENDLESS_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]{0,99}"|'[^'\n]{0,99}')[ \t]*+){64}""")

_HINTS = {
    "Unescaped": "write a path with / or in 'single quotes'",
    "Invalid hex": "write a path with / or in 'single quotes'",
    "Invalid value": 'put text in "straight quotes", and write true, false and 0.5 just so',
    "Cannot overwrite": "give each key once",
    "Cannot declare": "head a section that comes more than once with double brackets, as [[scatter]]",
}


def parse_toml(text: str) -> dict[str, Any]:
    if "\0" in text:
        raise TrompeError("it is not text; check the file and its extension")
    if _ENDLESS_DOTTED_KEY.search(text):
        raise TrompeError("a key has more than 64 dots; no key has so many")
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
