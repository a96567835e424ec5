"""Levels of detail for a grid of heights, and the quadtree that chooses among them. It needs no GPU.

Each level keeps every other sample of the one before, and the last row and column. Its samples are then
lowered until it lies nowhere above that one. So a coarse level never buries what lies on the ground, and
never shadows it. A node's *error* is the most that its level lies below the true ground.

A node is split if its error would look too large. Its error and its box take in those of its children and of
their neighbours, as in Lindstrom and Pascucci, "Terrain Simplification Simplified" (2002). So a node is split
whenever one of those is, and nodes that touch differ by at most one level, with no pass to balance the tree.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints, starts_of
from trompe.models.terrain_tiles import TerrainTiles

# Cells along a node's side, at its own level.
PATCH_SIDE = 16

# Up to this many nodes are tested together, which is quicker than going down a level at a time.
NODES_AT_ONCE = 1500


class TerrainLevels:
    """All the levels' heights, relative to the middle of the terrain's box.

    heights: level after level from the finest, each row after row.
    shapes, starts: the rows and columns of each level, and its place in `heights`.
    errors: for each level, those of its (rows, columns) nodes.
    """

    def __init__(self, tiles: TerrainTiles) -> None:
        cells = tiles.cells[::-1]
        count = (-(-int(cells.max()) // PATCH_SIDE) - 1).bit_length() + 1
        self.shapes: Ints = -(-cells // (1 << np.arange(count))[:, None]) + 1
        self.starts = starts_of(self.shapes.prod(axis=1))
        self.heights = np.empty(self.shapes.prod(axis=1).sum(), np.float32)
        np.subtract(tiles.heights, tiles.bounds[:, 1].mean(), out=self[0], casting="same_kind")
        self.errors: list[Floats] = [np.zeros(-(-cells // PATCH_SIDE))]
        gaps = None
        for level in range(1, count):
            midpoints = (_midpoints(int(side), level) for side in cells)
            self[level][:], gaps = _coarser(self[level - 1], gaps, *midpoints)
            self.errors.append(_pooled(np.maximum, gaps, PATCH_SIDE))

    def __getitem__(self, level: int) -> Floats:
        return self.heights[self.starts[level] :][: self.shapes[level].prod()].reshape(self.shapes[level])


class Quadtree:
    """Nodes are numbered from the root down, a level at a time. Boxes are relative to the terrain's middle.

    levels, places: each node's level, and its (column, row) among the nodes of that level.
    centres, half_sizes: (n, 3), of its AABB.
    """

    def __init__(self, tiles: TerrainTiles, errors: list[Floats]) -> None:
        boxes = [leaf_boxes(tiles) - tiles.bounds.mean(axis=0)]
        reaches, worst = boxes[:], errors[:1]
        for level, own in enumerate(errors[1:], 1):
            boxes.append(_merged(boxes[-1], _of_children))
            # Leaves are never split, so their neighbours need not be.
            reaches.append(_merged(reaches[-1], _of_children if level == 1 else _of_children_and_neighbours))
            worst.append(np.maximum(own, _of_children_and_neighbours(np.maximum, worst[-1])))

        def flat(by_level: list[Floats]) -> Floats:
            return np.concatenate([each.reshape(-1, *each.shape[2:]) for each in by_level[::-1]])

        self._errors, self._reaches, bounds = flat(worst), flat(reaches), flat(boxes)
        self.centres, self.half_sizes = bounds.mean(axis=1), (bounds[:, 1] - bounds[:, 0]) / 2
        self._shapes = np.array([each.shape[::-1] for each in errors])
        self._counts = self._shapes.prod(axis=1)
        self._starts = starts_of(self._counts[::-1])[::-1]
        self.levels: Ints = np.repeat(np.arange(len(errors))[::-1], self._counts[::-1])
        in_level = np.arange(len(bounds)) - self._starts[self.levels]
        self.places: Ints = np.column_stack(np.divmod(in_level, self._shapes[self.levels, 0])[::-1])

        # The parent, and its neighbours on the node's own sides: along X, along Z and along both.
        above = np.minimum(self.levels + 1, len(errors) - 1)[:, None]
        steps = (self.places % 2 * 2 - 1)[:, None] * np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
        around = self._nodes_at(above, self.places[:, None] // 2 + steps)
        self._parents, self._outer = around[:, 0], np.where(around < 0, around[:, :1], around)[:, 1:]
        quarters = 2 * self.places[:, None] + np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
        self._children = self._nodes_at(np.maximum(self.levels - 1, 0)[:, None], quarters)

    def select(
        self,
        copies: int,
        allowed_error: Callable[[Ints, Floats], Floats],
        is_wanted: Callable[[Ints, Ints], Bools],
    ) -> tuple[Ints, Ints, Ints]:
        """The nodes to draw for several copies of the terrain: each one's copy, number and coarser sides.

        allowed_error: for copies and (n, 2, 3) boxes. It must not be more for a box than for one inside it.
        is_wanted: for copies and nodes. It has no effect on the levels.

        The sides are bits. 1, 2 and 4 say that the node beyond its parent along X, Z and both is coarser.
        """

        def is_split(owners: Ints, nodes: Ints) -> Bools:
            return self._errors[nodes] > allowed_error(owners, self._reaches[nodes])

        ends = self._starts + self._counts
        level = min(np.count_nonzero(ends * copies > NODES_AT_ONCE), len(ends) - 1)
        owners, nodes = np.divmod(np.arange(copies * ends[level]), ends[level])
        split = is_split(owners, nodes)
        exists = (nodes == 0) | split[owners * ends[level] + self._parents[nodes]]
        owners, nodes, split = owners[exists], nodes[exists], split[exists]
        chosen = []
        while True:
            wanted = is_wanted(owners, nodes)
            split &= self.levels[nodes] > 0
            chosen.append((owners[wanted & ~split], nodes[wanted & ~split]))
            if not (deeper := wanted & split & (self.levels[nodes] <= level)).any():
                break
            children = self._children[nodes[deeper]].ravel()
            owners, nodes = owners[deeper].repeat(4)[children >= 0], children[children >= 0]
            split = is_split(owners, nodes)
        owners, nodes = np.concatenate(chosen, axis=1)
        is_coarser = ~is_split(owners.repeat(3), self._outer[nodes].ravel()).reshape(-1, 3)
        return owners, nodes, is_coarser @ (1, 2, 4) * (nodes > 0)

    def _nodes_at(self, levels: Ints, places: Ints) -> Ints:
        """-1 where there is none."""
        shapes = self._shapes[levels]
        nodes = self._starts[levels] + places[..., 1] * shapes[..., 0] + places[..., 0]
        return np.where(((places >= 0) & (places < shapes)).all(axis=-1), nodes, -1)


def leaf_boxes(tiles: TerrainTiles) -> Floats:
    """(rows, columns, 2, 3): the AABBs of blocks of `PATCH_SIDE` cells a side."""
    corners = []
    for end in (np.minimum, np.maximum):
        x, z = (_of_blocks(end, along) for along in (tiles.x, tiles.z))
        y = _of_blocks(end, _of_blocks(end, tiles.heights).T).T
        corners.append(np.stack(np.broadcast_arrays(x, y, z[:, None]), axis=-1))
    return np.stack(corners, axis=2)


def _of_blocks(end: np.ufunc, samples: Floats) -> Floats:
    """Along the first axis, where neighbouring blocks share a sample."""
    firsts = range(0, len(samples) - 1, PATCH_SIDE)
    return np.array([end.reduce(samples[first : first + PATCH_SIDE + 1]) for first in firsts])


def _midpoints(cells: int, level: int) -> Floats:
    """How far across each cell of a level the finer level's sample lies. Only the last may not be half."""
    starts = np.arange(0, cells, 1 << level)
    widths = np.minimum(cells - starts, 1 << level)
    return np.minimum((1 << level) / 2 / widths, 1).astype(np.float32)


def _coarser(fine: Floats, gaps: Floats | None, down: Floats, across: Floats) -> tuple[Floats, Floats]:
    """The next level's heights, and the most that each of its cells lies below the true ground.

    gaps: those of the cells of `fine`, or None if it is the true ground.
    down, across: the `_midpoints` of the rows and the columns.
    """
    if any(padding := [1 - side % 2 for side in fine.shape]):
        fine = np.pad(fine, [(0, extra) for extra in padding], "edge")
        gaps = None if gaps is None else np.pad(gaps, [(0, extra) for extra in padding], "edge")
    rows, columns = len(down), len(across)
    shares = [(0, down[:, None], 1), (0, across, 1)]
    # Both levels are flat between the finer one's samples, unless the diagonal misses the middle sample.
    off_diagonal = np.abs(down[:, None] - across)

    def of_cells(grid: Floats, row: int, column: int) -> Floats:
        return grid[row::2, column::2][:rows, :columns]

    def clearances(coarse: Floats) -> tuple[Callable[[int, int], Floats], Floats]:
        """How far each cell is below one of its 3x3 finer samples, and how far it may bend between them."""
        north_west, north_east, south_west = coarse[:-1, :-1], coarse[:-1, 1:], coarse[1:, :-1]
        east, south = north_east - north_west, south_west - north_west
        twist = coarse[1:, 1:] - south_west - east

        def at(row: int, column: int) -> Floats:
            v, u = shares[0][row], shares[1][column]
            result = of_cells(fine, row, column) - north_west
            for share, rise in ((u, east), (v, south), (np.minimum(u, v, dtype=np.float32), twist)):
                if np.any(share):
                    result -= share * rise
            return result

        return at, np.abs(twist) * off_diagonal

    at, bend = clearances(coarse := fine[::2, ::2].copy())
    excess = np.zeros((rows, columns), np.float32)
    for sample in ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1)):
        np.minimum(excess, at(*sample), out=excess)
    excess = np.pad(bend - excess, 1)
    excess = np.maximum(excess[1:], excess[:-1])
    coarse -= np.maximum(excess[:, 1:], excess[:, :-1])

    at, bend = clearances(coarse)
    widest = np.zeros((rows, columns), np.float32)
    for row, column in product(range(3), repeat=2):
        below = at(row, column)
        if gaps is not None:
            touching = product({max(row - 1, 0), min(row, 1)}, {max(column - 1, 0), min(column, 1)})
            below += np.maximum.reduce([of_cells(gaps, *cell) for cell in touching])
        np.maximum(widest, below, out=widest)
    return coarse, widest + bend


def _pooled(end: np.ufunc, grid: NDArray[np.floating], side: int) -> Floats:
    """The least or the greatest in each square of that side."""
    for axis in (1, 0):
        grid = end.reduceat(grid, np.arange(0, grid.shape[axis], side), axis)
    return grid


def _of_children(end: np.ufunc, grid: Floats) -> Floats:
    return _pooled(end, grid, 2)


def _of_children_and_neighbours(end: np.ufunc, grid: Floats) -> Floats:
    grid = grid.copy()
    for view in (grid, grid.swapaxes(0, 1)):
        pairs = end(view[1:], view[:-1])
        view[1:] = pairs
        view[:-1] = end(view[:-1], pairs)
    return _pooled(end, grid, 2)


def _merged(boxes: Floats, pool: Callable[[np.ufunc, Floats], Floats]) -> Floats:
    return np.stack([pool(np.minimum, boxes[:, :, 0]), pool(np.maximum, boxes[:, :, 1])], axis=2)
