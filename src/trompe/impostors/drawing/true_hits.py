"""Ids and depth for cut-out cards, worked out only when a frame is asked for them.

In the picture such cards have no parallax and hide each other as flat planes, which keeps it quick. Each
slice's sorted cards stay with the frame, and are drawn again into its hits with both put right.
"""

import weakref
from functools import partial

import numpy as np

from trompe.gpu.pipelines import Pipeline
from trompe.gpu.recorder import Pass, Resources
from trompe.impostors.drawing.cards import SHADER, Cards, SortedCards
from trompe.render.blending import HIT_OUTPUTS
from trompe.render.painter import FrameJob

# Dropped frames hand their buffers on. This many serve a loop that holds one frame while it draws the next.
MAX_SPARE = 12


class TrueHits:
    def __init__(self) -> None:
        self._spare: list[Cards] = []

    def lend(self) -> Cards:
        """Buffers that no living frame needs."""
        return self._spare.pop(0) if self._spare else Cards()

    def keep(self, job: FrameJob, buffers: Cards, drawn: SortedCards, hit_ids: tuple[int, int]) -> None:
        """hit_ids: the first and the end of those that scatters have."""
        draw = partial(_draw_hits, drawn, hit_ids)
        job.late_hits.append(draw)
        weakref.finalize(draw, _take_back, self._spare, buffers)


def _take_back(spare: list[Cards], buffers: Cards) -> None:
    if len(spare) < MAX_SPARE:
        spare.append(buffers)


def _draw_hits(
    drawn: SortedCards, hit_ids: tuple[int, int], drawing: Pass, flags: frozenset[str], resources: Resources
) -> None:
    flags = (drawn.flags | flags | {"PARALLAX"}) - {"MODIFIED"}
    scatter_ids = drawing.recorder.put(np.array(hit_ids, np.uint32))
    drawn.draw(drawing, Pipeline(SHADER, HIT_OUTPUTS, flags, "write"), **resources, scatter_ids=scatter_ids)
