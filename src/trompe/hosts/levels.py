"""A model and its levels of detail as one glTF file, for other engines."""

from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path

import numpy as np

from trompe.files import PathLike, as_path
from trompe.hosts.folder import file_stem, write_folder
from trompe.hosts.species import refuse_other_model
from trompe.impostors.clips import Clip
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.glb import ARRAY_BUFFER, GlbWriter
from trompe.models.mesh import Mesh
from trompe.models.model import Model

# Of an animated model's clips. Each key is a copy of its vertices.
KEYS_A_SECOND, MAX_KEYS = 12, 24


def export_levels(
    impostor: Impostor, near: Model | Sequence[Model], folder: PathLike, *, name: str | None = None
) -> Path:
    """Write NAME.levels.glb with the levels that a Scatter would draw, and return its path.

    Its nodes are NAME_LOD0, NAME_LOD1 and so on. Each has `minSize` in its extras: the diameter on screen, in
    pixels, below which the next level takes over, or after the last the impostor.
    An animated impostor's clips are in it too.
    name: by default, the model's.
    Only the file of an earlier export is replaced, and only if nobody has changed it.
    """
    finest = near if isinstance(near, Model) else near[0]
    refuse_other_model(impostor, finest)
    stem, writer = file_stem(name or finest.name), GlbWriter()
    models = add_levels(writer, impostor, near, stem)
    inputs = [*impostor.sources, *(source for model in models for source in model.sources)]
    files = {f"{stem}.levels.glb": writer.to_bytes()}
    return write_folder(as_path(folder), files, inputs, f"{stem}.levels")[0]


def add_levels(
    writer: GlbWriter,
    impostor: Impostor,
    near: Model | Sequence[Model],
    stem: str,
    prepare: Callable[[Mesh], Mesh] = lambda mesh: mesh,
) -> list[Model]:
    """Adds the nodes that `export_levels` describes, and returns their models.

    prepare: gives what to write for each mesh. If there are clips, it must keep the vertices.
    """
    scatter = Scatter(impostor, near=near)
    finest, levels = scatter.near_model, scatter.drawn_levels()
    assert finest
    models = [finest, *(level.model for level in levels)]
    sizes = [*(level.switch_size for level in levels), impostor.switch_size]
    nodes = [
        writer.add_meshes([*map(prepare, model.meshes)], f"{stem}_LOD{index}")
        for index, model in enumerate(models)
    ]
    for node, size in zip(nodes, sizes, strict=True):
        writer.document["nodes"][node]["extras"] = {"minSize": round(size)}
    if impostor.clips:
        # Levels that were made here have the finest one's vertices. A user's own have theirs.
        sources = [near] * len(models) if isinstance(near, Model) else near
        _add_clips(writer, impostor.clips, nodes, models, sources)
    return models


def _add_clips(
    writer: GlbWriter, clips: Sequence[Clip], nodes: list[int], models: list[Model], sources: Sequence[Model]
) -> None:
    """Each key of each clip is a morph target. So they play as they were baked, from whatever format."""
    times = [
        np.linspace(0, clip.seconds, min(ceil(KEYS_A_SECOND * clip.seconds), MAX_KEYS) + 1) for clip in clips
    ]
    for node, model, source in zip(nodes, models, sources, strict=False):
        primitives = writer.document["meshes"][writer.document["nodes"][node]["mesh"]]["primitives"]
        poses = (
            source.posed(clip.name, time) for clip, own in zip(clips, times, strict=True) for time in own
        )
        for pose in poses:
            positions = np.vstack([mesh.positions for mesh in pose.meshes])
            normals = np.vstack(
                [mesh.positions if mesh.normals is None else mesh.normals for mesh in pose.meshes]
            )
            for primitive, mesh in zip(primitives, model.meshes, strict=True):
                moves = {"POSITION": positions[mesh.origins] - mesh.positions}
                if mesh.normals is not None:
                    moves["NORMAL"] = normals[mesh.origins] - mesh.normals
                target = {name: writer.add_accessor(move, ARRAY_BUFFER) for name, move in moves.items()}
                primitive.setdefault("targets", []).append(target)
    counts = np.array([len(own) for own in times])
    weights = np.split(np.eye(counts.sum()), counts.cumsum()[:-1])
    channels = [{"sampler": 0, "target": {"node": node, "path": "weights"}} for node in nodes]
    for clip, own, rows in zip(clips, times, weights, strict=True):
        sampler = {"input": writer.add_accessor(own), "output": writer.add_accessor(rows.ravel())}
        writer.add("animations", {"name": clip.name, "samplers": [sampler], "channels": channels})
