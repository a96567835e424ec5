"""Where flakes are, from the time alone.

Space is cut into cells that are fixed in the world. Every cell has the same *slots*, each with its own start
and speed. A flake that leaves one cell enters the next in the same slot, so the cells can be drawn apart,
and only those in view are. The cell that a flake started in gives it its own offset and sway, which hides
the repetition.

Distances travelled go to the GPU in fixed point, as 8 bits of cells and 24 of fraction. They are wrapped in
float64, so motion is as smooth after a year as in the first second, in any direction.

A small fixed volume is one cell, in which the flakes wrap.
"""

import math
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats
from trompe.gpu.records import share_constants
from trompe.scene.view import View

if TYPE_CHECKING:
    from trompe.weather.precipitation import Precipitation

CELLS_IN_REACH = 8
FRACTION_BITS = 24
PERIOD_CELLS = 2 ** (32 - FRACTION_BITS)
SPEED_STEPS = 255
# How far a flake is set off from its slot, in cells.
JITTER = 0.12
SPLASH_SECONDS = 0.16
# The smallest flakes and splashes are drawn wider than they are, by no more than this.
BLUR_PIXELS = 6

share_constants(
    "LatticeConstants",
    FRACTION_BITS=FRACTION_BITS,
    SPEED_STEPS=SPEED_STEPS,
    JITTER=JITTER,
    SPLASH_SECONDS=SPLASH_SECONDS,
)


class Lattice:
    """The cells for one state of a weather's settings.

    corner, cell: the lowest corner of cell (0, 0, 0), and a cell's size.
    slots: how many flakes a cell holds on average.
    """

    def __init__(self, weather: "Precipitation") -> None:
        self.velocity = weather.velocity + weather.wind
        self.box, self.is_whole = weather.box, weather.is_drawn_whole
        share, splash_size = weather.splashing
        fastest = self.velocity * (1 + weather.spread)
        # A splash is drawn by its drop, which has carried on through the ground.
        overrun = fastest * SPLASH_SECONDS * (share > 0)
        smear = 3 * max(weather.size, splash_size) + 1.5 * weather.shutter * np.abs(fastest)
        if self.box is not None and self.is_whole:
            extent = self.box[1] - self.box[0]
            self.corner, self.cell = self.box[0] + np.minimum(overrun, 0), extent + np.abs(overrun)
            self.slots = weather.count * float(np.prod(self.cell / extent))
            self._middle, self._half_size = self.cell / 2, self.cell / 2 + smear
            self._reach, self._steps = min(weather.reach, 1e15) + _length(self._half_size), _ball(0)
        else:
            # A cell is culled with all that its flakes may reach, so it is wider where they stray far.
            stray = weather.turbulence + smear + np.abs(overrun) / 2
            side = max(weather.reach / CELLS_IN_REACH, min(float(stray.max()), weather.reach))
            self.corner, self.cell = np.zeros(3), np.full(3, side)
            self.slots = weather.density * side**3
            self._middle, self._half_size = (self.cell - overrun) / 2, self.cell * (0.5 + JITTER) + stray
            self._reach = weather.reach + _length(self._half_size)
            self._steps = _ball(
                min(math.ceil((self._reach + _length(overrun) / 2) / side), 2 * CELLS_IN_REACH)
            )
        speeds = (1 - weather.spread, 2 * weather.spread / SPEED_STEPS)
        self._cells_a_second = np.outer(speeds, self.velocity / self.cell)

    def travel(self, time: float) -> NDArray[np.int64]:
        """(2, 3), in fixed point: how far the slowest slot has come, and how much further each next one."""
        return np.asarray(self._cells_a_second * time % PERIOD_CELLS * 2**FRACTION_BITS, np.int64)

    def home(self, eye: Floats) -> Floats:
        """The indices of the cell that `cells_in` counts from."""
        return np.zeros(3) if self.is_whole else eye // self.cell

    def cells_in(self, view: View, corner: Floats, culling: bool) -> tuple[NDArray[np.float32], Floats]:
        """The cells that may show, far to near: (n, 4) steps from the home cell, and their view distances.

        corner: the home cell's, from the eye.
        """
        middle = corner + self._middle
        normals, offsets = self._planes(view)
        # Every test is linear in the steps and their squared length, so one small product makes them all.
        tests = np.zeros((len(normals) + 1, 4), np.float32)
        tests[:-1, :3] = normals * self.cell
        tests[-1] = *(-2 * middle * self.cell), -(self.cell[0] ** 2)
        least = np.empty((len(tests), 1), np.float32)
        least[:-1, 0] = -offsets - normals @ middle - np.abs(normals) @ self._half_size
        least[-1] = middle @ middle - self._reach**2
        values = tests @ self._steps
        found = np.flatnonzero((values >= least).all(axis=0)) if culling else np.arange(values.shape[1])
        distances = values[0].take(found) + normals[0] @ middle
        order = (-distances).argsort(kind="stable")
        return self._steps.take(found[order], axis=1).T.copy(), distances[order]

    def _planes(self, view: View) -> tuple[Floats, Floats]:
        """Round what may show, facing in: (n, 3) normals and (n,) offsets. The first is the near plane."""
        spill = 1 + BLUR_PIXELS / min(view.size)
        x, y = (half * spill for half in view.half_extent)
        slope_x, slope_y, reach_x, reach_y = (x, y, 0, 0) if view.perspective else (0, 0, x, y)
        in_view = [(0, 0, -1), (1, 0, -slope_x), (-1, 0, -slope_x), (0, 1, -slope_y), (0, -1, -slope_y)]
        normals, offsets = in_view @ view.axes, np.array([-view.near, reach_x, reach_x, reach_y, reach_y])
        if self.box is None or self.is_whole:
            return normals, offsets
        low, high = self.box - view.origin
        return np.vstack([normals, np.eye(3), -np.eye(3)]), np.concatenate([offsets, -low, high])


def _length(vector: Floats) -> float:
    return math.hypot(*vector)


@cache
def _ball(radius: int) -> NDArray[np.float32]:
    """(4, n): steps, and their squared length, to each cell within `radius` of a point in the middle one."""
    steps = np.indices((2 * radius + 1,) * 3).reshape(3, -1) - radius
    steps = steps[:, np.linalg.norm(np.maximum(np.abs(steps) - 0.5, 0), axis=0) <= radius]
    return np.vstack([steps, (steps**2).sum(axis=0)]).astype(np.float32)
