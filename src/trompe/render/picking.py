"""What a frame shows at one pixel, from the ids and depths round it."""

import math
from dataclasses import dataclass

import numpy as np

from trompe.arguments import number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Area, Floats
from trompe.render.frame import Frame
from trompe.render.normals import RADIUS, across_axis, normals_of
from trompe.scene.drawable import Drawable
from trompe.scene.scene import Scene
from trompe.scene.view import View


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
    across = np.multiply(across_axis(view, column, row), distance if view.perspective else 1)
    point = view.origin + view.position + np.append(across, -distance) @ view.axes
    return Pick(point, normals_of(view, ids, depths, (left, top))[here], distance, drawable, item)
