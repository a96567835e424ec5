"""Points and normals from a frame's depths, so that they are there for whatever was drawn.

Along each axis a normal takes the side whose two pixels best predict its own, which keeps it true right up to
an edge or a crease.
"""

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.scene.view import View

# How many pixels on each side a normal depends on.
RADIUS = 2


def across_axis(view: View, columns: Ints | int, rows: Ints | int) -> tuple[Floats, Floats]:
    """How far pixels' centres are to the right of the view axis and above it, as `View.half_extent` is."""
    (fx, fy), (cx, cy) = view.focal_lengths, view.principal_point
    return (columns + 0.5 - cx) / fx, (cy - rows - 0.5) / fy


def normals_of(
    view: View, ids: NDArray[np.int32], depths: NDArray[np.float32], corner: tuple[int, int] = (0, 0)
) -> Floats:
    """(h, w, 3) in the world, or zero where nothing is. corner: the column and row of the arrays' first."""
    # What is flat in space is linear across the picture in these.
    levels = np.where(np.isfinite(depths), depths.astype(np.float64), np.nan) ** (
        -1 if view.perspective else 1
    )
    things = np.ascontiguousarray(ids).view(np.int64)[..., 0]
    fx, fy = view.focal_lengths
    rightward, upward = fx * _slopes(levels.T, things.T).T, -fy * _slopes(levels, things)
    if view.perspective:
        rows, columns = np.ogrid[: len(depths), : depths.shape[1]]
        x, y = across_axis(view, columns + corner[0], rows + corner[1])
        normals = np.stack([-rightward, -upward, levels - rightward * x - upward * y], axis=-1)
    else:
        normals = np.stack([rightward, upward, np.ones_like(levels)], axis=-1)
    normals[np.isnan(levels)] = 0
    return normalize(normals) @ view.axes


def _slopes(levels: Floats, things: NDArray[np.int64]) -> Floats:
    """How much the levels rise from one row to the next, within each thing. 0 if it is one row tall."""
    steps = np.where(things[1:] == things[:-1], np.diff(levels, axis=0), np.nan)
    steps = np.pad(steps, [(RADIUS, RADIUS), (0, 0)], constant_values=np.nan)
    before, after = steps[1:-2], steps[2:-1]
    bends = np.abs(np.diff(steps, axis=0))
    # Where a thing is too narrow to show how it bends, the gentler slope is the likelier.
    is_narrow = np.isnan(bends[:-2]) & np.isnan(bends[2:])
    doubt_before = np.where(is_narrow, np.abs(before), bends[:-2])
    doubt_after = np.where(is_narrow, np.abs(after), bends[2:])
    return np.nan_to_num(np.where((doubt_after < doubt_before) | np.isnan(doubt_before), after, before))
