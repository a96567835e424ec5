"""Writing KTX 2.0, Khronos's container for textures with mips."""

import struct
import zlib
from collections.abc import Sequence

from trompe.geometry.arrays import Bytes
from trompe.impostors.cells import BLOCK_BYTES, BLOCK_SIDE, Compression
from trompe.impostors.shipping.compression import compress
from trompe.models.images import KTX2_MAGIC

# vkFormat, typeSize, width, height, depth, layers, faces, levels and supercompression. Then the offset and
# length of the data format descriptor, of the keys and values, and of the supercompression's global data.
HEADER = struct.Struct("<12s9I4I2Q")
# The offset, the length, and the length once inflated.
LEVEL = struct.Struct("<3Q")
# Browsers inflate this scheme themselves, so the runtime needs no decoder.
ZLIB = 3
# All are UNORM, since no map is stored as sRGB.
VK_FORMATS = {"rg8": 16, "rgba8": 37, "bc7": 145, "astc": 157}
COLOR_MODELS = {None: 1, "bc7": 134, "astc": 162}
CHANNEL_IDS = (0, 1, 2, 15)
UNSPECIFIED_PRIMARIES, LINEAR_TRANSFER = 0, 1
WRITER = b"KTXwriter\0trompe\0"


def encode_ktx2(levels: Sequence[Bytes], compression: Compression | None, *, deflate: bool = True) -> bytes:
    """levels: (h, w, 4), the finest first. compression: None keeps them, and takes 2 channels too."""
    height, width, channels = levels[0].shape
    descriptor = _descriptor(compression, channels)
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
    vk_format = VK_FORMATS[compression or ("rg8" if channels == 2 else "rgba8")]
    image = vk_format, 1, width, height, 0, 0, 1, len(levels), ZLIB if deflate else 0
    sections = start, len(descriptor), start + len(descriptor), len(keys), 0, 0
    return b"".join([HEADER.pack(KTX2_MAGIC, *image, *sections), *reversed(index), body])


def _descriptor(compression: Compression | None, channels: int) -> bytes:
    """The basic data format descriptor, which says again what the vkFormat means."""
    # A compressed block counts as one sample.
    side, size, count = (BLOCK_SIDE, BLOCK_BYTES, 1) if compression else (1, channels, channels)
    bits = 8 * size // count
    samples = b"".join(
        struct.pack("<HBB4xII", bits * index, bits - 1, channel, 0, 2 ** min(bits, 32) - 1)
        for index, channel in enumerate(CHANNEL_IDS[:count])
    )
    color = COLOR_MODELS[compression], UNSPECIFIED_PRIMARIES, LINEAR_TRANSFER
    block = struct.pack("<4xHH3Bx2B2xB7x", 2, 24 + len(samples), *color, side - 1, side - 1, size) + samples
    return struct.pack("<I", 4 + len(block)) + block
