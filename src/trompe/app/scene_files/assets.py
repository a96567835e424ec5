"""The models that a scene file names, each read once, and their impostors, each baked once."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from trompe.app.inputs import bake_options, options_of_bake
from trompe.app.library.digest import bake_digest
from trompe.app.scene_files.cache import cached_impostor, keep_impostor
from trompe.app.scene_files.section import Section, parameters_of
from trompe.errors import TrompeError
from trompe.impostors.bake import bake
from trompe.impostors.baking.options import Progress
from trompe.impostors.impostor import Impostor
from trompe.impostors.load import load_impostor
from trompe.impostors.storage.extension import is_impostor_file
from trompe.models.load import load_model
from trompe.models.model import Model
from trompe.models.options import checked_options, local_path, with_texture_paths

# Given a label, it opens something that shows a bake's progress.
ProgressBars = Callable[[str], AbstractContextManager[Progress | None]]

# These may be tables, by the names of materials.
_NAMING_OPTIONS = ("nodes", "textures", "alpha")
_PLAIN_OPTIONS = parameters_of(load_model, "path", *_NAMING_OPTIONS)
LOAD_OPTIONS = parameters_of(load_model, "path")
BAKE_OPTIONS = parameters_of(bake, "model", "sun", "sky", "progress")


class Asset(NamedTuple):
    """`options` are those that it was loaded with."""

    path: Path
    content: Model | Impostor
    options: dict[str, Any]


class Assets:
    """`notes` gets a line if a bake cannot be kept."""

    def __init__(self, notes: list[str], progress: ProgressBars | None) -> None:
        self._notes, self._progress = notes, progress
        self._loaded: dict[tuple[Path, str], Asset] = {}
        self._baked: dict[str, Impostor] = {}

    def load(self, section: Section, key: str, impostor: Impostor | None = None) -> Asset:
        """A model or an impostor, from `key = "oak.glb"` or `key = { file = "oak.stl", up = "z" }`.

        impostor: one that the model is to match.
        """
        options = {}
        if isinstance(section.values[key], dict):
            section, key = section.child(key), "file"
            section.allow([key], LOAD_OPTIONS)
            section.require(key, '"oak.glb"')
            options = section.arguments(_PLAIN_OPTIONS)
            options |= {name: section.values[name] for name in _NAMING_OPTIONS if name in section}
            with section.blaming():
                folder = section.document.path.absolute().parent
                options = with_texture_paths(options, lambda name: local_path(name, folder))
                checked_options(**options)
        path = section.file(key)
        with section.blaming(key):
            options = options_of_bake(impostor, path) | options
        if (identity := (path.resolve(), repr(options))) not in self._loaded:
            with section.blaming(key):
                self._loaded[identity] = asset = Asset(path, _read(path, options), options)
            section.document.sources |= dict.fromkeys(asset.content.sources)
        return self._loaded[identity]

    def model(self, section: Section, key: str, impostor: Impostor | None = None) -> Model:
        asset = self.load(section, key, impostor)
        if not isinstance(asset.content, Model):
            raise section.error(key, f"{asset.path} is an impostor; name the model that it was baked from")
        return asset.content

    def impostor(self, asset: Asset, options: dict[str, Any]) -> Impostor:
        """`options` are those of `bake`, which override the model's own."""
        if isinstance(asset.content, Impostor):
            return asset.content
        options = bake_options(asset.content, options)
        digest = bake_digest(asset.content.report.digests.values(), asset.options | options)
        if digest not in self._baked:
            self._baked[digest] = cached_impostor(digest) or self._bake(asset.content, options, digest)
        return self._baked[digest]

    def _bake(self, model: Model, options: dict[str, Any], digest: str) -> Impostor:
        with self._progress(f"Baking {model.name}") if self._progress else nullcontext() as progress:
            impostor = bake(model, **options, progress=progress)
        try:
            keep_impostor(digest, impostor)
        except TrompeError as error:
            self._notes.append(f"{model.name} will be baked again next time: {error} with TROMPE_CACHE")
        return impostor


def _read(path: Path, options: dict[str, Any]) -> Model | Impostor:
    if not is_impostor_file(path):
        return load_model(path, **options)
    if options:
        raise TrompeError(f"{path}: an impostor is already turned and scaled; leave out {', '.join(options)}")
    return load_impostor(path)
