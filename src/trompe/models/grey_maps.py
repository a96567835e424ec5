"""Maps of one number a pixel, such as height or density, from images and arrays at their full precision."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trompe.arguments import number, regular_array
from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.geometry.arrays import Bools, Floats
from trompe.models.images import ImageLike, decoding, identify
from trompe.models.limits import MAX_TRIANGLES

# 5001 x 5001 samples. Each cell of a terrain is two triangles.
MAX_CELLS = MAX_TRIANGLES // 2

# Of white. Lossy formats leave the channels of a grey picture this far apart.
GREY_TOLERANCE = 3 / 255

GDAL_NODATA_TAG = 42113

NOT_A_MAP = "not an image that can be read; save it as a 16-bit PNG or a 32-bit TIFF"


@dataclass(frozen=True)
class GreyMap:
    """label: the file or argument to blame in an error.
    values: (rows, columns) float64 as stored, with row 0 at the top and NaN where data is missing.
    white: the value of white: 255, 65535, or 1.
    is_picture: whether it is an image of whole numbers, which have no unit.
    """

    label: str
    values: Floats
    white: float
    is_picture: bool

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
        within = (self.values >= 0) & (self.values <= self.white)
        self.require(within, f"be from 0 to {self.white:g} to go with {option}", f"leave {option} out")
        return self.values / self.white


def load_grey_map(name: str, source: ImageLike) -> GreyMap:
    """A path, a Pillow image or a 2D array. Masked, transparent and GeoTIFF no-data pixels become NaN."""
    if isinstance(source, str | os.PathLike):
        data = read_file(Path(source))
        return _from_image(str(source), identify(data, str(source), NOT_A_MAP), data)
    if isinstance(source, Image.Image):
        return _from_image(name, source, None)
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


def _from_image(label: str, image: Image.Image, data: bytes | None) -> GreyMap:
    _check_size(label, image.height, image.width)
    with decoding(label):
        pixels = _decode(label, image, data)
    white = 65535 if image.mode == "I" else _white(pixels)
    grey = pixels if pixels.ndim == 2 else pixels[..., 1]
    values = grey.astype(np.float64)
    if pixels.ndim == 3:
        values[pixels[..., 3] == 0] = np.nan
        if any((np.abs(values - pixels[..., other]) > GREY_TOLERANCE * white).any() for other in (0, 2)):
            raise TrompeError(f"{label}: this is a colour picture; give a grey map, with one value a pixel")
    with suppress(AttributeError, KeyError, ValueError), np.errstate(over="ignore"):
        values[grey == float(image.tag_v2[GDAL_NODATA_TAG])] = np.nan  # type: ignore[attr-defined]
    return GreyMap(label, values, white, is_picture=image.mode != "F")


def _decode(label: str, image: Image.Image, data: bytes | None) -> NDArray[Any]:
    """(h, w) grey or (h, w, 4) RGBA, with all the bits that the file has."""
    if image.mode == "F" or image.mode.startswith("I"):
        return np.asarray(image)
    layout = re.search(r"(RGB[AX]?|LA);16[BLN]", str(getattr(image, "tile", "")))
    high_bytes = np.asarray(image.convert("RGBA"))
    if layout is None or data is None:
        return high_bytes
    # Pillow keeps one byte of each 16-bit colour. Told the opposite byte order, it keeps the other.
    stored = layout[0]
    swapped = "RGBA" if stored == "LA;16B" else stored[:-1] + ("L" if stored.endswith("B") else "B")
    again = identify(data, label, NOT_A_MAP)
    again.tile = [
        tile._replace(args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped)
        for tile in again.tile
    ]
    low_bytes = np.asarray(again.convert("RGBA"))
    if stored == "LA;16B":  # Its four bytes were read as they lie.
        low_bytes = low_bytes[..., [1, 1, 1, 3]]
    return np.asarray(high_bytes.astype(np.uint16) << 8 | low_bytes)


def density_map(density: float | ImageLike | None, peak: float | None, count: int | None) -> Floats:
    """(rows, columns) points per square metre; with a `count`, only their proportions matter."""
    if density is None and count is None:
        raise TrompeError("scatter needs a density, in points per square metre, or a count; give one")
    is_number = isinstance(density, int | float | np.number) or getattr(density, "shape", None) == ()
    if count is not None and (is_number or peak is not None):
        raise TrompeError(
            f"count and {'density' if is_number else 'peak'} both say how many; give one of them"
        )
    if density is None or is_number:
        if peak is not None:
            raise TrompeError("peak is the density of white in a map; leave it out, or give a map as density")
        return np.full((1, 1), 1 if density is None else number("density", density, 0))
    grey = load_grey_map("density", density)
    if grey.is_picture:  # Nothing was painted where it is transparent.
        np.nan_to_num(grey.values, copy=False)
    grey.require(np.isfinite(grey.values) & (grey.values >= 0), "be 0 or more", "put 0 where nothing grows")
    if peak is not None:
        return grey.fractions("peak") * number("peak", peak, 0)
    if count is None and (grey.is_picture or grey.white > 1):
        raise TrompeError(f"{grey.label}: its greys have no unit; give peak, the density of white, or count")
    return grey.values


def on_one_grid(densities: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Both maps on a grid about as fine as the finer. Density's cells are only split, so its edges stay."""
    for axis in (0, 1):
        densities = densities.repeat(max(round(share.shape[axis] / densities.shape[axis]), 1), axis)
        have, want = share.shape[axis], densities.shape[axis]
        if have != want:
            edges = np.arange(want + 1) * have / want
            cell = np.minimum(edges.astype(np.intp), have - 1)
            beyond = np.expand_dims(cell + 1 - edges, 1 - axis)
            totals = share.cumsum(axis).take(cell, axis) - beyond * share.take(cell, axis)
            share = np.diff(totals, axis=axis) * (want / have)
    return densities, share
