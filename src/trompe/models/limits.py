"""How much a model may hold. A few bytes can declare billions, so readers check before they allocate."""

from typing import Any

import numpy as np

from trompe.arguments import finite_array, require
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats

# With instances expanded. A raw photogrammetry scan has 10 to 30 million.
MAX_TRIANGLES = 50_000_000

# About 5 GiB with normals and UVs. Foliage cards have two vertices to a triangle, and scans half of one.
MAX_VERTICES = 2 * MAX_TRIANGLES

# A glTF's primitives in their poses, or a DAE's nodes with instances expanded. Each is read by itself.
MAX_PARTS = 1_000_000

# Metres. A GPU squares lengths in float32, which ends at 3e38.
MAX_COORDINATE = 1e15

# Pixels. The largest texture that GPUs take.
MAX_IMAGE_SIDE = 16_384

# Decoded, for all the images of one model: 32 of 8192 x 8192.
MAX_TEXTURE_BYTES = 8 * 2**30


def check_geometry_size(triangles: int, vertices: int) -> None:
    for count, limit, kind in ((triangles, MAX_TRIANGLES, "triangles"), (vertices, MAX_VERTICES, "vertices")):
        if count > limit:
            raise TrompeError(f"{count:,} {kind} are past the limit of {limit:,}; simplify the model")


def check_part_count(parts: int) -> None:
    if parts > MAX_PARTS:
        raise TrompeError(
            f"its parts are past the limit of {MAX_PARTS:,}; join its meshes and export it again"
        )


def check_texture_size(pixels: int) -> None:
    if 4 * pixels > MAX_TEXTURE_BYTES:
        raise TrompeError(
            f"its images decode to more than the limit of {MAX_TEXTURE_BYTES // 2**30} GiB; scale them down"
        )


def coordinates(name: str, value: Any) -> Floats:
    """Metres in an array of any shape, refused if they are too large to draw."""
    array = finite_array(name, value)
    require(name, array, np.abs(array) <= MAX_COORDINATE, f"be within {MAX_COORDINATE:g} m")
    return array
