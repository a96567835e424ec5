"""How an atlas is divided: a cell for each view of each pose, all of one size, and what that costs."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints

# These maps change slowly, so the GPU keeps them at half the size each way.
HALVED_MAPS = ("material", "transmission")
# Exports compress the maps in either of these ways, each of which keeps 4x4 texels in 16 bytes.
Compression = Literal["bc7", "astc"]
COMPRESSIONS: tuple[Compression, ...] = get_args(Compression)
BLOCK_SIDE, BLOCK_BYTES = 4, 16
# Cells are multiples of this, so that they stay whole texels, and apart, through several mip levels.
CELL_STEP = 8
# Smaller levels would only serve instances of about a pixel.
MAX_LEVELS = 7


@dataclass(frozen=True)
class Cells:
    """`count` cells of `size` (width, height) texels, filled into `columns` from the top left, row by row."""

    count: int
    size: tuple[int, int]
    columns: int

    @classmethod
    def packed(cls, count: int, size: tuple[int, int]) -> "Cells":
        """Arranged to leave few cells empty, in an atlas that is not too far from square."""
        columns = np.arange(count, 0, -1)
        rows = -(-count // columns)
        sides = np.array([columns * size[0], rows * size[1]])
        oblong = sides.max(axis=0) / sides.min(axis=0)
        costs = columns * rows / count + 0.01 * oblong + (oblong > 6)
        return cls(count, size, int(columns[costs.argmin()]))

    @property
    def rows(self) -> int:
        return -(-self.count // self.columns)

    @property
    def atlas_size(self) -> tuple[int, int]:
        return self.columns * self.size[0], self.rows * self.size[1]

    @property
    def levels(self) -> int:
        common = math.gcd(*self.size)
        return min((common & -common).bit_length(), MAX_LEVELS)

    def corners(self, views: Ints | int) -> tuple[Ints | int, Ints | int]:
        """The x and y of the top left texel of each view's cell."""
        return views % self.columns * self.size[0], views // self.columns * self.size[1]

    def split(self, atlas: NDArray[Any]) -> NDArray[Any]:
        """(atlas height, atlas width) -> (count, cell height, cell width)."""
        width, height = self.size
        grid = atlas.reshape(self.rows, height, self.columns, width).swapaxes(1, 2)
        return grid.reshape(-1, height, width)[: self.count]

    def nbytes(self, maps: Collection[str], compression: Compression | None = None) -> int:
        """The size of those maps on the GPU, with mips."""
        side, each = (BLOCK_SIDE, BLOCK_BYTES) if compression else (1, 4)
        blocks = [
            math.prod(-(-length // (side << level)) for length in self.atlas_size)
            for level in range(self.levels)
        ]
        return each * sum(sum(blocks[name in HALVED_MAPS :]) for name in maps)
