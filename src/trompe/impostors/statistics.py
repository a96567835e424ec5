"""Four numbers, measured from an impostor's maps, that tell the shaders what kind of model it shows."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
import numpy as np

from trompe.geometry.arrays import Bytes
from trompe.impostors.cells import Cells
from trompe.impostors.grid import ViewGrid

# Points of the atlas to measure at. Enough for two digits, whatever its size.
PROBES = 1 << 16
# The share of coverage in evenly translucent parts at which a model starts, and ends, counting as a veil.
VEIL_SHARES = (0.3, 0.6)
# Where this share of the normals face away from the view, they count as reversed at random.
REVERSED_SHARE = 0.3
# The mean lengths of the normals of foliage, which are averaged over leaves, and of solids.
LEAFY_LENGTHS = (0.9, 0.97)

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class AtlasStatistics(msgspec.Struct, frozen=True):
    """edge: the coverage at which a hard edge keeps as much covered as the soft one.
    softness: 0 if partial coverage means an edge, and 1 if it means a veil that light passes through.
    reversal: 0 if every normal faces its view, and 1 if many face away, as on two-sided leaves.
    leafiness: 1 for foliage, and 0 for a solid.
    """

    edge: Share
    softness: Share
    reversal: Share
    leafiness: Share


def measure_statistics(maps: Mapping[str, Bytes], cells: Cells, grid: ViewGrid) -> AtlasStatistics:
    coverage = maps["albedo"][..., 3]
    points = np.random.default_rng(0).random((2, PROBES)) * (np.array(coverage.shape)[:, None] - 1)
    (y, x), (down, across) = points.astype(np.int64), points % 1
    quad = np.array([coverage[y + row, x + column] for row in (0, 1) for column in (0, 1)]) / 255
    filtered = (quad * [a * b for a in (1 - down, down) for b in (1 - across, across)]).sum(axis=0)

    edge = np.clip(np.quantile(filtered, 1 - filtered.mean()), 0.05, 0.95)
    is_translucent = (quad.min(axis=0) > 0) & (quad.max(axis=0) < 1)
    softness = np.interp(filtered[is_translucent].sum() / max(filtered.sum(), 1e-9), VEIL_SHARES, (0, 1))
    reversal = leafiness = 0.0
    if "normal" in maps:
        normals = (maps["normal"][y, x, :3] / 127.5 - 1) * quad[0, :, None]
        views = np.minimum(y // cells.size[1] * cells.columns + x // cells.size[0], cells.count - 1)
        facing = np.einsum("ij,ij->i", normals, grid.axes[views % len(grid), 2])
        reversal = min(np.maximum(-facing, 0).sum() / max(np.abs(facing).sum(), 1e-9) / REVERSED_SHARE, 1)
        length = np.linalg.norm(normals, axis=1).sum() / max(quad[0].sum(), 1e-9)
        leafiness = float(np.interp(length, LEAFY_LENGTHS, (1, 0)))
    return AtlasStatistics(*(round(float(value), 4) for value in (edge, softness, reversal, leafiness)))
