"""Reading the files that people write by hand or save from a spreadsheet."""

from contextlib import suppress
from pathlib import Path

from trompe.errors import TrompeError
from trompe.files import GIT_LFS_POINTER, read_file


def read_within(path: Path, limit: int, way_out: str) -> bytes:
    """A file of more than `limit` bytes is refused unread."""
    # `read_file` has the words for a file that cannot be looked at.
    with suppress(OSError, ValueError):
        if path.stat().st_size > limit:
            raise TrompeError(f"{path}: it is past the limit of {limit >> 20:,} MiB; {way_out}")
    data = read_file(path)
    if data.startswith(GIT_LFS_POINTER):
        raise TrompeError(f"{path}: this is a Git LFS pointer, not the file; run `git lfs pull`")
    return data
