"""The models and impostors that a scene file names. Each is read once, and baked once."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trompe.app.inputs import bake_digest, bake_options, options_of_bake
from trompe.app.scene_files.bake_cache import cached_impostor, keep_impostor
from trompe.app.scene_files.document import Section, parameters_of
from trompe.errors import TrompeError
from trompe.impostors.bake import bake
from trompe.impostors.baking.options import Progress
from trompe.impostors.impostor import Impostor
from trompe.impostors.load import load_impostor
from trompe.impostors.storage.extension import is_impostor_file
from trompe.models.load import load_model
from trompe.models.model import Model
from trompe.models.options import checked_options, local_path, with_texture_paths
from trompe.trees.species import tree

# Given a label, it opens something that shows a bake's progress.
ProgressBars = Callable[[str], AbstractContextManager[Progress | None]]

# These may be tables, by the names of materials.
_NAMING_OPTIONS = ("nodes", "textures", "alpha")
_PLAIN_OPTIONS = parameters_of(load_model, "path", *_NAMING_OPTIONS)
_LOAD_OPTIONS = parameters_of(load_model, "path")
_TREE_OPTIONS = parameters_of(tree, "name")
BAKE_OPTIONS = parameters_of(bake, "model", "sun", "sky", "progress")


class Asset(NamedTuple):
    """`options` are those that it was loaded with. For a grown tree, `path` is just its name."""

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

        `key = { tree = "oak" }` grows one. impostor: one that the model is to match.
        """
        if names_a_tree(section.values[key]):
            return self._grown(section.child(key))
        options = {}
        if isinstance(section.values[key], dict):
            section, key = section.child(key), "file"
            section.allow([key], _LOAD_OPTIONS)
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

    def _grown(self, section: Section) -> Asset:
        section.allow(["tree"], _TREE_OPTIONS)
        name, options = section.plain("tree", str), section.arguments(_TREE_OPTIONS)
        if (identity := (Path(name), repr(options))) not in self._loaded:
            with section.blaming():
                model = tree(name, **options)
            self._loaded[identity] = Asset(Path(model.name), model, options)
        return self._loaded[identity]

    def rooted(self, asset: Asset) -> Asset:
        """With a trunk that goes on below the ground, if it is a tree that has none."""
        if not isinstance(asset.content, Model):
            return asset
        options = asset.options | {"roots": True}
        if (identity := (asset.path, repr(options))) not in self._loaded:
            model = asset.content.with_roots()
            self._loaded[identity] = asset if model is asset.content else Asset(asset.path, model, options)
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
        digest = bake_digest(_digests(asset.content), asset.options | options)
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


def names_a_tree(value: Any) -> bool:
    """Whether it is like `{ tree = "oak" }`. In `{ tree = "oak.glb" }`, "tree" is a species of a table."""
    return isinstance(value, dict) and isinstance(name := value.get("tree"), str) and not Path(name).suffix


def _digests(model: Model) -> Iterable[str]:
    """Of its files. A grown tree has none, so its shape and its pictures stand for them."""
    yield from model.report.digests.values()
    for mesh in () if model.sources else model.meshes:
        for array in (mesh.positions, mesh.colors, *(texture.pixels for texture in mesh.material.textures)):
            yield hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


def _read(path: Path, options: dict[str, Any]) -> Model | Impostor:
    if not is_impostor_file(path):
        return load_model(path, **options)
    if options:
        raise TrompeError(f"{path}: an impostor is already turned and scaled; leave out {', '.join(options)}")
    return load_impostor(path)
