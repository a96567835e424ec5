"""A Scatter as one renderer holds it: its instances on the GPU, and its chunks in each view."""

import math
from copy import copy
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import project
from trompe.gpu.recorder import Recorder, Resources
from trompe.gpu.records import Record, share_constants
from trompe.impostors.drawing.atlas import OPPOSITE_FROM, Atlas, grid_record
from trompe.impostors.drawing.chunk_lists import OVERHANG, THREADS_PER_CHUNK, Candidates
from trompe.impostors.drawing.pages import Pages
from trompe.impostors.instances import CHUNK, EMPTY
from trompe.render.painter import FrameJob
from trompe.scene.view import View

if TYPE_CHECKING:
    from trompe.impostors.scatter import Scatter

# A mesh has wholly taken over from its impostor at this many times the switch size.
FADE_END = 1.15
# Views are wholly blended up to this many pixels, however small the bake.
LEAST_BLENDED_SIZE = 120

share_constants(
    "ResidentConstants",
    THREADS_PER_CHUNK=THREADS_PER_CHUNK,
    FADE_END=FADE_END,
    OVERHANG=OVERHANG,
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
    switch_size="f32",
    camera_perspective="f32",
    blend="f32",
    show_cards="u32",
)


class Resident:
    def __init__(self, scatter: "Scatter", object_id: int, atlas: Atlas, pages: Pages) -> None:
        self.scatter, self.pages = scatter, pages
        self.object_id = object_id
        impostor = scatter.impostor
        species = atlas.impostors.index(impostor)
        self._grid = grid_record(impostor)
        self._record = SCATTER.pack(
            species=species,
            first_view=atlas.first_views[species],
            half_size=np.ptp(impostor.bounds, axis=0) / 2,
            radius=impostor.radius,
            baked_size=max(impostor.switch_size, LEAST_BLENDED_SIZE),
            overhang=impostor.radius * math.radians(0.6 * impostor.grid.spacing),
            seed=object_id,
        )
        grid = impostor.grid
        self._steepest = (
            OPPOSITE_FROM - math.radians(grid.low) if grid.layout != "ring" and grid.low > -90 else math.inf
        )
        self._counted: tuple[int, int] | None = None

    def prepare(self, job: FrameJob, receiver: int) -> None:
        """Upload what has changed, and get ready to be culled for this frame's views.

        receiver: the id that decals know it by.
        """
        scatter, instances, record = self.scatter, self.scatter.instances, self._record
        self.pages.upload_changes()
        if self._counted != (scatter.count, instances.revision):
            self._recount()
        chosen = scatter.switch_size
        self.switch_size = max(scatter.impostor.switch_size if chosen is None else chosen, 1e-9)
        record["first_hit_id"] = first = job.hit_ids.claim(np.array([self.object_id]), instances.next_id)
        self.receiver, self.hit_ids = receiver, (first, first + instances.next_id)
        record["switch_size"] = self.switch_size
        record["blend"], record["show_cards"] = scatter.blend, scatter.show_cards
        self._face(job.recorder, job.view)

    def seen_from(self, recorder: Recorder, view: View) -> "Resident":
        """As it would be if `view` were the frame's camera."""
        other = copy(self)
        other._face(recorder, view)
        return other

    def candidates(self, index: int, view: View, culling: bool) -> Candidates:
        chunks = self.scatter.instances.chunks
        seen = view.sees(self._centres, chunks.half_sizes)
        found = chunks.order.compress((self._wanted & seen if culling else self._wanted)[chunks.order])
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
            seen=seen[found],
            from_below=_rises(view, centres, half_sizes, radii) + chunks.tilts[found] > self._steepest,
        )

    def may_be_meshes(self, candidates: Candidates) -> NDArray[np.bool_]:
        gaps = np.maximum(np.abs(candidates.centres) - candidates.half_sizes, 0)
        distances = np.linalg.norm(gaps, axis=0) if self._camera.perspective else 1
        return np.asarray(self._nearness * candidates.radii > distances)

    def resources(self, page: int) -> Resources:
        return {**self._resources, "instances": self.pages.buffers[page]}

    def _face(self, recorder: Recorder, camera: View) -> None:
        self._camera = camera
        self._centres = self.scatter.instances.chunks.centres - camera.origin[:, None]
        self._nearness = 2 * camera.focal_length / self.switch_size if self.scatter.near else 0.0
        self._record["nearness"], self._record["camera_perspective"] = self._nearness, camera.perspective
        self._resources = {"scatter": recorder.put(self._record), "grid": recorder.put(self._grid)}

    def _recount(self) -> None:
        count, instances = self.scatter.count, self.scatter.instances
        # The id of the first instance that `count` leaves out.
        self._record["id_limit"] = limit = EMPTY if count == instances.count else instances.ids()[count]
        self._wanted = (instances.chunks.counts > 0) & (instances.chunks.first_ids < limit)
        self.largest_radius = float(instances.chunks.radii.max())
        self._counted = count, instances.revision


def _rises(view: View, centres: Floats, half_sizes: Floats, radii: Floats) -> Floats:
    """The most that the eye looks up at any instance of each chunk, as `with_views` counts it."""
    if not view.perspective:
        return np.full(len(radii), -math.asin(view.axes[2, 1].clip(-1, 1)))
    gaps = np.maximum((np.abs(centres[::2]) - half_sizes[::2]).max(axis=0), 0) + radii
    return np.asarray((centres[1] + half_sizes[1] - 1.5 * radii) / gaps)
