"""Reading all the levels of detail that a file has."""

import warnings
from dataclasses import replace
from hashlib import sha256
from typing import Any

from trompe.errors import printable
from trompe.files import PathLike, as_path
from trompe.geometry.arrays import Bytes
from trompe.models.levels.making import MAX_LEVELS
from trompe.models.load import read_model
from trompe.models.material import Material, Texture
from trompe.models.model import Model
from trompe.models.options import checked_options
from trompe.models.report import ModelWarning
from trompe.models.selection import COARSER


def load_levels(path: PathLike, **options: Any) -> list[Model]:
    """A file's own levels of detail, the finest first, for `Scatter(near=...)`.

    The first is what `load_model` gives for the same options. The others are what it leaves out as coarser,
    up to 8 in all. A part that has no levels is in them all.
    """
    path, checked = as_path(path), checked_options(**options)
    levels = [finest := read_model(path, checked)]
    for note in finest.report.notes:
        if COARSER not in note:
            warnings.warn(printable(f"{path}: {note}"), ModelWarning, stacklevel=2)
    images: dict[tuple[object, ...], Bytes] = {}
    _sharing_images(finest, images)
    for level in range(1, min(finest.report.levels, MAX_LEVELS)):
        model = _sharing_images(read_model(path, replace(checked, level=level)), images)
        levels.append(replace(model, name=f"{finest.name}_LOD{level}"))
    return levels


def _sharing_images(model: Model, images: dict[tuple[object, ...], Bytes]) -> Model:
    """With any image that is in `images` taken from there, so that it is in memory once. Others are added."""

    def shared(texture: Texture) -> Texture:
        key = texture.pixels.shape, sha256(texture.pixels.tobytes()).digest()
        return replace(texture, pixels=images.setdefault(key, texture.pixels))

    materials: dict[Material, Material] = {}
    for material in {mesh.material for mesh in model.meshes}:
        slots: dict[str, Any] = {
            slot: shared(value) for slot, value in vars(material).items() if isinstance(value, Texture)
        }
        materials[material] = replace(material, **slots)
    return replace(
        model, meshes=tuple(replace(mesh, material=materials[mesh.material]) for mesh in model.meshes)
    )
