"""Blended things: their order against each other, and the pixels that they claim in `Frame.ids`.

All go from far to near, but one distance cannot order an item against *glass*, a transparent mesh as deep as
a lake. So items within the glass's depth are drawn twice: first where the nearest glass is before them, and
after all glass, everywhere else.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby
from operator import neg
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Area
from trompe.gpu.pipelines import DEPTH_FORMAT, Output
from trompe.gpu.recorder import Pass, Recorder, Resources
from trompe.render.shading.view import view_record
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, Canvas, attachment
from trompe.scene.view import View

BLENDED_OUTPUTS = (Output(COLOR_FORMAT, "over"),)
HIT_OUTPUTS = (Output(HIT_FORMAT),)
# The frame's flags that blending.wgsl reads, which every blended draw must keep.
BLENDING_FLAGS = frozenset({"SUPERSAMPLED", "BEHIND_LAYER", "BEHIND_GLASS", "BEFORE_GLASS"})

# Each change between two runs is a draw, so all runs but the longest are cut in no more pieces than this.
MAX_PIECES = 128

# Given the open pass, and the flags and resources to draw with.
Draw = Callable[[Pass, frozenset[str], Resources], None]


class TransparentDraw(NamedTuple):
    """One thing at one view distance. Minus infinity goes over everything.

    reach: how much nearer and farther it extends, if it is glass. With the flag GLASS_HITS, glass draws only
        its hits and its depth.
    """

    distance: float
    draw: Draw
    reach: float | None = None


class TransparentRun(NamedTuple):
    """Items from far to near, between any two of which something else may be drawn.

    draw: as `Draw`, after the `start` and `stop` of the items to draw.
    prepare: told of each stretch that is drawn in one go and only once, before the pass opens.
    """

    distances: NDArray[np.floating[Any]]
    draw: Callable[[int, int, Pass, frozenset[str], Resources], None]
    prepare: Callable[[int, int], None] | None = None


class Step(NamedTuple):
    """A draw, with the flags that it needs beside the frame's."""

    draw: Draw
    flags: frozenset[str] = frozenset()


class _Stretch(NamedTuple):
    run: TransparentRun
    start: int
    stop: int


class _Piece(NamedTuple):
    distance: float
    source: int
    start: int = 0
    stop: int = 0


def far_to_near(blended: Sequence[TransparentDraw | TransparentRun]) -> list[Step]:
    """The steps that blend everything in order. If any has flags, they need the hits of the glass."""
    runs = [each for each in blended if isinstance(each, TransparentRun)]
    singles = sorted(
        (each for each in blended if isinstance(each, TransparentDraw)), key=lambda each: -each.distance
    )
    glass = [(one.distance - one.reach, one.distance + one.reach) for one in singles if one.reach is not None]
    nearest, farthest = (
        min((ends[0] for ends in glass), default=0),
        max((ends[1] for ends in glass), default=0),
    )
    among = [_Stretch(run, *_count_from(run.distances, [farthest, nearest])) for run in runs]
    if all(stretch.start == stretch.stop for stretch in among):
        return list(_merged(singles, [_Stretch(run, 0, len(run.distances)) for run in runs]))

    # What is behind some glass goes before any that it may be behind, and the glass keeps its own order.
    inside = [one for one in singles if one.distance >= nearest]
    fronts = accumulate((one.distance - (one.reach or 0) for one in inside), min)
    inside = [one._replace(distance=front) for one, front in zip(inside, fronts, strict=True)]
    return [
        *_merged([], [_Stretch(run, 0, start) for run, start, _ in among]),
        *_merged(inside, among, frozenset({"BEHIND_GLASS"})),
        *_merged([], among, frozenset({"BEFORE_GLASS"})),
        *_merged(singles[len(inside) :], [_Stretch(run, stop, len(run.distances)) for run, _, stop in among]),
    ]


def _merged(
    singles: list[TransparentDraw], stretches: list[_Stretch], flags: frozenset[str] = frozenset()
) -> Iterator[Step]:
    """`flags` are for the stretches."""
    for source, neighbours in groupby(_ordered_pieces(singles, stretches), lambda piece: piece.source):
        pieces = list(neighbours)
        if source >= len(stretches):
            yield Step(singles[source - len(stretches)].draw)
            continue
        run, start, stop = stretches[source].run, pieces[0].start, pieces[-1].stop
        if run.prepare and not flags:
            run.prepare(start, stop)
        yield Step(partial(run.draw, start, stop), flags)


def _ordered_pieces(singles: list[TransparentDraw], stretches: list[_Stretch]) -> Iterator[_Piece]:
    """The longest stretch is cut exactly where the pieces of everything else fall."""
    pieces = [_Piece(one.distance, len(stretches) + index) for index, one in enumerate(singles)]
    if not stretches:
        yield from pieces
        return
    longest = int(np.argmax([stretch.stop - stretch.start for stretch in stretches]))
    for index, (run, first, end) in enumerate(stretches):
        step = max(-(-(end - first) // MAX_PIECES), 1)
        for start in range(first, end, step) if index != longest else ():
            stop = min(start + step, end)
            pieces.append(_Piece(float(run.distances[(start + stop) // 2]), index, start, stop))
    pieces.sort(key=lambda piece: -piece.distance)

    run, drawn, end = stretches[longest]
    for piece, cut in zip(
        pieces, _count_from(run.distances[:end], [piece.distance for piece in pieces]), strict=True
    ):
        if cut > drawn:
            yield _Piece(piece.distance, longest, drawn, cut)
            drawn = cut
        yield piece
    if drawn < end:
        yield _Piece(0, longest, drawn, end)


def _count_from(distances: NDArray[np.floating[Any]], limits: list[float]) -> list[int]:
    """How many of the falling distances are at each limit or beyond it."""
    return [bisect_right(distances, -limit, key=neg) for limit in limits]


def draw_hits(draws: Sequence[Draw], view: View, output: Canvas) -> None:
    """Add blended things to a finished frame's hits."""
    recorder, opaque = Recorder(), attachment(output.size, HIT_FORMAT)
    recorder.copy(output.hits, opaque, Area(0, 0, *output.size))
    resources: Resources = {"view": recorder.put(view_record(view)), "opaque_hits": opaque.view}
    with recorder.render_pass([output.hits], attachment(output.size, DEPTH_FORMAT).cleared()) as drawing:
        for draw in draws:
            draw(drawing, frozenset({"HITS"}), resources)
    recorder.submit()
