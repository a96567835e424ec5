"""`load_model`: pick the reader, then turn and scale what it gives."""

import os
import pkgutil
from pathlib import Path

import numpy as np

from trompe.arguments import one_of, positive
from trompe.errors import TrompeError
from trompe.files import PathLike, read_file
from trompe.models.axes import Y_UP_FROM, Reading
from trompe.models.mesh import merged
from trompe.models.model import Model
from trompe.models.sources import Sources

# By name, so that only the one that is needed is imported.
READERS = {
    ".glb": "trompe.models.gltf.reader:read_gltf",
    ".gltf": "trompe.models.gltf.reader:read_gltf",
    ".obj": "trompe.models.formats.obj:read_obj",
    ".fbx": "trompe.models.formats.fbx:read_fbx",
    ".dae": "trompe.models.formats.dae:read_dae",
    ".ply": "trompe.models.formats.ply:read_ply",
    ".stl": "trompe.models.formats.stl:read_stl",
}

GIT_LFS_POINTER = b"version https://git-lfs"


def load_model(path: PathLike, *, up: str | None = None, scale: float = 1.0) -> Model:
    """Read a glTF, GLB, OBJ, FBX, DAE, PLY or STL file, with the files that it names.

    up: the axis that points up in the file: "x", "y", "z", "-x", "-y" or "-z". By default it is the one
        that the file states, or else "y".
    scale: multiplies the size, after any unit that the file states. 0.001 turns millimetres into metres.
    """
    if not isinstance(path, str | os.PathLike):
        raise TrompeError(f"path must be the name of a file, not {type(path).__name__}")
    path, scale = Path(path), positive("scale", scale)
    up = None if up is None else one_of("up", str(up).removeprefix("+"), Y_UP_FROM)
    data, sources = read_file(path), Sources(path)
    try:
        with np.errstate(all="ignore"):  # NaN is looked for where it matters.
            reading = _read(data, sources)
            model_from_file = np.eye(4)
            model_from_file[:3, :3] = scale * Y_UP_FROM[up or reading.up] @ Y_UP_FROM[reading.up].T
            model = Model(merged(reading.meshes), path.stem, tuple(sources.files), reading.undrawn)
            return model.transformed(model_from_file)
    except TrompeError as error:
        raise TrompeError(one_line(f"{path}: {str(error).removeprefix(f'{path}: ')}")) from error
    except MemoryError as error:
        raise TrompeError(f"{path}: out of memory while reading it; simplify the model") from error


def _read(data: bytes, sources: Sources) -> Reading:
    reader = READERS.get(sources.path.suffix.lower())
    if reader is None:
        raise TrompeError(f"not a kind of model that trompe reads; export it as one of {', '.join(READERS)}")
    if data.startswith(GIT_LFS_POINTER):
        raise TrompeError("this is a Git LFS pointer, not the model; run `git lfs pull`")
    reading: Reading = pkgutil.resolve_name(reader)(data, sources)
    if not reading.meshes:
        raise TrompeError("it has no triangles, and points and lines are not drawn; export it with faces")
    return reading


def one_line(message: str) -> str:
    """Messages quote names from the file, which may hold line breaks or terminal codes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
