"""How a map's coordinates become the world's metres. PROJ does the projecting, through rasterio.

A *CRS* is a coordinate reference system, as text. Its coordinates always come in the order east, north.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.spelling import quoted

LON_LAT = "EPSG:4326"

# A system whose scale is further out than this, as Web Mercator's is, would stretch the land.
MAX_SCALE_ERROR = 0.02

# Metres, over which a scale or a direction is measured.
_STEP = 100.0

# GDAL would also take the name of a file, or a URL to fetch.
_CRS_TEXT = re.compile(r"\w+\s*\[.*|\+.*|[\w:.+, -]+|https?://www\.opengis\.net/def/crs/[\w/.]+", re.DOTALL)


@dataclass(frozen=True)
class MapFrame:
    """Where the world lies on the Earth. With no arguments, that is unknown.

    crs: the system of map coordinates that name none.
    world_crs: the projection whose east is +X and whose north is -Z, once its unit is turned into metres.
    """

    crs: str | None = None
    world_crs: str | None = None

    @classmethod
    def around(cls, east: ArrayLike, north: ArrayLike, crs: str = LON_LAT) -> Self:
        """A frame for these points: `crs` itself if it is true to scale there, or else a local system."""
        east, north = _pairs(east, north)
        if is_degrees(crs):
            _check_degrees(east, north)
            first = east[np.isfinite(east)][:1].sum()
            east = first + (east - first + 180) % 360 - 180  # They may lie across the date line.
        middle = np.array([[np.nanmin(each) + np.nanmax(each)] for each in (east, north)]) / 2
        (longitude,), (latitude,) = _projected(middle[0], middle[1], crs, LON_LAT)
        local = f"+proj=tmerc +lon_0={longitude:.9f} +lat_0={latitude:.9f} +datum=WGS84 +units=m"
        if is_degrees(crs):
            return cls(crs, local)
        steps = np.array(_projected(np.array([0, _STEP, 0]), np.array([0, 0, _STEP]), local, crs))
        axes = (steps[:, 1:] - steps[:, :1]) * metres_in_unit(crs) / _STEP
        is_true = np.abs(np.linalg.norm(axes, axis=0) - 1).max() < MAX_SCALE_ERROR
        # Some systems count to the west and the south.
        is_upright = np.linalg.det(axes) > 0 and axes[1, 1] > 0
        return cls(crs, crs if is_true and is_upright else local)

    def to_world(self, east: ArrayLike, north: ArrayLike, crs: str | None = None) -> tuple[Floats, Floats]:
        """The x and z of map coordinates, which are in `crs` or else in the frame's own."""
        east, north = _projected(*_pairs(east, north), *self._ends(crs))
        return east * self.unit, north * -self.unit

    def from_world(self, x: ArrayLike, z: ArrayLike, crs: str | None = None) -> tuple[Floats, Floats]:
        """The east and north of places in the world, in `crs` or else in the frame's own."""
        x, z = _pairs(x, z)
        return _projected(x / self.unit, z / -self.unit, *self._ends(crs)[::-1])

    def north_at(self, x: float, z: float) -> float:
        """The degrees from -Z to true north, clockwise from above."""
        if self.crs is None:
            return 0.0
        longitude, latitude = self.from_world(x, z, LON_LAT)
        xs, zs = self.to_world(longitude, np.clip(latitude + np.array([-1e-4, 1e-4]), -90, 90), LON_LAT)
        return float(np.degrees(np.arctan2(xs[1] - xs[0], zs[0] - zs[1])))

    @property
    def unit(self) -> float:
        """The metres in one unit of `world_crs`."""
        return metres_in_unit(self.world_crs)

    def _ends(self, crs: str | None) -> tuple[str | None, str | None]:
        if crs is not None and self.world_crs is None:
            raise TrompeError(
                f"the terrain's projection is unknown, so coordinates in {crs_name(crs)} cannot be placed; "
                'give the terrain its crs, such as "EPSG:32633"'
            )
        return crs or self.crs, self.world_crs


def checked_crs(name: str, value: object) -> str:
    """From an EPSG number, text, or the CRS object of rasterio or pyproj."""
    text = (
        f"EPSG:{value}" if str(value).isdecimal() else str(getattr(value, "to_wkt", lambda: value)()).strip()
    )
    try:
        if _CRS_TEXT.fullmatch(text) and (_parsed(text).is_projected or is_degrees(text)):
            return text
    except ValueError:
        pass
    raise TrompeError(
        f'{name} must be a known map projection, such as "EPSG:32633", or "{LON_LAT}" for longitude and '
        f"latitude, not {quoted(value)}"
    )


def is_degrees(crs: str) -> bool:
    return bool(_parsed(crs).is_geographic)


def is_same_crs(one: str | None, other: str | None) -> bool:
    return one == other or (one is not None and other is not None and _parsed(one) == _parsed(other))


def metres_in_unit(crs: str | None) -> float:
    """1 for a system that has no unit of length."""
    return 1.0 if crs is None or is_degrees(crs) else float(_parsed(crs).linear_units_factor[1])


def crs_name(crs: str) -> str:
    """Short enough for a message."""
    return title[1] if (title := re.match(r'\w+\s*\["([^"]*)"', crs)) else crs


@contextmanager
def gdal(**options: Any) -> Iterator[None]:
    """Within this, GDAL reports to Python and not to the terminal."""
    import rasterio

    with rasterio.Env(**options):
        yield


@lru_cache(maxsize=64)
def _parsed(crs: str) -> Any:
    from rasterio.crs import CRS

    with gdal():
        return CRS.from_user_input(crs)


def _pairs(first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    one, other = np.broadcast_arrays(np.asarray(first, np.float64), np.asarray(second, np.float64))
    return one, other


def _check_degrees(east: Floats, north: Floats) -> None:
    if (wrong := (np.abs(east) > 360) | (np.abs(north) > 90)).any():
        longitude, latitude = east[wrong][0], north[wrong][0]
        is_swapped = abs(longitude) <= 90 and abs(latitude) <= 180
        raise TrompeError(
            f"({longitude:.12g}, {latitude:.12g}) is not a longitude and a latitude; "
            + ("the longitude comes first" if is_swapped else "if they are metres or feet, give their crs")
        )


def _projected(east: Floats, north: Floats, source: str | None, target: str | None) -> tuple[Floats, Floats]:
    if source is None or target is None or is_same_crs(source, target):
        return east, north
    from rasterio.warp import transform

    if is_degrees(source):
        _check_degrees(east, north)
    known, result = np.isfinite(east) & np.isfinite(north), np.full((2, *east.shape), np.nan)
    fault = f"some coordinates in {crs_name(source)} lie outside what {crs_name(target)} can show"
    try:
        with gdal():
            result[:, known] = transform(_parsed(source), _parsed(target), east[known], north[known])
    except Exception as error:  # rasterio keeps GDAL's kinds of error private.
        raise TrompeError(f"{fault} ({error}); check the crs, and that east comes first") from error
    if np.isinf(result).any():
        raise TrompeError(f"{fault}; check the crs, and that east comes first")
    return result[0], result[1]
