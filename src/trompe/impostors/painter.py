"""Drawing every Scatter of a scene.

The host culls chunks and cuts them into slices (slices.py). For each slice, the GPU culls the instances
against the view and against what is already drawn, sorts the rest and draws them (cards.py). The largest
may be meshes instead, and the smallest are splats.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from trompe.gpu.buffers import Scratch
from trompe.gpu.pipelines import Kernel, Output, Pipeline
from trompe.gpu.recorder import Area, Attachment, Resources
from trompe.gpu.shaders import flags_of
from trompe.gpu.sorting import DRAW_BYTES
from trompe.impostors.atlas import Atlas
from trompe.impostors.cards import Cards
from trompe.impostors.layer import SHEET_OUTPUTS, Layer
from trompe.impostors.residents import Resident, runs
from trompe.impostors.slices import (
    NO_SHORTCUTS,
    THRESHOLDS,
    Candidates,
    Slice,
    Thresholds,
    card_slices,
    thinned,
)
from trompe.render.gpu_model import on_gpu
from trompe.render.meshes import PLACEMENT, use_mesh
from trompe.render.painter import FrameJob, Painter
from trompe.render.targets import OPAQUE_OUTPUTS, Canvas
from trompe.render.view import View

if TYPE_CHECKING:
    from trompe.impostors.scatter import Scatter

# Building the depth pyramid takes about as long as drawing this many small opaque cards.
CARDS_WORTH_CULLING = 4000


class ScatterPainter(Painter["Scatter"]):
    def __init__(self) -> None:
        self._residents: dict[Scatter, Resident] = {}
        self._atlas: Atlas | None = None
        self._layer: Layer | None = None
        self._cards = Cards()
        self._placements, self._splats = Scratch(), Scratch()

    def assign(self, drawables: dict["Scatter", int]) -> None:
        self._residents = {
            scatter: self._residents.get(scatter) or Resident(scatter) for scatter in drawables
        }
        self._object_ids = drawables
        impostors = dict.fromkeys(scatter.impostor for scatter in drawables)
        if self._atlas is None or set(self._atlas.impostors) != set(impostors):
            self._atlas = None  # Frees the old one first.
            self._atlas = Atlas(list(impostors))

    def upload(self, job: FrameJob) -> None:
        assert self._atlas
        self._shown = [
            resident
            for scatter, resident in self._residents.items()
            if scatter.visible and scatter.layers & job.view.layers and scatter.count
        ]
        for resident in self._shown:
            resident.prepare(job, self._atlas, self._object_ids[resident.scatter])
            job.tally.counts["instances"] += resident.scatter.count
        self._in_view = [
            resident.candidates(index, job.view, job.culling) for index, resident in enumerate(self._shown)
        ]
        self._resources = {**self._atlas.resources, "tally": job.tally.buffer}
        self._flags = self._atlas.flags | flags_of(
            SHOW_CARDS=any(resident.scatter.show_cards for resident in self._shown),
            FADING=any(resident.scatter.near for resident in self._shown),
        )

    def cast_shadows(self, job: FrameJob, cascade: View, shadow_map: Attachment) -> None:
        casters = [
            resident.candidates(index, cascade, job.culling)
            for index, resident in enumerate(self._shown)
            if resident.scatter.casts_shadow
        ]
        resources = {**self._resources, "view": job.recorder.put(cascade.record())}
        flags = flags_of(CASTER=True, CULLING=job.culling)
        for candidates in casters:
            self._draw_near_meshes(job, candidates, flags, resources, [], shadow_map)
        for batch in Candidates.joined(casters).batches() if casters else []:
            culled = self._cards.cull(job.recorder, self._shown, Slice(batch), flags, resources, math.inf)
            self._cards.draw(job.recorder, flags | self._flags | {"PARALLAX"}, culled, (), [], shadow_map)

    def draw_meshes(self, job: FrameJob) -> None:
        flags, resources = job.flags | flags_of(CULLING=job.culling), {**job.resources, **self._resources}
        for candidates in self._in_view:
            targets = [job.canvas.color, job.canvas.hits]
            self._draw_near_meshes(job, candidates, flags, resources, targets, job.canvas.depth)

    def draw_impostors(self, job: FrameJob) -> None:
        if not self._in_view:
            return
        thresholds = THRESHOLDS[job.quality.name] if job.shortcuts else NO_SHORTCUTS
        candidates = Candidates.joined(self._in_view)
        tiny = candidates.largest_sizes(job.view) < thresholds.splat
        if tiny.any() and "FADING" in self._flags:
            tiny &= ~np.concatenate(
                [r.may_be_meshes(c) for r, c in zip(self._shown, self._in_view, strict=True)]
            )
        self._occluders: Resources = {}
        for part, blended in card_slices(candidates[~tiny], job.view, thresholds):
            self._draw_cards(job, part, blended, thresholds)
        if tiny.any():
            job.recorder.stage = "splats"
            for batch in thinned(candidates[tiny], job.view, thresholds).batches():
                self._draw_splats(job, Slice(batch))

    def _draw_near_meshes(
        self,
        job: FrameJob,
        candidates: Candidates,
        flags: frozenset[str],
        resources: Resources,
        targets: list[Attachment],
        depth: Attachment,
    ) -> None:
        if not len(candidates) or (resident := self._shown[candidates.scatters[0]]).scatter.near is None:
            return
        recorder, model = job.recorder, on_gpu(resident.scatter.near)
        offset = np.array(
            [*model.centre - resident.scatter.impostor.centre, resident.scatter.near.triangle_count],
            np.float32,
        )
        for batch in candidates[resident.may_be_meshes(candidates)].batches():
            slots = int(batch.kept.sum())
            culled = {
                **self._cards.cull(
                    recorder, self._shown, Slice(batch), flags | {"MESHES"}, resources, math.inf
                ),
                "placements": self._placements.of(slots * PLACEMENT.size),
                "model": recorder.put(offset),
            }
            draws = self._cards.sorter.finish(recorder, [mesh.index_count for mesh in model.meshes], 1)
            recorder.dispatch(Kernel("impostors/place_meshes.wgsl", flags=flags), culled, slots)
            with recorder.render_pass(targets, depth) as drawing:
                for index, mesh in enumerate(model.meshes):
                    use_mesh(drawing, mesh, flags | {"FADING"}, culled).draw_indexed_indirect(
                        draws, index * DRAW_BYTES
                    )
            job.tally.counts["draws"] += len(model.meshes) * bool(targets)

    def _draw_cards(self, job: FrameJob, part: Slice, blended: bool, thresholds: Thresholds) -> None:
        flags, resources = self._set_up(job, part)
        flags |= flags_of(BLENDED=blended)
        resources = self._cards.cull(job.recorder, self._shown, part, flags, resources, thresholds.blend)
        with self._target(job, part.area(job.view)) as (canvas, outputs):
            # Small soft cards only need sorting; how they pass through each other cannot be seen.
            depth = canvas.depth if blended or canvas is job.canvas else None
            self._cards.draw(job.recorder, flags, resources, outputs, [canvas.color, canvas.hits], depth)

    def _draw_splats(self, job: FrameJob, part: Slice) -> None:
        recorder = job.recorder
        flags, resources = self._set_up(job, part)
        size = 4 * math.prod(job.canvas.size)
        recorder.encoder.clear_buffer(splats := self._splats.of(size), 0, size)
        resources = {**resources, "splats": splats, "cards": self._cards.buffer_for(part)}
        for run, threads in runs(recorder, self._shown, part):
            recorder.dispatch(Kernel("impostors/splat.wgsl", flags=flags), {**resources, **run}, threads)
        with self._target(job, area := part.area(job.view)) as (canvas, outputs):
            depth = canvas.depth if canvas is job.canvas else None
            pipeline = Pipeline("impostors/shade_splats.wgsl", outputs, flags, "write" if depth else "none")
            recorder.fill(pipeline, resources, [canvas.color, canvas.hits], depth, area)

    def _set_up(self, job: FrameJob, part: Slice) -> tuple[frozenset[str], Resources]:
        """The flags and resources for a slice of the picture, with fresh occluders if they are worth it."""
        job.tally.counts["draws"] += 1
        is_worth_it = job.quality.supersampled or part.candidates.counts.sum() > CARDS_WORTH_CULLING
        if job.culling and is_worth_it and (job.layer or not job.canvas.is_blank):
            self._occluders = job.pyramid.update(job, self._last_area if self._occluders else None)
        flags = flags_of(
            CULLING=job.culling,
            OCCLUSION=self._occluders,
            PARALLAX=job.quality.supersampled,
            BEHIND_MESHES=job.quality.supersampled and not job.canvas.is_blank,
        )
        resources = {**job.resources, **self._resources, **self._occluders, "hits": job.canvas.hits.view}
        return job.flags | self._flags | flags, resources

    @contextmanager
    def _target(self, job: FrameJob, area: Area) -> Iterator[tuple[Canvas, tuple[Output, ...]]]:
        """Where a slice is drawn, and how."""
        self._last_area = area
        if not job.quality.supersampled:
            yield job.canvas, OPAQUE_OUTPUTS
            return
        if self._layer is None or self._layer.size != job.view.size:
            self._layer = Layer(job.view.size)
        with self._layer.sheet(job, area) as sheet:
            yield sheet, SHEET_OUTPUTS
