"""The user's cache of the impostors that scene files have baked."""

import os
from contextlib import suppress
from pathlib import Path

from trompe.app.library.plan import IMPOSTOR_SUFFIX
from trompe.errors import TrompeError
from trompe.files import cache_folder, write_file
from trompe.impostors.impostor import Impostor, encode_impostor
from trompe.impostors.load import load_impostor

# Past this, the cached bakes that have gone unused for longest are removed. Each is a few megabytes.
MAX_CACHE_BYTES = 2 * 2**30


def _cache_path(digest: str) -> Path:
    return cache_folder() / "impostors" / f"{digest}{IMPOSTOR_SUFFIX}"


def cached_impostor(digest: str) -> Impostor | None:
    """An earlier bake with this `bake_digest`. None if there is none, or if it is damaged."""
    path = _cache_path(digest)
    try:
        impostor = load_impostor(path)
    except TrompeError:
        return None
    with suppress(OSError):
        os.utime(path)
    return impostor


def keep_impostor(digest: str, impostor: Impostor) -> None:
    # Unlike `save`, this replaces a damaged file.
    write_file(_cache_path(digest), encode_impostor(impostor))
    # Another process may be trimming it too.
    with suppress(OSError):
        _trim_cache(_cache_path(digest).parent)


def _trim_cache(folder: Path) -> None:
    # Only names that are digests, in case the folder holds files of the user's.
    kept = {path: path.stat() for path in folder.glob("[0-9a-f]" * 64 + IMPOSTOR_SUFFIX)}
    excess = sum(status.st_size for status in kept.values()) - MAX_CACHE_BYTES
    for path in sorted(kept, key=lambda path: kept[path].st_mtime)[:-1]:
        if excess > 0:
            path.unlink()
            excess -= kept[path].st_size
