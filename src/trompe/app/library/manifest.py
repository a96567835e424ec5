"""What a library's earlier runs baked, so that the next does only what has changed.

Each impostor has a small file of its own, written after it and its pictures. So a run that is killed at any
moment has recorded only what is whole. Paths in it are relative, so the folders can be moved or cloned.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import msgspec

from trompe.app.library.job import Baked, BakeRequest, Summary
from trompe.app.library.plan import Task
from trompe.errors import TrompeError
from trompe.files import read_file, relative_name, write_file
from trompe.models.report import Search
from trompe.models.sidecar import sidecar_path
from trompe.models.sources import would_find_the_same

FOLDER = "bake-report"


@dataclass(frozen=True)
class Entry:
    """sources: all that the model read but itself, from its folder. searches: how it found them."""

    sources: list[str]
    searches: list[Search]
    digest: str
    impostor_digest: str
    pictures: list[str]
    summary: Summary


class Manifest:
    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / FOLDER
        # A pack's models often share a few large textures.
        self._digest_of = cache(file_digest)

    def lookup(self, task: Task, request: BakeRequest) -> Summary | None:
        """The earlier bake, if doing it again would give the same and all its files are there."""
        request = request.of(task)
        try:
            entry = msgspec.convert(json.loads(read_file(self._entry(task))), Entry, str_keys=True)
            sources = (task.model, *(task.model.parent / name for name in entry.sources))
            digests = (self._digest_of(Path(os.path.realpath(path))) for path in sources)
            is_current = (
                (entry.summary.scores or not request.checked)
                and all(self.picture(task, name).is_file() for name in entry.pictures)
                and (sidecar_path(task.model) in sources or not os.path.lexists(sidecar_path(task.model)))
                and entry.digest == request.digest(task.model, digests)
                and would_find_the_same(task.model, entry.searches)
                and (task.is_trial or entry.impostor_digest == file_digest(task.output))
            )
        except (TrompeError, ValueError, OSError):
            return None
        return entry.summary if is_current else None

    def record(self, task: Task, baked: Baked) -> None:
        pictures = {} if task.is_trial else baked.pictures
        entry = Entry(
            sources=baked.sources,
            searches=baked.searches,
            digest=baked.digest,
            impostor_digest=hashlib.sha256(baked.file).hexdigest(),
            pictures=list(pictures),
            summary=baked.summary,
        )
        for name, picture in pictures.items():
            write_file(self.picture(task, name), picture)
        # Unlike msgspec's, this encoder takes file names that are not UTF-8.
        write_file(self._entry(task), json.dumps(asdict(entry), indent=1).encode())

    def picture(self, task: Task, name: str) -> Path:
        return self._entry(task).with_suffix(f".{name}.jpg")

    def _entry(self, task: Task) -> Path:
        name = os.fsencode(relative_name(task.output.absolute(), self.root.absolute()))
        trial = f"-{task.budget:.0f}" if task.is_trial else ""
        return self.folder / f"{hashlib.sha256(name).hexdigest()[:16]}{trial}.json"


def file_digest(path: Path) -> str:
    if not path.is_file():
        raise TrompeError(f"{path}: no such file; check the path")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise TrompeError(f"{path}: cannot read it: {error.strerror}") from error
