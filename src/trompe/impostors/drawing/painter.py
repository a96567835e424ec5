"""Drawing every Scatter of a scene.

The host culls chunks and cuts them into slices (slices.py). For each slice, the GPU culls the instances
against the view and against what is already drawn, sorts the rest and draws them (cards.py). The largest
may be meshes instead, and the smallest are splats.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.recorder import Attachment
from trompe.gpu.shaders import flags_of
from trompe.impostors.drawing.atlas import Atlas
from trompe.impostors.drawing.cards import Cards
from trompe.impostors.drawing.chunk_lists import Candidates
from trompe.impostors.drawing.easel import Easel, Target
from trompe.impostors.drawing.layer import Layer
from trompe.impostors.drawing.near_meshes import NearMeshes
from trompe.impostors.drawing.pages import Pages
from trompe.impostors.drawing.residents import Resident
from trompe.impostors.drawing.slices import NO_SHORTCUTS, THRESHOLDS, Slice, card_slices, thinned
from trompe.impostors.drawing.splats import Splats
from trompe.impostors.drawing.sweep import Sweep
from trompe.impostors.drawing.true_hits import TrueHits
from trompe.render.counters import declare_gpu_counts
from trompe.render.painter import FrameJob, Painter
from trompe.render.shading.view import view_record
from trompe.scene.view import View

if TYPE_CHECKING:
    from trompe.impostors.scatter import Scatter

# What became of an instance that was not culled.
_OUTCOMES = ("near_meshes", "cards", "splats", "instances_occluded")
declare_gpu_counts("ScatterCounters", *_OUTCOMES, "triangles")


class ScatterPainter(Painter["Scatter"]):
    order = 1

    def __init__(self) -> None:
        self._residents: dict[Scatter, Resident] = {}
        self._atlas: Atlas | None = None
        self._layer: Layer | None = None
        self._cards, self._true_hits = Cards(), TrueHits()
        self._near_meshes, self._splats = NearMeshes(self._cards), Splats(self._cards)

    def assign(self, drawables: dict["Scatter", int]) -> None:
        impostors = dict.fromkeys(scatter.impostor for scatter in drawables)
        if self._atlas is None or set(self._atlas.impostors) != set(impostors):
            self._atlas = None  # Frees the old one first.
            self._atlas = Atlas(list(impostors))
        uploaded = {scatter: resident.pages for scatter, resident in self._residents.items()}
        self._residents = {
            scatter: Resident(scatter, id, self._atlas, uploaded.get(scatter) or Pages(scatter.instances))
            for scatter, id in drawables.items()
        }

    def upload(self, job: FrameJob) -> None:
        assert self._atlas
        shown = [
            each for each in self._residents if each.visible and each.layers & job.view.layers and each.count
        ]
        self._shown = [self._residents[scatter] for scatter in shown]
        receivers = job.scene.shared_receivers()
        # Those that share a receiver claim neighbouring hit ids, so that a short table tells them apart.
        for resident in sorted(self._shown, key=lambda each: each.scatter.layers):
            resident.prepare(job, receivers[resident.scatter.layers])
        job.counters.counts["instances"] += sum(scatter.count for scatter in shown)
        job.counters.derivations.append(_count_culled)
        self._in_view = _candidates(self._shown, job.view, job.culling)
        self._sweep = Sweep(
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
        sweep = self._sweep.plus({"CASTER"}, view=job.recorder.put(view_record(view)))
        if not view.is_sun:
            # Other maps than the sun's are kept between frames, so nothing in them may depend on the camera.
            residents = [resident.seen_from(job.recorder, view) for resident in self._shown]
            sweep = sweep._replace(residents=residents).plus({"SHELTER"})
        casters = _candidates(sweep.residents, view, job.culling)
        for resident, candidates in casters.items():
            if 2 * resident.largest_radius * view.focal_length >= 0.999 * resident.switch_size:
                self._near_meshes.draw(sweep, resident, Slice(candidates, view), [], depth)
        sweep = sweep.plus(self._card_flags | {"PARALLAX"})
        for batch in Candidates.joined(casters.values()).batches() if casters else ():
            self._cards.draw(sweep, Slice(batch, view), Target((), [], depth))

    def draw_meshes(self, job: FrameJob) -> None:
        sweep, canvas = self._sweep.plus(job.flags, **job.resources), job.canvas
        has_meshes = any(resident.scatter.near for resident in self._in_view)
        if has_meshes and job.culling and not canvas.is_blank:
            sweep = sweep.plus({"OCCLUSION"}, **job.pyramid.update(job))
        for resident, candidates in self._in_view.items():
            draws = self._near_meshes.draw(
                sweep, resident, Slice(candidates, job.view), [canvas.color, canvas.hits], canvas.depth
            )
            job.counters.counts["draws"] += draws

    def draw_impostors(self, job: FrameJob) -> None:
        if not self._in_view:
            return
        sweep = self._sweep.plus(job.flags | self._card_flags, **job.resources)
        sweep = sweep.plus(receivers=job.recorder.put(_receiver_runs(self._shown)))
        radius = max(resident.largest_radius for resident in self._shown)
        easel = Easel(job, sweep, self._layer_for(job), radius)
        thresholds = THRESHOLDS[job.quality.name] if job.shortcuts else NO_SHORTCUTS
        thresholds = thresholds.for_spacing(max(each.scatter.impostor.grid.spacing for each in self._shown))
        candidates = Candidates.joined(self._in_view.values())
        tiny = candidates.largest_sizes(job.view) < thresholds.splat * Splats.can_cover(job.canvas)
        if "FADING" in self._card_flags:
            tiny &= ~np.concatenate([resident.may_be_meshes(own) for resident, own in self._in_view.items()])

        hit_ids = min(each.hit_ids[0] for each in self._shown), max(each.hit_ids[1] for each in self._shown)
        for part in card_slices(candidates[~tiny], job.view, thresholds, radius):
            sweep = easel.sweep_for(part)
            # Small soft cards only need sorting; how they pass through each other cannot be seen.
            with easel.target(part, needs_depth=part.is_blended) as target:
                if job.quality.supersampled:
                    self._cards.draw(sweep, part, target)
                else:
                    buffers = self._true_hits.lend()
                    self._true_hits.keep(job, buffers, buffers.draw(sweep, part, target), hit_ids)
        if tiny.any():
            job.recorder.end_stage("impostors")
            self._splats.draw(easel, thinned(candidates[tiny], job.view, thresholds))
            job.recorder.end_stage("splats")

    def _layer_for(self, job: FrameJob) -> Layer | None:
        if not job.quality.supersampled:
            self._layer = None
        elif self._layer is None or self._layer.size != job.view.size:
            self._layer = Layer(job.view.size)
        return self._layer


def _candidates(residents: Sequence[Resident], view: View, culling: bool) -> dict[Resident, Candidates]:
    return {
        resident: resident.candidates(index, view, culling)
        for index, resident in enumerate(residents)
        if resident.scatter.layers & view.layers and (resident.scatter.casts_shadow or not view.is_sun)
    }


def _receiver_runs(residents: Sequence[Resident]) -> NDArray[np.uint32]:
    """The table of shading.wgsl."""
    ends = {each.receiver: each.hit_ids[1] for each in residents}
    return np.array(sorted((end, receiver) for receiver, end in ends.items()), np.uint32)


def _count_culled(counts: Counter[str]) -> None:
    counts["instances_culled"] = max(counts["instances"] - sum(counts[name] for name in _OUTCOMES), 0)
