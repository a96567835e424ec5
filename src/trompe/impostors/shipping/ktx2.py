"""Writing KTX 2.0, Khronos's container for textures with mips."""

import struct
import zlib
from collections.abc import Sequence

from trompe.geometry.arrays import Bytes
from trompe.impostors.cells import BLOCK_BYTES, BLOCK_SIDE, Compression
from trompe.impostors.shipping.compression import compress

IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
# vkFormat, typeSize, width, height, depth, layers, faces, levels and supercompression. Then the offset and
# length of the data format descriptor, of the keys and values, and of the supercompression's global data.
HEADER = struct.Struct("<12s9I4I2Q")
# The offset, the length, and the length once inflated.
LEVEL = struct.Struct("<3Q")
# Browsers inflate this scheme themselves, so the runtime needs no decoder.
ZLIB = 3
# All are UNORM, since no map is stored as sRGB.
VK_FORMATS = {None: 37, "bc7": 145, "astc": 157}
COLOR_MODELS = {None: 1, "bc7": 134, "astc": 162}
ALPHA_CHANNEL, UNSPECIFIED_PRIMARIES, LINEAR_TRANSFER = 15, 0, 1
WRITER = b"KTXwriter\0trompe\0"


def encode_ktx2(levels: Sequence[Bytes], compression: Compression | None, *, deflate: bool = True) -> bytes:
    """levels: (h, w, 4), the finest first. compression: None keeps them as RGBA8."""
    descriptor = _descriptor(compression)
    keys = struct.pack("<I", len(WRITER)) + WRITER + bytes(-len(WRITER) % 4)
    start = HEADER.size + LEVEL.size * len(levels)
    body, index = bytearray(descriptor + keys), []
    # The coarsest level is stored first, but listed last.
    for texels in reversed(levels):
        data = compress(texels, compression) if compression else texels.tobytes()
        stored = zlib.compress(data) if deflate else data
        if not deflate:
            body += bytes(-(start + len(body)) % (BLOCK_BYTES if compression else 4))
        index.append(LEVEL.pack(start + len(body), len(stored), len(data)))
        body += stored
    height, width, _ = levels[0].shape
    image = VK_FORMATS[compression], 1, width, height, 0, 0, 1, len(levels), ZLIB if deflate else 0
    sections = start, len(descriptor), start + len(descriptor), len(keys), 0, 0
    return b"".join([HEADER.pack(IDENTIFIER, *image, *sections), *reversed(index), body])


def _descriptor(compression: Compression | None) -> bytes:
    """The basic data format descriptor, which says again what the vkFormat means."""
    if compression:
        side, size, channels = BLOCK_SIDE, BLOCK_BYTES, [0]
    else:
        side, size, channels = 1, 4, [0, 1, 2, ALPHA_CHANNEL]
    bits = 8 * size // len(channels)
    samples = b"".join(
        struct.pack("<HBB4xII", bits * place, bits - 1, channel, 0, 2 ** min(bits, 32) - 1)
        for place, channel in enumerate(channels)
    )
    color = COLOR_MODELS[compression], UNSPECIFIED_PRIMARIES, LINEAR_TRANSFER
    block = struct.pack("<4xHH3Bx2B2xB7x", 2, 24 + len(samples), *color, side - 1, side - 1, size) + samples
    return struct.pack("<I", 4 + len(block)) + block
