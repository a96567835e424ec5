"""A few numbers, measured from an impostor's atlases, that tell the shaders what kind of thing it is."""

from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.impostors.impostor import Impostor

# Points of the atlas to measure at. Enough for two digits, whatever its size.
PROBES = 1 << 16
# The share of coverage in evenly translucent parts at which a model starts, and ends, counting as a veil.
VEIL_SHARES = (0.3, 0.6)
# Where this share of the normals face away from the view, they count as reversed at random.
REVERSED_SHARE = 0.3
# The mean lengths of the normals of foliage, which are averaged over leaves, and of solids.
LEAFY_LENGTHS = (0.9, 0.97)


class Character(NamedTuple):
    """edge: the coverage at which a hard edge keeps as much covered as the soft one.
    softness: 0 if partial coverage means an edge, and 1 if it means a veil that light passes through.
    reversal: 0 if every normal faces its view, and 1 if as many face away, as on two-sided leaves.
    leafiness: 1 for foliage, and 0 for a solid.
    cut_out: the share that the weather would take for leaves on its mesh. An old file has only its leafiness.
    """

    edge: float
    softness: float
    reversal: float
    leafiness: float
    cut_out: float


def character_of(impostor: Impostor) -> Character:
    coverage = impostor.maps["albedo"][..., 3]
    points = np.random.default_rng(0).random((2, PROBES)) * (np.array(coverage.shape)[:, None] - 1)
    (y, x), (down, across) = points.astype(np.int64), points % 1
    quad = np.array([coverage[y + row, x + column] for row in (0, 1) for column in (0, 1)]) / 255
    filtered = (quad * [a * b for a in (1 - down, down) for b in (1 - across, across)]).sum(axis=0)

    is_translucent = (quad.min(axis=0) > 0) & (quad.max(axis=0) < 1)
    veil_share = filtered[is_translucent].sum() / max(filtered.sum(), 1e-9)
    leafiness = _leafiness(impostor, y, x, quad[0]) if "normal" in impostor.maps else 0.0
    return Character(
        edge=float(np.clip(np.quantile(filtered, 1 - filtered.mean()), 0.05, 0.95)),
        softness=float(np.interp(veil_share, VEIL_SHARES, (0, 1))),
        reversal=_reversal(impostor, y, x, quad[0]) if "normal" in impostor.maps else 0.0,
        leafiness=leafiness,
        cut_out=leafiness if impostor.cut_out_share is None else impostor.cut_out_share,
    )


def _leafiness(impostor: Impostor, y: Ints, x: Ints, coverage: Floats) -> float:
    lengths = np.linalg.norm(impostor.maps["normal"][y, x, :3] / 127.5 - 1, axis=1)
    return float(np.interp(lengths @ coverage / max(coverage.sum(), 1e-9), LEAFY_LENGTHS, (1, 0)))


def _reversal(impostor: Impostor, y: Ints, x: Ints, coverage: Floats) -> float:
    cells = impostor.cells
    views = np.minimum(y // cells.size[1] * cells.columns + x // cells.size[0], cells.count - 1)
    normals = impostor.maps["normal"][y, x, :3] / 127.5 - 1
    facing = np.einsum("ij,ij->i", normals, impostor.grid.axes[views, 2]) * coverage
    away = -facing[facing < 0].sum() / max(np.abs(facing).sum(), 1e-9)
    return min(float(away) / REVERSED_SHARE, 1.0)
