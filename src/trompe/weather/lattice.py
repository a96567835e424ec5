"""Where flakes are, from the time alone.

Space is cut into cells that are fixed in the world. Every cell has the same *slots*, and each slot has its own
start and speed. A flake that leaves one cell enters the next in the same slot, so the cells can be drawn
apart, and only those in view are. The cell that a flake started in gives it its own offset, size and sway,
which hides the repetition.

Distances travelled go to the GPU in fixed point, as 8 bits of cells and 24 of fraction. They are wrapped in
float64, so motion is as smooth after a year as in the first second, in any direction.

A small fixed volume is one cell, in which the flakes wrap.
"""

import math
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.quads import sorted_far_to_near
from trompe.geometry.arrays import Floats
from trompe.gpu.records import share_constants
from trompe.render.view import View

if TYPE_CHECKING:
    from trompe.weather.precipitation import Precipitation

CELLS_IN_REACH = 8
FRACTION_BITS = 24
SPEED_STEPS = 255
# How far a flake is set off from its slot, in cells.
JITTER = 0.12
SPLASH_SECONDS = 0.16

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
        self.box, self.is_whole, self._spread = weather.box, weather.is_drawn_whole, weather.spread
        share, splash_size = weather.splashing
        fastest = self.velocity * (1 + weather.spread)
        # A splash is drawn by its drop, which has carried on through the ground.
        overrun = fastest * SPLASH_SECONDS * (share > 0)
        girth = 3 * max(weather.size, splash_size)
        margin = girth + np.abs(fastest) * weather.shutter * 1.5
        if self.box is not None and self.is_whole:
            self.corner = self.box[0] + np.minimum(overrun, 0)
            self.cell = self.box[1] - self.box[0] + np.abs(overrun)
            self.slots = weather.count * float(np.prod(self.cell / (self.box[1] - self.box[0])))
            self._offsets, self._drift = np.zeros((3, 1)), np.zeros(3)
            self._half_size = self.cell / 2 + margin
        else:
            # Wider cells for what strays far, since each is culled with all that its flakes may reach.
            stray = weather.turbulence + margin + np.abs(overrun) / 2
            side = max(weather.reach / CELLS_IN_REACH, min(float(stray.max()), 2 * weather.reach))
            self.corner, self.cell = np.zeros(3), np.full(3, side)
            self.slots = weather.density * side**3
            self._half_size, self._drift = self.cell * (0.5 + JITTER) + stray, -overrun / 2
            reach = weather.reach + float(np.linalg.norm(self._half_size) + np.linalg.norm(self._drift))
            self._offsets = _ball(min(math.ceil(reach / side), 4 * CELLS_IN_REACH))
        self._centres = self._offsets * self.cell[:, None]
        self._reach = weather.reach

    def travel(self, time: float) -> NDArray[np.uint32]:
        """(2, 3), in fixed point: how far the slowest slot has come, and how much further each faster one."""
        cells = np.outer((1 - self._spread, 2 * self._spread / SPEED_STEPS), self.velocity * time / self.cell)
        period = 2 ** (32 - FRACTION_BITS)
        return np.rint(cells % period * 2**FRACTION_BITS).astype(np.int64).astype(np.uint32)

    def home(self, eye: Floats) -> Floats:
        """The indices of the cell that `cells_in` counts from."""
        return np.zeros(3) if self.is_whole else np.floor(eye / self.cell)

    def cells_in(self, view: View, corner: Floats, culling: bool) -> tuple[NDArray[np.float32], Floats]:
        """The cells that may show, far to near: (n, 4) steps from the home cell, and their view distances.

        corner: the home cell's, from the eye.
        """
        shift = corner + self.cell / 2 + self._drift
        centres = self._centres + shift[:, None]
        found = np.arange(centres.shape[1])
        if culling:
            found = np.flatnonzero(view.sees(centres, self._half_size[:, None].repeat(len(found), 1)))
            centres = centres[:, found]
            gaps = np.maximum(np.abs(centres) - self._half_size[:, None], 0)
            is_near = np.einsum("kn,kn->n", gaps, gaps) < self._reach**2
            if self.box is not None:
                low, high = self.box - view.origin + (-self._half_size, self._half_size)
                is_near &= ((centres >= low[:, None]) & (centres <= high[:, None])).all(axis=0)
            found, centres = found[is_near], centres[:, is_near]
        order, distances = sorted_far_to_near(view.distances(centres))
        cells = np.zeros((len(found), 4), np.float32)
        cells[:, :3] = self._offsets.T[found[order]]
        return cells, distances


@cache
def _ball(radius: int) -> Floats:
    """(3, n): the steps to every cell whose centre can be within `radius` of a point in the middle one."""
    steps = np.indices((2 * radius + 1,) * 3).reshape(3, -1) - float(radius)
    return steps[:, np.linalg.norm(np.maximum(np.abs(steps) - 0.5, 0), axis=0) <= radius]
