"""Drawing actors: culled a mesh at a time, with all the copies of a mesh in one draw.

Large meshes go first, near to far. If many triangles remain after them, the GPU tests the rest against the
depth that those left, and draws only what may show. Terrains are drawn with the large meshes, as patches.
"""

import math
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints, starts_of
from trompe.geometry.transforms import project
from trompe.gpu.buffers import Scratch, Span
from trompe.gpu.costs import costs
from trompe.gpu.pipelines import Kernel
from trompe.gpu.recorder import ALIGNMENT, Attachment, Pass, Resources
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import Sorter
from trompe.render.blending import TransparentDraw
from trompe.render.counters import declare_gpu_counts
from trompe.render.depth_cache import actors_in_depth
from trompe.render.meshes.gpu_model import GpuMesh, on_gpu
from trompe.render.meshes.pipelines import PLACEMENT, placements, use_mesh
from trompe.render.meshes.terrain import MAX_ERROR, MAX_SHELTER_ERROR, GpuTerrain, terrain_on_gpu
from trompe.render.painter import FrameJob, ModifierScope, Painter
from trompe.render.shading.records import view_record
from trompe.scene.actor import Actor
from trompe.scene.view import View

# The placements of this many fit in a buffer that every adapter can bind.
MAX_PARTS_AT_ONCE = 1 << 20
# Each draw's placements start on a boundary that every adapter can bind.
PLACEMENT_ALIGNMENT = ALIGNMENT // math.gcd(ALIGNMENT, PLACEMENT.size)

CANDIDATE = Record("Candidate", centre="vec3f", draw="u32", half_size="vec3f")
# Begins with the arguments of an indirect indexed draw.
MESH_DRAW = Record(
    "MeshDraw",
    index_count="u32",
    instance_count="u32",
    zeros="array<u32, 3>",
    first_candidate="u32",
    candidate_count="u32",
    first_survivor="u32",
)
declare_gpu_counts("ActorCounters", "actor_meshes_occluded", "triangles")

_CULL = Kernel("render/meshes/cull_actors.wgsl", flags=flags_of(OCCLUSION=True))
_GATHER = Kernel("render/meshes/gather_actors.wgsl")

# The rows of each terrain's actors, with the mirrored ones apart.
_Terrains = dict[tuple[GpuTerrain, bool], list[int]]


class _Batch(NamedTuple):
    """Copies of one mesh: a run of the parts that are being drawn.

    needless: the flags of modifiers that touch none of them.
    """

    mesh: GpuMesh
    mirrored: bool
    needless: frozenset[str]
    first: int
    length: int


class ActorPainter(Painter[Actor]):
    def __init__(self) -> None:
        self._candidates, self._survivors, self._draws = Scratch(), Scratch(), Scratch("STORAGE|INDIRECT")
        self._sorter = Sorter()

    def upload(self, job: FrameJob) -> None:
        self._table = table = job.scene.actors.refreshed(job.view)
        self._rows, self._parts, self._scopes = table.rows, table.parts, job.scopes
        self._first_hit_id = job.hit_ids.claim(self._rows["object_id"], items_each=1)
        self._half_sizes = self._parts["half_size"].T
        self._centres = self._centres_from(job.view)
        is_shown = self._rows["layers"][self._parts["row"]] & job.view.layers != 0
        self._in_view = self._cull(job, job.view, is_shown)
        job.counters.counts["actor_meshes"] += (shown := int(is_shown.sum()))
        job.counters.counts["actor_meshes_outside"] += shown - len(self._in_view)
        job.counters.derivations.append(_count_drawn)

    def draw_depth(self, job: FrameJob, view: View, depth: Attachment) -> None:
        parts = self._cull(job, view, actors_in_depth(self._table, view, slice(None))[self._parts["row"]])
        if len(parts):
            with job.recorder.render_pass([], depth) as drawing:
                flags = flags_of(CASTER=True, SHELTER=not view.is_sun)
                resources = {"view": job.recorder.put(view_record(view))}
                parts, terrains = self._split_off_terrains(parts)
                self._draw(drawing, view, parts, flags, resources)
                self._draw_terrains(job, drawing, view, terrains, flags, resources)

    def draw_meshes(self, job: FrameJob) -> None:
        parts, terrains = self._split_off_terrains(self._in_view)
        sizes = 2 * self._half_sizes[:, parts].max(axis=0) * job.view.focal_length / job.view.size[1]
        distances = job.view.distances(self._centres[:, parts]) if job.view.perspective else 1
        large = sizes > costs().occluder_size * distances
        can_cull = job.culling and (large.any() or terrains)
        if not (can_cull and self._triangles(parts[~large]) > costs().triangles_worth_culling):
            large[:] = True
        # One round of culling takes the farthest, which are most likely to be hidden.
        large[:-MAX_PARTS_AT_ONCE] = True
        job.counters.counts["triangles"] += self._triangles(parts[large])
        if large.any() or terrains:
            with job.recorder.render_pass([job.opaque.color, job.opaque.hits], job.opaque.depth) as drawing:
                job.counters.counts["draws"] += self._draw(
                    drawing, job.view, parts[large], job.flags, job.resources
                )
                job.counters.counts.update(
                    self._draw_terrains(job, drawing, job.view, terrains, job.flags, job.resources)
                )
        if not large.all():
            self._draw_unoccluded(job, parts[~large])

    def transparent_draws(self, job: FrameJob) -> list[TransparentDraw]:
        parts = self._in_view[self._parts["blended"][self._in_view]]
        if len(parts):
            grouped, batches = self._batch(parts, frozenset())
            job.late_hits.append(partial(_draw_clear_hits, batches, self._placements(job.view, grouped)))
        distances = job.view.distances(self._centres[:, parts]).tolist()
        half_depths = project(np.abs(job.view.axes[2]), self._half_sizes[:, parts]).tolist()
        return [
            TransparentDraw(distance, partial(self._blend, job, part), half_depth)
            for part, distance, half_depth in zip(parts.tolist(), distances, half_depths, strict=True)
        ]

    def _are_within(self, scope: ModifierScope, parts: Ints) -> Bools:
        object_ids = self._rows["object_id"][self._parts["row"][parts]]
        return self._table.parts_meet(parts, *scope.bounds) & np.isin(object_ids, scope.object_ids)

    def _centres_from(self, view: View) -> Floats:
        """(3, parts), relative to the view's origin."""
        return np.asarray(np.subtract(self._parts["centre"].T, view.origin[:, None], order="C"))

    def _cull(self, job: FrameJob, view: View, wanted: Bools) -> Ints:
        """The wanted parts that are in view, near to far."""
        centres = self._centres if view.origin is job.view.origin else self._centres_from(view)
        if job.culling:
            wanted = wanted & view.sees(centres, self._half_sizes)
        parts = np.flatnonzero(wanted)
        return parts[np.argsort(view.distances(centres[:, parts]), kind="stable")]

    def _draw(
        self, drawing: Pass, view: View, parts: Ints, flags: frozenset[str], resources: Resources
    ) -> int:
        """Returns the number of draws."""
        draws = 0
        for start in range(0, len(parts), MAX_PARTS_AT_ONCE):
            some, batches = self._batch(parts[start : start + MAX_PARTS_AT_ONCE], flags)
            placed = {**resources, "placements": drawing.recorder.put(self._placements(view, some))}
            for mesh, mirrored, needless, first, length in batches:
                encoder = use_mesh(drawing, mesh, _opaque(mesh, flags - needless), placed, mirrored=mirrored)
                encoder.draw_indexed(mesh.index_count, length, first_instance=first)
            draws += len(batches)
        return draws

    def _split_off_terrains(self, parts: Ints) -> tuple[Ints, _Terrains]:
        """The parts to draw as meshes, and the actors of the others."""
        terrains: _Terrains = {}
        if not self._parts["terrain"][parts].any():
            return parts, terrains
        rows = self._parts["row"][parts]
        has_levels = np.zeros(self._rows.rows_used, bool)
        for row in np.unique(rows[self._parts["terrain"][parts]]).tolist():
            if terrain := terrain_on_gpu(self._rows["model"][row]):
                terrains.setdefault((terrain, bool(self._rows["mirrored"][row])), []).append(row)
                has_levels[row] = True
        return parts[~has_levels[rows]], terrains

    def _draw_terrains(
        self,
        job: FrameJob,
        drawing: Pass,
        view: View,
        terrains: _Terrains,
        flags: frozenset[str],
        resources: Resources,
    ) -> Counter[str]:
        """Returns the numbers of draws and triangles."""
        counts, error = Counter[str](), MAX_SHELTER_ERROR if "SHELTER" in flags else MAX_ERROR
        scopes = [(own_flags, scope) for own_flags, scope in self._scopes.items() if own_flags <= flags]
        for (terrain, mirrored), listed in terrains.items():
            rows = np.array(listed)
            world_from_model = self._world_from_centred(view, rows)
            patches, centres, half_sizes = terrain.select(view, world_from_model, error, culling=job.culling)
            placed = {**resources, "placements": job.recorder.put(self._placements_of_rows(view, rows))}
            # Patches that the same modifiers touch are one draw.
            groups, object_ids = np.zeros(len(patches), np.int64), self._rows["object_id"][rows]
            for bit, (_, scope) in enumerate(scopes):
                low, high = scope.bounds - view.origin
                meet = ((centres - half_sizes <= high) & (centres + half_sizes >= low)).all(axis=1)
                groups |= ~(meet & np.isin(object_ids, scope.object_ids)[patches["copy"]]) << bit
            for group in np.unique(groups).tolist():
                needed = flags.difference(*(own for bit, (own, _) in enumerate(scopes) if group >> bit & 1))
                needed |= flags_of(ONE_COPY=len(rows) == 1)
                some = patches[groups == group]
                bound = {**placed, "patches": job.recorder.put(some)}
                encoder = use_mesh(drawing, terrain.patch, needed, bound, mirrored=mirrored)
                encoder.draw_indexed(terrain.patch.index_count, len(some))
                counts.update(draws=1, triangles=len(some) * terrain.patch.index_count // 3)
            # A skirt is no part of the land, so it takes no part in shadows, decals or weather.
            if "CASTER" not in flags and terrain.shows_skirt(view, world_from_model):
                plain = flags.difference({"SHADOWS", "SKY_OCCLUSION"}, *(own for own, _ in scopes))
                encoder = use_mesh(drawing, terrain.skirt, plain, placed, mirrored=mirrored)
                encoder.draw_indexed(terrain.skirt.index_count, len(rows))
                counts.update(draws=1, triangles=len(rows) * terrain.skirt.index_count // 3)
        return counts

    def _draw_unoccluded(self, job: FrameJob, parts: Ints) -> None:
        parts, batches = self._batch(parts, job.flags)
        lengths = np.array([batch.length for batch in batches])
        room = -(-lengths // PLACEMENT_ALIGNMENT) * PLACEMENT_ALIGNMENT
        draws = MESH_DRAW.pack(
            len(batches),
            index_count=[batch.mesh.index_count for batch in batches],
            first_candidate=[batch.first for batch in batches],
            candidate_count=lengths,
            first_survivor=starts_of(room),
        )
        by_first = np.argsort(draws["first_candidate"])
        candidates = CANDIDATE.pack(
            len(parts),
            draw=np.repeat(by_first, lengths[by_first]),
            centre=self._centres[:, parts].T,
            half_size=self._half_sizes[:, parts].T,
        )
        survivors = self._survivors.of(int(room.sum()) * PLACEMENT.size)
        resources = {
            **job.resources,
            **job.update_pyramid(),
            **self._sorter.start(job.recorder, len(parts), compact_only=True),
            "candidates": self._candidates.holding(candidates),
            "draws": (arguments := self._draws.holding(draws)),
            "placements": job.recorder.put(self._placements(job.view, parts)),
            "survivors": survivors,
            "counters": job.counters.buffer,
        }
        job.recorder.dispatch(_CULL, resources, len(parts))
        self._sorter.finish(job.recorder)
        job.recorder.dispatch(_GATHER, resources, len(parts))

        job.counters.counts["draws"] += len(batches)
        with job.recorder.render_pass([job.opaque.color, job.opaque.hits], job.opaque.depth) as drawing:
            for index, (mesh, mirrored, needless, _, length) in enumerate(batches):
                start = int(draws["first_survivor"][index]) * PLACEMENT.size
                resources = {**job.resources, "placements": Span(survivors, start, length * PLACEMENT.size)}
                encoder = use_mesh(
                    drawing, mesh, _opaque(mesh, job.flags - needless), resources, mirrored=mirrored
                )
                encoder.draw_indexed_indirect(arguments.buffer, index * MESH_DRAW.size)

    def _blend(
        self, job: FrameJob, part: int, drawing: Pass, flags: frozenset[str], resources: Resources
    ) -> None:
        row, mesh = self._parts["row"][part], self._mesh(part)
        away = self._centres[:, part] if job.view.perspective else -job.view.axes[2]
        resources = {
            **resources,
            "placements": job.recorder.put(self._placements(job.view, np.array([part]))),
        }
        use_mesh(
            drawing,
            mesh,
            flags - self._needless(np.array([part]), np.zeros(1, np.int64), flags)[0] | {"CLEAR_PART"},
            resources,
            mirrored=bool(self._rows["mirrored"][row]),
            first_toward=away @ self._rows["world_from_model"][row, :, :3],
        ).draw_indexed(mesh.index_count)

    def _batch(self, parts: Ints, flags: frozenset[str]) -> tuple[Ints, list[_Batch]]:
        """`parts` grouped by mesh, and a batch for each group. Both otherwise keep the order of `parts`."""
        mirrored = self._rows["mirrored"][self._parts["row"][parts]]
        kinds = 2 * self._parts["kind"][parts] + mirrored
        order = np.argsort(kinds, kind="stable")
        kinds, firsts, lengths = np.unique(kinds[order], return_index=True, return_counts=True)
        parts = parts[order]
        batches = [
            _Batch(self._mesh(parts[first]), kind % 2 == 1, needless, first, length)
            for kind, needless, first, length in zip(
                kinds.tolist(),
                self._needless(parts, firsts, flags),
                firsts.tolist(),
                lengths.tolist(),
                strict=True,
            )
        ]
        return parts, sorted(batches, key=lambda batch: order[batch.first])

    def _needless(self, parts: Ints, firsts: Ints, flags: frozenset[str]) -> list[frozenset[str]]:
        """For each run of those parts, the flags among these of modifiers that do not touch it."""
        needless = [frozenset[str]()] * len(firsts)
        for own_flags, scope in self._scopes.items():
            if own_flags <= flags:
                for run in np.flatnonzero(~np.logical_or.reduceat(self._are_within(scope, parts), firsts)):
                    needless[run] |= own_flags
        return needless

    def _mesh(self, part: int) -> GpuMesh:
        meshes = on_gpu(self._rows["model"][self._parts["row"][part]]).meshes
        return meshes[int(self._parts["index"][part])]

    def _placements(self, view: View, parts: Ints) -> NDArray[np.void]:
        return self._placements_of_rows(view, self._parts["row"][parts])

    def _world_from_centred(self, view: View, rows: Ints) -> Floats:
        """(n, 3, 4). Vertices on the GPU are relative to their model's centre."""
        world_from_model: Floats = self._rows["world_from_model"][rows]
        world_from_model[..., 3] = self._rows["centre"][rows] - view.origin
        return world_from_model

    def _placements_of_rows(self, view: View, rows: Ints) -> NDArray[np.void]:
        world_from_model, ids = self._world_from_centred(view, rows), self._rows["object_id"][rows]
        return placements(world_from_model, hit_id=self._first_hit_id + rows, seed=ids, object_id=ids)

    def _triangles(self, parts: Ints) -> int:
        return int(self._parts["triangles"][parts].sum())


def _count_drawn(counts: Counter[str]) -> None:
    left_out = counts["actor_meshes_outside"] + counts["actor_meshes_occluded"]
    counts["actor_meshes_drawn"] = counts["actor_meshes"] - left_out


def _draw_clear_hits(
    batches: list[_Batch],
    placed: NDArray[np.void],
    drawing: Pass,
    flags: frozenset[str],
    resources: Resources,
) -> None:
    resources = {**resources, "placements": drawing.recorder.put(placed)}
    for mesh, mirrored, _, first, length in batches:
        encoder = use_mesh(drawing, mesh, flags | {"CLEAR_PART"}, resources, mirrored=mirrored)
        encoder.draw_indexed(mesh.index_count, length, first_instance=first)


def _opaque(mesh: GpuMesh, flags: frozenset[str]) -> frozenset[str]:
    """The flags that draw a mesh's opaque part. In a shadow map, all of it is dithered."""
    return flags | flags_of(SOLID_PART="BLEND" in mesh.flags and "CASTER" not in flags)
