"""A running track round a lawn, in a bowl of steps. Everything follows one oval."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from trompe.geometry.arrays import Floats
from trompe.models.model import Model

# Half the length of each straight, which runs along X, and the radius of the track's inner edge.
STRAIGHT, RADIUS = 42.2, 36.5
LANES, LANE_WIDTH, LINE_WIDTH = 8, 1.22, 0.08
ROWS, ROW_DEPTH, ROW_RISE = 44, 0.8, 0.42
# How far the first row is outside the track's inner edge, and above it.
FIRST_ROW = 13.0, 1.4
# Of each bend.
SEGMENTS = 48
LAWN_STRIPES = 24


def lap_length(outward: ArrayLike) -> Floats:
    return 4 * STRAIGHT + 2 * np.pi * np.add(RADIUS, outward)


def on_oval(along: ArrayLike, outward: ArrayLike) -> tuple[Floats, Floats]:
    """(..., 3) points on the ground, and (...) the yaws that face the way to run, anticlockwise.

    along: metres from the start of the near straight. outward: metres from the track's inner edge.
    """
    radius = np.add(RADIUS, outward)
    half, past = np.divmod(along, lap_length(outward) / 2)
    angle = np.maximum(past - 2 * STRAIGHT, 0) / radius
    x = np.minimum(past, 2 * STRAIGHT) - STRAIGHT + radius * np.sin(angle)
    points = np.stack([x, np.zeros_like(x), radius * np.cos(angle)], axis=-1)
    return points * (1 - 2 * (half % 2))[..., None], 90 + np.degrees(angle) + 180 * half


def stadium() -> Model:
    # Going outwards, the distance and height at which each band ends, and its colour.
    bands: list[tuple[tuple[float, float], str]] = []
    for lane in np.arange(LANES + 1) * LANE_WIDTH:
        end = lane + LANE_WIDTH if lane < LANES * LANE_WIDTH else FIRST_ROW[0]
        bands += [((lane + LINE_WIDTH, 0), "#f0ece4"), ((end, 0), "#b5523a")]
    bands.append((FIRST_ROW, "#1f4f8f"))
    for row in range(1, ROWS + 1):
        outward, height = FIRST_ROW[0] + row * ROW_DEPTH, FIRST_ROW[1] + row * ROW_RISE
        bands += [((outward, height - ROW_RISE), "#a8a59e"), ((outward, height), "#8a8984")]
    back = outward + ROW_DEPTH
    bands += [((back, height), "#a8a59e"), ((back, height + 2), "#e4e0d6"), ((back + 1, 0), "#e4e0d6")]
    edges = [_outline(*place) for place in [(0, 0), *(place for place, _ in bands)]]
    strips = [(edges[index], edges[index + 1], color) for index, (_, color) in enumerate(bands)]

    # The lawn's corners lie under the track and the steps.
    for index, xs in enumerate(pairwise(np.linspace(-1, 1, LAWN_STRIPES + 1) * (STRAIGHT + RADIUS))):
        far, near = (np.array([(x, -0.03, z) for x in xs]) for z in (-RADIUS, RADIUS))
        strips.append((far, near, ("#4d8a35", "#5b9a3e")[index % 2]))

    corners = [_triangles(inner, outer) for inner, outer, _ in strips]
    colors = np.repeat([color for *_, color in strips], [len(each) for each in corners]).tolist()
    return Model.from_arrays(np.concatenate(corners), colors=colors, roughness=0.9, name="stadium")


def _outline(outward: float, height: float) -> Floats:
    half = lap_length(outward) / 2
    bend = np.linspace(2 * STRAIGHT, half, SEGMENTS + 1)
    return on_oval(np.concatenate([[0], bend, half + bend]), outward)[0] + (0, height, 0)


def _triangles(inner: Floats, outer: Floats) -> Floats:
    corners = inner[:-1], outer[:-1], outer[1:], inner[:-1], outer[1:], inner[1:]
    return np.stack(corners, axis=1).reshape(-1, 3)
