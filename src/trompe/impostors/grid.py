"""The directions that a model is baked from.

The hemisphere and the sphere put their views on the vertices of a subdivided octahedron. Its rows are
spaced evenly in elevation, and have 1, 4, 8, 12... views down to the widest, so that neighbours are about
equally far apart everywhere. Any direction lies in a triangle of three views; maths.wgsl finds it.
A ring is one row at the horizon, with any number of sides.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats

Layout = Literal["hemisphere", "sphere", "ring"]
LAYOUTS: tuple[Layout, ...] = ("hemisphere", "sphere", "ring")
# The lowest and highest elevation, in degrees.
Band = tuple[float, float]

# The hemisphere dips below the horizon, because a camera on the ground looks up at a tall thing.
ELEVATIONS = {"hemisphere": (-10.0, 90.0), "sphere": (-90.0, 90.0), "ring": (0.0, 0.0)}
DEFAULT_VIEWS = {"hemisphere": 181, "sphere": 258, "ring": 8}
# A view is about 3 degrees from the next by then, and more only cost memory.
MAX_VIEWS = 4096
# Views times poses. A scene names all its impostors' cells in 16 bits, so one may take only a share.
MAX_CELLS = 16_384
# If the lowest row is above this elevation, it is also the widest: narrowing again would give thin triangles.
LOWEST_WIDENING = -25.0


@dataclass(frozen=True)
class ViewGrid:
    """counts: the views in each row, from elevation `high` down to `low`, in degrees."""

    layout: Layout
    counts: tuple[int, ...]
    low: float
    high: float

    @classmethod
    def densest(cls, layout: Layout, views: int, elevation: Band | None = None) -> "ViewGrid":
        """The grid of at most `views` views whose neighbours are closest."""
        low, high = elevation or ELEVATIONS[layout]
        if layout == "ring":
            return cls(layout, (views,), low, high)
        grids = []
        for rows in range(2, math.isqrt(2 * views) + 2):
            widest_row = rows - 1
            if low < LOWEST_WIDENING:
                widest_row = round(min(max(high, 0) / (high - low), 1) * (rows - 1))
            for widest in range(max(widest_row, rows - 1 - widest_row), views // 4 + 1):
                quarters = [widest - abs(row - widest_row) for row in range(rows)]
                grids.append(cls(layout, tuple(4 * k or 1 for k in quarters), low, high))
                if len(grids[-1]) > views:
                    break
        fitting = [grid for grid in grids if grid.is_valid and len(grid) <= views]
        if not fitting:
            raise TrompeError(f"{views} views are too few to surround the model; ask for at least 12")
        return min(fitting, key=lambda grid: grid.spacing)

    def __len__(self) -> int:
        return sum(self.counts)

    @property
    def is_valid(self) -> bool:
        """Whether maths.wgsl can look directions up in it."""
        if not self.counts or min(self.counts) < 1 or not -90 <= self.low <= self.high <= 90:
            return False
        if self.layout == "ring":
            return len(self.counts) == 1 and self.low == self.high == 0
        widest = max(self.counts) // 4
        expected = [4 * (widest - abs(row - self.widest_row)) or 1 for row in range(len(self.counts))]
        poles_are_single = (self.counts[0] == 1, self.counts[-1] == 1) == (self.high == 90, self.low == -90)
        has_height = len(self.counts) > 1 and self.low < self.high
        return list(self.counts) == expected and poles_are_single and has_height

    @property
    def widest_row(self) -> int:
        return self.counts.index(max(self.counts))

    @cached_property
    def spacing(self) -> float:
        """The typical angle between neighbouring views, in degrees."""
        if self.layout == "ring":
            return 360 / len(self)
        radii = np.cos(np.radians(self._elevations)) + 1e-9
        across = np.average((360 * radii / self.counts) ** 2, weights=radii)
        down = (self.high - self.low) / (len(self.counts) - 1)
        return math.sqrt((across + down**2) / 2)

    @cached_property
    def axes(self) -> Floats:
        """(views, 3, 3): each view's right, up and back, the last pointing at its camera."""
        azimuths = np.concatenate([np.arange(count) * math.tau / count for count in self.counts])
        elevations = np.radians(np.repeat(self._elevations, self.counts))
        level = np.column_stack([np.sin(azimuths), np.zeros(len(self)), np.cos(azimuths)])
        back = level * np.cos(elevations)[:, None] + np.outer(np.sin(elevations), (0, 1, 0))
        right = np.cross((0, 1, 0), level)
        return np.stack([right, np.cross(back, right), back], axis=1)

    @property
    def triangles(self) -> list[tuple[int, int, int]]:
        """The views that are blended together, in threes. A ring has none."""

        def view(row: int, face: int, step: int) -> int:
            return sum(self.counts[:row]) + (face * (self.counts[row] // 4) + step) % self.counts[row]

        triangles = []
        for upper, face in product(range(len(self.counts) - 1), range(4)):
            narrow, wide = sorted((upper, upper + 1), key=self.counts.__getitem__)
            for step in range(self.counts[wide] // 4):
                apex = view(narrow, face, step)
                triangles.append((apex, view(wide, face, step), view(wide, face, step + 1)))
                if step:
                    triangles.append((apex, view(narrow, face, step - 1), view(wide, face, step)))
        return triangles

    @property
    def _elevations(self) -> Floats:
        return np.linspace(self.high, self.low, len(self.counts))
