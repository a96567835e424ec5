"""A model's own settings, in a TOML file beside it: oak.fbx.toml for oak.fbx.

Its keys are the options of `load_model`, and its `[bake]` table holds those of `bake`.
"""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from trompe.errors import TrompeError
from trompe.files import parsing, read_file
from trompe.models.options import LoadOptions, checked_options, local_path, with_texture_paths
from trompe.spelling import nearest, quoted, suggestion
from trompe.text import decode_text, parse_toml

MAX_SIDECAR_BYTES = 2**20

# TOML gives a key to the header above it, which surprises those who add one at the end.
_AT_THE_TOP = "at the top; move it above the first [header]"

_NUMBER = "a number", (int, float)
_TEXT = "text in quotes", (str,)
_SWITCH = "true or false", (bool,)

# For each key, what it must be and the types that allow.
LOAD_KEYS: dict[str, tuple[str, tuple[type, ...]]] = {
    "up": _TEXT,
    "scale": _NUMBER,
    "nodes": ("a name, or a list of names", (str, list)),
    "textures": ("a file's name, or a table by material", (str, dict)),
    "alpha": ("a mode, or a table by material", (str, dict)),
    "vertex_colors": _SWITCH,
    "diffuse_transmission": ("a number, or a table by material", (int, float, dict)),
    "animation": _TEXT,
    "time": _NUMBER,
    "bake": ("a table, headed [bake]", (dict,)),
}
BAKE_KEYS: dict[str, tuple[str, tuple[type, ...]]] = {
    "animations": ("a name, or a list of names", (str, list)),
    "loop": ("true or false, or a table by clip", (bool, dict)),
    "poses": ("a number, or a table by clip", (int, dict)),
    "layout": _TEXT,
    "views": _NUMBER,
    "resolution": ("a number, or [width, height]", (int, float, list)),
    "elevation": ("[low, high]", (list,)),
    "budget": ('a size such as "4MB"', (int, float, str)),
    "max_error": _NUMBER,
    "compression": _TEXT,
    "samples": _NUMBER,
    "bake_lighting": _SWITCH,
}


class Sidecar(NamedTuple):
    """digest: the SHA-256 of the bytes that were read."""

    path: Path
    digest: str
    load_options: LoadOptions
    bake_options: dict[str, Any]


def sidecar_path(model: Path) -> Path:
    return model.parent / f"{model.name}.toml"


def read_sidecar(model: Path) -> Sidecar | None:
    """None if the model has none."""
    path = sidecar_path(model)
    return _read(path) if os.path.lexists(path) else None


def misnamed_sidecars(model: Path) -> Iterator[Path]:
    """Files that hold settings under nearly the right name. Notepad adds .txt, and hides it."""
    for name in (f"{model.stem}.toml", f"{model.name}.toml.txt", f"{model.stem}{model.suffix.lower()}.toml"):
        # It may well be something else, such as a scene file.
        with suppress(TrompeError):
            yield _read(model.parent / name).path


def _read(path: Path) -> Sidecar:
    way_out = "it should hold only a few settings"
    is_empty = os.path.isfile(path) and not path.stat().st_size  # noqa: PTH113
    data = b"" if is_empty else read_file(path, limit=MAX_SIDECAR_BYTES, if_too_large=way_out)
    with parsing(path, if_too_large=way_out):
        values = parse_toml(decode_text(data))
        _check_keys(values, LOAD_KEYS, BAKE_KEYS, "under [bake]; move it below that header")
        bake_options = values.pop("bake", {})
        _check_keys(bake_options, BAKE_KEYS, LOAD_KEYS, _AT_THE_TOP)
        for table in (values.get("textures"), values.get("alpha")):
            if isinstance(table, dict) and (strays := table.keys() & LOAD_KEYS):
                raise TrompeError(f"{min(strays)} belongs {_AT_THE_TOP}")
        options = with_texture_paths(values, lambda name: local_path(name, path.absolute().parent))
        return Sidecar(path, hashlib.sha256(data).hexdigest(), checked_options(**options), bake_options)


def _check_keys(
    values: Mapping[str, Any],
    keys: Mapping[str, tuple[str, tuple[type, ...]]],
    other_keys: Mapping[str, Any],
    where_others_belong: str,
) -> None:
    for key, value in values.items():
        if key in other_keys:
            raise TrompeError(f"{key} belongs {where_others_belong}")
        if key not in keys:
            likely = [*keys, *other_keys] if nearest(key, other_keys) else keys
            raise TrompeError(f"unknown key {quoted(key)}; {suggestion(key, likely)}")
        kind, types = keys[key]
        if type(value) not in types:
            raise TrompeError(f"{key} must be {kind}, not {quoted(value)}")
