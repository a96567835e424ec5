"""The files that a model names, and the rules for which of them it may have.

A model comes from a stranger, and whatever it reads may end up in a bake that is published. So:

- No URL or network path is opened, and only regular files are.
- An image may lie anywhere, since nothing is taken from a file that doesn't decode as one.
- A buffer's bytes are taken as they are, so it must be named like one. Outside the model's folder it must
  also be exactly as long as the model says.
"""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.files import read_file, relative_name
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.animation.rig import Rig
from trompe.models.images import OpenedImage, open_image
from trompe.models.limits import check_texture_size
from trompe.models.mesh import Mesh
from trompe.models.options import LoadOptions
from trompe.models.report import ModelReport, Search
from trompe.models.search import Finder
from trompe.models.selection import Node, select_nodes
from trompe.models.texture_names import maps_named_after, slot_of

BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")


class Sources:
    """Finds and reads files for the model at `path`, and holds its options and its report.

    also: more folders, which are searched last.
    files: all that were read, the model first.
    """

    def __init__(self, path: Path, options: LoadOptions | None = None, also: Sequence[Path] = ()) -> None:
        self.path = path
        self.options = options or LoadOptions()
        self.report = ModelReport()
        self.files = {path.absolute(): None}
        self._finder = Finder(path, also)
        self._answers: dict[tuple[str, str, Path], list[Path]] = {}
        self._pixel_count = 0
        self._decoded: dict[Path, Bytes] = {}

    def select_nodes(self, nodes: list[Node]) -> list[bool]:
        """Whether to draw each of the file's nodes, by these options. The report gets them all."""
        return select_nodes(nodes, self.options.nodes, self.report, self.options.level)

    def read(self, path: Path) -> bytes:
        data = read_file(path)
        self.files[path.absolute()] = None
        self.report.digests[path.absolute()] = hashlib.sha256(data).hexdigest()
        return data

    def relative(self, path: Path) -> str:
        return relative_name(path, self.path.parent)

    def find(self, name: str, folder: Path | None = None) -> Path | None:
        """The regular file that `name` means, from `folder` or else the model's."""
        return next(iter(self.search("file", name, folder)), None)

    def require(self, name: str, kind: str, folder: Path | None = None) -> Path:
        """A "texture" may have been converted or renamed."""
        if found := self.search("image" if kind == "texture" else "file", name, folder):
            return found[0]
        other_way = ", or name another with the textures option" if kind == "texture" else ""
        raise TrompeError(f"its {kind} '{name}' is missing; put the file beside the model{other_way}")

    def find_chosen(self, path: Path) -> Path:
        """An image that the user names, from the working folder or else from the model's."""
        if found := path if path.is_file() else self.find(str(path)):
            return found
        raise TrompeError(f"the texture {path} was chosen, but there is no such file; check the path")

    def find_named_after(self, material: str) -> dict[str, Path]:
        """By slot."""
        return {slot_of(path.name) or "color": path for path in self.search("material", material)}

    def has_images_near(self) -> bool:
        return bool(self._finder.images)

    def search(self, kind: str, name: str, folder: Path | None = None) -> list[Path]:
        """Every search goes through here, so that it is made once, and can be made again later."""
        folder = folder or self.path.parent
        if (kind, name, folder) not in self._answers:
            found: Iterable[Path | None]
            if kind == "material":
                found = maps_named_after(name, self.path, self._finder.images).values()
            else:
                found = [(self._finder.image if kind == "image" else self._finder.file)(name, folder)]
            paths = self._answers[kind, name, folder] = list(filter(None, found))
            self.report.searches.append(
                Search(kind, name, self.relative(folder), tuple(map(self.relative, paths)))
            )
        return self._answers[kind, name, folder]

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

    def image(self, path: Path, name: str | None = None) -> Bytes:
        """(h, w, 4) uint8: the same array each time for one file."""
        if path not in self._decoded:
            self._decoded[path] = self.open_image(self.read(path), f"texture '{name or path.name}'").decode()
        return self._decoded[path]


def would_find_the_same(model: Path, searches: Iterable[Search]) -> bool:
    """Whether reading `model` now would open the same files as when it made these `searches`."""
    sources = Sources(model)
    return all(
        list(map(sources.relative, sources.search(kind, name, model.parent / folder))) == list(found)
        for kind, name, folder, found in searches
    )


class ReadResult(NamedTuple):
    """Tidied meshes with +Y up. `up` is the axis that was up in the file."""

    meshes: list[Mesh]
    up: str = "y"
    undrawn: Floats = np.zeros((0, 3))
    rig: Rig | None = None
