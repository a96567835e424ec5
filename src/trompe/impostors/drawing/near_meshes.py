"""Drawing the instances that are too large for their impostor, each with the level of detail for its size.

They are culled as cards are, and sorted by level and then by distance. A kernel turns the cards into a list
of placements for each level. So all levels share one cull, one sort and one pass.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.buffers import Scratch, Span
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Attachment
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import DRAW_BYTES
from trompe.impostors.drawing.cards import Cards
from trompe.impostors.drawing.gpu_scatter import CullContext, GpuScatter
from trompe.impostors.drawing.pose_tables import pose_table
from trompe.impostors.drawing.slices import Slice
from trompe.models.levels.making import MAX_LEVELS
from trompe.models.levels.trimming import trimmed
from trompe.models.model import Model
from trompe.render.meshes.gpu_model import GpuMesh, GpuModel, on_gpu
from trompe.render.meshes.pipelines import PLACEMENT, use_mesh

# A level starts to fade in at this many times its switch size.
LEVEL_FADE_END = 1.1
share_constants("NearConstants", MAX_LEVELS=MAX_LEVELS, LEVEL_FADE_END=LEVEL_FADE_END)

# `offset` goes from the impostor's centre to the mesh's. Each level has room for `slots` placements.
NEAR_MODEL = Record("NearModel", offset="vec3f", object_id="u32", levels="u32", slots="u32")
# Its `size` is over the scatter's switch size.
NEAR_LEVEL = Record("NearLevel", size="f32", triangles="u32", first_draw="u32", end_draw="u32")


class _DrawnLevel(NamedTuple):
    size: float
    meshes: list[GpuMesh]
    # The base of the poses that move it, if any do.
    source: Model


class NearMeshes:
    def __init__(self, cards: Cards) -> None:
        self._cards = cards
        self._placements = Scratch()

    def draw(
        self,
        context: CullContext,
        gpu_scatter: GpuScatter,
        part: Slice,
        targets: Sequence[Attachment],
        depth: Attachment,
    ) -> int:
        """Draw those in a slice of one scatter. Returns the number of draws."""
        scatter, recorder = gpu_scatter.scatter, context.recorder
        if scatter.near_model is None or not (are_near := gpu_scatter.may_be_meshes(part.chunks)).any():
            return 0
        model, chunks, draw_count = on_gpu(scatter.near_model), part.chunks[are_near], 0
        levels = _levels_to_draw(gpu_scatter, model)
        # Those that are too fine for even the largest instance would be empty draws.
        largest = float(gpu_scatter.largest_sizes(chunks).max())
        levels = levels[sum(level.size > 1.001 * largest for level in levels[1:]) :]
        meshes = [(index, mesh) for index, level in enumerate(levels) for mesh in level.meshes]
        impostor, poses = scatter.impostor, scatter.near_poses.models if scatter.near_poses else []
        moved_by = {each.base: pose_table(each) for each in poses}
        # From a vertex's height to its rise: see wind_maths.wgsl.
        low, high = impostor.bounds[:, 1]
        rise = np.array([1, model.centre[1] - low], np.float32) / max(high - low, 1e-20)
        context = context.plus(
            gpu_scatter.flags & {"WIND"},
            levels=recorder.put(_level_records(levels)),
            rise_from_height=recorder.put(rise.astype(np.float32)),
        )

        for batch in chunks.batches(len(levels)):
            record = NEAR_MODEL.pack(
                offset=model.centre - impostor.centre,
                object_id=gpu_scatter.receiver,
                levels=len(levels),
                slots=batch.slots,
            )
            culling = context.plus({"MESHES"}, model=recorder.put(record))
            resources = self._cards.cull(culling, Slice(batch, part.view)).resources
            draws = self._cards.sorter.finish(recorder, [mesh.index_count for _, mesh in meshes], 1)
            size = batch.slots * PLACEMENT.size
            placements = self._placements.of(len(levels) * size)
            recorder.dispatch(
                Kernel("impostors/drawing/place_meshes.wgsl", flags=context.flags),
                {**resources, "placements": placements, "draws": draws},
                batch.slots,
            )
            with recorder.render_pass(targets, depth) as drawing:
                for index, (level, mesh) in enumerate(meshes):
                    own = {**resources, "placements": Span(placements, level * size, size)}
                    own |= moved_by.get(levels[level].source, {})
                    is_finer = "SUPERSAMPLED" in context.flags and level < len(levels) - 1
                    flags = context.flags | flags_of(FADING=True, FINER_LEVEL=is_finer)
                    encoder = use_mesh(drawing, mesh, flags, own)
                    encoder.draw_indexed_indirect(draws, index * DRAW_BYTES)
            draw_count += len(meshes)
        return draw_count


def _levels_to_draw(gpu_scatter: GpuScatter, model: GpuModel) -> list[_DrawnLevel]:
    """The model itself, and the levels that come before the impostor."""
    scatter, switch_size = gpu_scatter.scatter, gpu_scatter.switch_size
    finest, has_levels = scatter.near_model, gpu_scatter.has_levels and scatter.has_levels
    assert finest
    # A trimmed corner would not turn with its joint.
    meshes = _uploaded(model, None) if has_levels and not scatter.impostor.clips else model.meshes
    are_own = isinstance(scatter.near, tuple)
    return [_DrawnLevel(math.inf, meshes, finest)] + [
        _DrawnLevel(size / switch_size, _uploaded(model, level), level if are_own else finest)
        for level, size in (scatter.drawn_levels() if has_levels else ())
    ]


def _level_records(levels: Sequence[_DrawnLevel]) -> NDArray[np.void]:
    records, end = NEAR_LEVEL.pack(MAX_LEVELS), 0
    for index, level in enumerate(levels):
        first, end = end, end + len(level.meshes)
        records[index] = level.size, sum(mesh.index_count for mesh in level.meshes) // 3, first, end
    return records


# They share the centre and the textures of a model on the GPU. None is that model itself, trimmed.
_meshes: WeakKeyDictionary[GpuModel, dict[Model | None, list[GpuMesh]]] = WeakKeyDictionary()


def _uploaded(model: GpuModel, level: Model | None) -> list[GpuMesh]:
    if level not in (known := _meshes.setdefault(model, {})):
        whole = {each.mesh: each for each in model.meshes}
        meshes = map(trimmed, whole if level is None else level.meshes)
        known[level] = [whole.get(mesh) or model.upload_mesh(mesh) for mesh in meshes]
    return known[level]
