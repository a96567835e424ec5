"""A terrain's triangles as meshes, for whatever needs them all: saving, baking and cutting decals.

A large grid has tens of millions, so each tile is built only when it is read. Drawing reads the grid itself.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple, overload

import numpy as np

from trompe.geometry.arrays import Bools, Bytes, Floats, Ints
from trompe.models.color import LINEAR_FROM_BYTE
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh, grid_triangles

# Culling and decals spend some time on each mesh of a scene.
MAX_TILES = 64

# Cells a side. A smaller tile costs more to ask for than to draw.
MIN_TILE_SIDE = 64


class Finish(NamedTuple):
    """What only drawing adds: it is in no tile.

    detail: the strength of the noise. skirt: metres from the lowest sample down to its foot; 0 is none.
    class_texels: if the texture is a map of classes, the texels across one of that map's pixels; else 0.
    """

    detail: float
    skirt: float
    class_texels: float


class TerrainTiles(Sequence[Mesh]):
    """Tiles whose shared vertices agree in position and normal, so that no seam shows.

    heights: (rows, columns), spread over the X and Z of the (2, 3) `bounds`.
    texture_size: the metres after which textures repeat. None stretches them over the whole.
    tints: (rows, columns, 4) sRGB.
    has_ground: for each cell. None if all have.
    cells, cell_size, uv_step: along X and Z, the number of cells, and one cell in metres and in UVs.
    """

    def __init__(
        self,
        heights: Floats,
        bounds: Floats,
        material: Material,
        texture_size: float | None,
        tints: Bytes | None,
        has_ground: Bools | None,
        finish: Finish,
    ) -> None:
        self.heights, self.bounds, self.material, self.tints = heights, bounds, material, tints
        self.has_ground, self.finish = has_ground, finish
        self.foot = float(bounds[0, 1]) - finish.skirt
        self.cells: Ints = np.array(heights.shape[::-1]) - 1
        self.cell_size: Floats = np.ptp(bounds[:, ::2], axis=0) / self.cells
        self.uv_step: Floats = self.cell_size / texture_size if texture_size else 1 / self.cells
        self.x: Floats = np.linspace(bounds[0, 0], bounds[1, 0], heights.shape[1])
        self.z: Floats = np.linspace(bounds[0, 2], bounds[1, 2], heights.shape[0])
        self._blocks = [
            block for block in _tiles(*self.cells[::-1].tolist()) if self._ground_in(*block).any()
        ]
        self._built: dict[int, Mesh] = {}
        self._triangles: dict[tuple[int, ...], Ints] = {}

    def __len__(self) -> int:
        return len(self._blocks)

    @overload
    def __getitem__(self, index: int) -> Mesh: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Mesh, ...]: ...
    def __getitem__(self, index: int | slice) -> Mesh | tuple[Mesh, ...]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return tuple(self[each] for each in chosen)
        if chosen not in self._built:
            self._built[chosen] = self._mesh(*self._blocks[chosen])
        return self._built[chosen]

    # Other models' meshes are tuples, which programs join with `+`.
    def __add__(self, others: Iterable[Mesh]) -> tuple[Mesh, ...]:
        return (*self, *others)

    def __radd__(self, others: Iterable[Mesh]) -> tuple[Mesh, ...]:
        return (*others, *self)

    @property
    def triangle_counts(self) -> list[int]:
        return [2 * int(np.count_nonzero(self._ground_in(*block))) for block in self._blocks]

    @cached_property
    def tile_bounds(self) -> Floats:
        """(tiles, 2, 3): each one's AABB."""
        axes = [
            (self.x[columns], self.heights[rows, columns], self.z[rows]) for rows, columns in self._blocks
        ]
        return np.array([[[end(axis) for axis in tile] for end in (np.min, np.max)] for tile in axes])

    def uv_shift(self, samples: Floats | Ints) -> Floats:
        """What to add to the UVs round (..., 2) columns and rows, to bring them where float32 is finest."""
        repeats = all(map(_repeats_every_two, self.material.textures))
        return np.asarray(-2 * np.rint(samples * self.uv_step / 2) * repeats)

    def _ground_in(self, rows: slice, columns: slice) -> Bools:
        """For the cells between those samples."""
        everywhere = np.broadcast_to(True, self.cells[::-1]) if self.has_ground is None else self.has_ground
        return everywhere[rows.start : rows.stop - 1, columns.start : columns.stop - 1]

    def _mesh(self, rows: slice, columns: slice) -> Mesh:
        tile = self.heights[rows, columns]
        uvs: tuple[Floats, ...] = ()
        if self.material.textures:
            across, down = np.arange(columns.start, columns.stop), np.arange(rows.start, rows.stop)
            u, v = self.uv_shift(np.array([across.mean(), down.mean()]))
            uvs = (
                _interleaved(np.float32, u + across * self.uv_step[0], v + down[:, None] * self.uv_step[1]),
            )
        colors = None
        if self.tints is not None:
            colors = np.ones((tile.size, 4), np.float32)
            colors[:, :3] = LINEAR_FROM_BYTE[self.tints[rows, columns, :3].reshape(-1, 3)]
        positions = _interleaved(np.float64, self.x[columns], tile, self.z[rows, None])
        normals = _smooth_normals(self.heights, rows, columns, self.cell_size)
        if tile.shape not in self._triangles:
            self._triangles[tile.shape] = grid_triangles(*tile.shape)
        triangles = self._triangles[tile.shape]
        if not (has_ground := self._ground_in(rows, columns)).all():
            triangles = triangles[has_ground.repeat(2)]
        return Mesh(positions, triangles, self.material, normals, uvs=uvs, colors=colors)


def _tiles(rows: int, columns: int) -> Iterator[tuple[slice, slice]]:
    """Near-square blocks of samples, for that many cells. Neighbours share the samples on their border."""
    side = max(MIN_TILE_SIDE, math.sqrt(rows * columns / MAX_TILES))
    down = min(max(round(rows / side), 1), MAX_TILES)
    across = min(max(round(columns / side), 1), MAX_TILES // down)

    def cut(cells: int, parts: int) -> list[slice]:
        return [slice(a, b + 1) for a, b in pairwise(cells * part // parts for part in range(parts + 1))]

    return product(cut(rows, down), cut(columns, across))


def _smooth_normals(heights: Floats, rows: slice, columns: slice, cell: Floats) -> Floats:
    """(n, 3) by central differences, which look one sample into the next tiles."""
    top, left = max(rows.start - 1, 0), max(columns.start - 1, 0)
    padded = heights[top : rows.stop + 1, left : columns.stop + 1]
    inside = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    rise_z, rise_x = (np.asarray(rise)[inside] for rise in np.gradient(padded, cell[1], cell[0]))
    up = 1 / np.sqrt(rise_x**2 + rise_z**2 + 1)
    return _interleaved(np.float32, -rise_x * up, up, -rise_z * up)


def _repeats_every_two(texture: Texture) -> bool:
    """Whether an even number added to a UV changes nothing. A mirrored image takes two to repeat."""
    return "clamp" not in texture.wrap and not np.mod(np.array(texture.transform)[:, :2], 1).any()


def _interleaved(dtype: type[np.floating], *components: Floats) -> Floats:
    """(n, k) from k arrays that broadcast to one grid."""
    return np.stack(np.broadcast_arrays(*components), axis=-1, dtype=dtype).reshape(-1, len(components))
