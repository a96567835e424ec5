"""The instances that are large enough on screen to be drawn as their real mesh."""

from collections.abc import Sequence

from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Attachment
from trompe.gpu.records import Record
from trompe.gpu.sorting import DRAW_BYTES
from trompe.impostors.drawing.cards import Cards
from trompe.impostors.drawing.residents import Resident
from trompe.impostors.drawing.slices import Slice
from trompe.impostors.drawing.sweep import Sweep
from trompe.render.meshes.gpu_model import on_gpu
from trompe.render.meshes.pipelines import PLACEMENT, use_mesh

# `offset` goes from the impostor's centre to the mesh's.
NEAR_MODEL = Record("NearModel", offset="vec3f", triangles="u32", object_id="u32")


class NearMeshes:
    """They are culled and sorted as cards are; a kernel then turns the cards into placements."""

    def __init__(self, cards: Cards) -> None:
        self._cards = cards
        self._placements = Scratch()

    def draw(
        self,
        sweep: Sweep,
        resident: Resident,
        part: Slice,
        targets: Sequence[Attachment],
        depth: Attachment,
    ) -> int:
        """Draw those in a slice of one scatter. Returns the number of draws."""
        near, recorder = resident.scatter.near, sweep.recorder
        if near is None:
            return 0
        model, draw_count = on_gpu(near), 0
        record = NEAR_MODEL.pack(
            offset=model.centre - resident.scatter.impostor.centre,
            triangles=near.triangle_count,
            object_id=resident.receiver,
        )
        for batch in part.candidates[resident.may_be_meshes(part.candidates)].batches():
            resources = {
                **self._cards.cull(sweep.plus({"MESHES"}), Slice(batch, part.view)).resources,
                "placements": self._placements.of(batch.slots * PLACEMENT.size),
                "model": recorder.put(record),
            }
            draws = self._cards.sorter.finish(recorder, [mesh.index_count for mesh in model.meshes], 1)
            recorder.dispatch(
                Kernel("impostors/drawing/place_meshes.wgsl", flags=sweep.flags), resources, batch.slots
            )
            with recorder.render_pass(targets, depth) as drawing:
                for index, mesh in enumerate(model.meshes):
                    encoder = use_mesh(drawing, mesh, sweep.flags | {"FADING"}, resources)
                    encoder.draw_indexed_indirect(draws, index * DRAW_BYTES)
            draw_count += len(model.meshes)
        return draw_count
