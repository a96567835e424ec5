"""Drawing every collection of labels: the host chooses and orders labels, and the GPU does the rest."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trompe.billboards.text.declutter import declutter
from trompe.billboards.text.placement import Placement, place
from trompe.billboards.text.press import Press, Proof
from trompe.billboards.text.sheet import GlyphSheet
from trompe.billboards.text.shelves import SheetFull
from trompe.errors import TrompeError
from trompe.render.blending import TransparentDraw, TransparentRun
from trompe.render.painter import FrameJob, Painter

if TYPE_CHECKING:
    from trompe.billboards.labels import Labels


class LabelPainter(Painter["Labels"]):
    # Last, so that those without a depth test also win in `Frame.ids`.
    turn = 90

    def __init__(self) -> None:
        self._sheet = GlyphSheet()
        self._presses: dict[Labels, Press] = {}
        self._ids: dict[Labels, int] = {}
        self._proofs: dict[Labels, Proof] = {}

    def assign(self, drawables: dict["Labels", int]) -> None:
        self._ids = drawables
        self._presses = {each: self._presses.get(each) or Press(each, self._sheet) for each in drawables}

    def upload(self, job: FrameJob) -> None:
        shown = [each for each in self._ids if each.visible and each.layers & job.view.layers and len(each)]
        self._refresh(shown)
        placements = {labels: place(labels, job.view, job.pixel_ratio) for labels in shown}
        if crowd := {labels: placement for labels, placement in placements.items() if labels.declutter}:
            placements |= _decluttered(crowd, job)
        self._proofs = {}
        for labels, placement in placements.items():
            if len(placement.rows):
                first_hit = job.hit_ids.claim(np.array([self._ids[labels]]), labels.items.next_id)
                self._proofs[labels] = self._presses[labels].compose(job, placement, first_hit)
                job.tally.counts["labels"] += len(placement.rows)

    def transparent_draws(self, job: FrameJob) -> Sequence[TransparentDraw | TransparentRun]:
        draws: list[TransparentDraw | TransparentRun] = []
        for labels, proof in self._proofs.items():
            job.late_hits.append(proof.hits.draw)
            if labels.depth_test:
                draws.append(TransparentRun(proof.distances, proof.draw))
            else:
                draws.append(TransparentDraw(-math.inf, partial(proof.draw, 0, len(proof.distances))))
        return draws

    def _refresh(self, shown: list["Labels"]) -> None:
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


def _decluttered(crowd: Mapping["Labels", Placement], job: FrameJob) -> dict["Labels", Placement]:
    """The collections compete as one: by priority, then by distance, then in the order of adding."""
    outwards = np.array([-0.5, -0.5, 0.5, 0.5])[:, None] * job.pixel_ratio
    boxes = np.hstack([each.boxes + outwards * labels.spacing for labels, each in crowd.items()])
    priorities = np.hstack([labels.items["priority"][each.rows] for labels, each in crowd.items()])
    distances = np.hstack([each.distances for each in crowd.values()]).astype(np.float32)
    order = np.lexsort([distances, -priorities])
    stays = np.empty(len(order), bool)
    stays[order] = declutter(boxes[:, order], job.view.size)
    parts = np.split(stays, np.cumsum([len(each.rows) for each in crowd.values()]))
    return {labels: each.only(part) for (labels, each), part in zip(crowd.items(), parts, strict=False)}
