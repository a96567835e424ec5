"""Block compression: BC7 for desktops and ASTC for phones."""

import etcpak
import numpy as np
from astc_encoder import (
    ASTCConfig,
    ASTCContext,
    ASTCImage,
    ASTCProfile,
    ASTCQualityPreset,
    ASTCSwizzle,
    ASTCType,
)
from PIL import Image

from trompe.geometry.arrays import Bytes
from trompe.impostors.cells import BLOCK_BYTES, BLOCK_SIDE, Compression

# BC7's modes with alpha often round 255 to 254, which puts pinholes in a wall. Mode 1 has none.
OPAQUE_MODES, ALL_MODES = 1 << 1, 0xFF


def compress(texels: Bytes, compression: Compression) -> bytes:
    """(h, w, 4) texels as blocks, row by row. Blocks that pass an edge repeat its texels."""
    padded = np.pad(texels, [(0, -side % BLOCK_SIDE) for side in texels.shape[:2]] + [(0, 0)], "edge")
    return _to_bc7(padded) if compression == "bc7" else _to_astc(padded)


def decompress(data: bytes, size: tuple[int, int], compression: Compression) -> Bytes:
    """size: the width and height."""
    if compression == "bc7":
        # etcpak 0.9.15 has a decoder too, but it raises MemoryError.
        return np.asarray(Image.frombytes("RGBA", size, data, "bcn", 7))
    image = _astc_codec().decompress(data, ASTCImage(ASTCType.U8, *size), ASTCSwizzle())
    return np.frombuffer(image.data or b"", np.uint8).reshape(*size[::-1], 4)


def _to_bc7(texels: Bytes) -> bytes:
    rows = texels.reshape(len(texels) // BLOCK_SIDE, BLOCK_SIDE, -1, BLOCK_SIDE, 4)
    blocks = rows.swapaxes(1, 2).reshape(-1, BLOCK_SIDE**2, 4)
    is_opaque = (blocks[..., 3] == 255).all(axis=1)
    packed = np.empty((len(blocks), BLOCK_BYTES), np.uint8)
    for chosen, modes in ((is_opaque, OPAQUE_MODES), (~is_opaque, ALL_MODES)):
        if count := int(chosen.sum()):
            settings = etcpak.BC7CompressBlockParams()
            settings.init_linear_weights()
            settings.m_mode_mask = modes
            column = etcpak.compress_bc7(blocks[chosen].tobytes(), BLOCK_SIDE, BLOCK_SIDE * count, settings)
            packed[chosen] = np.frombuffer(column, np.uint8).reshape(count, BLOCK_BYTES)
    return packed.tobytes()


def _to_astc(texels: Bytes) -> bytes:
    height, width, _ = texels.shape
    return _astc_codec().compress(ASTCImage(ASTCType.U8, width, height, 1, texels.tobytes()), ASTCSwizzle())


def _astc_codec() -> ASTCContext:
    # The slower presets take three times as long, and lower the error by a fiftieth.
    return ASTCContext(ASTCConfig(ASTCProfile.LDR, BLOCK_SIDE, BLOCK_SIDE, quality=ASTCQualityPreset.FAST))
