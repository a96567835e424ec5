"""Packed images as image_cells.wgsl reads them."""

import numpy as np
from numpy.typing import NDArray

from trompe.gpu.records import Record
from trompe.models.image_atlas import Packing

# In texels of the top level.
IMAGE_CELL = Record("ImageCell", corner="vec2f", size="vec2f", last_level="f32")


def image_cells(packing: Packing) -> NDArray[np.void]:
    return IMAGE_CELL.pack(
        len(packing.sizes), corner=packing.corners, size=packing.sizes, last_level=packing.last_levels
    )
