"""Deciding where results go, and refusing a bad place before any work is spent on it."""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from trompe.errors import TrompeError
from trompe.files import refuse_to_overwrite


def require_writable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise unless a file can be put at `path` without harm to `inputs`. Nothing is left behind."""
    try:
        if path.exists() and not path.is_file():
            raise TrompeError(f"{path}: a folder or a device is in the way; choose another output")
        # Missing folders are made later, so the nearest that exists is the one to try.
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TrompeError(f"{path}: cannot write it: {error.strerror}; choose another output") from error
    # Unlike Path.exists, this takes any name. Inputs that are not there are reported when they are read.
    refuse_to_overwrite(path, filter(os.path.exists, inputs))


def names_a_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or not Path(output).suffix or os.path.isdir(output)  # noqa: PTH112


def identity(path: Path) -> str:
    """The same for every spelling of one place. Only Linux's usual file systems tell Oak from oak."""
    real = os.path.realpath(path)
    return real if sys.platform == "linux" else real.casefold()
