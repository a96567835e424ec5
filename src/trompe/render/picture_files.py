"""Writing pictures, each with the mark by which a command knows its own."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from trompe.errors import TrompeError
from trompe.files import SIGNATURE, write_file
from trompe.geometry.arrays import Bytes
from trompe.models.images import over_white

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".tif": "TIFF", ".tiff": "TIFF"}
MOVING_FORMATS = ("PNG", "WEBP")


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise TrompeError(f"{path}: cannot write this kind of picture; end the name in {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


def signed_exif() -> Image.Exif:
    """Metadata by which a command knows its earlier picture from one of the user's."""
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SIGNATURE
    return exif


def save_picture(rgba: Bytes, path: Path, *, then: Sequence[Bytes] = (), seconds: float = 1) -> None:
    """Write (h, w, 4) atomically. JPEG has no alpha, so there it is laid over white.

    then: more frames, for `MOVING_FORMATS`. They loop, and take `seconds` in all.
    """
    image, format = Image.fromarray(rgba), picture_format(path)
    if format == "JPEG":
        image = over_white(image)
    options: dict[str, Any] = {"quality": 92} if format in ("JPEG", "WEBP") else {}
    if then:
        wait = round(1000 * seconds / (1 + len(then)))
        options |= {
            "save_all": True,
            "append_images": [*map(Image.fromarray, then)],
            "duration": wait,
            "loop": 0,
        }
    encoded = io.BytesIO()
    image.save(encoded, format, exif=signed_exif(), **options)
    write_file(path, encoded.getvalue())
