"""The pictures that a collection of billboards chooses from: its images, or the cells of their grids."""

from hashlib import sha256
from typing import Any

import numpy as np

from trompe.arguments import vector, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.image_atlas import count_images, load_images

MAX_PICTURES = 65_536


class Pictures:
    """They compare by content, so that pictures which several collections share are packed once.

    flipbook_length: how many pictures a flipbook plays. aspects: each one's width over its height.
    """

    def __init__(self, image: Any, grid: Any) -> None:
        columns, rows = (
            whole_number("grid", side, 1) for side in vector("grid", (1, 1) if grid is None else grid, 2)
        )
        if (count := count_images(image) * columns * rows) > MAX_PICTURES:
            raise TrompeError(f"image: {count:,} pictures are past the limit of {MAX_PICTURES:,}; give fewer")
        images = load_images(image)
        self.arrays = [cell for each in images for cell in _cut(each, columns, rows)]
        self.flipbook_length = len(images) if columns * rows == 1 else columns * rows
        self.aspects = np.array([array.shape[1] / array.shape[0] for array in self.arrays])
        self._digests = tuple((array.shape, sha256(array.data).digest()) for array in self.arrays)
        self._hash = hash(self._digests)

    def __len__(self) -> int:
        return len(self.arrays)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pictures) and self._digests == other._digests


def _cut(image: Bytes, columns: int, rows: int) -> list[Bytes]:
    """A side that the grid does not divide, such as 1024 in 5 columns, is cut at the nearest texels."""
    height, width, _ = image.shape
    if columns > width or rows > height:
        raise TrompeError(f"grid {columns} x {rows} is finer than the image's {width} x {height} pixels")
    lefts = [round(column * width / columns) for column in range(columns)]
    tops = [round(row * height / rows) for row in range(rows)]
    return [
        image[top : top + height // rows, left : left + width // columns].copy()
        for top in tops
        for left in lefts
    ]
