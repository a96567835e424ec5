"""Maps of one number a pixel, such as height, from rasters, images and arrays, at full precision."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trompe.arguments import regular_array
from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.geometry.arrays import Bools, Bytes, Floats
from trompe.models.gis.rasters import Raster, is_raster, open_raster
from trompe.models.images import ImageLike, decoding, identify
from trompe.models.limits import MAX_TRIANGLES

# 5001 x 5001 samples. Each cell of a terrain is two triangles.
MAX_CELLS = MAX_TRIANGLES // 2

# Of white. Lossy formats leave the channels of a grey picture this far apart.
GREY_TOLERANCE = 3 / 255

# A PNG's header, if it has 16 bits in each of several channels. Pillow would keep only 8.
_DEEP_PNG = re.compile(rb"\x89PNG.{20}\x10[^\0]", re.DOTALL)

NOT_A_MAP = "not an image that can be read; save it as a 16-bit PNG or a 32-bit TIFF"


@dataclass(frozen=True)
class GreyMap:
    """label: the file or argument to blame in an error.
    values: (rows, columns) floats as stored, with row 0 at the top and NaN where data is missing.
    white: the value of white: 255, 65535, or 1.
    is_picture: whether it is an image of whole numbers, which have no unit.
    palette: (values, 4), the colour of each class.
    """

    label: str
    values: Floats
    white: float
    is_picture: bool
    palette: Bytes | None = None

    def require(self, holds: Bools, rule: str, way_out: str) -> None:
        """Raise for the first pixel where `holds` is false."""
        if not holds.all():
            row, column = divmod(int(np.argmin(holds)), holds.shape[1])
            raise TrompeError(
                f"{self.label} must {rule}, but row {row}, column {column} is "
                f"{self.values[row, column]:g}; {way_out}"
            )

    def fractions(self, option: str) -> Floats:
        """The values from 0 for black to 1 for white, which `option` needs."""
        within = ~((self.values < 0) | (self.values > self.white))
        self.require(within, f"be from 0 to {self.white:g} to go with {option}", f"leave {option} out")
        return np.divide(self.values, self.white, dtype=np.float64)


def load_grey_map(name: str, source: ImageLike, *, classes: bool = False) -> GreyMap:
    """A path, a Pillow image or a 2D array. Masked, transparent and no-data pixels become NaN.

    classes: keep the indices of an image with a palette, and not their greys.
    """
    if isinstance(source, str | os.PathLike):
        if is_raster(source) or _DEEP_PNG.match(data := read_file(Path(source))):
            with open_raster(source) as raster:
                return from_raster(raster, classes=classes)
        return _from_image(str(source), identify(data, str(source), NOT_A_MAP), classes)
    if isinstance(source, Image.Image):
        return _from_image(name, source, classes)
    array = regular_array(name, source)
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "buif":
        raise TrompeError(
            f"{name} must be a path, a Pillow image or numbers of shape (rows, columns), "
            f"not {array.dtype} of shape {array.shape}"
        )
    _check_size(name, *array.shape)
    values = array.astype(np.float64, order="C")
    if np.ma.is_masked(source):
        values[np.ma.getmaskarray(source)] = np.nan  # type: ignore[arg-type]
    return GreyMap(name, values, _white(array), is_picture=False)


def _white(array: NDArray[Any]) -> int:
    return int(np.iinfo(array.dtype).max) if array.dtype.kind == "u" and array.itemsize <= 2 else 1


def _check_size(label: str, rows: int, columns: int) -> None:
    if (rows - 1) * (columns - 1) > MAX_CELLS:
        raise TrompeError(
            f"{label}: {columns} x {rows} samples are past the limit of {MAX_CELLS:,} cells; "
            "scale the map down or cut it up"
        )


def from_raster(
    raster: Raster,
    window: tuple[slice, slice] | None = None,
    shape: tuple[int, int] | None = None,
    *,
    classes: bool = False,
) -> GreyMap:
    """Its first band, or the grey of its colours. `window` is scaled down to `shape`."""
    _check_size(raster.label, *shape or raster.shape)
    bands = [0, 1, 2] if raster.roles[:3] == ["red", "green", "blue"] else [0]
    bands += [raster.roles.index("alpha", 1)] if "alpha" in raster.roles[1:] else []
    palette, white = raster.palette, raster.white
    resampling = "nearest" if classes or palette is not None else "average"
    channels, known = raster.read(bands, window, shape, resampling)
    if palette is not None and not classes:
        channels, palette, white = np.moveaxis(palette[channels[0]], 2, 0), None, 255
    values = _grey(raster.label, channels, white)
    if known is not None:
        values[~known] = np.nan
    return GreyMap(raster.label, values, white, raster.dtype.kind != "f", palette)


def _from_image(label: str, image: Image.Image, classes: bool) -> GreyMap:
    _check_size(label, image.height, image.width)
    is_indexed, palette = classes and image.mode == "P", None
    with decoding(label):
        is_grey = is_indexed or image.mode == "F" or image.mode.startswith("I")
        pixels = np.atleast_3d(np.asarray(image if is_grey else image.convert("RGBA")))
    if is_indexed:
        swatch = image.resize((256, 1))
        swatch.putdata(range(256))
        palette = np.asarray(swatch.convert("RGBA"))[0]
    white = 65535 if image.mode == "I" else _white(pixels)
    return GreyMap(label, _grey(label, np.moveaxis(pixels, 2, 0), white), white, image.mode != "F", palette)


def _grey(label: str, channels: NDArray[Any], white: float) -> Floats:
    """From (channels, rows, columns) grey or RGB, which alpha may follow. No bit is lost."""
    values: Floats = channels[int(len(channels) > 2)].astype(np.result_type(channels, np.float32), copy=False)
    if len(channels) % 2 == 0:
        values[channels[-1] == 0] = np.nan
    if len(channels) > 2 and (np.abs(values - channels[:3:2]) > GREY_TOLERANCE * white).any():
        raise TrompeError(f"{label}: this is a colour picture; give a grey map, with one value a pixel")
    return values
