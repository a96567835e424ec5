"""What a frame shows at one pixel, from the ids and depths round it.

The normal comes from the depths too, so it is there for whatever was drawn. Along each axis it takes the
side whose two pixels best predict the picked one, which keeps it true right up to an edge or a crease.
"""

import math
from dataclasses import dataclass

import numpy as np

from trompe.arguments import number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Area, Floats
from trompe.geometry.transforms import normalize
from trompe.render.frame import Frame
from trompe.scene.drawable import Drawable
from trompe.scene.scene import Scene
from trompe.scene.view import View

# How many pixels are read on each side of the picked one.
RADIUS = 2


@dataclass(frozen=True, eq=False)
class Pick:
    """point: (3,) in the world, within a pixel's width of the surface.
    normal: (3,) unit, of the shape as drawn, on the side that is seen.
    distance: metres along the view axis, as in `Frame.depth`.
    object: the Actor, Scatter or other drawable.
    item: the id of its instance, billboard or label; 0 for an Actor.
    """

    point: Floats
    normal: Floats
    distance: float
    object: Drawable
    item: int


def pick(frame: Frame, scene: Scene, view: View, x: float, y: float) -> Pick | None:
    """None outside the picture too, and for what has left the scene since it was drawn."""
    column, row = math.floor(number("x", x)), math.floor(number("y", y))
    width, height = view.size
    if not (0 <= column < width and 0 <= row < height):
        return None
    left, top = max(column - RADIUS, 0), max(row - RADIUS, 0)
    right, bottom = min(column + RADIUS + 1, width), min(row + RADIUS + 1, height)
    ids, depths = frame.patch(Area(left, top, right - left, bottom - top))
    here = row - top, column - left
    object_id, item = ids[here].tolist()
    try:
        drawable = scene[object_id]
    except TrompeError:
        return None
    distance = float(depths[here])
    # What is flat in space is linear across the picture in these.
    levels = depths.astype(np.float64) ** (-1 if view.perspective else 1)
    levels[(ids != ids[here]).any(axis=-1)] = np.nan
    slopes = _slope(levels[here[0]], here[1]), _slope(levels[:, here[1]], here[0])
    point, normal = _surface(view, (column + 0.5 - width / 2, height / 2 - row - 0.5), distance, slopes)
    return Pick(view.origin + view.position + point @ view.axes, normal @ view.axes, distance, drawable, item)


def _slope(levels: Floats, middle: int) -> float:
    """How much a line of levels rises a pixel at `middle`. NaN marks what belongs to something else."""
    line = np.pad(levels, RADIUS, constant_values=np.nan)[middle:][: 2 * RADIUS + 1]
    far_before, before, after, far_after = np.diff(line)
    slopes = np.array([before, after])
    if np.isnan(slopes).all():
        return 0.0
    bends = np.abs(slopes - [far_before, far_after])
    return float(slopes[np.nanargmin(np.abs(slopes) if np.isnan(bends).all() else bends)])


def _surface(
    view: View, offset: tuple[float, float], distance: float, slopes: tuple[float, float]
) -> tuple[Floats, Floats]:
    """The point and the normal, along the view's axes. `offset` is in pixels from the picture's middle."""
    across = np.array(offset) / view.focal_length
    rises = np.array([slopes[0], -slopes[1]]) * view.focal_length
    if view.perspective:
        return np.append(across, -1) * distance, normalize(np.append(-rises, 1 / distance - rises @ across))
    return np.append(across, -distance), normalize(np.append(rises, 1))
