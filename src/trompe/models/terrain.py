"""Ground from a grid of heights: its model, its height and slope anywhere, and points scattered over it.

Seen from above, the grid lies as a map does: row 0 is north (-Z) and column 0 is west (-X). The outer
samples lie on the edges. Each cell is two triangles that meet from its north-west corner to its south-east.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, number, positive, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats
from trompe.geometry.scattering import BATCH, scatter_points
from trompe.models.from_arrays import MaterialOptions
from trompe.models.gis.colors import ground_material, tint_map
from trompe.models.gis.densities import checked_region, cropped, density_map, on_one_grid, sampled_share
from trompe.models.gis.heights import read_heights
from trompe.models.gis.layers import MapLayer, read_layer
from trompe.models.gis.map_frames import MapFrame
from trompe.models.heightfield.tiles import Finish, TerrainTiles
from trompe.models.images import ImageLike
from trompe.models.limits import MAX_COORDINATE
from trompe.models.material import Material
from trompe.models.model import Model

# The usual skirt, as a share of the terrain's longer side.
SKIRT = 1 / 50

# Any more, and the noise would often reach black.
MAX_DETAIL = 3


class Terrain:
    """Ground, to draw with `Actor(terrain.model)` and to stand things on.

    heights: a map such as a GeoTIFF, which places and sizes the terrain. Or a (rows, columns) array of
        metres, or a grey image as a path or a Pillow image; those need `size` or `map_bounds`.
    size: metres from west to east and from north to south. One number gives the width, and
        the depth then follows from the grid.
    centre: the (x, z) of the middle, by default (0, 0). Or give `origin`, that of the north-west corner.
    map_bounds: the west, south, east and north of the outer samples, in the place of those three.
    crs: the terrain's coordinate system, such as "EPSG:32633". A map that names another is projected to it.
    height_range: the metres that black and white stand for. In floats, those are 0 and 1.
    height_scale: the metres in one stored unit. An 8- or 16-bit image needs this or `height_range`.
    texture_size: the metres after which textures repeat. None stretches them over the whole terrain.
    tint: an image stretched over the whole terrain, which multiplies the colour at each sample.
    land_cover: a map of classes. They colour the ground, unless there is a `texture`.
    class_colors: by class. The other classes take the map's own colours, or else `color`.
    detail: the strength of the patches and bumps that are drawn. By default 1, or 0 with a texture or a tint.
    skirt: the metres from the lowest ground down to the foot of the wall round it. 0 draws no wall.
    material: a whole `Material`. Otherwise one is made from `options`, as in `Model.from_arrays`.
    """

    def __init__(
        self,
        heights: ImageLike,
        size: ArrayLike | None = None,
        *,
        centre: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        map_bounds: ArrayLike | None = None,
        crs: Any = None,
        height_range: ArrayLike | None = None,
        height_scale: float | None = None,
        texture_size: float | None = None,
        tint: ImageLike | None = None,
        land_cover: ImageLike | None = None,
        class_colors: Mapping[int, ArrayLike] | None = None,
        detail: float | None = None,
        skirt: float | None = None,
        material: Material | None = None,
        **options: Unpack[MaterialOptions],
    ) -> None:
        self._heights, self._has_ground, self._site = read_heights(
            heights, size, centre, origin, map_bounds, crs, height_range, height_scale
        )
        self._cells = np.array(self._heights.shape[::-1]) - 1
        self._corners = self._site.corners
        self._cell_size = (self._corners[1] - self._corners[0]) / self._cells
        self._bounds = np.insert(self._corners, 1, (self._heights.min(), self._heights.max()), axis=1)
        self._heights.flags.writeable = self._bounds.flags.writeable = False
        self._texture_size = None if texture_size is None else positive("texture_size", texture_size)
        self._tints = None if tint is None else tint_map(tint, self._site, self._heights.shape)
        self._land_cover = None if land_cover is None else read_layer("land_cover", land_cover, self._site)
        is_plain = material is None and options.get("texture") is None
        self._material = ground_material(
            material,
            options,
            self._site,
            self._land_cover,
            class_colors,
            repeats=texture_size is not None,
            is_tinted=tint is not None,
        )
        if detail is None:
            detail = float(is_plain and tint is None and not self._material.unlit)
        if skirt is None:
            skirt = SKIRT * np.ptp(self._corners, axis=0).max()
        # Only a texture of classes has borders to keep sharp.
        classes = self._land_cover if is_plain and self._material.base_color_texture else None
        self._finish = Finish(
            number("detail", detail, 0, MAX_DETAIL),
            number("skirt", skirt, 0, MAX_COORDINATE),
            classes.fineness if classes else 0,
        )
        self._unseeded_calls = 0

    @property
    def heights(self) -> Floats:
        """(rows, columns) metres, read-only."""
        return self._heights

    @property
    def bounds(self) -> Floats:
        """(2, 3): the lowest and the highest corner."""
        return self._bounds

    @property
    def frame(self) -> MapFrame:
        """It turns map coordinates into the world's x and z, and back."""
        return self._site.frame

    @property
    def map_bounds(self) -> Floats:
        """West, south, east and north, in `frame.crs`."""
        return self._site.map_bounds

    @property
    def land_cover(self) -> MapLayer | None:
        return self._land_cover

    @property
    def notes(self) -> list[str]:
        """What was guessed, filled in or left out while its maps were read."""
        return self._site.notes

    def read_map(self, source: ImageLike) -> MapLayer:
        """A map of classes, such as stands or soils, laid on the terrain."""
        return read_layer("source", source, self._site)

    def covers(self, x: ArrayLike, z: ArrayLike) -> Bools:
        """Whether the terrain's map has ground there."""
        points = np.stack(_broadcast(x, z), axis=-1)
        in_cells = (points - self._corners[0]) / self._cell_size
        # A raster's outer pixels reach half a cell beyond their samples.
        slack = 0.5 * self._site.is_raster + 1e-9
        covered = ((in_cells >= -slack) & (in_cells <= self._cells + slack)).all(axis=-1)
        if self._has_ground is not None:
            column, row = np.moveaxis(in_cells.clip(0, self._cells - 1).astype(np.intp), -1, 0)
            covered &= self._has_ground[row, column]
        return np.asarray(covered)[()]

    @cached_property
    def model(self) -> Model:
        """The ground, which an `Actor` draws with levels of detail. Its meshes are built if they are read."""
        tiles = TerrainTiles(
            self._heights,
            self._bounds,
            self._material,
            self._texture_size,
            self._tints,
            self._has_ground,
            self._finish,
        )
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
        where: Callable[[Floats, Floats], Bools] | None = None,
        region: ArrayLike | None = None,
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
        where: given arrays of x and z, it says at which of them points may stand.
        region: the least and the greatest (x, z) that `where` allows. Give it if that is a small part.
        seed: the same arguments and seed give the same points. With none, each call on this terrain
            gives other points, and the same ones in every run of the program.
        """
        count = None if count is None else whole_number("count", count)
        spacing = number("spacing", spacing, 0, MAX_COORDINATE)
        min_slope = number("min_slope", min_slope, 0, 90)
        max_slope = number("max_slope", max_slope, min_slope, 90)
        seed = None if seed is None else whole_number("seed", seed)
        densities = self.densities(density, peak, count)

        def suits(slopes: Floats) -> Bools:
            return (slopes >= min_slope) & (slopes <= max_slope)

        corners, limited = self._corners, min_slope > 0 or max_slope < 90
        rules: list[Callable[[Floats, Floats], Bools]] = [where] if where else []
        if limited:
            rules.append(lambda x, z: suits(self.slope_at(x, z)))
        if self._has_ground is not None:
            rules.append(self.covers)
        if region is not None:
            low, high = checked_region(region, corners)
            densities, corners = cropped(densities, corners, np.array([low, high]))
            rules.append(lambda x, z: (x >= low[0]) & (x <= high[0]) & (z >= low[1]) & (z <= high[1]))

        def allowed(x: Floats, z: Floats) -> Bools:
            return np.asarray(np.all([rule(x, z) for rule in rules], axis=0))

        share: Floats | float = 1.0
        if where or region is not None:
            densities, share = on_one_grid(densities, sampled_share(allowed, corners))
        elif rules:
            densities, share = on_one_grid(densities, self._share_of_cells(suits if limited else None))
        x, z = scatter_points(
            corners,
            densities,
            self._random(seed),
            count=count,
            spacing=spacing,
            allowed=allowed if rules else None,
            allowed_share=share,
        ).T
        return np.column_stack([x, self.height_at(x, z), z])

    def densities(
        self, density: float | ImageLike | None, peak: float | None = None, count: int | None = None
    ) -> Floats:
        """What `scatter` makes of these arguments: (rows, columns) whose pixels cover the terrain."""
        return density_map(density, peak, count, self._site)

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
        x, z = _broadcast(x, z)
        shape, x, z = x.shape, x.reshape(-1), z.reshape(-1)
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

    def _share_of_cells(self, suits: Callable[[Floats], Bools] | None) -> Floats:
        """For each cell 0, 0.5 or 1: how much of it has ground, with a slope that `suits`."""
        has_ground = 1.0 if self._has_ground is None else self._has_ground.astype(np.float64)
        if suits is None:
            return np.asarray(has_ground)
        share = np.zeros(self._cells[::-1])
        band = max(BATCH // share.shape[1], 1)
        for top in range(0, len(share), band):
            heights = self._heights[top : top + band + 1]
            rise_x = np.diff(heights, axis=1) / self._cell_size[0]
            rise_z = np.diff(heights, axis=0) / self._cell_size[1]
            for triangle in ((rise_x[:-1], rise_z[:, 1:]), (rise_x[1:], rise_z[:, :-1])):
                share[top : top + band] += 0.5 * suits(_slope(*triangle))
        return share * has_ground


def _broadcast(x: ArrayLike, z: ArrayLike) -> tuple[Floats, Floats]:
    x, z = finite_array("x", x), finite_array("z", z)
    try:
        x, z = np.broadcast_arrays(x, z)
    except ValueError as error:
        raise TrompeError(
            f"x and z must have matching shapes, not {np.shape(x)} and {np.shape(z)}"
        ) from error
    return x, z


def _slope(rise_x: Floats, rise_z: Floats) -> Floats:
    return np.asarray(np.degrees(np.arctan(np.sqrt(rise_x**2 + rise_z**2))))
