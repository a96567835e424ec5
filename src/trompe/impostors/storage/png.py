"""Atlases as small PNG files. The best settings depend on the map, so a sample of its rows tries each."""

import io
import struct
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image, PngImagePlugin

from trompe.geometry.arrays import Bytes

SIGNATURE = b"\x89PNG\r\n\x1a\n"
# zlib's strategies for Pillow, or None for no prediction filter.
STRATEGIES = (zlib.Z_RLE, zlib.Z_FILTERED, None)
# The sample is one strip of rows in this many. A prime, so that it does not fall in step with the cells.
STRIP_ROWS, STRIP_STEP = 4, 23


def encode_maps(maps: Mapping[str, Bytes]) -> dict[str, bytes]:
    """Each (h, w, 4) uint8 atlas as an 8-bit RGBA PNG."""
    with ThreadPoolExecutor() as pool:
        return dict(zip(maps, pool.map(_smallest_png, maps.values()), strict=True))


def _smallest_png(atlas: Bytes) -> bytes:
    sample = atlas[np.arange(len(atlas)) // STRIP_ROWS % STRIP_STEP == 1]
    return _png(atlas, min(STRATEGIES, key=lambda strategy: len(_png(sample, strategy))))


def _png(pixels: Bytes, strategy: int | None) -> bytes:
    file = io.BytesIO()
    if strategy is not None:
        Image.fromarray(pixels).save(file, "PNG", compress_type=strategy)
        return file.getvalue()
    # Foliage is a few colours in no order, which prediction makes a fifth larger. Pillow always predicts.
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])  # Each starts with its filter: 0 for none.
    file.write(SIGNATURE)
    PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    PngImagePlugin.putchunk(file, b"IDAT", zlib.compress(rows.tobytes()))
    PngImagePlugin.putchunk(file, b"IEND")
    return file.getvalue()
