"""A model and its levels of detail as one glTF file, for other engines."""

from collections.abc import Sequence
from pathlib import Path

from trompe.files import PathLike, as_path
from trompe.hosts.folder import file_stem, write_folder
from trompe.hosts.species import refuse_other_model
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.glb import GlbWriter
from trompe.models.model import Model


def export_levels(
    impostor: Impostor, near: Model | Sequence[Model], folder: PathLike, *, name: str | None = None
) -> Path:
    """Write NAME.levels.glb with the levels that a Scatter would draw, and return its path.

    Its nodes are NAME_LOD0, NAME_LOD1 and so on. Each has `minSize` in its extras: the diameter on screen, in
    pixels, below which the next level takes over, or after the last the impostor.
    name: by default, the model's.
    Only the file of an earlier export is replaced, and only if nobody has changed it.
    """
    scatter = Scatter(impostor, near=near)
    finest, levels, writer = scatter.near_model, scatter.drawn_levels(), GlbWriter()
    assert finest
    refuse_other_model(impostor, finest)
    stem = file_stem(name or finest.name)
    models = [finest, *(level.model for level in levels)]
    sizes = [*(level.switch_size for level in levels), impostor.switch_size]
    for index, (model, size) in enumerate(zip(models, sizes, strict=True)):
        node = writer.add_meshes(model.meshes, f"{stem}_LOD{index}")
        writer.document["nodes"][node]["extras"] = {"minSize": round(size)}
    inputs = [*impostor.sources, *(source for model in models for source in model.sources)]
    files = {f"{stem}.levels.glb": writer.to_bytes()}
    return write_folder(as_path(folder), files, inputs, f"{stem}.levels")[0]
