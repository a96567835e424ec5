"""Reading and writing whole files, with errors that name them. Writes are all or nothing."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from trompe.errors import TrompeError, printable

PathLike = str | os.PathLike[str]

# GLB counts its length in 32 bits, and no other format that we read is used for more.
MAX_FILE_BYTES = 2**32

GIT_LFS_POINTER = b"version https://git-lfs"
PARTIAL_NAME = ".trompe-{}.partial"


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
        raise TrompeError(f"{path}: cannot read it: {error.strerror}") from error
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
    partial = path.parent / PARTIAL_NAME.format(secrets.token_hex(6))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise TrompeError(f"{path}: cannot write it: {error.strerror}; choose another path") from error


def remove_partials(folder: Path, *, older_than: float) -> None:
    """Delete what `write_file` left when it was killed. A newer one may be another run's, still at work."""
    with suppress(OSError):
        for partial in folder.glob(PARTIAL_NAME.format("*")):
            if partial.stat().st_mtime < older_than:
                partial.unlink()


def refuse_to_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    """Raise if `output` is one of `inputs` under any name."""
    if output.exists() and any(source.exists() and output.samefile(source) for source in inputs):
        raise TrompeError(f"{output}: this is an input, and would be overwritten; choose another output")
