"""Other maps laid on a terrain: in their true place if both say where they lie, and otherwise stretched."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.gis.grey_maps import MAX_CELLS, GreyMap, from_raster, load_grey_map
from trompe.models.gis.map_frames import MapFrame, is_degrees
from trompe.models.gis.rasters import (
    Grid,
    Raster,
    is_raster,
    looks_like_degrees,
    open_raster,
    pixel_centres,
    warped,
    with_crs,
    world_grid,
)
from trompe.models.images import ImageLike
from trompe.models.limits import MAX_IMAGE_SIDE

# Classes cannot be blended, so they are resampled this much more finely, to keep their borders in place.
CLASS_FINENESS = 2

# Pixels that are read beyond the terrain, for filters to use.
MARGIN = 2

# Pixels. A coarse map is split into as many, so that its borders hardly move.
LEAST_SIDE = 1024

# Below the limit, to leave room for a texture's plain border.
MAX_SIDE = MAX_IMAGE_SIDE * 3 // 4


class Overlap(NamedTuple):
    """The part of a raster that lies on a terrain.

    window, source: its rows and columns in the file, and the pixels that they are read into.
    target: the pixels in the world. None if those are the same.
    corners: (2, 2), the least and the greatest (x, z) of the pixels in the world.
    """

    window: tuple[slice, slice]
    source: Grid
    target: Grid | None
    corners: Floats


@dataclass(frozen=True)
class Site:
    """Where a terrain lies.

    corners: (2, 2), the (x, z) of its north-west and south-east samples.
    is_on_map: whether it was placed in map coordinates. is_raster: whether its own file placed it.
    """

    frame: MapFrame
    corners: Floats
    notes: list[str]
    is_on_map: bool = False
    is_raster: bool = False

    @property
    def map_bounds(self) -> Floats:
        points = self._outline(None)
        return np.concatenate([points.min(axis=1), points.max(axis=1)])

    def overlap(self, raster: Raster, max_pixels: int, fineness: int = 1) -> Overlap | None:
        """None for a raster that is to be stretched over the terrain."""
        if raster.grid is None or not self.is_on_map:
            return None
        grid = with_crs(raster.grid, None if looks_like_degrees(raster.grid) else self.frame.crs)
        # Without the terrain's system, the two can only be taken to share one.
        is_unknown = self.frame.crs is None
        can_meet = not (is_unknown and grid.crs and is_degrees(grid.crs))
        grid = replace(grid, crs=None) if is_unknown else grid
        window = self._window(grid) if can_meet else None
        if window is None and is_unknown and not self.is_raster:
            self.notes.append(
                f"{raster.label} is stretched over the terrain; to place it, give the terrain's crs"
            )
            return None
        if window is None:
            raise TrompeError(self._why_apart(raster.label, raster.grid))

        rows, columns = (each.stop - each.start for each in window)
        source = grid.part(*window, _fitted(rows, columns, max_pixels))
        if source.shape != (rows, columns):
            self.notes.append(
                f"{raster.label}: {columns} x {rows} of its pixels lie on the terrain, "
                f"and are scaled down to {source.shape[1]} x {source.shape[0]}"
            )
        corners = source.corners(self.frame)
        if source.lies_square(self.frame):
            return Overlap(window, source, None, corners)
        corners = corners.clip(*self.corners)
        across, down = (corners[1] - corners[0]) / source.pixel_size(self.frame) * fineness
        return Overlap(
            window, source, world_grid(self.frame, corners, _fitted(down, across, max_pixels)), corners
        )

    def _outline(self, crs: str | None) -> Floats:
        x, z = Grid.between(self.corners, (1, 1), None).outline()
        return np.array(self.frame.from_world(x, z, crs))

    def _window(self, grid: Grid) -> tuple[slice, slice] | None:
        """The rows and columns that the terrain lies on, if any."""
        try:
            east, north = self._outline(grid.crs)
        except TrompeError:  # The terrain is on a part of the Earth that the raster's system cannot show.
            return None
        if grid.crs and is_degrees(grid.crs):  # Some maps run from 0 to 360.
            middle = grid.map_bounds()[::2].mean()
            east = middle + (east - middle + 180) % 360 - 180
        corners = np.linalg.solve(grid.map_from_pixel, [east, north, np.ones_like(east)])[1::-1]
        low, high = corners.min(axis=1), corners.max(axis=1)
        if (high <= 0).any() or (low >= grid.shape).any():
            return None
        firsts, lasts = (
            np.clip([np.floor(low) - MARGIN, np.ceil(high) + MARGIN], 0, grid.shape).astype(int).tolist()
        )
        return slice(firsts[0], lasts[0]), slice(firsts[1], lasts[1])

    def _why_apart(self, label: str, grid: Grid) -> str:
        way_out = "check that they are maps of one place"
        if self.frame.crs is None:
            way_out = "the terrain's projection is unknown, so give its crs"
        elif grid.crs is None:
            way_out = "its projection is unknown, so save it with one, or put its .prj file beside it"
        terrain = replace(Grid.between(self.map_bounds.reshape(2, 2), (1, 1), None), crs=self.frame.crs)
        return (
            f"{label} does not overlap the terrain: it covers {grid.describe()}, "
            f"and the terrain {terrain.describe()}; {way_out}"
        )


@dataclass(frozen=True, eq=False)
class MapLayer:
    """A map of one number a pixel, laid on a terrain.

    corners, terrain_corners: (2, 2), the least and the greatest (x, z) of its pixels, and of the terrain.
    fineness: how many of its pixels lie across one of its file's.
    """

    source: GreyMap
    corners: Floats
    terrain_corners: Floats
    fineness: int = 1

    def at(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """The value at places in the world. It is NaN where the map has no data."""
        return values_at(self.source.values, self.corners, x, z, np.nan)

    @cached_property
    def values(self) -> Floats:
        """(rows, columns), whose pixels cover the terrain exactly."""
        if np.array_equal(self.corners, self.terrain_corners):
            return self.source.values
        shares = np.ptp(self.terrain_corners, axis=0) / np.ptp(self.corners, axis=0)
        counts = shares[::-1] * self.source.values.shape
        # An even split suits a map on the terrain's own grid, whose outer pixels are cut in half.
        down, across = counts * 2 * np.ceil(LEAST_SIDE / 2 / counts)
        return self.resampled(*_fitted(down, across, MAX_CELLS))

    def resampled(self, rows: int, columns: int) -> Floats:
        """The nearest values, on that many pixels that cover the terrain exactly."""
        (west, north), (east, south) = self.terrain_corners
        return self.at(pixel_centres(west, east, columns), pixel_centres(north, south, rows)[:, None])

    @property
    def grey(self) -> GreyMap:
        return replace(self.source, values=self.values)


def read_layer(name: str, source: ImageLike, site: Site, *, classes: bool = True) -> MapLayer:
    """classes: the values are names, and not amounts."""
    if not is_raster(source):
        return MapLayer(load_grey_map(name, source, classes=classes), site.corners, site.corners)
    with open_raster(source) as raster:
        overlap = site.overlap(raster, MAX_CELLS, CLASS_FINENESS)
        part = (overlap.window, overlap.source.shape) if overlap else ()
        grey = from_raster(raster, *part, classes=classes)
        if not classes and (scaling := raster.scaling) != (1, 0):
            grey = GreyMap(grey.label, grey.values * scaling[0] + scaling[1], 1, is_picture=False)
    if overlap is None:
        return MapLayer(grey, site.corners, site.corners)
    if overlap.target:
        grey = replace(grey, values=warped(grey.values, overlap.source, overlap.target, "nearest"))
    if np.isnan(grey.values).all():
        raise TrompeError(f"{grey.label} has no data on the terrain; check that they are maps of one place")
    return MapLayer(grey, overlap.corners, site.corners, CLASS_FINENESS if overlap.target else 1)


def values_at(
    pixels: NDArray[Any], corners: Floats, x: ArrayLike, z: ArrayLike, outside: Any
) -> NDArray[Any]:
    """The nearest of (rows, columns) pixels that fill the (2, 2) least and greatest (x, z)."""
    axes = zip(corners.T, (x, z), pixels.shape[::-1], strict=True)
    (column, is_across), (row, is_down) = (_pixels(*each) for each in axes)
    return np.where(is_across & is_down, pixels[row, column], outside)[()]


def _pixels(ends: Floats, coordinates: ArrayLike, count: int) -> tuple[Ints, Bools]:
    """Along one axis: the pixel at each coordinate, and whether there is one."""
    across = (np.asarray(coordinates, np.float64) - ends[0]) / (ends[1] - ends[0])
    is_inside = np.abs(across - 0.5) <= 0.5 + 1e-9
    return np.nan_to_num(across * count).clip(0, count - 1).astype(np.intp), is_inside


def _fitted(rows: float, columns: float, max_pixels: int) -> tuple[int, int]:
    factor = min(math.sqrt(max_pixels / max(rows * columns, 1)), MAX_SIDE / max(rows, columns, 1), 1)
    return max(round(rows * factor - 0.49), 1), max(round(columns * factor - 0.49), 1)
