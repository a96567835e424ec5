"""Blended things: their order against each other, and the pixels that they claim in `Frame.ids`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.gpu.pipelines import DEPTH_FORMAT, Output
from trompe.gpu.recorder import Area, Pass, Recorder, Resources
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, Canvas, attachment
from trompe.render.view import View

BLENDED_OUTPUTS = (Output(COLOR_FORMAT, "over"),)
HIT_OUTPUTS = (Output(HIT_FORMAT),)

# Each change between two runs is a draw, so all runs but the longest are cut in no more pieces than this.
MAX_PIECES = 128

# Given the open pass, and the flags and resources to draw with.
Draw = Callable[[Pass, frozenset[str], Resources], None]


class TransparentDraw(NamedTuple):
    """One thing at one view distance. Minus infinity goes over everything."""

    distance: float
    draw: Draw


class TransparentRun(NamedTuple):
    """Items from far to near, between any two of which something else may be drawn.

    draw: as `Draw`, after the `start` and `stop` of the items to draw.
    """

    distances: Floats
    draw: Callable[[int, int, Pass, frozenset[str], Resources], None]


class _Piece(NamedTuple):
    distance: float
    source: int
    start: int = 0
    stop: int = 0


def far_to_near(blended: Sequence[TransparentDraw | TransparentRun]) -> Iterator[Draw]:
    """The draws that blend everything in order."""
    for source, neighbours in groupby(_ordered_pieces(blended), lambda piece: piece.source):
        thing, pieces = blended[source], list(neighbours)
        is_run = isinstance(thing, TransparentRun)
        yield partial(thing.draw, pieces[0].start, pieces[-1].stop) if is_run else thing.draw


def _ordered_pieces(blended: Sequence[TransparentDraw | TransparentRun]) -> Iterator[_Piece]:
    """The longest run is cut exactly where the pieces of everything else fall."""
    runs = {index: run.distances for index, run in enumerate(blended) if isinstance(run, TransparentRun)}
    longest = max(runs, key=lambda index: len(runs[index]), default=-1)
    rising = runs.pop(longest, np.zeros(0))[::-1]
    pieces = [
        _Piece(one.distance, index) for index, one in enumerate(blended) if isinstance(one, TransparentDraw)
    ]
    for index, distances in runs.items():
        step = max(-(-len(distances) // MAX_PIECES), 1)
        for start in range(0, len(distances), step):
            stop = min(start + step, len(distances))
            pieces.append(_Piece(float(distances[(start + stop) // 2]), index, start, stop))
    pieces.sort(key=lambda piece: -piece.distance)

    drawn = 0
    cuts = len(rising) - np.searchsorted(rising, [piece.distance for piece in pieces]) if pieces else []
    for piece, cut in zip(pieces, map(int, cuts), strict=True):
        if cut > drawn:
            yield _Piece(piece.distance, longest, drawn, cut)
            drawn = cut
        yield piece
    if drawn < len(rising):
        yield _Piece(0, longest, drawn, len(rising))


def draw_hits(draws: Sequence[Draw], view: View, output: Canvas) -> None:
    """Add blended things to a finished frame's hits."""
    recorder, opaque = Recorder(), attachment(output.size, HIT_FORMAT)
    recorder.copy(output.hits, opaque, Area(0, 0, *output.size))
    resources: Resources = {"view": recorder.put(view.record()), "opaque_hits": opaque.view}
    with recorder.render_pass([output.hits], attachment(output.size, DEPTH_FORMAT).cleared()) as drawing:
        for draw in draws:
            draw(drawing, frozenset({"HITS"}), resources)
    recorder.submit()
