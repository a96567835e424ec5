"""A scene file as nested sections. Whatever is wrong in one is reported with its line.

`tomllib` does not give line numbers, so `key_lines` finds them.
"""

import inspect
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from trompe.errors import TrompeError, printable
from trompe.files import parsing, read_file
from trompe.models.load import SUFFIXES
from trompe.models.options import local_path
from trompe.spelling import quoted, suggestion
from trompe.text import decode_text, parse_toml

# It rises only if a key changes its meaning. Files of every earlier version must still give their scene.
FORMAT_VERSION = 1

# Long lists belong in tables, which are read far faster.
MAX_SCENE_BYTES = 4 * 2**20

T = TypeVar("T")

# Each argument's annotation, by its name.
Parameters = Mapping[str, Any]

_KINDS: dict[str, set[type]] = {"true or false": {bool}, "a number": {int, float}, "text in quotes": {str}}
_MAX_NESTING = 4

# TOML gives a key to the header above it, which surprises those who add one of these at the end.
_TOP_KEYS = ("version", "background")

# The way to a value from the top of the document: keys, and places in arrays.
KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^\\"])*"'''
    r"""|'''.*?'{3,5}|'[^']*'|#[^\n]*|[\[\]{}=,\n]|[^\[\]{}=,\n"'#]+""",
    re.DOTALL,
)


class Document:
    """sources: this file, and all that have been read for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sources = {path.absolute(): None}
        if path.suffix.lower() in SUFFIXES:
            raise TrompeError(
                f"{path}: this is a model, and a scene file is needed; "
                f'write a .toml with the lines [[model]] and model = "{path.name}", or try `trompe view`'
            )
        way_out = "move long lists to a table"
        with parsing(path, if_too_large=way_out):
            self._text = decode_text(read_file(path, limit=MAX_SCENE_BYTES, if_too_large=way_out))
            self.values = parse_toml(self._text)

    def line_of(self, keys: KeyPath) -> int:
        """The value's line. For a missing value, that of the nearest table above it."""
        return self._lines.get(keys) or (self.line_of(keys[:-1]) if keys else 1)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return key_lines(self._text)


class LocatedError(TrompeError):
    """It already says where in the scene file it is."""


@cache
def parameters_of(function: Callable[..., Any], *without: str) -> Parameters:
    """A section's keys are the arguments of what it describes, so that options are listed once."""
    parameters: dict[str, Any] = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD and name not in without:
            parameters |= get_type_hints(get_args(parameter.annotation)[0])
        else:
            parameters[name] = parameter.annotation
    return {name: annotation for name, annotation in parameters.items() if name not in ("self", *without)}


@dataclass(frozen=True, eq=False)
class Section:
    """One table of a scene file."""

    document: Document
    keys: KeyPath
    values: dict[str, Any]

    def __contains__(self, key: str) -> bool:
        return key in self.values

    @property
    def title(self) -> str:
        """Its header, such as [[scatter]]."""
        name = ".".join(key for key in self.keys if isinstance(key, str))
        return f"[[{name}]]" if self.keys and isinstance(self.keys[-1], int) else name and f"[{name}]"

    @property
    def line(self) -> int:
        return self.document.line_of(self.keys)

    def remark(self, key: str | None, message: str) -> str:
        """`message`, after the line of `key`. Without that key, after the section's line."""
        line = self.line if key is None else self.document.line_of((*self.keys, key))
        return printable(f"{self.document.path}: line {line}{self.title and f', in {self.title}'}: {message}")

    def error(self, key: str | None, message: str) -> TrompeError:
        return LocatedError(self.remark(key, message))

    @contextmanager
    def blaming(self, key: str | None = None) -> Iterator[None]:
        """An error raised within gets the line of `key`, or else of the first key that it mentions."""
        try:
            yield
        except LocatedError:
            raise
        except TrompeError as error:
            mentioned = (word for word in re.findall(r"\w+", str(error)) if word in self.values)
            raise self.error(key or next(mentioned, None), str(error)) from error

    def allow(self, *groups: Iterable[str]) -> None:
        """Refuse any other key."""
        allowed = [key for group in groups for key in group]
        for key in self.values:
            if key not in allowed and key in _TOP_KEYS:
                raise self.error(
                    key, f"{key} belongs at the top of the file; move it above the first [header]"
                )
            if key not in allowed:
                raise self.error(key, f"unknown key {quoted(key)}; {suggestion(key, allowed)}")

    def require(self, key: str, example: str) -> None:
        if key not in self:
            raise self.error(None, f"{key} is missing; add it, as in {key} = {example}")

    def exclusive(self, *keys: str, because: str) -> None:
        if len(given := [key for key in self.values if key in keys]) > 1:
            raise self.error(given[1], f"{given[0]} and {given[1]} both say {because}; give one of them")

    def get(self, key: str, check: Callable[..., T], *limits: Any) -> T | None:
        """`check(key, value, *limits)`, for a function such as those in arguments.py."""
        if key not in self:
            return None
        with self.blaming(key):
            return check(key, self.plain(key), *limits)

    def plain(self, key: str, annotation: Any = Any) -> Any:
        """The value, checked against `annotation`. By default it may be text, a number or lists of them."""
        value = self.values[key]
        annotated = set(get_args(annotation) or (annotation,)) - {NoneType}
        if isinstance(value, dict) and any(get_origin(each) is Mapping for each in annotated):
            return value
        for kind, types in _KINDS.items():
            if annotated <= types and get_origin(annotation) is not tuple:
                if type(value) not in types:
                    raise self.error(key, f"{key} must be {kind}, not {quoted(value)}")
                return value
        # An option that takes arrays may be a switch for each item.
        if not _is_plain(value, (int, float, str) if annotation is Any else (int, float, str, bool)):
            raise self.error(key, f"{key} must be a number, text or a list of them, not {quoted(value)}")
        return value

    def text(self, key: str) -> str | None:
        return str(self.plain(key, str)) if key in self else None

    def switch(self, key: str, default: bool) -> bool:
        return bool(self.plain(key, bool)) if key in self else default

    def arguments(self, parameters: Parameters) -> dict[str, Any]:
        """The `parameters` that the section gives. Text becomes a path where the parameter takes one."""
        given = {key: self.plain(key, parameters[key]) for key in self.values if key in parameters}
        return given | {key: self.files(key) for key in given if "PathLike" in str(parameters[key])}

    def build(self, function: Callable[..., T]) -> T:
        """For a section that is nothing but the arguments of `function`."""
        parameters = parameters_of(function)
        self.allow(parameters)
        with self.blaming():
            return function(**self.arguments(parameters))

    def file(self, key: str) -> Path:
        return self.path(key, self.plain(key, str))

    def files(self, key: str) -> Any:
        """Its value, with a path for each name."""
        if isinstance(value := self.plain(key), list):
            return [self.path(key, item) if isinstance(item, str) else item for item in value]
        return self.path(key, value) if isinstance(value, str) else value

    def child(self, key: str) -> "Section":
        """It is empty if there is no such key."""
        if not isinstance(values := self.values.get(key, {}), dict):
            name = ".".join(part for part in (*self.keys, key) if isinstance(part, str))
            raise self.error(key, f"{key} must be one table of keys; head it [{name}], in single brackets")
        return Section(self.document, (*self.keys, key), values)

    def children(self, key: str) -> list["Section"]:
        """Those under `[[key]]`, or the one under `[key]`."""
        values = self.values.get(key, [])
        if isinstance(values, dict):
            return [self.child(key)]
        if not isinstance(values, list) or not all(isinstance(each, dict) for each in values):
            raise self.error(key, f"{key} must be tables of keys; head each with its name in double brackets")
        return [Section(self.document, (*self.keys, key, index), each) for index, each in enumerate(values)]

    def path(self, key: str, name: str) -> Path:
        """Names are relative to the scene file."""
        with self.blaming(key):
            path = local_path(name, self.document.path.parent)
        try:
            if not name.strip() or not path.exists():
                others = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
                similar = [other for other in others if other.lower().endswith(path.suffix.lower())]
                way_out = (
                    suggestion(path.name, similar) if similar else "name it from the scene file's folder"
                )
                raise self.error(key, f"{path}: no such file; {way_out}")
        except OSError as error:
            raise self.error(key, f"{quoted(name)}: cannot read it: {error.strerror}") from error
        self.document.sources[path.absolute()] = None
        return path


def _is_plain(value: Any, types: tuple[type, ...], depth: int = 0) -> bool:
    if isinstance(value, list):
        return depth < _MAX_NESTING and all(_is_plain(item, types, depth + 1) for item in value)
    return type(value) in types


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
