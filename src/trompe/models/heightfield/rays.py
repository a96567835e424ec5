"""Rays against a terrain's grid, which is far quicker to set up than a BVH of its triangles."""

from weakref import WeakKeyDictionary

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.geometry.rays import Rays, through_boxes
from trompe.models.heightfield.levels import PATCH_SIDE, leaf_boxes
from trompe.models.heightfield.tiles import TerrainTiles

# To bound the memory that their cells take.
BLOCKS_AT_ONCE = 8192
# Of a cell. It keeps a ray from slipping between two.
SLACK = 1e-4

# The (column, row) of each corner of a cell's two triangles, as in `grid_triangles`.
_CORNERS = np.array([[(0, 0), (1, 1), (1, 0)], [(0, 0), (0, 1), (1, 1)]])

_trees: WeakKeyDictionary[TerrainTiles, Bvh] = WeakKeyDictionary()


def triangles_near(rays: Rays, tiles: TerrainTiles) -> tuple[Ints, Floats]:
    """Pairs of a ray and the (3, 3) corners of a triangle. All that the rays meet are among them."""
    if tiles not in _trees:
        _trees[tiles] = Bvh(*leaf_boxes(tiles).reshape(-1, 2, 3).swapaxes(0, 1))
    owners, blocks = through_boxes(rays, _trees[tiles])
    firsts = np.column_stack(np.divmod(blocks, -(-tiles.cells[0] // PATCH_SIDE))[::-1]) * PATCH_SIDE
    found = [np.zeros((0, 3), np.int64)]
    for start in range(0, len(owners), BLOCKS_AT_ONCE):
        some = slice(start, start + BLOCKS_AT_ONCE)
        pairs, cells = _cells_near(rays.take(owners[some]), firsts[some], tiles)
        found.append(np.column_stack([owners[some][pairs], cells]))
    joined = np.concatenate(found)
    if tiles.has_ground is not None:
        joined = joined[tiles.has_ground[joined[:, 2], joined[:, 1]]]
    columns, rows = np.moveaxis(joined[:, None, None, 1:] + _CORNERS, -1, 0)
    corners = np.stack([tiles.x[columns], tiles.heights[rows, columns], tiles.z[rows]], axis=-1)
    return joined[:, 0].repeat(2), corners.reshape(-1, 3, 3)


def _cells_near(rays: Rays, firsts: Ints, tiles: TerrainTiles) -> tuple[Ints, Ints]:
    """Pairs of a ray and a (column, row) whose box it may meet, in the block that begins at its `firsts`."""
    origins = (rays.origins[:, ::2] - tiles.bounds[0, ::2]) / tiles.cell_size - firsts
    steps = rays.directions[:, ::2] / tiles.cell_size
    steps = np.where(np.abs(steps) < 1e-100, 1e-100, steps)
    sides = np.minimum(tiles.cells - firsts, PATCH_SIDE)

    # The distances between which each ray is in each column of its block, and in each row.
    lines = np.arange(PATCH_SIDE) - origins[..., None]
    ends = np.array([lines - SLACK, lines + 1 + SLACK]) / steps[..., None]
    enters, leaves = ends.min(axis=0).clip(min=0), np.minimum(ends.max(axis=0), rays.limits[:, None, None])
    leaves[np.arange(PATCH_SIDE) >= sides[..., None]] = -1
    crossed = (enters[:, 0, :, None] <= leaves[:, 1, None]) & (enters[:, 1, None] <= leaves[:, 0, :, None])
    is_met = enters <= leaves
    pairs, columns, rows = np.nonzero(crossed & is_met[:, 0, :, None] & is_met[:, 1, None])

    within = [
        np.maximum(enters[pairs, 0, columns], enters[pairs, 1, rows]),
        np.minimum(leaves[pairs, 0, columns], leaves[pairs, 1, rows]),
    ]
    levels = rays.origins[pairs, 1] + rays.directions[pairs, 1] * np.array(within)
    cells = firsts[pairs] + np.column_stack([columns, rows])
    heights = np.array(
        [tiles.heights[cells[:, 1] + down, cells[:, 0] + east] for down, east in np.ndindex(2, 2)]
    )
    slack = SLACK * tiles.cell_size.max()
    near = (levels.min(axis=0) <= heights.max(axis=0) + slack) & (
        levels.max(axis=0) >= heights.min(axis=0) - slack
    )
    return pairs[near], cells[near]
