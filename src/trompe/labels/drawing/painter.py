"""Drawing every collection of labels: the host chooses and orders labels, and the GPU does the rest."""

import math
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter

from trompe.errors import TrompeError
from trompe.labels.drawing.batch import Anchors, LabelBatch
from trompe.labels.drawing.glyph_atlas import AtlasFull, GlyphAtlas
from trompe.labels.drawing.placement import Placement, declutter_together, place, visibility
from trompe.labels.labels import Labels
from trompe.render.blending import TransparentDraw, TransparentRun
from trompe.render.joining import Joiner
from trompe.render.painter import FrameJob, Painter

_SETTINGS = attrgetter(
    "units",
    "align",
    "line_spacing",
    "snap",
    "depth_test",
    "depth_bias",
    "declutter",
    "spacing",
    "fade_near",
    "fade_far",
    "fog",
)


class LabelPainter(Painter[Labels]):
    # Last, so that labels without a depth test are also in front in `Frame.ids`.
    order = 90

    def __init__(self) -> None:
        self._atlas = GlyphAtlas()
        self._batches: dict[Labels, LabelBatch] = {}
        self._ids: dict[Labels, int] = {}
        self._joiner = Joiner[Labels]()
        self._placements: dict[Labels, Placement] = {}

    def assign(self, drawables: dict[Labels, int]) -> None:
        self._ids = drawables

    def upload(self, job: FrameJob) -> None:
        wanted = [each for each in self._ids if each.visible and each.layers & job.view.layers and len(each)]
        settings = _joinable_settings(wanted) if job.shortcuts else {}
        self._groups = {group.whole: group for group in self._joiner.groups(wanted, settings.get)}
        kept = self._batches.items()
        self._batches = {each: batch for each, batch in kept if each in self._ids or each in self._groups}
        shown = list(self._groups)
        self._refresh(shown)
        placements = {labels: place(labels, job.view, job.pixel_ratio) for labels in shown}
        self._placements = {labels: each for labels, each in placements.items() if len(each.rows)}

    def transparent_draws(self, job: FrameJob) -> Sequence[TransparentDraw | TransparentRun]:
        anchors = Anchors(job, list(self._placements))
        draws: list[TransparentDraw | TransparentRun] = []
        for labels, placement in (self._placements | self._decluttered(job, anchors)).items():
            if not len(placement.rows):
                continue
            group = self._groups[labels]
            first_hit = group.claim_hits(job.hit_ids, self._ids)
            run = self._batches[labels].prepare(job, placement, first_hit, anchors, group.first_ids)
            on_top = TransparentDraw(-math.inf, partial(run.draw, 0, len(run.distances)))
            draws.append(run if labels.depth_test else on_top)
        return draws

    def _decluttered(self, job: FrameJob, anchors: Anchors) -> dict[Labels, Placement]:
        """Whether a label stays depends on those before it, so the host decides, after the anchor test."""
        placements = {labels: each for labels, each in self._placements.items() if labels.declutter}
        tested = [labels for labels in placements if labels in anchors.firsts]
        for labels in tested:
            self._batches[labels].test_anchors(job, placements[labels].rows, anchors)
        are_clear = anchors.read() if tested else {}
        visibilities = {}
        for labels, placement in placements.items():
            if labels in tested and labels.depth_test is True:
                placement = placements[labels] = placement.only(are_clear[labels][placement.rows])
            is_clear = are_clear[labels][placement.rows] if labels in tested else 1
            visibilities[labels] = visibility(labels, placement, job) * is_clear
        return declutter_together(placements, visibilities, job) if placements else {}

    def _refresh(self, shown: list[Labels]) -> None:
        """A full atlas may hold glyphs that are no longer used, so try once more with an empty one."""
        for _ in range(2):
            try:
                for labels in shown:
                    if labels not in self._batches:
                        self._batches[labels] = LabelBatch(labels, self._atlas)
                    self._batches[labels].refresh()
                return
            except AtlasFull:
                self._atlas, self._batches = GlyphAtlas(), {}
        raise TrompeError(
            "the labels have more different glyphs than this device can hold; show fewer at once"
        )


def _joinable_settings(shown: list[Labels]) -> dict[Labels, Hashable]:
    """Those without a depth test are drawn in the scene's order, so only neighbours among them are joined."""
    settings: dict[Labels, Hashable] = {each: _SETTINGS(each) for each in shown}
    for run, (key, alike) in enumerate(groupby((each for each in shown if not each.depth_test), _SETTINGS)):
        settings |= dict.fromkeys(alike, (run, key))
    return settings
