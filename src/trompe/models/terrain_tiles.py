"""A grid of heights as meshes: few enough to draw cheaply, and small enough to be culled."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product

import numpy as np

from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.models.color import LINEAR_FROM_BYTE
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh

# The renderer culls by the mesh, and spends some Python on each one that it draws.
MAX_TILES = 64

# Cells a side. A smaller tile costs more to ask for than to draw.
MIN_TILE_SIDE = 64


def tile_meshes(
    heights: Floats, bounds: Floats, material: Material, texture_size: float | None, tints: Bytes | None
) -> Iterator[Mesh]:
    """Tiles whose shared vertices agree in position and normal, so that no seam shows.

    heights: (rows, columns), spread over the X and Z of the (2, 3) `bounds`.
    texture_size: the metres after which textures repeat. None stretches them over the whole.
    tints: (rows, columns, 4) sRGB.
    """
    x = np.linspace(bounds[0, 0], bounds[1, 0], heights.shape[1])
    z = np.linspace(bounds[0, 2], bounds[1, 2], heights.shape[0])
    u, v = ((along - along[0]) / (texture_size or along[-1] - along[0]) for along in (x, z))
    cell = np.ptp(x) / (len(x) - 1), np.ptp(z) / (len(z) - 1)
    repeats = all(map(_repeats_every_two, material.textures))
    triangles = cache(_triangles)
    for rows, columns in _tiles(len(z) - 1, len(x) - 1):
        tile = heights[rows, columns]
        uvs: tuple[Floats, ...] = ()
        if material.textures:
            tile_u, tile_v = (_near_zero(part) if repeats else part for part in (u[columns], v[rows, None]))
            uvs = (_interleaved(np.float32, tile_u, tile_v),)
        colors = None
        if tints is not None:
            colors = np.ones((tile.size, 4), np.float32)
            colors[:, :3] = LINEAR_FROM_BYTE[tints[rows, columns, :3].reshape(-1, 3)]
        positions = _interleaved(np.float64, x[columns], tile, z[rows, None])
        normals = _smooth_normals(heights, rows, columns, cell)
        yield Mesh(positions, triangles(*tile.shape), material, normals, uvs=uvs, colors=colors)


def _tiles(rows: int, columns: int) -> Iterator[tuple[slice, slice]]:
    """Near-square blocks of samples, for that many cells. Neighbours share the samples on their border."""
    side = max(MIN_TILE_SIDE, math.sqrt(rows * columns / MAX_TILES))
    down = min(max(round(rows / side), 1), MAX_TILES)
    across = min(max(round(columns / side), 1), MAX_TILES // down)

    def cut(cells: int, parts: int) -> list[slice]:
        return [slice(a, b + 1) for a, b in pairwise(cells * part // parts for part in range(parts + 1))]

    return product(cut(rows, down), cut(columns, across))


def _triangles(rows: int, columns: int) -> Ints:
    """(m, 3) for that many samples. Each cell is cut from its north-west corner to its south-east."""
    north_west = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1]
    corners = np.array([0, columns + 1, 1, 0, columns, columns + 1], np.uint32)
    return (north_west[..., None] + corners).reshape(-1, 3)


def _smooth_normals(heights: Floats, rows: slice, columns: slice, cell: tuple[float, float]) -> Floats:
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


def _near_zero(coordinates: Floats) -> Floats:
    """Shifted by an even number to where float32 is finest."""
    return coordinates - 2 * round(float(coordinates.mean()) / 2)


def _interleaved(dtype: type[np.floating], *components: Floats) -> Floats:
    """(n, k) from k arrays that broadcast to one grid."""
    return np.stack(np.broadcast_arrays(*components), axis=-1, dtype=dtype).reshape(-1, len(components))
