"""The files that a model names, and the rules for which of them it may have.

A model comes from a stranger, and whatever it reads may end up in a bake that is published. So:

- No URL or network path is opened, and only regular files are.
- An image may lie anywhere, since nothing is taken from a file that doesn't decode as one.
- A buffer's bytes are taken as they are, so it must be named like one. Outside the model's folder it must
  also be exactly as long as the model says.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.geometry.arrays import Bytes
from trompe.models.choices import Choices
from trompe.models.images import OpenedImage, open_image
from trompe.models.limits import check_texture_size
from trompe.models.report import ModelReport, Search

BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")

# Where exporters and asset shops put images, relative to the model.
TEXTURE_FOLDERS = ("textures", "texture", "images", "maps", "../textures", "../materials/textures")

URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
LOCAL_FILE_URL = re.compile(r"^file:(//(localhost)?(?=/)|//(?=[a-z]:))?(/(?=[a-z]:))?", re.IGNORECASE)


class Sources:
    """Finds and reads files for the model at `path`. `files` is all that were read, the model first."""

    def __init__(self, path: Path, choices: Choices | None = None) -> None:
        self.path = path
        self.choices = choices or Choices()
        self.report = ModelReport()
        self.files = {path.absolute(): None}
        self._pixel_count = 0
        self._decoded: dict[Path, Bytes] = {}

    def read(self, path: Path) -> bytes:
        self.files[path.absolute()] = None
        data = read_file(path)
        self.report.digests[path.absolute()] = hashlib.sha256(data).hexdigest()
        return data

    def find(self, name: str, folder: Path | None = None) -> Path | None:
        """The regular file that `name` means, from `folder` or else the model's.

        Names are often paths on the artist's own drive. So ever shorter ends of the path are tried, and then
        the usual texture folders, each in any letter case.
        """
        name = LOCAL_FILE_URL.sub("", name.replace("\\", "/"))
        if URL.match(name):
            raise TrompeError(f"it names the URL {name}, and none is fetched; download it and name the copy")
        folders = dict.fromkeys([folder or self.path.parent, self.path.parent])
        candidates = (path for start in folders for path in self._candidates(name, start))
        found = next((path for path in candidates if path and os.path.isfile(path)), None)  # noqa: PTH113
        self._record("file", name, folder, [found] if found else [])
        return found

    def require(self, name: str, kind: str, folder: Path | None = None) -> Path:
        if (path := self.find(name, folder)) is None:
            raise TrompeError(f"its {kind} '{name}' is missing; put the file beside the model")
        return path

    def read_buffer(self, name: str, length: int) -> bytes:
        path = self.require(name, "buffer")
        real = path.resolve()
        nearby = any(map(real.is_relative_to, (self.path.parent.resolve(), self.path.resolve().parent)))
        if (path if nearby else real).suffix.lower() not in BUFFER_SUFFIXES:
            raise TrompeError(
                f"its buffer '{name}' is not a .bin file, so it is not read; rename it if it is one"
            )
        if not nearby and not 0 <= real.stat().st_size - length < 4:
            raise TrompeError(
                f"its buffer '{name}' is outside the model's folder and not the stated size, so it is not "
                "read; put it beside the model"
            )
        return self.read(path)

    def open_image(self, data: bytes, label: str) -> OpenedImage:
        """Count an image against the model's limit, without decoding it."""
        image = open_image(data, label)
        self._pixel_count += image.width * image.height
        check_texture_size(self._pixel_count)
        return image

    def read_image(self, name: str, folder: Path | None = None) -> Bytes:
        """(h, w, 4) uint8: the same array each time that one file is named."""
        path = self.require(name, "texture", folder)
        if path not in self._decoded:
            self._decoded[path] = self.open_image(self.read(path), f"texture '{name}'").decode()
        return self._decoded[path]

    def _record(self, kind: str, name: str, folder: Path | None, found: list[Path]) -> None:
        home = self.path.parent
        start, *paths = (
            (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()
            for path in (folder or home, *found)
        )
        self.report.searches.append(Search(kind, name, start, tuple(paths)))

    def _candidates(self, name: str, folder: Path) -> Iterator[Path | None]:
        if not name.startswith("//"):  # On Windows, even looking at //host/share calls the host.
            yield folder / name
        parts = PurePosixPath(name.lstrip("/")).parts
        for start in range(len(parts)):
            yield _in_any_case(folder, parts[start:])
        for textures in (*TEXTURE_FOLDERS, f"{self.path.stem}.fbm"):
            yield _in_any_case(folder, (*textures.split("/"), *parts[-1:]))


def would_find_the_same(model: Path, searches: Iterable[Search]) -> bool:
    """Whether reading `model` now would open the same files as when it made these `searches`."""
    sources = Sources(model)
    for search in searches:
        sources.find(search.name, model.parent / search.folder)
        if sources.report.searches[-1].found != tuple(search.found):
            return False
    return True


def _in_any_case(path: Path, parts: tuple[str, ...]) -> Path | None:
    for part in parts:
        try:
            names = ["..", *sorted(entry.name for entry in path.iterdir())]
        except OSError:
            return None
        matches = [name for name in names if _folded(name) == _folded(part)]
        if not matches:
            return None
        path /= part if part in matches else matches[0]
    return path


def _folded(name: str) -> str:
    """macOS stores accents and Hangul decomposed, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()
