"""The wall that hangs from a terrain's edges, and from those of its holes, so that it looks like a block."""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.models.color import linear_colors
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.material import Material
from trompe.models.mesh import Mesh

# At the highest ground, and at the foot.
COLORS = ("#a3917a", "#7a6b5b")

# Cells. A hole's edge is a staircase, and is shaded as a smooth line through this many steps on each side.
SMOOTHING = 4

# Of a cell. The top is raised a little, so that rounding opens no pinholes along it.
OVERLAP = 1e-3


def skirt_mesh(tiles: TerrainTiles) -> Mesh:
    """One quad for each side of a cell that has no ground beyond it."""
    has_ground = np.ones(tiles.cells[::-1], bool) if tiles.has_ground is None else tiles.has_ground
    ends, outward = _open_sides(has_ground)
    columns, rows = np.moveaxis(ends, 2, 0)
    tops = np.stack([tiles.x[columns], tiles.heights[rows, columns], tiles.z[rows]], axis=-1)
    tops[..., 1] += OVERLAP * tiles.cell_size.min()
    feet = tops * (1, 0, 1) + (0, tiles.foot, 0)
    positions = np.concatenate([tops, feet], axis=1).reshape(-1, 3)

    level = np.broadcast_to(outward[:, None], ends.shape).astype(np.float64)
    if tiles.has_ground is not None:
        level = 1e-3 * level + _away_from_ground(has_ground, ends) / tiles.cell_size * tiles.cell_size.min()
    normals = np.tile(normalize(np.insert(level, 1, 0, axis=2)), (1, 2, 1)).reshape(-1, 3).astype(np.float32)

    top, foot = linear_colors("skirt", COLORS)
    shares = (positions[:, 1:2] - tiles.foot) / (tiles.bounds[1, 1] - tiles.foot)
    colors = np.insert(foot + shares * (top - foot), 3, 1, axis=1).astype(np.float32)
    triangles = 4 * np.arange(len(ends), dtype=np.uint32)[:, None] + np.array([0, 2, 3, 0, 3, 1], np.uint32)
    material = Material(name="skirt", unlit=tiles.material.unlit)
    return Mesh(positions, triangles.reshape(-1, 3), material, normals, colors=colors)


def _open_sides(has_ground: Bools) -> tuple[Ints, Ints]:
    """Each side's (2, 2) ends, left to right from outside, and the way out. Both are (column, row)."""
    ends, outward = [], []
    for axis, along in ((0, (1, 0)), (1, (0, -1))):
        steps = np.diff(has_ground.view(np.int8), axis=axis, prepend=np.int8(0), append=np.int8(0))
        rows, columns = np.divmod(np.flatnonzero(steps != 0), steps.shape[1])
        signs = -steps[rows, columns, None].astype(np.int64)
        middles = np.column_stack([columns, rows]) + np.abs(along) / 2
        ends.append(np.stack([middles - signs * along / 2, middles + signs * along / 2], axis=1))
        outward.append(signs * np.abs(along)[::-1])
    return np.concatenate(ends).astype(np.int64), np.concatenate(outward)


def _away_from_ground(has_ground: Bools, samples: Ints) -> Floats:
    """(..., 2): from the middle of the ground that is near each (column, row)."""
    padded, away = np.pad(has_ground, SMOOTHING), np.zeros(samples.shape)
    for offset in np.ndindex(2 * SMOOTHING, 2 * SMOOTHING):
        to_cell = np.add(offset, 0.5 - SMOOTHING)
        weight = max(SMOOTHING - float(np.hypot(*to_cell)), 0)
        away -= padded[samples[..., 1] + offset[1], samples[..., 0] + offset[0], None] * to_cell * weight
    return away
