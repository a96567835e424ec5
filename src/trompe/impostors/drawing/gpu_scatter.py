"""A Scatter's instances on the GPU, and the running of kernels over them. chunks.wgsl is the other half."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints, starts_of
from trompe.geometry.transforms import project
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import Recorder, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.impostors.drawing.atlas import OPPOSITE_FROM, Atlas, grid_record
from trompe.impostors.drawing.crowd_table import CrowdTable
from trompe.impostors.drawing.pages import CHUNKS_PER_PAGE, EMPTY, SWAY_STEPS, Pages, step_sizes
from trompe.impostors.drawing.slices import OVERHANG, THREADS_PER_CHUNK, ChunkList, Slice
from trompe.impostors.instances import STEPS
from trompe.impostors.motion import most_bends
from trompe.impostors.regions import CHUNK
from trompe.impostors.scatter import FADE_END, Scatter
from trompe.render.joining import Group
from trompe.render.painter import FrameJob
from trompe.render.shading.records import wind_record
from trompe.scene.view import View

# Views are wholly blended up to this many pixels, however small the bake.
LEAST_BLENDED_SIZE = 120

share_constants(
    "ScatterConstants",
    CHUNK=CHUNK,
    THREADS_PER_CHUNK=THREADS_PER_CHUNK,
    FADE_END=FADE_END,
    OVERHANG=OVERHANG,
    SWAY_STEPS=SWAY_STEPS,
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
    # An instance's radius over its distance from the camera, times this, is its size over the switch size.
    nearness="f32",
    switch_size="f32",
    camera_perspective="f32",
    blend="f32",
    show_cards="u32",
)


class GpuScatter:
    """A Scatter, or a group of small ones, as one renderer holds it."""

    def __init__(
        self, group: Group[Scatter], ids: dict[Scatter, int], atlas: Atlas, table: Pages | CrowdTable
    ) -> None:
        self.scatter, self._table, self._group, self._ids = group.whole, table, group, ids
        self._object_ids = np.array([ids[each] for each in group.members])
        impostor = self.scatter.impostor
        species = atlas.impostors.index(impostor)
        self._grid = grid_record(impostor)
        self._record = SCATTER.pack(
            species=species,
            first_view=atlas.first_views[species],
            half_size=np.ptp(impostor.bounds, axis=0) / 2,
            radius=impostor.radius,
            baked_size=max(impostor.switch_size, LEAST_BLENDED_SIZE),
            overhang=impostor.radius * math.radians(0.6 * impostor.grid.spacing),
        )
        grid = impostor.grid
        # An eye that looks up more steeply than this is below the baked views.
        self._steepest = (
            OPPOSITE_FROM - math.radians(grid.low) if grid.layout != "ring" and grid.low > -90 else math.inf
        )
        self._counted: tuple[int, int] | None = None

    def prepare(self, job: FrameJob, receiver: int) -> None:
        """Upload what has changed, and get ready to be culled for this frame's views.

        receiver: the id that decals know it by.
        """
        scatter, instances, record = self.scatter, self.scatter.items, self._record
        self._table.upload_changes(scatter)
        if self._counted != (scatter.count, instances.revision):
            self._recount()
        chosen = scatter.switch_size
        self.switch_size = max(scatter.impostor.switch_size if chosen is None else chosen, 1e-9)
        record["first_hit_id"] = first = self._group.claim_hits(job.hit_ids, self._ids)
        self.receiver, self.hit_ids = receiver, (first, first + instances.next_id)
        record["switch_size"], self.has_levels = self.switch_size, job.shortcuts
        if self.has_levels:
            # They are made now, or else the frame in which an instance first came near would stall.
            scatter.drawn_levels()
        record["blend"], record["show_cards"] = scatter.blend, scatter.show_cards
        self._set_camera(job.recorder, job.view, job.time)

    def seen_from(self, job: FrameJob, view: View) -> "GpuScatter":
        """As it would be if `view` were the frame's camera."""
        other = copy(self)
        other._set_camera(job.recorder, view, self._group.members[0].moment_in(view, job.time))
        return other

    def chunk_list(self, index: int, view: View, culling: bool) -> ChunkList:
        """Its chunks that `view` may see. index: its own, in the context's `scatters`."""
        chunks = self.scatter.items.chunks
        seen = view.sees(self._centres, chunks.half_sizes + self._bends)
        wanted = self._wanted
        if view.smallest and len(self._group.members) > 1:
            wanted = wanted & np.array([each.shows_in(view) for each in self._group.members])[self._members]
        found = chunks.order.compress((wanted & seen if culling else wanted)[chunks.order])
        centres, half_sizes = self._centres.take(found, axis=1), chunks.half_sizes.take(found, axis=1)
        radii, distances = chunks.radii[found], view.distances(centres)
        # A little more than is exact, since the GPU computes the same distances in float32.
        depths = project(np.abs(view.axes[2]), half_sizes - radii) + 1e-4 * (np.abs(distances) + radii)
        return ChunkList(
            scatters=np.full(len(found), index),
            indices=found,
            centres=centres,
            half_sizes=half_sizes,
            radii=radii,
            bends=self._bends[found],
            counts=chunks.counts[found],
            nearest=distances - depths,
            farthest=distances + depths,
            kept=np.full(len(found), CHUNK),
            seen=seen[found],
            from_below=_upward_angles(view, centres, half_sizes, radii) + chunks.tilts[found]
            > self._steepest,
        )

    def may_be_meshes(self, chunks: ChunkList) -> NDArray[np.bool_]:
        return self.largest_sizes(chunks) > 1

    def largest_sizes(self, chunks: ChunkList) -> Floats:
        """For each chunk, the most times that an instance can be larger than the switch size."""
        gaps = np.maximum(np.abs(chunks.centres) - chunks.half_sizes, 0)
        distances = np.linalg.norm(gaps, axis=0) if self._camera.perspective else 1
        return np.asarray(self._nearness * chunks.radii / np.maximum(distances, 1e-30))

    def name_owners(self, refs: NDArray[np.void], indices: Ints) -> None:
        """Say in the `ChunkRef` of each of those chunks which Scatter it is from."""
        members = self._members[indices] if len(self._object_ids) > 1 else 0
        refs["object_id"], refs["first_item"] = self._object_ids[members], self._group.first_ids[members]

    def resources(self, page: int) -> Resources:
        table = self._table if isinstance(self._table, CrowdTable) else self._table.tables[page]
        return {**self._resources, "instances": table.buffer}

    def _set_camera(self, recorder: Recorder, camera: View, moment: float | None) -> None:
        """moment: None holds it still, with the wind's mean lean."""
        self._camera = camera
        self._centres = self.scatter.items.chunks.centres - camera.origin[:, None]
        self._nearness = 2 * camera.focal_length / self.switch_size if self.scatter.near else 0.0
        self._record["nearness"], self._record["camera_perspective"] = self._nearness, camera.perspective
        self._resources = {"scatter": recorder.put(self._record), "grid": recorder.put(self._grid)}
        wind = self.scatter.wind_in(camera)
        self.flags = flags_of(WIND=wind, CROWD=isinstance(self._table, CrowdTable))
        self._bends = most_bends(self.scatter.impostor, self.scatter.items, wind)
        if wind:
            wind = replace(wind, gustiness=0) if moment is None else wind
            self._resources["wind"] = recorder.put(wind_record(wind, camera.origin, moment or 0))
        if isinstance(self._table, CrowdTable):
            self._resources["crowd"] = recorder.put(self._table.record(camera.origin, moment or 0))

    def _recount(self) -> None:
        count, instances = self.scatter.count, self.scatter.items
        self._record["id_limit"] = limit = min(self.scatter.first_undrawn_id(), EMPTY)
        self._wanted = (instances.chunks.counts > 0) & (instances.chunks.first_ids < limit)
        self._members = np.searchsorted(self._group.first_ids, instances.chunks.first_ids, "right") - 1
        self.largest_radius = float(instances.chunks.radii.max())
        self._counted = count, instances.revision


def _upward_angles(view: View, centres: Floats, half_sizes: Floats, radii: Floats) -> Floats:
    """For each chunk, the most radians by which the eye looks up at an instance, as in `with_views`."""
    if not view.perspective:
        return np.full(len(radii), -math.asin(view.axes[2, 1].clip(-1, 1)))
    gaps = np.maximum((np.abs(centres[::2]) - half_sizes[::2]).max(axis=0), 0) + radii
    return np.asarray((centres[1] + half_sizes[1] - 1.5 * radii) / gaps)


CHUNK_REF = Record(
    "ChunkRef",
    centre="vec3f",
    index="u32",
    half_size="vec3f",
    kept="u32",
    # The chunk's point that is nearest the camera, and how many steps that is from its centre.
    anchor="vec3f",
    step_size="f32",
    anchor_steps="vec3i",
    first_slot="u32",
    count="u32",
    # Its Scatter's own id, and what has been added to that Scatter's item ids.
    object_id="u32",
    first_item="u32",
)
# Ranks run from 0 at `nearest` to 1 at `farthest`.
RUN = Record(
    "Run", chunks="u32", start="f32", end="f32", nearest="f32", farthest="f32", blend_size="f32", slack="f32"
)


class CullContext(NamedTuple):
    """What the kernels and pipelines of one view need. scatters: those that a `ChunkList` refers to.

    slack: how far behind the depth pyramid a thing must be to count as hidden.
    """

    recorder: Recorder
    scatters: Sequence[GpuScatter]
    flags: frozenset[str]
    resources: Resources
    slack: float = 0.0

    def plus(self, flags: Iterable[str] = (), /, **resources: Resource) -> "CullContext":
        return self._replace(flags=self.flags.union(flags), resources={**self.resources, **resources})

    def dispatch(self, part: Slice, shader: str) -> None:
        """Run a kernel over the instances of a slice, once for each scatter and page that they are in."""
        chunks = part.chunks
        refs = _chunk_refs(chunks)
        start, end, blend_size = max(part.start, -3e38), min(part.end, 3e38), min(part.blend_size, 3e38)
        nearest, farthest = part.span()
        run = RUN.pack(
            start=start, end=end, nearest=nearest, farthest=farthest, blend_size=blend_size, slack=self.slack
        )

        scatters, pages = chunks.scatters, chunks.indices // CHUNKS_PER_PAGE
        breaks = np.flatnonzero((scatters[1:] != scatters[:-1]) | (pages[1:] != pages[:-1])) + 1
        for first, last in pairwise([0, *breaks.tolist(), len(chunks)]):
            run["chunks"] = last - first
            scatter = self.scatters[scatters[first]]
            scatter.name_owners(refs[first:last], chunks.indices[first:last])
            resources = {
                **self.resources,
                **scatter.resources(pages[first]),
                "run": self.recorder.put(run),
                "chunk_refs": self.recorder.put(refs[first:last]),
            }
            kernel = Kernel(shader, flags=self.flags - {"WIND"} | scatter.flags)
            self.recorder.dispatch(kernel, resources, (last - first) * THREADS_PER_CHUNK)


def _chunk_refs(chunks: ChunkList) -> NDArray[np.void]:
    step = step_sizes(chunks.half_sizes)
    anchor_steps = (chunks.centres / -step).clip(-STEPS, STEPS).astype(np.int32)
    return CHUNK_REF.pack(
        len(chunks),
        centre=chunks.centres.T,
        index=chunks.indices & (CHUNKS_PER_PAGE - 1),
        half_size=chunks.padded_half_sizes.T,
        kept=chunks.kept,
        anchor=(chunks.centres + anchor_steps * step).T,
        step_size=step,
        anchor_steps=anchor_steps.T,
        first_slot=starts_of(chunks.kept),
        count=chunks.counts,
    )
