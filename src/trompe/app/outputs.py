"""Deciding where results go, and refusing a bad place before any work is spent on it."""

import mmap
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from trompe.errors import TrompeError
from trompe.files import SIGNATURE, partial_file, refuse_to_overwrite, writing
from trompe.models.glb import CHUNK_HEADER, HEADER, MAGIC


def is_signed(path: Path, signature: str = SIGNATURE) -> bool:
    """Whether its metadata says that trompe wrote it. Editors put their own name there when they save."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data)
        # Only a model's JSON counts, since one of its textures may be a picture that trompe drew.
        if data[:4] == MAGIC and end > (start := HEADER.size + CHUNK_HEADER.size):
            end = start + CHUNK_HEADER.unpack_from(data, HEADER.size)[0]
        return data.find(signature.encode(), 0, end) >= 0


def require_writable(path: Path, inputs: Iterable[Path] = (), *, replaces: Callable[[Path], bool]) -> None:
    """Raise unless a file can be put at `path` with no loss. Nothing is left behind.

    replaces: whether a file that is already there is an earlier result. Any other is the user's, and is kept.
    """
    with writing(path):
        if path.exists() and not path.is_file():
            raise TrompeError(f"{path}: a folder or a device is in the way; choose another output")
        # Missing folders are made later, so the nearest that exists is the one to try.
        with partial_file(next(parent for parent in path.absolute().parents if os.path.lexists(parent))):
            pass
        # Unlike Path.exists, this takes any name. Inputs that are not there are reported when they are read.
        refuse_to_overwrite(path, filter(os.path.exists, inputs))
        if path.exists() and path.stat().st_size and not replaces(path):
            raise TrompeError(
                f"{path}: this would be replaced, and it is not an earlier result of this command; "
                "move or delete it, or choose another output"
            )


def names_a_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or not Path(output).suffix or os.path.isdir(output)  # noqa: PTH112


def identity(path: Path) -> str:
    """The same for every spelling of one place. Outside Linux, file systems usually ignore case."""
    real = os.path.realpath(path)
    return real if sys.platform == "linux" else real.casefold()
