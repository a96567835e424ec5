"""Making a ring small enough to send to a phone."""

from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Bytes
from trompe.impostors.baking.rounding import STEPS, round_busy_texels
from trompe.impostors.impostor import Impostor

# Each is a multiple of the bake's own step, since rounding twice to other steps would add a cast.
COARSE_STEPS = STEPS | {"albedo": (15, 15, 15, 1)}
# A ring's sides are 45 degrees apart, so its lighting is never exact enough to show their finest detail.
HALVED_MAPS = ("normal", "material")


def slimmed(impostor: Impostor) -> Impostor:
    """A lit ring at about half the size of file. Anything else is returned as it is."""
    if impostor.layout != "ring" or "normal" not in impostor.maps:
        return impostor
    coverage = impostor.maps["albedo"][..., 3:]
    maps = {
        name: _in_blocks(atlas, coverage) if name in HALVED_MAPS else atlas.copy()
        for name, atlas in impostor.maps.items()
    }
    round_busy_texels(maps, COARSE_STEPS)
    return replace(impostor, maps=maps)


def _in_blocks(atlas: Bytes, coverage: Bytes) -> Bytes:
    """Each 2x2 block becomes its mean, weighted by coverage. It keeps its size, and PNG packs the repeats."""
    height, width, _ = atlas.shape
    weights = coverage.reshape(height // 2, 2, width // 2, 2, 1) + 1e-6
    sums = (atlas.reshape(height // 2, 2, width // 2, 2, 4) * weights).sum(axis=(1, 3))
    means: Bytes = np.rint(sums / weights.sum(axis=(1, 3))).astype(np.uint8)
    return means.repeat(2, axis=0).repeat(2, axis=1)
