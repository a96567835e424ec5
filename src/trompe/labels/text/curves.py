"""Glyphs' outlines for the shaders: quadratic curves that bend little, and are monotonic in y."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pathops

from trompe.geometry.arrays import Floats, Ints, unroll
from trompe.labels.text.fonts import Glyph

# In ems: a quarter of a pixel when an em fills a 4K screen.
TOLERANCE = 1e-4
# The nearest point of a curve that bends no more than this is found in a few of Newton's steps.
MAX_BEND = np.radians(50)

Point = tuple[float, float]


def glyph_curves(glyphs: Sequence[Glyph]) -> tuple[Floats, Ints]:
    """(n, 3, 2) control points in ems, glyph after glyph, and how many each glyph has."""
    outlines = [np.reshape(_cubics(glyph), (-1, 4, 2)) * glyph.typeface.em for glyph in glyphs]
    owners, _ = unroll(np.array([len(outline) for outline in outlines]))
    quadratics, cubic_of = _to_quadratics(np.concatenate(outlines))
    curves, quadratic_of = _cut_at_peaks(quadratics)
    return curves, np.bincount(owners[cubic_of[quadratic_of]], minlength=len(glyphs))


def _cubics(glyph: Glyph) -> list[Sequence[Point]]:
    """Strokes that overlap are merged, or their hidden edges would show as seams."""
    path = pathops.Path()
    glyph.typeface.font.draw_glyph_with_pen(glyph.id, path.getPen())
    with suppress(pathops.PathOpsError):  # a glyph with seams is better than none
        path = pathops.simplify(path, keep_starting_points=False)
    cubics: list[Sequence[Point]] = []
    start = pen = (0.0, 0.0)
    for verb, given in path:
        if verb == pathops.PathVerb.MOVE:
            start = pen = given[0]
        elif (points := (pen, *(given or [start]))) != (pen, pen):
            cubics.append(_as_cubic(points))
            pen = points[-1]
    return cubics


def _as_cubic(points: Sequence[Point]) -> Sequence[Point]:
    """A line, a quadratic or a cubic, as a cubic."""
    if len(points) == 4:
        return points
    (x0, y0), (x2, y2) = points[0], points[-1]
    x1, y1 = points[1] if len(points) == 3 else ((x0 + x2) / 2, (y0 + y2) / 2)
    return (x0, y0), ((x0 + 2 * x1) / 3, (y0 + 2 * y1) / 3), ((x2 + 2 * x1) / 3, (y2 + 2 * y1) / 3), (x2, y2)


def _to_quadratics(cubics: Floats) -> tuple[Floats, Ints]:
    """Each is cut in equal steps, and each piece is replaced by the quadratic through its ends and middle."""
    error = np.sqrt(3) / 36 * np.linalg.norm(np.diff(cubics, 3, axis=1)[:, 0], axis=1)
    legs = np.diff(cubics @ (1, 1j), axis=1)
    bend = np.abs(np.angle(legs[:, 1:] * legs[:, :-1].conj() + 0)).sum(axis=1)
    steps = np.ceil(np.maximum(np.cbrt(error / TOLERANCE), bend / MAX_BEND)).astype(np.int64).clip(1, 16)
    source, step = unroll(steps)
    start, middle, end = (_point_at(cubics[source], (step + part) / steps[source]) for part in (0, 0.5, 1))
    return np.stack([start, 2 * middle - (start + end) / 2, end], axis=1), source


def _cut_at_peaks(curves: Floats) -> tuple[Floats, Ints]:
    """A horizontal ray then crosses a curve once or not at all, which its ends alone decide."""
    rises = np.diff(curves[..., 1], axis=1)
    has_peak = (rises.prod(axis=1) < 0) & (np.abs(rises).min(axis=1) > TOLERANCE)
    rises, peaked = rises[has_peak], curves[has_peak]
    t = rises[:, :1] / (rises[:, :1] - rises[:, 1:])
    before, after = _mix(peaked[:, 0], peaked[:, 1], t), _mix(peaked[:, 1], peaked[:, 2], t)
    peak = _mix(before, after, t)

    source, half = unroll(1 + has_peak)
    cut = curves[source]
    cut[has_peak[source] & (half == 0), 1:] = np.stack([before, peak], axis=1)
    cut[half == 1, :2] = np.stack([peak, after], axis=1)
    ends = cut[:, ::2, 1]
    cut[:, 1, 1] = cut[:, 1, 1].clip(ends.min(axis=1), ends.max(axis=1))
    return cut, source


def _point_at(curves: Floats, t: Floats) -> Floats:
    while curves.shape[1] > 1:
        curves = _mix(curves[:, :-1], curves[:, 1:], t[:, None, None])
    return curves[:, 0]


def _mix(first: Floats, second: Floats, t: Floats) -> Floats:
    """Exact at both ends, so that outlines stay closed."""
    return first * (1 - t) + second * t
