"""Many images in one atlas, so that its mips never mix two of them.

Each image gets a cell whose corner and sides are multiples of its *grain*, a power of two. Until a texel is
as large as the grain, every texel of every level then lies within one cell. The rest of a cell mirrors its
image, which keeps the coarse levels' averages true.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes, Ints
from trompe.models.images import load_image


class Packing(NamedTuple):
    """size: the atlas's width and height.
    corners, sizes: (n, 2), each image's top left texel, and its width and height.
    last_levels: (n,), the coarsest mip level at which each may be read.
    """

    size: tuple[int, int]
    corners: Ints
    sizes: Ints
    last_levels: Ints

    def atlas(self, images: Sequence[Bytes]) -> Bytes:
        """(h, w, 4). An image of another size than was packed is stretched."""
        atlas = np.zeros((self.size[1], self.size[0], 4), np.uint8)
        cells = _cells(self.sizes, self.last_levels)
        for image, (x, y), size, cell in zip(images, self.corners, self.sizes, cells, strict=True):
            if image.shape[1::-1] != tuple(size):
                image = np.asarray(Image.fromarray(image).resize(tuple(size), Image.Resampling.BILINEAR))
            margins = [(0, cell[1] - size[1]), (0, cell[0] - size[0]), (0, 0)]
            atlas[y : y + cell[1], x : x + cell[0]] = np.pad(image, margins, "symmetric")
        return atlas


def load_images(value: Any, name: str = "image") -> list[Bytes]:
    """One image as `load_image` takes it, or a list of them, or an (n, h, w, c) array."""
    if not _is_several(value):
        return [load_image(value, name)]
    if not len(value):
        raise TrompeError(f"{name} is an empty list; give at least one image")
    return [load_image(each, f"{name}[{index}]") for index, each in enumerate(value)]


def count_images(value: Any) -> int:
    """How many `load_images` would give, without reading any."""
    return len(value) if _is_several(value) else 1


def _is_several(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and not any(isinstance(each, list | tuple) for each in value)
    return is_list or getattr(value, "ndim", 0) == 4


def pack(images: Sequence[Bytes], max_side: int) -> Packing:
    """If they do not fit within `max_side`, the largest are halved until they do."""
    sizes = np.array([image.shape[1::-1] for image in images])
    while max((packing := _shelve(sizes)).size) > max_side:
        longest = sizes.max(axis=1, keepdims=True)
        sizes = np.where(2 * longest > longest.max(), -(-sizes // 2), sizes)
    return packing


def _cells(sizes: Ints, levels: Ints) -> Ints:
    grains = 1 << levels[:, None]
    return np.asarray(-(-sizes // grains) * grains)


def _shelve(sizes: Ints) -> Packing:
    # Down to 2 to 4 texels across, or further if that needs no margin.
    common = sizes[:, 0] | sizes[:, 1]
    levels = np.maximum(np.log2(sizes.max(axis=1)).astype(int) - 1, np.log2(common & -common).astype(int))
    cells, coarsest = _cells(sizes, levels), 1 << int(levels.max())
    width = max(int(np.sqrt(cells.prod(axis=1).sum())), int(cells[:, 0].max()))
    width += -width % coarsest
    corners = np.zeros_like(sizes)
    x = y = bottom = 0
    # Grains only shrink in this order, so whatever came before leaves the next corner aligned.
    for index in np.lexsort((-cells[:, 1], -levels)):
        if x + cells[index, 0] > width:
            x, y = 0, bottom
        corners[index] = x, y
        x, bottom = x + cells[index, 0], max(bottom, y + int(cells[index, 1]))
    return Packing((width, bottom + -bottom % coarsest), corners, sizes, levels)
