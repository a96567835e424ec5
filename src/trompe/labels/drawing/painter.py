"""Drawing every collection of labels: the host chooses and orders labels, and the GPU does the rest."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.labels.drawing.anchors import Anchors
from trompe.labels.drawing.declutter import declutter
from trompe.labels.drawing.placement import Placement, place, strength
from trompe.labels.drawing.press import Press
from trompe.labels.drawing.sheet import GlyphSheet
from trompe.labels.drawing.shelves import SheetFull
from trompe.labels.labels import Labels
from trompe.render.blending import TransparentDraw, TransparentRun
from trompe.render.counters import declare_gpu_counts
from trompe.render.painter import FrameJob, Painter

# A label that shows less than this gives way to any that shows more, whatever their priorities.
FAINT = 0.1

declare_gpu_counts("LabelCounters", "labels")


class LabelPainter(Painter[Labels]):
    # Last, so that those without a depth test also win in `Frame.ids`.
    order = 90

    def __init__(self) -> None:
        self._sheet = GlyphSheet()
        self._presses: dict[Labels, Press] = {}
        self._ids: dict[Labels, int] = {}
        self._placements: dict[Labels, Placement] = {}

    def assign(self, drawables: dict[Labels, int]) -> None:
        self._ids = drawables
        self._presses = {each: self._presses.get(each) or Press(each, self._sheet) for each in drawables}

    def upload(self, job: FrameJob) -> None:
        shown = [each for each in self._ids if each.visible and each.layers & job.view.layers and len(each)]
        self._refresh(shown)
        placements = {labels: place(labels, job.view, job.pixel_ratio) for labels in shown}
        self._placements = {labels: each for labels, each in placements.items() if len(each.rows)}

    def transparent_draws(self, job: FrameJob) -> Sequence[TransparentDraw | TransparentRun]:
        anchors = Anchors(job, list(self._placements))
        draws: list[TransparentDraw | TransparentRun] = []
        for labels, placement in (self._placements | self._decluttered(job, anchors)).items():
            if not len(placement.rows):
                continue
            first_hit = job.hit_ids.claim(np.array([self._ids[labels]]), labels.items.next_id)
            proof = self._presses[labels].compose(job, placement, first_hit, anchors)
            job.late_hits.append(proof.hits.draw)
            if labels.depth_test:
                draws.append(TransparentRun(proof.distances, proof.draw))
            else:
                draws.append(TransparentDraw(-math.inf, partial(proof.draw, 0, len(proof.distances))))
        return draws

    def _decluttered(self, job: FrameJob, anchors: Anchors) -> dict[Labels, Placement]:
        """Each label's fate depends on those before it, so the host decides, once it hears what is hidden."""
        crowd = {labels: each for labels, each in self._placements.items() if labels.declutter}
        tested = [labels for labels in crowd if labels in anchors.firsts]
        for labels in tested:
            self._presses[labels].test_anchors(job, crowd[labels].rows, anchors)
        are_clear = anchors.read() if tested else {}
        strengths = {}
        for labels, placement in crowd.items():
            if labels in tested and labels.depth_test is True:
                placement = crowd[labels] = placement.only(are_clear[labels][placement.rows])
            is_clear = are_clear[labels][placement.rows] if labels in tested else 1
            strengths[labels] = strength(labels, placement, job) * is_clear
        return _competing(crowd, strengths, job) if crowd else {}

    def _refresh(self, shown: list[Labels]) -> None:
        """A sheet that is full may hold glyphs that are no longer used, so an empty one is tried too."""
        for _ in range(2):
            try:
                for labels in shown:
                    self._presses[labels].refresh()
                return
            except SheetFull:
                self._sheet, self._presses = GlyphSheet(), {}
                self.assign(self._ids)
        raise TrompeError(
            "the labels have more different glyphs than this device can hold; show fewer at once"
        )


def _competing(
    crowd: Mapping[Labels, Placement], strengths: Mapping[Labels, Floats], job: FrameJob
) -> dict[Labels, Placement]:
    """The collections compete as one: the faint last, then by priority, distance and the order of adding."""
    outwards = np.array([-0.5, -0.5, 0.5, 0.5])[:, None] * job.pixel_ratio
    boxes = np.hstack([each.boxes + outwards * labels.spacing for labels, each in crowd.items()])
    priorities = np.hstack([labels.items["priority"][each.rows] for labels, each in crowd.items()])
    distances = np.hstack([each.distances for each in crowd.values()]).astype(np.float32)
    faintness = -np.minimum(np.hstack(list(strengths.values())), FAINT)
    order = np.lexsort([distances, -priorities, faintness])
    stays = np.empty(len(order), bool)
    stays[order] = declutter(boxes[:, order], job.view.size)
    parts = np.split(stays, np.cumsum([len(each.rows) for each in crowd.values()]))
    return {labels: each.only(part) for (labels, each), part in zip(crowd.items(), parts, strict=False)}
