"""Blended things: their order against each other, and the pixels that they claim in `Frame.ids`.

Everything is drawn from far to near. But *glass*, a transparent mesh, can be as deep as a lake, so no one
distance can say if an item is before or behind it. Items within the glass's depth are drawn twice:
before the glass, in the pixels where it covers them, and after the glass, in all their other pixels.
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
from trompe.render.shading.records import view_record
from trompe.render.targets import COLOR_FORMAT, HIT_FORMAT, RenderTarget, attachment
from trompe.scene.view import View

BLENDED_OUTPUTS = (Output(COLOR_FORMAT, "over"),)
HIT_OUTPUTS = (Output(HIT_FORMAT),)
# The frame's flags that blending.wgsl reads, which every blended draw must keep.
BLENDING_FLAGS = frozenset({"SUPERSAMPLED", "BEHIND_SOFT", "BEHIND_GLASS", "BEFORE_GLASS"})

# Each switch between two runs costs a draw, so every run but the longest is cut into at most so many parts.
MAX_PIECES = 128

# Given the open pass, and the flags and resources to draw with.
Draw = Callable[[Pass, frozenset[str], Resources], None]


class TransparentDraw(NamedTuple):
    """One thing at one view distance. Minus infinity goes over everything.

    half_depth: how much nearer and farther it extends, if it is glass. With the flag GLASS_HITS, glass draws
        only its hits and its depth.
    """

    distance: float
    draw: Draw
    half_depth: float | None = None


class TransparentRun(NamedTuple):
    """Items from far to near, between any two of which something else may be drawn.

    draw: as `Draw`, after the `start` and `stop` of the items to draw.
    prepare: told of each range that is drawn in one go and only once, before the pass opens.
    """

    distances: NDArray[np.floating[Any]]
    draw: Callable[[int, int, Pass, frozenset[str], Resources], None]
    prepare: Callable[[int, int], None] | None = None


class Step(NamedTuple):
    """A draw, with the flags that it needs beside the frame's."""

    draw: Draw
    flags: frozenset[str] = frozenset()


class _Range(NamedTuple):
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
    glass = [
        (one.distance - one.half_depth, one.distance + one.half_depth)
        for one in singles
        if one.half_depth is not None
    ]
    nearest, farthest = (
        min((ends[0] for ends in glass), default=0),
        max((ends[1] for ends in glass), default=0),
    )
    among = [_Range(run, *_count_from(run.distances, [farthest, nearest])) for run in runs]
    if all(each.start == each.stop for each in among):
        return list(_merged(singles, [_Range(run, 0, len(run.distances)) for run in runs]))

    # What is behind some glass goes before any that it may be behind, and the glass keeps its own order.
    inside = [one for one in singles if one.distance >= nearest]
    fronts = accumulate((one.distance - (one.half_depth or 0) for one in inside), min)
    inside = [one._replace(distance=front) for one, front in zip(inside, fronts, strict=True)]
    return [
        *_merged([], [_Range(run, 0, start) for run, start, _ in among]),
        *_merged(inside, among, frozenset({"BEHIND_GLASS"})),
        *_merged([], among, frozenset({"BEFORE_GLASS"})),
        *_merged(singles[len(inside) :], [_Range(run, stop, len(run.distances)) for run, _, stop in among]),
    ]


def _merged(
    singles: list[TransparentDraw], ranges: list[_Range], flags: frozenset[str] = frozenset()
) -> Iterator[Step]:
    """`flags` are for the ranges."""
    for source, neighbours in groupby(_ordered_pieces(singles, ranges), lambda piece: piece.source):
        pieces = list(neighbours)
        if source >= len(ranges):
            yield Step(singles[source - len(ranges)].draw)
            continue
        run, start, stop = ranges[source].run, pieces[0].start, pieces[-1].stop
        if run.prepare and not flags:
            run.prepare(start, stop)
        yield Step(partial(run.draw, start, stop), flags)


def _ordered_pieces(singles: list[TransparentDraw], ranges: list[_Range]) -> Iterator[_Piece]:
    """The longest range is cut exactly where the pieces of everything else fall."""
    pieces = [_Piece(one.distance, len(ranges) + index) for index, one in enumerate(singles)]
    if not ranges:
        yield from pieces
        return
    longest = int(np.argmax([each.stop - each.start for each in ranges]))
    for index, (run, first, end) in enumerate(ranges):
        step = max(-(-(end - first) // MAX_PIECES), 1)
        for start in range(first, end, step) if index != longest else ():
            stop = min(start + step, end)
            pieces.append(_Piece(float(run.distances[(start + stop) // 2]), index, start, stop))
    pieces.sort(key=lambda piece: -piece.distance)

    run, drawn, end = ranges[longest]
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


def draw_hits(draws: Sequence[Draw], view: View, output: RenderTarget) -> None:
    """Add blended things to a finished frame's hits."""
    recorder, opaque = Recorder(), attachment(output.size, HIT_FORMAT)
    recorder.copy(output.hits, opaque, Area(0, 0, *output.size))
    resources: Resources = {"view": recorder.put(view_record(view)), "opaque_hits": opaque.view}
    with recorder.render_pass([output.hits], attachment(output.size, DEPTH_FORMAT).cleared()) as drawing:
        for draw in draws:
            draw(drawing, frozenset({"HITS"}), resources)
    recorder.submit()
