"""`load_model`: pick the reader, then turn and scale what it gives."""

import pkgutil
import warnings

import numpy as np

from trompe.arguments import one_of, positive
from trompe.errors import TrompeError, printable
from trompe.files import PathLike, as_path, parsing
from trompe.models.axes import Y_UP_FROM, Reading
from trompe.models.choices import AlphaLike, NodesLike, TexturesLike, checked_choices
from trompe.models.formats.recognition import format_of, unwrapped
from trompe.models.maps import note_bare_materials
from trompe.models.mesh import merged
from trompe.models.model import Model
from trompe.models.report import ModelWarning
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


def load_model(
    path: PathLike,
    *,
    up: str | None = None,
    scale: float = 1.0,
    nodes: NodesLike = None,
    textures: TexturesLike = None,
    alpha: AlphaLike = None,
    vertex_colors: bool | None = None,
) -> Model:
    """Read a glTF, GLB, OBJ, FBX, DAE, PLY or STL file, with the files that it names.

    Whatever is left out or guessed comes as a `ModelWarning`, and is in the model's `report`. Nodes and
    materials are given by name, or by patterns such as "Oak*".

    up: the axis that points up in the file: "x", "y", "z", "-x", "-y" or "-z". By default it is the one
        that the file states, or else "y".
    scale: multiplies the size, after any unit that the file states. 0.001 turns millimetres into metres.
    nodes: the nodes to read, with all below them. "!Ground" leaves one out. By default, all are read but
        coarser levels of detail, collision shapes and hidden nodes.
    textures: {material: {slot: path}}, or {material: path} for the colour map, or one path for all. The
        slots are color, opacity, normal, roughness, metallic, emissive and occlusion. "" takes a map away.
    alpha: "opaque", "mask" or "blend", for all materials or as {material: mode}.
    vertex_colors: whether to draw them. By default they are drawn unless they seem to be an engine's data.
    """
    path, (up, scale) = as_path(path), checked_placing(up, scale)
    sources = Sources(path, checked_choices(nodes, textures, alpha, vertex_colors))
    data = sources.read(path)
    # NaN is looked for where it matters.
    with parsing(path, if_too_large="simplify the model"), np.errstate(all="ignore"):
        reading = _read(data, sources)
        model_from_file = np.eye(4)
        model_from_file[:3, :3] = scale * Y_UP_FROM[up or reading.up] @ Y_UP_FROM[reading.up].T
        model = Model(
            merged(reading.meshes), path.stem, tuple(sources.files), reading.undrawn, sources.report
        )
        model = model.transformed(model_from_file)
    for note in model.report.notes:
        warnings.warn(printable(f"{path}: {note}"), ModelWarning, stacklevel=2)
    return model


def checked_placing(up: str | None, scale: float) -> tuple[str | None, float]:
    axis = None if up is None else one_of("up", str(up).removeprefix("+"), Y_UP_FROM)
    return axis, positive("scale", scale)


def _read(data: bytes, sources: Sources) -> Reading:
    data = unwrapped(data)
    suffix = format_of(data, sources.path, list(READERS))
    if suffix is None:
        raise TrompeError(f"not a kind of model that trompe reads; export it as one of {', '.join(READERS)}")
    reading: Reading = pkgutil.resolve_name(READERS[suffix])(data, sources)
    if not reading.meshes:
        raise TrompeError("it has no triangles, and points and lines are not drawn; export it with faces")
    note_bare_materials(reading.meshes, sources)
    return reading
