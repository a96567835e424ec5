"""Impostors that scene files have had baked, kept under the digest of what they were baked from."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from trompe.errors import TrompeError
from trompe.impostors.file import load_impostor
from trompe.impostors.impostor import Impostor

# Past this, those that have gone unused for longest are removed. A default bake is a few megabytes.
MAX_CACHE_BYTES = 2 * 2**30

_SUFFIX = ".impostor.glb"


def cache_folder() -> Path:
    return Path(os.environ.get("TROMPE_CACHE") or user_cache_path("trompe", appauthor=False)) / "impostors"


def cached_impostor(digest: str) -> Impostor | None:
    """None if there is none, or if it is damaged."""
    path = cache_folder() / f"{digest}{_SUFFIX}"
    try:
        impostor = load_impostor(path)
    except TrompeError:
        return None
    with suppress(OSError):
        os.utime(path)
    return impostor


def keep_impostor(digest: str, impostor: Impostor) -> None:
    impostor.save(cache_folder() / f"{digest}{_SUFFIX}")
    # Another process may be trimming it too.
    with suppress(OSError):
        _trim()


def _trim() -> None:
    # Only names that are digests, in case the folder holds files of the user's.
    kept = {path: path.stat() for path in cache_folder().glob("[0-9a-f]" * 64 + _SUFFIX)}
    excess = sum(status.st_size for status in kept.values()) - MAX_CACHE_BYTES
    for path in sorted(kept, key=lambda path: kept[path].st_mtime)[:-1]:
        if excess > 0:
            path.unlink()
            excess -= kept[path].st_size
