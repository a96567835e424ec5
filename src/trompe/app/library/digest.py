"""Naming a bake by all that decides it, so that it need not be done twice."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from trompe.errors import TrompeError

_VERSION = version("trompe")


def bake_digest(sources: Iterable[str], options: Mapping[str, Any]) -> str:
    """64 hex digits, which change with a byte of any source, with an option, or with trompe's version.

    sources: the digest of each of `Model.sources`, as it was read. Their names and dates do not count.
    options: those of `load_model` and `bake`, as plain values. One that is None is as good as left out.
    """
    given = {name: value for name, value in options.items() if value is not None}
    causes = [_VERSION, given, list(sources)]
    return hashlib.sha256(json.dumps(causes, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    if not path.is_file():
        raise TrompeError(f"{path}: no such file; check the path")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise TrompeError(f"{path}: cannot read it: {error.strerror}") from error
