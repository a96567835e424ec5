"""Atlases as PNG files, smaller and sooner than a general encoder makes them.

Foliage is a few colours in no order, and packs best with no prediction at all, which Pillow cannot be asked
for. Smooth surfaces want prediction. So a few rows of each band try each way, and the bands are deflated on
all cores, as pigz does. The bytes do not depend on how many cores there are.
"""

import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Bytes

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ZLIB_HEADER, LAST_BLOCK = b"\x78\x9c", b"\x03\x00"
TEXEL_BYTES = 4
# PNG's filters predict a texel from nothing, from the left, or from the mean of left and above.
NONE, LEFT, MEAN = 0, 1, 3
BAND_BYTES = 1 << 20
TRIAL_ROWS = 8
# On a tree, level 3 takes half the time and is 6% larger; level 9 takes four times as long to save 2%.
LEVEL = 6


class Packing(NamedTuple):
    filter: int
    strategy: int


PACKINGS = (
    Packing(NONE, zlib.Z_DEFAULT_STRATEGY),
    Packing(LEFT, zlib.Z_DEFAULT_STRATEGY),
    Packing(LEFT, zlib.Z_RLE),
    Packing(MEAN, zlib.Z_RLE),
)


def encode_atlas(atlas: Bytes) -> bytes:
    """(h, w, 4) uint8 as an 8-bit RGBA PNG."""
    height, width, _ = atlas.shape
    # A row and a texel of zeros are what PNG takes to lie above and to the left.
    padded = np.pad(atlas.reshape(height, -1), [(1, 0), (TEXEL_BYTES, 0)])
    step = max(BAND_BYTES // (width * TEXEL_BYTES), TRIAL_ROWS)
    with ThreadPoolExecutor() as pool:
        bands = list(pool.map(_pack, (padded[top : top + step + 1] for top in range(0, height, step))))
    checksum = zlib.adler32(b"")
    for lines, _ in bands:
        checksum = zlib.adler32(lines, checksum)
    stream = b"".join([ZLIB_HEADER, *(packed for _, packed in bands), LAST_BLOCK, checksum.to_bytes(4)])
    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    return b"".join([SIGNATURE, _chunk(b"IHDR", header), _chunk(b"IDAT", stream), _chunk(b"IEND", b"")])


def _pack(band: Bytes) -> tuple[bytes, bytes]:
    """A padded band's scanlines, plain and deflated."""
    trial = band[max(len(band) - TRIAL_ROWS - 1, 0) // 2 :][: TRIAL_ROWS + 1]
    best = min(PACKINGS, key=lambda way: len(_deflate(_scanlines(trial, way.filter), way.strategy)))
    lines = _scanlines(band, best.filter)
    return lines, _deflate(lines, best.strategy)


def _scanlines(band: Bytes, filter: int) -> bytes:
    rows, left, above = band[1:, TEXEL_BYTES:], band[1:, :-TEXEL_BYTES], band[:-1, TEXEL_BYTES:]
    if filter == LEFT:
        rows = rows - left
    elif filter == MEAN:
        rows = rows - ((left & above) + ((left ^ above) >> 1))  # A mean that cannot overflow.
    return np.pad(rows, [(0, 0), (1, 0)], constant_values=filter).tobytes()


def _deflate(data: bytes, strategy: int) -> bytes:
    """Blocks that end on a whole byte, so that others can follow."""
    packer = zlib.compressobj(LEVEL, wbits=-zlib.MAX_WBITS, strategy=strategy)
    return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)


def _chunk(kind: bytes, content: bytes) -> bytes:
    return b"".join(
        [len(content).to_bytes(4), kind, content, zlib.crc32(content, zlib.crc32(kind)).to_bytes(4)]
    )
