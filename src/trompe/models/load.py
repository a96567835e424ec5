"""`load_model`: pick the reader, then turn and scale what it gives."""

import pkgutil

import numpy as np

from trompe.arguments import one_of, positive
from trompe.errors import TrompeError
from trompe.files import PathLike, as_path, parsing, read_file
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


def load_model(path: PathLike, *, up: str | None = None, scale: float = 1.0) -> Model:
    """Read a glTF, GLB, OBJ, FBX, DAE, PLY or STL file, with the files that it names.

    up: the axis that points up in the file: "x", "y", "z", "-x", "-y" or "-z". By default it is the one
        that the file states, or else "y".
    scale: multiplies the size, after any unit that the file states. 0.001 turns millimetres into metres.
    """
    path, (up, scale) = as_path(path), checked_placing(up, scale)
    data, sources = read_file(path), Sources(path)
    # NaN is looked for where it matters.
    with parsing(path, if_too_large="simplify the model"), np.errstate(all="ignore"):
        reading = _read(data, sources)
        model_from_file = np.eye(4)
        model_from_file[:3, :3] = scale * Y_UP_FROM[up or reading.up] @ Y_UP_FROM[reading.up].T
        model = Model(merged(reading.meshes), path.stem, tuple(sources.files), reading.undrawn)
        return model.transformed(model_from_file)


def checked_placing(up: str | None, scale: float) -> tuple[str | None, float]:
    axis = None if up is None else one_of("up", str(up).removeprefix("+"), Y_UP_FROM)
    return axis, positive("scale", scale)


def _read(data: bytes, sources: Sources) -> Reading:
    reader = READERS.get(sources.path.suffix.lower())
    if reader is None:
        raise TrompeError(f"not a kind of model that trompe reads; export it as one of {', '.join(READERS)}")
    reading: Reading = pkgutil.resolve_name(reader)(data, sources)
    if not reading.meshes:
        raise TrompeError("it has no triangles, and points and lines are not drawn; export it with faces")
    return reading
