"""Ground from a grid of heights: its model, its height and slope anywhere, and points scattered over it.

Seen from above, the grid lies as a map does: row 0 is north (-Z) and column 0 is west (-X). The outer
samples lie on the edges. Each cell is two triangles that meet from its north-west corner to its south-east.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, number, positive, require, vector, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.scattering import BATCH, scatter_points
from trompe.models.from_arrays import MaterialOptions, as_texture, chosen_material
from trompe.models.grey_maps import GreyMap, density_map, load_grey_map, on_one_grid
from trompe.models.images import ImageLike, load_image, resized
from trompe.models.limits import MAX_COORDINATE, coordinates
from trompe.models.material import Material
from trompe.models.model import Model
from trompe.models.terrain_tiles import TerrainTiles

# What elevation models put where they have no data.
NO_DATA_MARKS = (-9999, -32767, -32768, -99999)


class Terrain:
    """Ground, to draw with `Actor(terrain.model)` and to stand things on.

    heights: a (rows, columns) array of metres, or a grey image as a path or a Pillow image.
    size: metres from west to east and from north to south. One number gives the width, and
        the depth then follows from the grid.
    centre: the (x, z) of the middle, by default (0, 0). Or give `origin`, that of the north-west corner.
    height_range: the metres that black and white stand for. In floats, those are 0 and 1.
    height_scale: the metres in one stored unit. An 8- or 16-bit image needs this or `height_range`.
    texture_size: the metres after which textures repeat. None stretches them over the whole terrain.
    tint: an image stretched over the whole terrain, which multiplies the colour at each sample.
    material: a whole `Material`. Otherwise one is made from `options`, as in `Model.from_arrays`.
    """

    def __init__(
        self,
        heights: ImageLike,
        size: ArrayLike,
        *,
        centre: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        height_range: ArrayLike | None = None,
        height_scale: float | None = None,
        texture_size: float | None = None,
        tint: ImageLike | None = None,
        material: Material | None = None,
        **options: Unpack[MaterialOptions],
    ) -> None:
        self._heights = _metres(load_grey_map("heights", heights), height_range, height_scale)
        self._cells = np.array(self._heights.shape[::-1]) - 1
        self._corners = _corners(size, self._cells, centre, origin)
        self._cell_size = (self._corners[1] - self._corners[0]) / self._cells
        self._bounds = np.insert(self._corners, 1, (self._heights.min(), self._heights.max()), axis=1)
        self._heights.flags.writeable = self._bounds.flags.writeable = False
        self._texture_size = None if texture_size is None else positive("texture_size", texture_size)
        self._tints = None if tint is None else resized(load_image(tint, "tint"), self._heights.shape)
        self._material = _material(material, options, stretched=texture_size is None)
        self._unseeded_calls = 0

    @property
    def heights(self) -> Floats:
        """(rows, columns) metres, read-only."""
        return self._heights

    @property
    def bounds(self) -> Floats:
        """(2, 3): the lowest and the highest corner."""
        return self._bounds

    @cached_property
    def model(self) -> Model:
        """The ground, which an `Actor` draws with levels of detail. Its meshes are built if they are read."""
        tiles = TerrainTiles(self._heights, self._bounds, self._material, self._texture_size, self._tints)
        return Model(tiles, "terrain")

    def height_at(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """The Y of the grid's triangles, in the shape that `x` and `z` broadcast to.

        Outside the terrain, this and the other queries answer for the nearest point of its edge.
        """
        return self._measure(x, z, lambda height, rise_x, rise_z: height)

    def normal_at(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """(..., 3): the unit normal of the triangle there."""

        def normal(height: Floats, rise_x: Floats, rise_z: Floats) -> Floats:
            up = 1 / np.sqrt(rise_x**2 + rise_z**2 + 1)
            return np.column_stack([-rise_x * up, up, -rise_z * up])

        return self._measure(x, z, normal, (3,))

    def slope_at(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """The degrees from level of the triangle there."""
        return self._measure(x, z, lambda height, rise_x, rise_z: _slope(rise_x, rise_z))

    def scatter(
        self,
        density: float | ImageLike | None = None,
        *,
        peak: float | None = None,
        count: int | None = None,
        spacing: float = 0.0,
        min_slope: float = 0.0,
        max_slope: float = 90.0,
        seed: int | None = None,
    ) -> Floats:
        """(n, 3) positions on the ground, in random order, so that any slice is an even sample.

        Areas and distances are measured as on a map, from above.

        density: points per square metre, wherever the slope allows. One number, or a map of any
            resolution that covers the terrain: a 2D array, a path or a Pillow image.
        peak: the density that white stands for in the map. In floats, white is 1.
        count: exactly this many points. A map then only says where they go.
        spacing: no two points are nearer than this. Density x spacing² can reach 0.65.
        min_slope, max_slope: the degrees of `slope_at` between which points may stand.
        seed: the same arguments and seed give the same points. With none, each call on this terrain
            gives other points, and the same ones in every run of the program.
        """
        count = None if count is None else whole_number("count", count)
        spacing = number("spacing", spacing, 0, MAX_COORDINATE)
        min_slope = number("min_slope", min_slope, 0, 90)
        max_slope = number("max_slope", max_slope, min_slope, 90)
        seed = None if seed is None else whole_number("seed", seed)
        densities = density_map(density, peak, count)

        def suits(slopes: Floats) -> Bools:
            return (slopes >= min_slope) & (slopes <= max_slope)

        limited = min_slope > 0 or max_slope < 90
        share: Floats | float = 1.0
        if limited:
            densities, share = on_one_grid(densities, self._share_of_cells(suits))
        x, z = scatter_points(
            self._corners,
            densities,
            self._random(seed),
            count=count,
            spacing=spacing,
            allowed=(lambda x, z: suits(self.slope_at(x, z))) if limited else None,
            allowed_share=share,
        ).T
        return np.column_stack([x, self.height_at(x, z), z])

    def _random(self, seed: int | None) -> np.random.Generator:
        """The first call without a seed uses seed 0. Later ones use streams that no seed can give."""
        key = (self._unseeded_calls,) if seed is None and self._unseeded_calls else ()
        self._unseeded_calls += not seed
        return np.random.default_rng(np.random.SeedSequence(seed or 0, spawn_key=key))

    def _measure(
        self,
        x: ArrayLike,
        z: ArrayLike,
        measure: Callable[[Floats, Floats, Floats], Floats],
        item_shape: tuple[int, ...] = (),
    ) -> Floats:
        """`measure` of what `_surface` finds, a batch at a time."""
        x, z = finite_array("x", x), finite_array("z", z)
        try:
            shape = np.broadcast_shapes(x.shape, z.shape)
        except ValueError as error:
            raise TrompeError(f"x and z must have matching shapes, not {x.shape} and {z.shape}") from error
        x, z = np.broadcast_to(x, shape).reshape(-1), np.broadcast_to(z, shape).reshape(-1)
        result = np.empty((len(x), *item_shape))
        for start in range(0, len(x), BATCH):
            batch = slice(start, start + BATCH)
            result[batch] = measure(*self._surface(x[batch], z[batch]))
        return result.reshape(shape + item_shape)[()]

    def _surface(self, x: Floats, z: Floats) -> tuple[Floats, Floats, Floats]:
        """The height at (n,) points, and the metres that it rises in a metre along X and along Z."""
        (west, north), (width, depth), (columns, rows) = self._corners[0], self._cell_size, self._cells
        across, down = np.clip((x - west) / width, 0, columns), np.clip((z - north) / depth, 0, rows)
        column = np.minimum(across.astype(np.intp), columns - 1)
        row = np.minimum(down.astype(np.intp), rows - 1)
        across, down = across - column, down - row
        eastern = across >= down
        first = row * (columns + 1) + column
        north_west, south_east = self._heights.take(first), self._heights.take(first + columns + 2)
        third = self._heights.take(first + np.where(eastern, 1, columns + 1))
        to_third, from_third = third - north_west, south_east - third
        step_x, step_z = np.where(eastern, to_third, from_third), np.where(eastern, from_third, to_third)
        return north_west + across * step_x + down * step_z, step_x / width, step_z / depth

    def _share_of_cells(self, suits: Callable[[Floats], Bools]) -> Floats:
        """For each cell 0, 0.5 or 1: how much of it has a slope that `suits`."""
        share = np.zeros(self._cells[::-1])
        band = max(BATCH // share.shape[1], 1)
        for top in range(0, len(share), band):
            heights = self._heights[top : top + band + 1]
            rise_x = np.diff(heights, axis=1) / self._cell_size[0]
            rise_z = np.diff(heights, axis=0) / self._cell_size[1]
            for triangle in ((rise_x[:-1], rise_z[:, 1:]), (rise_x[1:], rise_z[:, :-1])):
                share[top : top + band] += 0.5 * suits(_slope(*triangle))
        return share


def _slope(rise_x: Floats, rise_z: Floats) -> Floats:
    return np.asarray(np.degrees(np.arctan(np.sqrt(rise_x**2 + rise_z**2))))


def _metres(grey: GreyMap, height_range: ArrayLike | None, height_scale: float | None) -> Floats:
    values = grey.values
    if min(values.shape) < 2:
        raise TrompeError(f"{grey.label} must have at least 2 rows and 2 columns, not shape {values.shape}")
    known = np.abs(values) <= MAX_COORDINATE
    # A mark stands far below all else; a sea bed that happens to be as deep does not.
    if (lowest := values.min()) in NO_DATA_MARKS and not (values[values > lowest] < lowest + 1000).any():
        known &= values > lowest
    grey.require(known, "have a height everywhere", "fill the gaps in the data first")
    if height_range is not None and height_scale is not None:
        raise TrompeError("height_range and height_scale both say how high the ground is; give one of them")
    if height_range is not None:
        low, high = _pair("height_range", height_range).tolist()
        return low + grey.fractions("height_range") * (high - low)  # type: ignore[no-any-return]
    if height_scale is not None:
        return values * number("height_scale", height_scale, -MAX_COORDINATE, MAX_COORDINATE)
    if grey.is_picture:
        raise TrompeError(
            f"{grey.label}: its greys have no unit; give height_range=(low, high) in metres for black and "
            "white, or height_scale=1 if they are metres"
        )
    return values


def _pair(name: str, value: ArrayLike) -> Floats:
    return coordinates(name, vector(name, value, 2))


def _corners(size: ArrayLike, cells: Ints, centre: ArrayLike | None, origin: ArrayLike | None) -> Floats:
    """(2, 2): the (x, z) of the north-west and south-east corners."""
    extent: Floats = finite_array("size", size)
    require("size", extent, extent > 0, "be more than 0")
    extent = _pair("size", extent * (cells / cells[0]) if extent.ndim == 0 else extent)
    if origin is None:
        north_west: Floats = _pair("centre", (0, 0) if centre is None else centre) - extent / 2
    elif centre is None:
        north_west = _pair("origin", origin)
    else:
        raise TrompeError("centre and origin both say where the terrain lies; give one of them")
    if (north_west + extent / cells == north_west).any():
        raise TrompeError("size is too small to tell the samples apart so far out; move the terrain nearer 0")
    return np.array([north_west, north_west + extent])


def _material(material: Material | None, options: MaterialOptions, *, stretched: bool) -> Material:
    if material is not None:
        return chosen_material(material, options)
    if stretched:  # Or the far edge would bleed into the near one.
        options["texture"] = as_texture("texture", options.get("texture"), "clamp")
        options["normal_texture"] = as_texture("normal_texture", options.get("normal_texture"), "clamp")
    return replace(chosen_material(None, options), name="ground")
