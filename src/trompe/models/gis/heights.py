"""A terrain's heights in metres, and where they lie: as their file says, or as the user does."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, number, require, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.gis.gaps import fill_gaps
from trompe.models.gis.grey_maps import MAX_CELLS, GreyMap, from_raster, load_grey_map
from trompe.models.gis.layers import Site
from trompe.models.gis.map_frames import MapFrame, checked_crs, is_degrees, metres_in_unit
from trompe.models.gis.rasters import (
    Grid,
    Raster,
    is_raster,
    open_raster,
    outer_corners,
    warped,
    with_crs,
    world_grid,
)
from trompe.models.images import ImageLike
from trompe.models.limits import MAX_COORDINATE, coordinates

# What elevation models put where they have no data.
LOW_NO_DATA = (-9999, -32767, -32768, -99999)
# These mean no data only in a map, since in a picture they may be white.
HIGH_NO_DATA = (32767, 65535)

# Degrees of longitude. No flat map of more is true to scale.
MAX_LONGITUDES = 60

# A map that places itself is scaled down to the limit of cells, by at most this along each side.
MAX_SHRINKING = 4


def read_heights(
    source: ImageLike,
    size: ArrayLike | None,
    centre: ArrayLike | None,
    origin: ArrayLike | None,
    map_bounds: ArrayLike | None,
    crs: Any,
    height_range: ArrayLike | None,
    height_scale: float | None,
) -> tuple[Floats, Bools | None, Site]:
    """(rows, columns) float64, and which cells have ground, if not all. See `Terrain` for the arguments."""
    crs = None if crs is None else checked_crs("crs", crs)
    bounds = None if map_bounds is None else _checked_bounds(map_bounds)
    for name, value in (("size", size), ("centre", centre), ("origin", origin)):
        if value is not None and bounds is not None:
            raise TrompeError(f"map_bounds and {name} both say where the terrain lies; give one of them")
    notes: list[str] = []
    grid, scaling = None, None
    if is_raster(source):
        with open_raster(source) as raster:
            if raster.grid and size is None and (bounds is None or _are_own(bounds, raster.grid)):
                grid = raster.grid
            scaling = _scaling(raster, crs, notes, uses_units=grid is not None and height_range is None)
            grey, grid = _within_limit(raster, grid, notes)
    else:
        grey = load_grey_map("heights", source)
    metres = _metres(grey, scaling, height_range, height_scale)

    if size is not None:
        if crs is not None and is_degrees(crs):
            raise TrompeError(
                "size is in metres, and crs is in degrees; give map_bounds in the place of size"
            )
        corners = _corners(size, np.array(metres.shape[::-1]) - 1, centre, origin)
        return (
            metres,
            fill_gaps(metres, notes),
            Site(MapFrame(crs, crs), corners, notes, is_on_map=crs is not None),
        )
    if grid is None and bounds is None:
        raise TrompeError(
            f"size is missing, and {grey.label} does not say where it lies; "
            "give size in metres, or map_bounds as west, south, east and north"
        )
    if centre is not None or origin is not None:
        raise TrompeError(
            f"{grey.label} says where it lies; to put it at a centre or an origin, give size too"
        )
    is_own = grid is not None
    grid = grid or _grid_of_samples(np.asarray(bounds), metres.shape)
    projected, frame, corners = _in_world(metres, grid, crs, grey.label, notes)
    # Projecting always leaves empty corners, so those alone get no note.
    has_ground = fill_gaps(projected, notes if projected is metres or np.isnan(metres.min()) else [])
    return projected, has_ground, Site(frame, corners, notes, is_on_map=True, is_raster=is_own)


def _checked_bounds(value: ArrayLike) -> Floats:
    bounds = coordinates("map_bounds", vector("map_bounds", value, 4))
    if (bounds[2:] <= bounds[:2]).any():
        raise TrompeError("map_bounds must be [west, south, east, north], the lesser first")
    return bounds


def _are_own(bounds: Floats, grid: Grid) -> bool:
    """Whether they were copied from the file: those of its pixels' outer edges, or of their centres."""
    slack = np.abs(grid.map_from_pixel[:2, :2]).max() / 10
    return any(np.abs(bounds - grid.map_bounds(inset)).max() < slack for inset in (0, 0.5))


def _grid_of_samples(bounds: Floats, shape: tuple[int, ...]) -> Grid:
    """The outer pixels have their centres on `bounds`."""
    (west, south, east, north), (rows, columns) = bounds, shape
    corners = np.array([(west, north), (east, south)])
    return Grid.between(outer_corners(corners, shape), (rows, columns), None)


def _within_limit(raster: Raster, grid: Grid | None, notes: list[str]) -> tuple[GreyMap, Grid | None]:
    rows, columns = raster.shape
    shape = _fitted(rows, columns)
    if grid is None or shape == raster.shape or rows * columns > MAX_CELLS * MAX_SHRINKING**2:
        return from_raster(raster), grid
    notes.append(
        f"{raster.label}: its {columns} x {rows} samples are past the limit of {MAX_CELLS:,} cells, "
        f"so it is scaled down to {shape[1]} x {shape[0]}"
    )
    return from_raster(raster, None, shape), grid.part(slice(0, rows), slice(0, columns), shape)


def _fitted(rows: int, columns: int) -> tuple[int, int]:
    """That many samples, or as many as the limit allows."""
    factor = min(math.sqrt(MAX_CELLS / max((rows - 1) * (columns - 1), 1)), 1)
    return int((rows - 1) * factor) + 1, int((columns - 1) * factor) + 1


def _scaling(
    raster: Raster, crs: str | None, notes: list[str], *, uses_units: bool
) -> tuple[float, float] | None:
    """The factor and the offset from stored values to metres. None for a plain picture."""
    (factor, offset), unit = raster.scaling, raster.unit
    map_unit = metres_in_unit(raster.grid.crs or crs) if uses_units and raster.grid else 1
    if unit is None and map_unit != 1:
        unit = map_unit
        notes.append(
            f"{raster.label}: its heights name no unit, so they take its map's, of {unit:.4g} m; "
            f"if they are metres, give height_scale = {1 / unit:.7g}"
        )
    if unit is None and raster.grid is None and (factor, offset) == (1, 0):
        return None
    return factor * (unit or 1), offset * (unit or 1)


def _metres(
    grey: GreyMap,
    scaling: tuple[float, float] | None,
    height_range: ArrayLike | None,
    height_scale: float | None,
) -> Floats:
    values = grey.values
    if min(values.shape) < 2:
        raise TrompeError(f"{grey.label} must have at least 2 rows and 2 columns, not shape {values.shape}")
    _blank_no_data(values, grey.label, is_map=scaling is not None and height_range is None)
    if height_range is not None and height_scale is not None:
        raise TrompeError("height_range and height_scale both say how high the ground is; give one of them")
    if height_range is not None:
        low, high = _pair("height_range", height_range).tolist()
        return low + grey.fractions("height_range") * (high - low)  # type: ignore[no-any-return]
    if height_scale is None and scaling is None and grey.is_picture:
        raise TrompeError(
            f"{grey.label}: its greys have no unit; give height_range=(low, high) in metres for black and "
            "white, or height_scale=1 if they are metres"
        )
    factor, offset = scaling or (1, 0)
    if height_scale is not None:
        scale = number("height_scale", height_scale, -MAX_COORDINATE, MAX_COORDINATE)
        # One that repeats the file's own is not applied twice.
        if not math.isclose(scale, factor, rel_tol=1e-3):
            factor, offset = factor * scale, offset * scale
    metres = values.astype(np.float64, copy=False)
    if (factor, offset) != (1, 0):
        metres *= factor
        metres += offset
    return metres


def _blank_no_data(values: Floats, label: str, *, is_map: bool) -> None:
    """Put NaN where a value stands for no data."""
    lowest, highest = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    if max(-lowest, highest) > MAX_COORDINATE:
        values[np.abs(values) > MAX_COORDINATE] = np.nan
        lowest = np.fmin.reduce(values, None)
    # A no-data value is far below all the others. A true sea bed at that depth is not.
    if lowest in LOW_NO_DATA and not ((values > lowest) & (values < lowest + 1000)).any():
        values[values == lowest] = np.nan
        lowest = np.fmin.reduce(values, None)
    if is_map and highest in HIGH_NO_DATA and not ((values < highest) & (values > highest - 1000)).any():
        values[values == highest] = np.nan
        lowest = np.fmin.reduce(values, None)
    if np.isnan(lowest):
        raise TrompeError(f"{label} has no data at all; check that it was cut out at the right place")


def _in_world(
    metres: Floats, stated: Grid, crs: str | None, label: str, notes: list[str]
) -> tuple[Floats, MapFrame, Floats]:
    """The heights on a grid that lies along X and Z, its frame, and the corners of its outer samples."""
    grid, frame = with_crs(stated, crs), MapFrame()
    if grid.crs is not None:
        if not (stated.crs or crs):
            notes.append(
                f"{label}: its bounds look like degrees, and are taken so; if they are metres, give size"
            )
        frame = MapFrame.around(*grid.outline(), grid.crs)
        if is_degrees(grid.crs) and (span := np.ptp(grid.map_bounds()[::2])) > MAX_LONGITUDES:
            raise TrompeError(
                f"{label}: its {span:.0f} degrees of longitude are past the limit of {MAX_LONGITUDES}; "
                "cut out a part, or give size to draw it unprojected"
            )
        if crs is not None:
            x, z = grid.corners(frame).T
            frame = MapFrame.around(*frame.from_world(x, z, crs), crs)
    corners = grid.corners(frame, 0.5)
    if grid.lies_square(frame):
        return metres, frame, corners
    columns, rows = np.maximum(np.rint((corners[1] - corners[0]) / grid.pixel_size(frame)), 1).astype(int) + 1
    rows, columns = _fitted(rows, columns)
    target = world_grid(frame, outer_corners(corners, (rows, columns)), (rows, columns))
    # Bilinear would smooth some rows and not others, which shows as bands.
    return warped(metres, grid, target, "cubic"), frame, corners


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
