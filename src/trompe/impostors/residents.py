"""A Scatter as one renderer holds it: its instances on the GPU, and its chunks in each view."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.transforms import project
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record, share_constants
from trompe.impostors.atlas import Atlas, grid_record
from trompe.impostors.instances import CHUNK, EMPTY
from trompe.impostors.pages import Pages
from trompe.impostors.slices import OVERHANG, THREADS_PER_CHUNK, Candidates
from trompe.render.painter import FrameJob
from trompe.render.view import View

if TYPE_CHECKING:
    from trompe.impostors.scatter import Scatter

# A mesh has wholly taken over from its impostor at this many times the switch size.
FADE_END = 1.15

share_constants(
    "ResidentConstants", THREADS_PER_CHUNK=THREADS_PER_CHUNK, FADE_END=FADE_END, OVERHANG=OVERHANG
)
SCATTER = Record(
    "Scatter",
    species="u32",
    first_view="u32",
    half_size="vec3f",
    radius="f32",
    overhang="f32",  # how far a view seen from off its direction may stray outside the box
    baked_size="f32",
    first_hit_id="u32",
    id_limit="u32",
    seed="u32",
    # An instance's radius over its distance from the camera, times this, is its size over the switch size.
    nearness="f32",
    camera_perspective="f32",
    blend="f32",
    show_cards="u32",
)


class Resident:
    def __init__(self, scatter: "Scatter") -> None:
        self.scatter = scatter
        self._pages = Pages(scatter.instances)
        self._limit: tuple[tuple[int, int], int] | None = None

    def prepare(self, job: FrameJob, atlas: Atlas, object_id: int) -> None:
        """Upload what has changed, and get ready to be culled for this frame's views."""
        scatter, chunks, camera = self.scatter, self.scatter.instances.chunks, job.view
        self._pages.upload_changes()
        id_limit = self._id_limit()
        self._centres = chunks.centres - camera.origin[:, None]
        self._wanted = (chunks.counts > 0) & (chunks.first_ids < id_limit)
        switch_size = scatter.impostor.switch_size if scatter.switch_size is None else scatter.switch_size
        self._nearness = 0.0 if scatter.near is None else 2 * camera.focal_length / max(switch_size, 1e-9)
        self._camera = camera
        self.largest_radius = float(chunks.radii.max())

        species = atlas.impostors.index(scatter.impostor)
        record = SCATTER.pack(
            species=species,
            first_view=atlas.first_views[species],
            half_size=np.ptp(scatter.impostor.bounds, axis=0) / 2,
            radius=scatter.impostor.radius,
            baked_size=max(scatter.impostor.switch_size, 1),
            overhang=scatter.impostor.radius * math.radians(0.6 * scatter.impostor.grid.spacing),
            first_hit_id=job.hit_ids.claim(np.array([object_id]), scatter.instances.next_id),
            id_limit=id_limit,
            seed=object_id,
            nearness=self._nearness,
            camera_perspective=camera.perspective,
            blend=scatter.blend,
            show_cards=scatter.show_cards,
        )
        self._resources = {
            "scatter": job.recorder.put(record),
            "grid": job.recorder.put(grid_record(scatter.impostor)),
        }

    def candidates(self, index: int, view: View, culling: bool) -> Candidates:
        chunks = self.scatter.instances.chunks
        found = np.flatnonzero(
            self._wanted & view.sees(self._centres, chunks.half_sizes) if culling else self._wanted
        )
        centres, half_sizes = self._centres.take(found, axis=1), chunks.half_sizes.take(found, axis=1)
        radii, distances = chunks.radii[found], view.distances(centres)
        # A little more than is exact, since the GPU works the same distances out in float32.
        depths = project(np.abs(view.axes[2]), half_sizes - radii) + 1e-4 * (np.abs(distances) + radii)
        return Candidates(
            scatters=np.full(len(found), index),
            chunks=found,
            centres=centres,
            half_sizes=half_sizes,
            radii=radii,
            counts=chunks.counts[found],
            nearest=distances - depths,
            farthest=distances + depths,
            kept=np.full(len(found), CHUNK),
        )

    def may_be_meshes(self, candidates: Candidates) -> NDArray[np.bool_]:
        gaps = np.maximum(np.abs(candidates.centres) - candidates.half_sizes, 0)
        distances = np.linalg.norm(gaps, axis=0) if self._camera.perspective else 1
        return np.asarray(self._nearness * candidates.radii > distances)

    def resources(self, page: int) -> Resources:
        return {**self._resources, "instances": self._pages.buffers[page]}

    def _id_limit(self) -> int:
        """The id of the first instance that `count` leaves out."""
        count, instances = self.scatter.count, self.scatter.instances
        if count == instances.count:
            return EMPTY
        if self._limit is None or self._limit[0] != (count, instances.revision):
            self._limit = (count, instances.revision), int(instances.ids()[count])
        return self._limit[1]
