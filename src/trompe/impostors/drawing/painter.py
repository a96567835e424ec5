"""Drawing every Scatter of a scene.

1. pages.py and crowd_table.py upload what has changed, and gpu_scatter.py finds the chunks in view.
2. slices.py divides them into slices by distance.
3. cards.py culls each slice's instances on the GPU, and draws the rest as cards or splats.
   near_meshes.py does so for meshes.
4. targets.py says where they are drawn, and what may hide them.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.recorder import Attachment
from trompe.gpu.shaders import flags_of
from trompe.impostors.drawing.atlas import Atlas
from trompe.impostors.drawing.cards import Cards, LateHits, Splats
from trompe.impostors.drawing.crowd_table import CrowdTable
from trompe.impostors.drawing.gpu_scatter import CullContext, GpuScatter
from trompe.impostors.drawing.near_meshes import NearMeshes
from trompe.impostors.drawing.pages import Pages
from trompe.impostors.drawing.slices import (
    CROWD_THRESHOLDS,
    NO_SHORTCUTS,
    THRESHOLDS,
    ChunkList,
    Slice,
    card_slices,
    thinned,
)
from trompe.impostors.drawing.targets import SliceTargets, SoftTargets, Target
from trompe.impostors.scatter import Scatter
from trompe.models.model import Model
from trompe.render.counters import declare_gpu_counts
from trompe.render.joining import Group, Joiner
from trompe.render.meshes.g_buffer import GBuffer
from trompe.render.painter import FrameJob, Painter
from trompe.render.shading.records import view_record
from trompe.scene.view import View

# What became of an instance that was not culled.
_OUTCOMES = ("near_meshes", "cards", "splats", "instances_occluded")
declare_gpu_counts("ScatterCounters", *_OUTCOMES, "triangles")

_SETTINGS = attrgetter(
    "impostor", "near", "levels", "switch_size", "blend", "show_cards", "casts_shadow", "layers"
)


class ScatterPainter(Painter[Scatter]):
    order = 1

    def __init__(self) -> None:
        self._on_gpu: dict[Group[Scatter], GpuScatter] = {}
        self._tables: dict[Scatter, Pages | CrowdTable] = {}
        self._joiner = Joiner[Scatter]()
        self._atlas: Atlas | None = None
        self._soft_targets: SoftTargets | None = None
        self._g_buffer = GBuffer()
        self._cards, self._late_hits = Cards(), LateHits()
        self._near_meshes, self._splats = NearMeshes(self._cards), Splats(self._cards)

    def assign(self, drawables: dict[Scatter, int]) -> None:
        impostors = dict.fromkeys(scatter.impostor for scatter in drawables)
        if self._atlas is None or set(self._atlas.impostors) != set(impostors):
            self._atlas = Atlas(list(impostors), self._atlas)
        self._ids, self._on_gpu = drawables, {}
        self._tables = {
            each: self._tables.get(each) or (CrowdTable() if each.impostor.clips else Pages())
            for each in drawables
        }

    def upload(self, job: FrameJob) -> None:
        assert self._atlas
        shown = [each for each in self._ids if each.visible and each.layers & job.view.layers and each.count]
        kept, self._on_gpu = self._on_gpu, {}
        for group in self._joiner.groups(shown, partial(_joinable_settings, job)):
            if len(group.members) > 1:
                group.whole.count = None
            table = self._tables.get(group.whole) or Pages()
            self._on_gpu[group] = kept.get(group) or GpuScatter(group, self._ids, self._atlas, table)
        self._shown = list(self._on_gpu.values())
        receivers = job.scene.shared_receivers()
        # Scatters that share a receiver get consecutive hit ids, which keeps `_receiver_runs` short.
        for each in sorted(self._shown, key=lambda each: each.scatter.layers):
            each.prepare(job, receivers[each.scatter.layers])
        job.counters.counts["instances"] += sum(scatter.count for scatter in shown)
        job.counters.derivations.append(_count_culled)
        self._in_view = _chunk_lists(self._shown, job.view, job.culling)
        self._context = CullContext(
            job.recorder,
            self._shown,
            flags_of(CULLING=job.culling),
            {**self._atlas.resources, "counters": job.counters.buffer},
        )
        self._card_flags = self._atlas.flags | flags_of(
            SHOW_CARDS=any(scatter.show_cards for scatter in shown),
            FADING=any(scatter.near for scatter in shown),
        )

    def draw_depth(self, job: FrameJob, view: View, depth: Attachment) -> None:
        context = self._context.plus({"CASTER"}, view=job.recorder.put(view_record(view)))
        # Depth maps are kept between frames, so they must not depend on the camera.
        scatters = [each.seen_from(job, view) for each in self._shown]
        context = context._replace(scatters=scatters).plus(
            flags_of(SHELTER=not view.is_sun, TRIMMED=job.shortcuts)
        )
        casters = _chunk_lists(context.scatters, view, job.culling)
        for each, chunks in casters.items():
            if 2 * each.largest_radius * view.focal_length >= 0.999 * each.switch_size:
                self._near_meshes.draw(context, each, Slice(chunks, view), [], depth)
        context = context.plus(self._card_flags | _wind_flags(casters) | {"PARALLAX"})
        for batch in ChunkList.joined(casters.values()).batches() if casters else ():
            self._cards.draw(context, Slice(batch, view), Target((), [], depth))

    def draw_meshes(self, job: FrameJob) -> None:
        in_view = {each: chunks for each, chunks in self._in_view.items() if each.may_be_meshes(chunks).any()}
        if not in_view:
            return
        context, opaque = self._context.plus(job.flags, **job.resources), job.opaque
        if job.culling and not opaque.is_blank:
            context = context.plus({"OCCLUSION"}, **job.update_pyramid())
        models = {model for each in in_view for model in _near_models(each.scatter)}
        materials = (mesh.material for model in models for mesh in model.meshes)
        with self._g_buffer.lit_afterwards(job, materials) as (flags, targets):
            context = context.plus(flags | flags_of(TRIMMED=job.shortcuts, MODIFIED=job.modifies_meshes))
            for each, chunks in in_view.items():
                draws = self._near_meshes.draw(context, each, Slice(chunks, job.view), targets, opaque.depth)
                job.counters.counts["draws"] += draws

    def draw_impostors(self, job: FrameJob) -> None:
        if not self._in_view:
            return
        context = self._context.plus(
            job.flags | self._card_flags | _wind_flags(self._in_view), **job.resources
        )
        context = context.plus(receivers=job.recorder.put(_receiver_runs(self._shown)))
        radius = max(each.largest_radius for each in self._shown)
        targets = SliceTargets(job, context, self._soft_targets_for(job), radius)
        are_crowds = all(each.scatter.impostor.clips for each in self._in_view)
        thresholds = (CROWD_THRESHOLDS if are_crowds else THRESHOLDS)[job.quality.name]
        thresholds = thresholds if job.shortcuts else NO_SHORTCUTS
        thresholds = thresholds.for_spacing(max(each.scatter.impostor.grid.spacing for each in self._shown))
        chunks = ChunkList.joined(self._in_view.values())
        tiny = chunks.largest_sizes(job.view) < thresholds.splat * Splats.can_cover(job.opaque)
        if "FADING" in self._card_flags:
            tiny &= ~np.concatenate([each.may_be_meshes(own) for each, own in self._in_view.items()])

        hit_ids = min(each.hit_ids[0] for each in self._shown), max(each.hit_ids[1] for each in self._shown)
        for part in card_slices(chunks[~tiny], job.view, thresholds, radius):
            context = targets.context_for(part)
            # Sorting is enough for small soft cards, whose intersections cannot be seen.
            with targets.target(part, needs_depth=part.is_blended) as target:
                if job.quality.soft_coverage:
                    self._cards.draw(context, part, target)
                else:
                    buffers = self._late_hits.lend()
                    self._late_hits.keep(job, buffers, buffers.draw(context, part, target), hit_ids)
        if tiny.any():
            job.recorder.end_stage("impostors")
            self._splats.draw(targets, thinned(chunks[tiny], job.view, thresholds))
            job.recorder.end_stage("splats")

    def _soft_targets_for(self, job: FrameJob) -> SoftTargets | None:
        if not job.quality.soft_coverage:
            self._soft_targets = None
        elif self._soft_targets is None or self._soft_targets.size != job.view.size:
            self._soft_targets = SoftTargets(job.view.size)
        return self._soft_targets


def _chunk_lists(scatters: Sequence[GpuScatter], view: View, culling: bool) -> dict[GpuScatter, ChunkList]:
    return {
        each: each.chunk_list(index, view, culling)
        for index, each in enumerate(scatters)
        if each.scatter.shows_in(view)
    }


def _wind_flags(scatters: Iterable[GpuScatter]) -> frozenset[str]:
    """Cards of all scatters are drawn together."""
    return flags_of(WIND=any("WIND" in each.flags for each in scatters))


def _joinable_settings(job: FrameJob, scatter: Scatter) -> Hashable | None:
    is_joinable = job.shortcuts and scatter.count == len(scatter) and not scatter.impostor.clips
    return (_SETTINGS(scatter), scatter.pace(job.view.wind)) if is_joinable else None


def _near_models(scatter: Scatter) -> Sequence[Model]:
    """Those given by the user. Levels that are made from one have its materials."""
    return [scatter.near] if isinstance(scatter.near, Model) else scatter.near or ()


def _receiver_runs(scatters: Sequence[GpuScatter]) -> NDArray[np.uint32]:
    """For shading.wgsl: where each receiver's hit ids end, and its id."""
    ends = {each.receiver: each.hit_ids[1] for each in scatters}
    return np.array(sorted((end, receiver) for receiver, end in ends.items()), np.uint32)


def _count_culled(counts: Counter[str]) -> None:
    counts["instances_culled"] = max(counts["instances"] - sum(counts[name] for name in _OUTCOMES), 0)
