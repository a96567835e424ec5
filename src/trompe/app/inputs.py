"""Reading the models that commands are given, and choosing the options to read and bake them with."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar, cast

from trompe.errors import TrompeError, prefixed
from trompe.impostors.bake import bake
from trompe.impostors.baking.options import BakeOptions
from trompe.impostors.impostor import Impostor
from trompe.impostors.storage.extension import is_impostor_file
from trompe.models.load import load_model
from trompe.models.model import Model
from trompe.models.options import local_path, with_texture_paths
from trompe.models.sidecar import sidecar_path

T = TypeVar("T")

_VERSION = version("trompe")


def refuse_impostor(path: Path) -> None:
    """An impostor's file is valid glTF too, so it would load without complaint, as a few crossed cards."""
    if is_impostor_file(path):
        raise TrompeError(f"{path}: this is already an impostor; name the model that it was baked from")


def open_model(path: Path, load_options: Mapping[str, Any], impostor: Impostor | None = None) -> Model:
    """load_options: keywords of `load_model`. impostor: one that the model is to match."""
    refuse_impostor(path)
    return load_model(path, **(options_of_bake(impostor, path) | dict(load_options)))


def source_options(path: Path, load_options: Mapping[str, Any]) -> dict[str, Any]:
    """What an impostor records of how its model was read. Its paths are relative, for privacy."""

    def relative(name: str) -> str:
        # Windows has no relative path to another drive.
        with suppress(ValueError):
            name = os.path.relpath(name, path.parent) if Path(name).is_absolute() else name
        return Path(name).as_posix()

    return _in_utf8({"file": path.name, **with_texture_paths(load_options, relative)}) if load_options else {}


def _in_utf8(value: T) -> T:
    """A glTF's JSON must be valid UTF-8, which a file name may not be."""
    return cast(T, json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")))


def options_of_bake(impostor: Impostor | None, path: Path) -> dict[str, Any]:
    """The keywords of `load_model` that `impostor` records. Another file, maybe in other units, gets none."""
    if impostor is None or impostor.source_options.get("file") != _in_utf8(path.name):
        return {}
    known = signature(load_model).parameters.keys() - {"path"}
    options = {name: value for name, value in impostor.source_options.items() if name in known}
    return with_texture_paths(options, lambda name: local_path(name, path.absolute().parent))


def bake_options(model: Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `bake`: those that are `given`, over the model's own."""
    options = {**model.bake_options, **given}
    if model.bake_options.keys() - given.keys():
        check_bake_options(given)
        with prefixed(f"in [bake] of {sidecar_path(model.sources[0]).name}"):
            check_bake_options(options)
    return options


def check_bake_options(options: Mapping[str, Any]) -> None:
    values = {**(bake.__kwdefaults__ or {}), **options}
    BakeOptions.checked(**{name: values[name] for name in signature(BakeOptions.checked).parameters})


def bake_digest(sources: Iterable[str], options: Mapping[str, Any]) -> str:
    """64 hex digits, which change with a byte of any source, with an option, or with trompe's version.

    sources: the digest of each of `Model.sources`, as it was read. Their names and dates do not count.
    options: those of `load_model` and `bake`, as plain values. One that is None is as good as left out.
    """
    given = {name: value for name, value in options.items() if value is not None}
    causes = [_VERSION, given, list(sources)]
    return hashlib.sha256(json.dumps(causes, sort_keys=True).encode()).hexdigest()
