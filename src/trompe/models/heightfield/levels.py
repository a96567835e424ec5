"""Levels of detail for a grid of heights, and the quadtree that chooses among them. It needs no GPU.

Each level keeps every other sample of the one before, and the last row and column. On smooth land its
samples are then lowered until it lies nowhere above that one, so that it neither buries what lies on the
ground nor shadows it. A node's *error* is the most that its level strays from the true ground, and its
*overshoot* is the most that it lies above.

A node is split if its error would look too large. Its error and its box take in those of its children and of
their neighbours, as in Lindstrom and Pascucci, "Terrain Simplification Simplified" (2002). So a node is split
whenever one of those is, and nodes that touch differ by at most one level, with no pass to balance the tree.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints, starts_of
from trompe.models.heightfield.tiles import TerrainTiles

# Cells along a node's side, at its own level.
PATCH_SIDE = 16

# Of a cell's side. Land that needs lowering by more is left as it is: its triangles are small on screen,
# and lowering would double their number.
MAX_LOWERING = 1 / 32

# Up to this many nodes are tested together, which is quicker than going down a level at a time.
NODES_AT_ONCE = 1500


class TerrainLevels:
    """All the levels' heights, relative to the middle of the terrain's box.

    heights: level after level from the finest, each row after row.
    shapes, starts: the rows and columns of each level, and its place in `heights`.
    errors, overshoots: for each level, those of its (rows, columns) nodes.
    """

    def __init__(self, tiles: TerrainTiles) -> None:
        cells = tiles.cells[::-1]
        count = (-(-int(cells.max()) // PATCH_SIDE) - 1).bit_length() + 1
        self.shapes: Ints = -(-cells // (1 << np.arange(count))[:, None]) + 1
        self.starts = starts_of(self.shapes.prod(axis=1))
        self.heights = np.empty(self.shapes.prod(axis=1).sum(), np.float32)
        np.subtract(tiles.heights, tiles.bounds[:, 1].mean(), out=self[0], casting="same_kind")
        self.errors: list[Floats] = [np.zeros(-(-cells // PATCH_SIDE))]
        self.overshoots = self.errors[:]
        is_whole: Any = tiles.has_ground
        for level in range(1, count):
            down, across = (_midpoints(int(side), level) for side in cells)
            limit = MAX_LOWERING * float(tiles.cell_size.min()) * 2**level
            limits = np.full((len(down), len(across)), limit, np.float32)
            # Along the skirt it is always lowered, or a gap would open above that.
            if tiles.finish.skirt:
                limits[[0, -1]] = limits[:, [0, -1]] = np.inf
                if is_whole is not None:
                    is_whole = _of_children(np.minimum, is_whole)
                    limits[~is_whole] = np.inf
            self[level][:] = _coarser(self[level - 1], down, across, limits)
            gaps = _gaps(self[0], self[level], 1 << level)
            below, above = (_pooled(np.maximum, each, PATCH_SIDE) for each in gaps)
            self.errors.append(np.maximum(below, above))
            self.overshoots.append(np.maximum(above, 0))

    def __getitem__(self, level: int) -> Floats:
        return self.heights[self.starts[level] :][: self.shapes[level].prod()].reshape(self.shapes[level])


class Quadtree:
    """Nodes are numbered from the root down, a level at a time. Boxes are relative to the terrain's middle.

    levels, places: each node's level, and its (column, row) among the nodes of that level.
    bounds: (n, 2, 3), its AABB.
    has_ground: whether any of its cells has.
    """

    def __init__(self, tiles: TerrainTiles, errors: list[Floats], overshoots: list[Floats]) -> None:
        boxes = [leaf_boxes(tiles) - tiles.bounds.mean(axis=0)]
        split_boxes, worst = boxes[:], errors[:1]
        for level, own in enumerate(errors[1:], 1):
            boxes.append(_merged(boxes[-1], _of_children))
            # Leaves are never split, so their neighbours need not be.
            split_boxes.append(
                _merged(split_boxes[-1], _of_children if level == 1 else _of_children_and_neighbours)
            )
            worst.append(np.maximum(own, _of_children_and_neighbours(np.maximum, worst[-1])))

        def flat(by_level: list[Floats]) -> Floats:
            return np.concatenate([each.reshape(-1, *each.shape[2:]) for each in by_level[::-1]])

        self._errors, self._split_boxes, self.bounds = flat(worst), flat(split_boxes), flat(boxes)
        self._overshoots = flat(overshoots)
        self.has_ground = np.ones(len(self.bounds), bool)
        if tiles.has_ground is not None:
            leaves = _pooled(np.maximum, tiles.has_ground.view(np.uint8), PATCH_SIDE)
            self.has_ground = (
                flat([_pooled(np.maximum, leaves, 1 << level) for level in range(len(errors))]) > 0
            )
        self._shapes = np.array([each.shape[::-1] for each in errors])
        self._counts = self._shapes.prod(axis=1)
        self._starts = starts_of(self._counts[::-1])[::-1]
        self.levels: Ints = np.repeat(np.arange(len(errors))[::-1], self._counts[::-1])
        in_level = np.arange(len(self.bounds)) - self._starts[self.levels]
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
            return self._errors[nodes] > allowed_error(owners, self._split_boxes[nodes])

        ends = self._starts + self._counts
        level = min(np.count_nonzero(ends * copies > NODES_AT_ONCE), len(ends) - 1)
        owners, nodes = np.divmod(np.arange(copies * ends[level]), ends[level])
        split = is_split(owners, nodes)
        exists = (nodes == 0) | split[owners * ends[level] + self._parents[nodes]]
        owners, nodes, split = owners[exists], nodes[exists], split[exists]
        chosen = []
        while True:
            wanted = is_wanted(owners, nodes) & self.has_ground[nodes]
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

    def overshoots_of(self, nodes: Ints, coarser_sides: Ints) -> Floats:
        """With those of the coarser neighbours, whose vertices they share."""
        is_shared = coarser_sides[:, None] & np.array([1, 2, 4]) > 0
        shared = (self._overshoots[self._outer[nodes]] * is_shared).max(axis=1)
        return np.asarray(np.maximum(self._overshoots[nodes], shared))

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


def _cell_terms(heights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The factors of 1, u, v and min(u, v) in each cell's height, where u runs east and v south."""
    north_west = heights[:-1, :-1]
    east, south = heights[:-1, 1:] - north_west, heights[1:, :-1] - north_west
    return north_west, east, south, heights[1:, 1:] - heights[1:, :-1] - east


def _coarser(fine: Floats, down: Floats, across: Floats, limits: Floats) -> Floats:
    """The next level's heights, lowered within cells' `limits`. `down` and `across` are its `_midpoints`."""
    if not all(side % 2 for side in fine.shape):
        fine = np.pad(fine, [(0, 1 - side % 2) for side in fine.shape], "edge")
    first, east, south, twist = _cell_terms(fine[::2, ::2])
    excess = np.zeros_like(first)
    for row, column in ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1)):
        v, u = (
            (np.float32(0), down[:, None], np.float32(1))[row],
            (np.float32(0), across, np.float32(1))[column],
        )
        skipped = fine[row::2, column::2][: len(down), : len(across)]
        np.maximum(excess, first + u * east + v * south + np.minimum(u, v) * twist - skipped, out=excess)
    # Where a diagonal misses its cell's middle sample, it can rise further between the samples.
    excess += np.abs(twist * (down[:, None] - across))
    excess = np.pad(excess * (excess <= limits), 1)
    excess = np.maximum(excess[1:], excess[:-1])
    return np.asarray(fine[::2, ::2] - np.maximum(excess[:, 1:], excess[:, :-1]))


def _gaps(true: Floats, coarse: Floats, stride: int) -> Floats:
    """The most that each cell of a level lies below the true ground, and above. Cells are `stride` wide."""
    columns = true.shape[1] - 1
    widths = np.minimum(columns - np.arange(0, columns, stride), stride)
    # (stride + 1, cells): each cell's columns of samples, and how far across it they lie.
    steps = np.minimum(np.arange(stride + 1)[:, None], widths)
    samples, u = np.arange(0, columns, stride) + steps, (steps / widths).astype(np.float32)
    gaps = np.empty((2, len(coarse) - 1, len(widths)), np.float32)
    # A row of cells at a time stays in the processor's cache.
    for row in range(len(coarse) - 1):
        first, east, south, twist = _cell_terms(coarse[row : row + 2])
        band = true[row * stride : (row + 1) * stride + 1].take(samples, axis=1)
        v = np.arange(len(band), dtype=np.float32)[:, None, None] / (len(band) - 1)
        band -= v * south
        band -= np.minimum(u, v) * twist
        # The diagonal of a cell that is not square passes between the samples.
        between = np.abs(twist) * (widths != len(band) - 1) / (4 * np.minimum(widths, len(band) - 1))
        gaps[0, row] = (band.max(axis=0) - u * east).max(axis=0) - first + between
        gaps[1, row] = (u * east - band.min(axis=0)).max(axis=0) + first + between
    return gaps


def _pooled(end: np.ufunc, grid: Floats, side: int) -> Floats:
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
