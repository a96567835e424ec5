"""Depth and instance ids, in files that keep every value as it is."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trompe.app.outputs import is_signed
from trompe.errors import TrompeError
from trompe.files import write_file
from trompe.render.frame import signed_exif

MAP_SUFFIXES = (".npy", ".tif", ".tiff", ".png")

# The greatest of a 16-bit grey, and of an 8-bit colour.
MAX_PNG_DEPTH, MAX_PNG_ID = 2**16 - 1, 2**24 - 1

# That of every 2D array.
_NPY_HEADER_BYTES = 128


def is_earlier_map(path: Path) -> bool:
    if path.suffix.lower() != ".npy":
        return is_signed(path)
    with path.open("rb") as file:
        header = file.read(_NPY_HEADER_BYTES)
    return header.startswith(np.lib.format.MAGIC_PREFIX) and header.endswith(b" }\n")


def check_map_path(path: Path) -> None:
    if path.suffix.lower() not in MAP_SUFFIXES:
        raise TrompeError(
            f"{path}: this kind of file would change the values; end it in {', '.join(MAP_SUFFIXES)}"
        )


def write_depth(path: Path, depth: NDArray[np.float32], metres_a_step: float) -> None:
    """Metres, infinite where nothing is. A PNG has 16-bit steps, and 0 where nothing is."""
    if path.suffix.lower() != ".png":
        return _write(path, depth)
    steps = np.clip(np.rint(depth / metres_a_step), 1, MAX_PNG_DEPTH)
    return _write(path, np.where(np.isfinite(depth), steps, 0).astype(np.uint16))


def depth_step(farthest: float) -> float:
    """The metres in one step of a PNG: a millimetre, or the least power of ten that reaches `farthest`."""
    exponent = -3
    while MAX_PNG_DEPTH * 10.0**exponent < farthest:
        exponent += 1
    return float(10.0**exponent)


def write_ids(path: Path, ids: NDArray[np.int32]) -> None:
    """A PNG has red + 256 x green + 65536 x blue, as COCO's panoptic maps do."""
    if path.suffix.lower() != ".png":
        return _write(path, ids)
    return _write(path, np.ascontiguousarray(ids.astype("<u4")[..., None].view(np.uint8)[..., :3]))


def _write(path: Path, values: NDArray[Any]) -> None:
    file = io.BytesIO()
    match path.suffix.lower():
        case ".npy":
            np.save(file, values)
            # A .npy has no place for metadata. Its mark is a header that is padded inside the braces.
            header = file.getbuffer()[: _NPY_HEADER_BYTES - 1]
            header[:] = bytes(header).rstrip(b" }").ljust(len(header) - 1) + b"}"
        case ".png":
            Image.fromarray(values).save(file, "PNG", exif=signed_exif())
        case _:
            Image.fromarray(values).save(file, "TIFF", compression="tiff_adobe_deflate", exif=signed_exif())
    write_file(path, file.getvalue())
