"""An impostor as it looks after compression, so that the renderer can measure what ships."""

from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Bytes
from trompe.impostors.cells import Compression
from trompe.impostors.impostor import MAP_FORMATS, Impostor
from trompe.impostors.shipping.compression import compress, decompress
from trompe.impostors.shipping.mips import PREMULTIPLIED_COLORS, make_mips
from trompe.models.color import to_srgb


def as_shipped(impostor: Impostor, compression: Compression | None) -> Impostor:
    """Its `maps` stay lossless. With no compression, it is the impostor itself."""
    if compression is None:
        return impostor
    mips = {
        name: [
            _for_renderer(name, decompress(compress(level, compression), level.shape[1::-1], compression))
            for level in levels
        ]
        for name, levels in make_mips(impostor).items()
    }
    return replace(impostor, mips=mips)


def _for_renderer(name: str, texels: Bytes) -> Bytes:
    """Exports store the square roots of colours, and the renderer stores sRGB."""
    if not MAP_FORMATS[name].endswith("srgb"):
        return texels
    root, alpha = np.ogrid[:256, :256]
    linear = np.minimum(root / alpha.clip(1), 1) ** 2 * alpha / 255
    table = np.rint(255 * to_srgb(linear)).astype(np.uint8)
    coverage = texels[..., 3:] if name in PREMULTIPLIED_COLORS else 255
    return np.dstack([table[texels[..., :3], coverage], texels[..., 3]])
