"""Reading and writing whole files, with errors that name them. Writes are all or nothing."""

import errno
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from trompe.errors import TrompeError, printable

PathLike = str | os.PathLike[str]

# GLB counts its length in 32 bits, and no other format that we read is used for more.
MAX_FILE_BYTES = 2**32

GIT_LFS_POINTER = b"version https://git-lfs"
PARTIAL_NAME = ".trompe-{}.partial"

# In the metadata of what trompe writes, so that a command can tell an earlier result from a user's file.
SIGNATURE = "Made by trompe"


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TrompeError(f"path must be the name of a file, not {type(path).__name__}")
    return Path(path)


def cache_folder() -> Path:
    """Where things that can be made or fetched again are kept."""
    return Path(os.environ.get("TROMPE_CACHE") or user_cache_path("trompe", appauthor=False))


def read_file(path: Path, *, limit: int = MAX_FILE_BYTES, if_too_large: str = "simplify it") -> bytes:
    """The bytes of a regular, non-empty file. One of more than `limit` bytes is refused unread."""
    try:
        if not path.exists():
            raise TrompeError(f"{path}: no such file; check the path")
        if not path.is_file():
            raise TrompeError(f"{path}: not a file; name a file, not a folder or a device")
        size = path.stat().st_size
        if size == 0:
            raise TrompeError(f"{path}: the file is empty; export or copy it again")
        if size > limit:
            raise TrompeError(f"{path}: {_size(size)} is past the limit of {_size(limit)}; {if_too_large}")
        data = path.read_bytes()
    except OSError as error:
        hint = "; if it is open in another program, close it there" if _may_be_open_elsewhere(error) else ""
        raise TrompeError(f"{path}: cannot read it: {error.strerror}{hint}") from error
    if data.startswith(GIT_LFS_POINTER):
        raise TrompeError(f"{path}: this is a Git LFS pointer, not the file; run `git lfs pull`")
    return data


def _size(count: int) -> str:
    return f"{count / 2**30:.4g} GiB" if count >= 2**30 else f"{count / 2**20:.4g} MiB"


@contextmanager
def parsing(path: Path, *, if_too_large: str) -> Iterator[None]:
    """Errors within come out as one line that starts with `path`."""
    try:
        yield
    except TrompeError as error:
        raise TrompeError(printable(f"{path}: {str(error).removeprefix(f'{path}: ')}")) from error
    except MemoryError as error:
        raise TrompeError(f"{path}: out of memory while reading it; {if_too_large}") from error


def write_file(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a failure or a kill leaves the earlier file whole."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_partials_once(path.parent.absolute())
        while True:
            with partial_file(path.parent) as partial:
                with partial.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                try:
                    partial.replace(path)
                    return
                except FileNotFoundError:
                    # If another run has just cleared the folder of partial files, this one is written again.
                    if partial.exists():
                        raise


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """The system's errors within come out as one line that starts with `path`."""
    try:
        yield
    except OSError as error:
        way_out = "choose another output"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            way_out = "free some space, or choose another disk"
        elif _may_be_open_elsewhere(error) and str(path) in (error.filename, error.filename2):
            way_out = "it is open in another program, or read-only; close it there and try again"
        raise TrompeError(f"{path}: cannot write it: {error.strerror}; {way_out}") from error


def _may_be_open_elsewhere(error: OSError) -> bool:
    """Windows locks a file while it is open, and reports that as a lack of permission."""
    return sys.platform == "win32" and isinstance(error, PermissionError)


@contextmanager
def partial_file(folder: Path) -> Iterator[Path]:
    """A new, empty file. On Windows, `tempfile` would try an unwritable folder two billion times."""
    partial = folder / PARTIAL_NAME.format(secrets.token_hex(6))
    partial.touch(exist_ok=False)
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path) -> None:
    """Delete what `write_file` left when it was killed."""
    for partial in folder.glob(PARTIAL_NAME.format("*")):
        with suppress(OSError):
            partial.unlink()


# Listing a folder for each of its frames would take the square of their number.
_remove_partials_once = cache(remove_partials)


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Raise if `output` is one of `inputs` under any name."""
    if output.exists() and any(source.exists() and output.samefile(source) for source in inputs):
        raise TrompeError(f"{output}: this is an input, and would be overwritten; choose another output")


def relative_name(path: Path, folder: Path) -> str:
    """`path` from `folder`, with forward slashes. A path that does not start with `folder` stays whole."""
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
