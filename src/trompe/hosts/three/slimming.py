"""Making a ring small enough to send to a phone."""

from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Bytes
from trompe.impostors.baking.build import STEPS, round_busy_texels
from trompe.impostors.impostor import Impostor, encode_impostor

RING_BYTES = 300_000
# A multiple of the bake's own step, since rounding twice to unrelated steps would add a cast.
COARSE_STEPS = STEPS | {"albedo": (15, 15, 15, 1)}
# The side of the blocks that each map is averaged in. A ring's sides are so far apart that its lighting is
# never exact enough to show finer detail.
BLOCKS = {"albedo": 1, "normal": 2, "material": 4, "emission": 1}


def slimmed(impostor: Impostor, over: int = RING_BYTES) -> Impostor:
    """A lit ring whose file is `over` that many bytes, at about half its size. Anything else is itself."""
    if impostor.layout != "ring" or "normal" not in impostor.maps or len(encode_impostor(impostor)) <= over:
        return impostor
    coverage = impostor.maps["albedo"][..., 3:]
    small = {name: _block_means(atlas, coverage, BLOCKS[name]) for name, atlas in impostor.maps.items()}
    round_busy_texels(small, COARSE_STEPS)
    # The file's maps are all of one size. PNG packs the repeats.
    maps = {name: atlas.repeat(BLOCKS[name], 0).repeat(BLOCKS[name], 1) for name, atlas in small.items()}
    return replace(impostor, maps=maps)


def _block_means(atlas: Bytes, coverage: Bytes, side: int) -> Bytes:
    """Weighted by coverage."""
    blocks = (atlas.shape[0] // side, side, atlas.shape[1] // side, side, -1)
    weights = coverage.reshape(blocks) + 1e-6
    means = (atlas.reshape(blocks) * weights).sum((1, 3)) / weights.sum((1, 3))
    return np.asarray(np.rint(means), np.uint8)
