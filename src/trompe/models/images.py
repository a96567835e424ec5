"""Images of any common kind as (h, w, 4) uint8 with straight alpha, row 0 at the top."""

import io
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import (
    BmpImagePlugin,
    DdsImagePlugin,
    GifImagePlugin,
    Image,
    ImageFile,
    ImageOps,
    JpegImagePlugin,
    PngImagePlugin,
    PsdImagePlugin,
    TgaImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from trompe.arguments import regular_array, require
from trompe.errors import TrompeError
from trompe.extras import needing
from trompe.files import PathLike, read_file
from trompe.geometry.arrays import Bytes
from trompe.models.limits import MAX_IMAGE_SIDE

ImageLike = PathLike | Image.Image | ArrayLike

KTX2_MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
KTX2_SIZE = struct.Struct("<20x2I")
NOT_AN_IMAGE = (
    "not a whole PNG, JPEG, WebP, KTX2, TGA, BMP, TIFF, DDS, PSD or GIF image; save it again as PNG"
)

# Converting a whole image at once takes three more copies of it.
BAND_PIXELS = 1 << 20

# Not `Image.open`: it refuses a 16k texture, and hands some formats to other programs.
# TGA has no signature, so it comes last.
PILLOW_FORMATS = (
    PngImagePlugin.PngImageFile,
    JpegImagePlugin.JpegImageFile,
    WebPImagePlugin.WebPImageFile,
    BmpImagePlugin.BmpImageFile,
    GifImagePlugin.GifImageFile,
    TiffImagePlugin.TiffImageFile,
    DdsImagePlugin.DdsImageFile,
    PsdImagePlugin.PsdImageFile,
    TgaImagePlugin.TgaImageFile,
)


@dataclass(frozen=True)
class OpenedImage:
    """An image whose header has been read and whose size is within the limit. It decodes once."""

    label: str
    width: int
    height: int
    _decode: Callable[[], Bytes]

    def __post_init__(self) -> None:
        _check_size(self.label, self.width, self.height)

    def decode(self) -> Bytes:
        with decoding(self.label):
            return self._decode()


def load_image(image: ImageLike, name: str = "image") -> Bytes:
    """A user's image as (h, w, 4) uint8, turned upright if its EXIF data says so.

    image: a path, a Pillow image, or an (h, w) or (h, w, 1 to 4) array of uint8, uint16, or floats
        from 0 to 1.
    name: the argument to blame in an error.
    """
    if isinstance(image, str | os.PathLike):
        return open_image(read_file(Path(image)), str(image), upright=True).decode()
    if isinstance(image, Image.Image):
        return OpenedImage(name, *image.size, lambda: _from_pillow(ImageOps.exif_transpose(image))).decode()
    return _from_array(name, image)


def open_image(data: bytes, label: str, *, upright: bool = False) -> OpenedImage:
    """Read only the header, so that a caller can add up sizes before any memory is taken.

    upright: turn it as its EXIF data says. A texture's UVs address the stored pixels, so it is left alone.
    """
    if data.startswith(KTX2_MAGIC) and len(data) >= KTX2_SIZE.size:
        with needing("ktx2", f"{label}: reading KTX2"):
            import_module("opengl_basisu")
        width, height = KTX2_SIZE.unpack_from(data)
        return OpenedImage(label, width, height, lambda: _from_ktx2(data))
    image = identify(data, label, NOT_AN_IMAGE)

    def decode() -> Bytes:
        with closing(image):
            return _from_pillow(ImageOps.exif_transpose(image) if upright else image)

    return OpenedImage(label, *image.size, decode)


def encode_png(pixels: Bytes) -> bytes:
    """(h, w, 3 or 4) uint8 as a PNG file, without alpha where it is all opaque."""
    opaque = pixels.shape[2] == 4 and pixels[..., 3].min() == 255
    file = io.BytesIO()
    Image.fromarray(pixels[..., :3] if opaque else pixels).save(file, "PNG")
    return file.getvalue()


def over_white(image: Image.Image) -> Image.Image:
    """For formats that have no alpha."""
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def resized(pixels: Bytes, shape: tuple[int, ...]) -> Bytes:
    """(h, w) or (h, w, c) stretched to the height and width that `shape` starts with, channel by channel."""
    if pixels.shape[:2] == shape[:2]:
        return pixels
    if pixels.ndim == 3:
        return np.dstack([resized(channel, shape) for channel in np.moveaxis(pixels, 2, 0)])
    return np.asarray(Image.fromarray(pixels).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def identify(data: bytes, label: str, refusal: str) -> ImageFile.ImageFile:
    """The image with only its header read. `refusal` is the error if it is of no known kind."""
    for image_format in PILLOW_FORMATS:
        with suppress(Exception):
            return image_format(io.BytesIO(data))
    raise TrompeError(f"{label}: {refusal}")


@contextmanager
def decoding(label: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Decoders raise a dozen unrelated kinds on damaged data.
        raise TrompeError(f"{label}: cannot decode the image ({error}); save it again as PNG") from error


def _check_size(label: str, width: int, height: int) -> None:
    if min(width, height) < 1:
        raise TrompeError(f"{label}: the image has no pixels; give one of at least 1 x 1")
    if max(width, height) > MAX_IMAGE_SIDE:
        raise TrompeError(
            f"{label}: {width} x {height} pixels is past the limit of {MAX_IMAGE_SIDE} a side; scale it down"
        )


def _from_ktx2(data: bytes) -> Bytes:
    import opengl_basisu

    return np.asarray(opengl_basisu.open(data).transcode(opengl_basisu.Target.RGBA8).data)


def _from_pillow(image: Image.Image) -> Bytes:
    if image.mode == "F":
        return _from_array("image", np.clip(np.asarray(image), 0, 1))
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white.
        grey = np.clip(np.asarray(image), 0, 65535).astype(np.uint16)
        pixels = _from_array("image", grey)
        if "transparency" in image.info:
            pixels[grey == image.info["transparency"], 3] = 0
        return pixels
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    step = BAND_PIXELS // image.width
    for top in range(0, image.height, step):
        band = image.crop((0, top, image.width, min(top + step, image.height)))
        pixels[top : top + step] = np.asarray(band.convert("RGBA"))
    return pixels


def _from_array(name: str, value: ArrayLike) -> Bytes:
    array = regular_array(name, value)
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise TrompeError(
            f"{name} must be a path, a Pillow image or an array of shape (h, w) or (h, w, 1 to 4), "
            f"not {type(value).__name__} of shape {np.shape(value)}"
        )
    height, width, channels = array.shape
    _check_size(name, width, height)
    if array.dtype == np.uint16:
        array = array >> 8
    elif array.dtype != np.uint8:
        if array.dtype.kind not in "fb":
            raise TrompeError(f"{name} must hold uint8, uint16 or floats from 0 to 1, not {array.dtype}")
        values = array.reshape(-1, channels)
        require(name, values, (values >= 0) & (values <= 1), "be from 0 to 1, or uint8")
        array = np.rint(array * 255)
    pixels = np.empty((height, width, 4), np.uint8)
    pixels[..., :3] = array[..., : 3 if channels >= 3 else 1]
    pixels[..., 3] = array[..., -1] if channels in (2, 4) else 255
    return pixels
