"""Finding room in a square sheet for boxes that arrive a few at a time and never move."""

import numpy as np

from trompe.geometry.arrays import Ints

# Boxes share a shelf if their heights round up to the same multiple of this.
HEIGHT_STEP = 4


class SheetFull(Exception):
    """The sheet may grow no larger."""


class Shelves:
    """The `side` doubles, up to `limit`, whenever it is too small."""

    def __init__(self, side: int, limit: int) -> None:
        self.side, self.limit = side, limit
        self._free: dict[int, tuple[int, int]] = {}  # by height, the next corner on the last such shelf
        self._top = 0

    def place(self, sizes: Ints) -> Ints:
        """(n, 2) widths and heights -> (n, 2) corners."""
        return np.array([self._place(width, height) for width, height in sizes.tolist()])

    def _place(self, width: int, height: int) -> tuple[int, int]:
        height += -height % HEIGHT_STEP
        x, y = self._free.get(height, (self.side, 0))
        if x + width > self.side:
            x, y, self._top = 0, self._top, self._top + height
        while max(width, self._top) > self.side:
            if self.side == self.limit:
                raise SheetFull
            self.side = min(2 * self.side, self.limit)
        self._free[height] = x + width, y
        return x, y
