"""The mip levels that exports hold, by the rules in docs/format.md. js/mips.js makes the same.

Every level is averaged by coverage, so foliage keeps its density and its colour. Colours are stored as square
roots, which are as fine in the darks as sRGB, and need no sRGB texture format.
"""

import numpy as np

from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.cells import HALVED_MAPS
from trompe.impostors.impostor import MAP_FORMATS, Impostor
from trompe.models.color import LINEAR_FROM_BYTE

PREMULTIPLIED_COLORS = ("albedo", "emission")

_UNIT = np.arange(256, dtype=np.float32) / 255
# What a plain channel holds where a whole texel of the coarsest level is empty.
_UNKNOWN = 128


def make_mips(impostor: Impostor) -> dict[str, list[Bytes]]:
    """Each map's (h, w, 4) levels, the finest first. Those of `HALVED_MAPS` start at half the size."""
    coverages = _pyramid(_UNIT[impostor.maps["albedo"][..., 3]], impostor.cells.levels)
    return {
        name: _levels(name, atlas, coverages)[name in HALVED_MAPS :] for name, atlas in impostor.maps.items()
    }


def _levels(name: str, atlas: Bytes, coverages: list[Floats]) -> list[Bytes]:
    levels = [np.empty((*coverage.shape, 4), np.uint8) for coverage in coverages]
    for channel in range(4):
        is_color = channel < 3 and MAP_FORMATS[name].endswith("srgb")
        is_normal = channel < 3 and name == "normal"
        values = LINEAR_FROM_BYTE if is_color else 2 * _UNIT - 1 if is_normal else _UNIT
        sums = _pyramid(values[atlas[..., channel]] * coverages[0], len(coverages))
        coarser = None
        # Coarsest first, because each level fills its gaps from the one before.
        for level, total, coverage in zip(levels[::-1], sums[::-1], coverages[::-1], strict=True):
            if is_normal:
                stored = 128 + 127 * total
            elif name in PREMULTIPLIED_COLORS:
                stored = 255 * (np.sqrt(total * coverage) if is_color else coverage)
            else:
                mean = total / np.maximum(coverage, 1e-20)
                gaps = _UNKNOWN if coarser is None else coarser.repeat(2, 0).repeat(2, 1)
                stored = np.where(coverage > 0, 255 * (np.sqrt(mean) if is_color else mean), gaps)
            level[..., channel] = stored + 0.5
            coarser = level[..., channel]
    return levels


def _pyramid(finest: Floats, count: int) -> list[Floats]:
    levels = [finest]
    while len(levels) < count:
        rows = levels[-1][::2] + levels[-1][1::2]
        levels.append((rows[:, ::2] + rows[:, 1::2]) / 4)
    return levels
