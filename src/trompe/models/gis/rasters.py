"""Raster files, such as GeoTIFFs and ASCII grids, and their resampling into the world. rasterio does both."""

import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.geometry.arrays import Bools, Bytes, Floats
from trompe.models.gis.ascii_grids import tidied_grid
from trompe.models.gis.map_frames import LON_LAT, MapFrame, crs_name, gdal, is_same_crs, metres_in_unit

# GDAL's other formats can name further files, and servers.
DRIVERS = ("GTiff", "AAIGrid", "PNG", "JPEG", "JP2OpenJPEG", "HFA", "SRTMHGT", "DTED", "EHdr", "GSAG", "GSBG")

NOT_A_RASTER = "not a whole GeoTIFF, ASCII grid or other map that can be read; save it again as a GeoTIFF"

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".dds", ".psd", ".tga", ".ktx2")
_WORLD_FILES = (".pgw", ".pngw", ".jgw", ".jpgw", ".wld")

# By the names that bands give their units.
_UNITS = {
    "ft": 0.3048,
    "foot": 0.3048,
    "feet": 0.3048,
    "us survey foot": 1200 / 3937,
    "cm": 0.01,
    "mm": 0.001,
}
_UNITS |= dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0)

# By the names of bands. Satellites list blue first, and Sentinel-2 numbers its bands.
_COLORS = {"red": "red", "green": "green", "blue": "blue", "b04": "red", "b03": "green", "b02": "blue"}

# Points along each side of an outline, which projecting bends.
_OUTLINE_POINTS = 17


@dataclass(frozen=True)
class Grid:
    """Pixels on a map.

    map_from_pixel: (3, 3), from a column and a row, where the first pixel's outer corner is (0, 0).
    """

    map_from_pixel: Floats
    shape: tuple[int, int]
    crs: str | None = None

    @classmethod
    def between(cls, corners: Floats, shape: tuple[int, int], crs: str | None) -> "Grid":
        """corners: (2, 2), the east and north of the first pixel's outer corner, and of the last's."""
        (width, height), (west, north) = (corners[1] - corners[0]) / shape[::-1], corners[0]
        return cls(np.array([[width, 0, west], [0, height, north], [0, 0, 1]]), shape, crs)

    def on_map(self, columns: Any, rows: Any) -> tuple[Floats, Floats]:
        east, north = self.map_from_pixel[:2] @ np.broadcast_arrays(columns, rows, 1)
        return east, north

    def outline(self, inset: float = 0) -> tuple[Floats, Floats]:
        """The east and north of points all over it, the outer ones `inset` pixels from its edge."""
        rows, columns = (np.linspace(inset, side - inset, _OUTLINE_POINTS) for side in self.shape)
        return self.on_map(*(each.ravel() for each in np.meshgrid(columns, rows)))

    def map_bounds(self, inset: float = 0) -> Floats:
        """West, south, east and north."""
        return np.concatenate([end(self.outline(inset), axis=1) for end in (np.min, np.max)])

    def corners(self, frame: MapFrame, inset: float = 0) -> Floats:
        """(2, 2): the least and the greatest (x, z) in the world."""
        points = frame.to_world(*self.outline(inset), self.crs)
        return np.array([np.min(points, axis=1), np.max(points, axis=1)])

    def lies_square(self, frame: MapFrame) -> bool:
        """Whether its rows run along +X and its columns along +Z, so that it needs no resampling."""
        (width, skew), (shear, height) = self.map_from_pixel[:2, :2]
        return bool(width > 0 > height and skew == shear == 0) and is_same_crs(self.crs, frame.world_crs)

    def pixel_size(self, frame: MapFrame) -> Floats:
        """The metres along X and Z that keep all its detail."""
        rows, columns = self.shape
        middle = self.on_map(columns / 2 + np.array([0, 1, 0]), rows / 2 + np.array([0, 0, 1]))
        points = np.array(frame.to_world(*middle, self.crs))
        return np.asarray(1 / np.abs(np.linalg.inv(points[:, 1:] - points[:, :1])).max(axis=0))

    def part(self, rows: slice, columns: slice, shape: tuple[int, int]) -> "Grid":
        """Those pixels, as `shape` larger ones."""
        ends = np.array([[columns.start, rows.start], [columns.stop, rows.stop]], np.float64)
        return Grid(self.map_from_pixel @ Grid.between(ends, shape, None).map_from_pixel, shape, self.crs)

    def describe(self) -> str:
        bounds = ", ".join(f"{edge + 0:.9g}" for edge in self.map_bounds())
        return f"[{bounds}] in {crs_name(self.crs)}" if self.crs else f"[{bounds}]"


class Raster:
    """An open file. grid: None if it does not say where it lies."""

    def __init__(self, label: str, dataset: Any) -> None:
        self.label, self._dataset = label, dataset
        self.shape: tuple[int, int] = dataset.shape
        self.dtype = np.dtype(dataset.dtypes[0])
        self.roles: list[str] = [role.name for role in dataset.colorinterp]
        named = [_COLORS.get((name or "").lower(), "undefined") for name in dataset.descriptions]
        if "red" not in self.roles and {"red", "green", "blue"} <= set(named):
            self.roles = [
                own if own == "alpha" else name for own, name in zip(self.roles, named, strict=True)
            ]
        is_on_earth = dataset.crs and (dataset.crs.is_projected or dataset.crs.is_geographic)
        crs = dataset.crs.to_wkt() if is_on_earth else None
        is_placed = not (dataset.transform.is_identity or dataset.transform.is_degenerate)
        self.grid = Grid(np.reshape(dataset.transform, (3, 3)), self.shape, crs) if is_placed else None

    @property
    def white(self) -> int:
        """The stored value of white: 1 in floats."""
        bits = self._dataset.tags(1, "IMAGE_STRUCTURE").get("NBITS", min(8 * self.dtype.itemsize, 16))
        return 1 if self.dtype.kind == "f" else 2 ** int(bits) - 1

    @property
    def palette(self) -> Bytes | None:
        """(values, 4) RGBA."""
        if self.roles[0] != "palette":
            return None
        colors = self._dataset.colormap(1)
        palette = np.zeros((max(256**self.dtype.itemsize, len(colors)), 4), np.uint8)
        palette[list(colors)] = list(colors.values())
        return palette

    @property
    def scaling(self) -> tuple[float, float]:
        """The factor and the offset that turn a stored value into a true one."""
        return self._dataset.scales[0], self._dataset.offsets[0]

    @property
    def unit(self) -> float | None:
        """The metres in the unit of its values, if it names one."""
        return _UNITS.get((self._dataset.units[0] or "").lower())

    def read(
        self,
        bands: Sequence[int],
        window: tuple[slice, slice] | None = None,
        shape: tuple[int, int] | None = None,
        resampling: str = "average",
    ) -> tuple[NDArray[Any], Bools | None]:
        """(bands, rows, columns) stored values, and where they are known. Alpha is a band like any other.

        bands: from 0.
        shape: to scale the `window` down to.
        """
        from rasterio.enums import MaskFlags, Resampling
        from rasterio.windows import Window

        indexes, flags = [band + 1 for band in bands], self._dataset.mask_flag_enums[bands[0]]
        options = {
            "window": window and Window.from_slices(*window),
            "out_shape": shape and (len(bands), *shape),
            "resampling": Resampling[resampling],
        }
        values = self._dataset.read(indexes, **options)
        if MaskFlags.all_valid in flags or MaskFlags.alpha in flags:
            return values, None
        # GDAL's mask decodes the file again. It is needed only for a no-data value that float32 may round.
        if MaskFlags.nodata in flags and abs(self._dataset.nodata) < 2**24:
            return values, (values != self._dataset.nodata).any(axis=0)
        return values, self._dataset.read_masks(indexes, **options).any(axis=0)


def is_raster(source: object) -> bool:
    """Whether it is a file for rasterio, and not a plain picture."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    if path.suffix.lower() not in _PICTURE_SUFFIXES:
        return True
    return any(os.path.exists(path.with_suffix(suffix)) for suffix in _WORLD_FILES)  # noqa: PTH110


@contextmanager
def open_raster(source: Any) -> Iterator[Raster]:
    """GDAL's errors within come out as one line that starts with the path."""
    from rasterio.errors import NotGeoreferencedWarning, RasterioError
    from rasterio.io import DatasetReader

    path = Path(source)
    if not os.path.isfile(path) or path.stat().st_size < 1024:  # noqa: PTH113
        read_file(path)  # It raises for a missing or empty file, and for a Git LFS pointer.
    # Without AAIGRID_DATATYPE, an ASCII grid's decimals are rounded to float32.
    with gdal(GDAL_NUM_THREADS="ALL_CPUS", AAIGRID_DATATYPE="Float64"), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            with _readable(path) as name, DatasetReader(name, driver=DRIVERS) as dataset:
                if not dataset.count or "complex" in dataset.dtypes[0]:
                    raise TrompeError(f"{source}: {NOT_A_RASTER}")
                yield Raster(str(source), dataset)
        except PermissionError as error:
            raise TrompeError(f"{source}: cannot read it: {error.strerror}") from error
        except (RasterioError, UnicodeError) as error:
            raise TrompeError(f"{source}: {NOT_A_RASTER}") from error


@contextmanager
def _readable(path: Path) -> Iterator[str]:
    """A name for GDAL: the file's own, or that of a tidied copy in memory."""
    from rasterio.io import MemoryFile

    if (text := tidied_grid(path)) is None:
        yield str(path.absolute())
        return
    with ExitStack() as files:
        grid = files.enter_context(MemoryFile(text, filename="grid.asc"))
        if (system := path.with_suffix(".prj")).is_file():
            folder = PurePosixPath(grid.name).parent.name
            files.enter_context(MemoryFile(read_file(system), dirname=folder, filename="grid.prj"))
        yield grid.name


def looks_like_degrees(grid: Grid) -> bool:
    """Whether its bounds are possible as degrees, and its size or its pixels absurdly small as metres."""
    west, south, east, north = grid.map_bounds()
    is_possible = max(-west, east) <= 181 and max(-south, north) <= 91
    is_small = max(east - west, north - south) < 1 or np.abs(grid.map_from_pixel[:2, :2]).max() < 0.01
    return bool(is_possible and is_small and not (west <= 0 <= east and south <= 0 <= north))


def with_crs(grid: Grid, crs: str | None) -> Grid:
    """For a grid that names none: `crs`, or else degrees if it looks so."""
    return replace(grid, crs=grid.crs or crs or (LON_LAT if looks_like_degrees(grid) else None))


def world_grid(frame: MapFrame, corners: Floats, shape: tuple[int, int]) -> Grid:
    """Pixels that fill the (2, 2) least and greatest (x, z)."""
    return Grid.between(corners * (1, -1) / metres_in_unit(frame.world_crs), shape, frame.world_crs)


def warped(values: NDArray[Any], source: Grid, target: Grid, resampling: str) -> NDArray[Any]:
    """([bands,] rows, columns) resampled. What has no data is NaN in floats, and 0 in whole numbers."""
    from rasterio import Affine
    from rasterio.warp import Resampling, reproject

    is_float = values.dtype.kind == "f"
    result = np.zeros((*values.shape[:-2], *target.shape), values.dtype)
    stand_in = "EPSG:3857"  # GDAL wants a system even where nothing is projected.
    with gdal():
        reproject(
            values,
            result,
            src_transform=Affine(*source.map_from_pixel[:2].flat),
            dst_transform=Affine(*target.map_from_pixel[:2].flat),
            src_crs=source.crs or stand_in,
            dst_crs=target.crs or stand_in,
            src_nodata=math.nan if is_float and np.isnan(values).any() else None,
            dst_nodata=math.nan if is_float else None,
            resampling=Resampling[resampling],
            num_threads=os.cpu_count() or 1,
        )
    return result


def pixel_centres(start: ArrayLike, end: ArrayLike, count: int) -> Floats:
    """Of `count` pixels that fill the span."""
    return np.asarray(np.linspace(np.asarray(start), np.asarray(end), 2 * count + 1)[1::2])


def outer_corners(centres: Floats, shape: tuple[int, ...]) -> Floats:
    """(2, 2): a grid's own corners, from the centres of its first and last pixels."""
    half_pixel = (centres[1] - centres[0]) / (shape[1] - 1, shape[0] - 1) / 2
    return np.asarray(centres + np.array([-half_pixel, half_pixel]))
