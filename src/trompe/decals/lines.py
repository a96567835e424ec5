"""Lines on the ground, as boxes that paint straight down.

Each line is cut into *strokes*: straight pieces with round ends, which fill their boxes. Neighbours share an
end, so they join at any angle. paint_decals.wgsl merges strokes of one colour, so no join is painted twice.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from trompe.arguments import finite_array, per_item, positive, require
from trompe.decals.options import LARGEST, OPTIONS
from trompe.decals.volumes import Volumes
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints, unroll
from trompe.geometry.clipping import Polygons
from trompe.models.limits import coordinates

# Metres. Centred on sea level, it takes in every mountain and trench.
FULL_DEPTH = 24_000
# A stroke's length, in widths. A long diagonal box would be listed in many cells that it does not paint.
MAX_LENGTH = 8
# The box that is drawn is this many times as wide as its stroke, which leaves room to smooth the edge.
DRAWN_WIDTH = 3
# Where strokes are cut into triangles, each round end has this many sides.
END_SIDES = 8


def strokes_along(points: Any, width: Any, color: Any, depth: float | None, most: int) -> dict[str, Any]:
    """The options of the decals that paint one line, or a list of lines. Refuses more than `most`."""
    lines = _lines(points)
    widths = finite_array("width", width)
    require("width", widths, (widths >= 1e-6) & (widths <= 1e6), "be from 1e-6 to 1e6 metres")
    widths = np.broadcast_to(per_item("width", widths, len(lines)), len(lines))
    colors = OPTIONS["color"].read(OPTIONS["color"].check("color", color, len(lines)))
    if depth is not None and any(line.shape[1] == 2 for line in lines):
        raise TrompeError("depth is measured from each point's y; give points as (x, y, z), or leave it out")

    lines = [line if line.shape[1] == 3 else np.insert(line, 1, 0, axis=1) for line in lines]
    starts = np.concatenate([np.zeros((0, 3)), *(line[:-1] for line in lines)])
    legs = np.concatenate([np.zeros((0, 3)), *(line[1:] for line in lines)]) - starts
    owners, _ = unroll(np.array([len(line) - 1 for line in lines], np.int64))
    lengths = np.hypot(legs[:, 0], legs[:, 2])
    counts = np.maximum(np.ceil(lengths / (MAX_LENGTH * widths[owners])), 1)
    if counts.sum() > most:
        raise TrompeError(
            f"the lines need {counts.sum():,.0f} decals, past the limit of {most:,}; make them wider or fewer"
        )
    leg, index = unroll(counts.astype(np.int64))
    steps, widths = (legs / counts[:, None])[leg], widths[owners[leg]]
    middles = starts[leg] + (index[:, None] + 0.5) * steps
    if depth is None:
        middles[:, 1], depths = 0, np.full(len(leg), FULL_DEPTH)
    else:
        depths = np.minimum(positive("depth", depth) + np.abs(steps[:, 1]), LARGEST)
    return {
        "positions": middles,
        "size": np.column_stack([(lengths / counts)[leg] + widths, widths, depths]),
        "roll": np.degrees(np.arctan2(-steps[:, 2], steps[:, 0])),
        "color": colors[owners[leg]] if len(colors) > 1 else colors,
    }


def _lines(points: Any) -> list[Floats]:
    """Each is (n, 2) or (n, 3), with at least two points."""
    try:
        is_one = len(points) > 0 and np.ndim(points[0][0]) == 0
    except (TypeError, LookupError, ValueError):
        is_one = True
    lines = [coordinates("points", line) for line in ([points] if is_one else points)]
    for line in lines:
        if line.ndim != 2 or len(line) < 2 or line.shape[1] not in (2, 3):
            raise TrompeError(
                f"a line needs two or more points, as (x, z) or (x, y, z), not shape {line.shape}"
            )
    return lines


def with_margins(strokes: Volumes) -> Volumes:
    """The boxes that are drawn. They have the same margin on all four sides."""
    lengths = np.linalg.norm(strokes.axes, axis=1)
    margins = (DRAWN_WIDTH - 1) * lengths[:, 1:2] * (1, 1, 0)
    return replace(strokes, axes=strokes.axes * (1 + margins / lengths)[:, None])


def with_round_ends(polygons: Polygons, strokes: Volumes, which: Ints) -> Polygons:
    """Cut the corners off polygons that lie in the space of their boxes. which: the stroke of each label."""
    half_lengths, radii, _ = np.linalg.norm(strokes.axes, axis=1)[which].T
    for angle in np.delete(np.arange(2 * END_SIDES), np.s_[:: END_SIDES // 2]) * np.pi / END_SIDES:
        along, across = np.cos(angle), np.sin(angle)
        offsets = radii + abs(along) * (half_lengths - radii)
        planes = np.column_stack([-along * half_lengths, -across * radii, 0 * radii, offsets])
        polygons = polygons.cut(polygons.heights(planes[polygons.labels]))
    return polygons
