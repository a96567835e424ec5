"""The line of every key in a TOML document, which `tomllib` does not tell."""

import re
import tomllib
from collections import Counter

# The way to a value from the top of the document: keys, and places in arrays.
KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^\\"])*"'''
    r"""|'''.*?'{3,5}|'[^']*'|#[^\n]*|[\[\]{}=,\n]|[^\[\]{}=,\n"'#]+""",
    re.DOTALL,
)


def key_lines(text: str) -> dict[KeyPath, int]:
    """The first line, counted from 1, on which each key or item appears. `text` must be valid TOML."""
    lines: dict[KeyPath, int] = {}
    lengths: Counter[KeyPath] = Counter()  # Of the arrays of tables so far.
    open_brackets: list[tuple[str, KeyPath]] = []
    table: KeyPath = ()
    value: KeyPath | None = None  # What is being given a value; None while a key is being read.
    key, line = "", 1

    def note(path: KeyPath) -> KeyPath:
        for end in range(len(path)):
            lines.setdefault(path[: end + 1], line)
        return path

    for token in _TOKEN.findall(f"{text}\n"):
        if token == "\n" and not open_brackets:
            if key:
                table = note(_table_path(key.strip(), lengths))
            value, key = None, ""
        elif token.isspace() or token.startswith("#"):
            pass
        elif token in ("]", "}") and open_brackets:
            value = open_brackets.pop()[1]
        elif token == "," and value:
            bracket, owner = open_brackets[-1]
            value = (*owner, int(value[-1]) + 1) if bracket == "[" else None
        elif token == "=":
            value, key = note((*(open_brackets[-1][1] if open_brackets else table), *_parts(key))), ""
        elif value is None:
            key += token
        elif note(value) and token in ("[", "{"):
            open_brackets.append((token, value))
            value = (*value, 0) if token == "[" else None
        line += token.count("\n")
    return lines


def _table_path(header: str, lengths: Counter[KeyPath]) -> KeyPath:
    """Of "[a.b]" or "[[a.b]]". Where `a` is an array, its latest table is meant."""
    *parents, name = _parts(header.strip("[]"))
    path: KeyPath = ()
    for part in parents:
        path = (*path, part)
        path = (*path, lengths[path] - 1) if lengths[path] else path
    path = (*path, name)
    if not header.startswith("[["):
        return path
    lengths[path] += 1
    return (*path, lengths[path] - 1)


def _parts(key: str) -> list[str]:
    parts, nested = [], tomllib.loads(f"{key} = 0")
    while nested:
        ((part, nested),) = nested.items()
        parts.append(part)
    return parts
