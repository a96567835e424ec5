"""A rendered picture, read back from the GPU only as it is asked for."""

import io
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trompe.errors import TrompeError
from trompe.files import PathLike, write_file
from trompe.geometry.arrays import Bytes
from trompe.gpu.device import device, wait_until_idle
from trompe.gpu.recorder import Area
from trompe.gpu.textures import read_texture
from trompe.models.color import to_linear, to_srgb
from trompe.models.images import encode_png
from trompe.render.hit_ids import HitIds
from trompe.render.stats import Stats, Tally
from trompe.render.targets import Canvas


class Frame:
    """The result of `Renderer.render`. It keeps its picture whatever is rendered later."""

    def __init__(self, canvas: Canvas, tally: Tally, hit_ids: HitIds) -> None:
        self._canvas, self._tally, self._hit_ids = canvas, tally, hit_ids

    def wait(self) -> "Frame":
        """Block until the GPU has finished."""
        wait_until_idle()
        return self

    @cached_property
    def rgba(self) -> Bytes:
        """(h, w, 4): sRGB with straight alpha."""
        rgba: Bytes = read_texture(self._canvas.color.view.texture).copy()
        # Alpha wraps round, so this finds the pixels that are neither clear nor solid.
        rows, columns = np.nonzero(rgba[..., 3] - np.uint8(1) < 254)
        edges = rgba[rows, columns] / np.float32(255)
        straight = to_srgb(np.minimum(to_linear(edges[:, :3]) / edges[:, 3:], 1))
        rgba[rows, columns, :3] = np.rint(straight * 255)
        return rgba

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """(h, w): metres along the view axis, infinite where less than half a pixel is covered.

        Like `ids`, it sees through whatever is blended and not all but opaque.
        """
        return _depth_of(self._hits)

    @cached_property
    def ids(self) -> NDArray[np.int32]:
        """(h, w, 2): the object (see `Scene.id_of`) and its item at each pixel, or -1 for none."""
        return self._hit_ids.decode(self._hits[..., 0])

    @cached_property
    def stats(self) -> Stats:
        return self._tally.read()

    def patch(self, area: Area) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """`ids` and `depth` within `area`, without reading back the rest."""
        left, top, width, height = area
        corner = {"texture": self._canvas.hits.view.texture, "origin": (left, top, 0)}
        data = device().queue.read_texture(corner, {"bytes_per_row": 8 * width}, (width, height, 1))
        hits = np.frombuffer(data, np.uint32).reshape(height, width, 2)
        return self._hit_ids.decode(hits[..., 0]), _depth_of(hits)

    def save(self, path: PathLike) -> None:
        """Write the picture, in the format that the file's suffix names."""
        save_picture(self.rgba, Path(path))

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        return encode_png(self.rgba)

    @cached_property
    def _hits(self) -> NDArray[np.uint32]:
        return read_texture(self._canvas.hits.view.texture, np.uint32, channels=2)


def _depth_of(hits: NDArray[np.uint32]) -> NDArray[np.float32]:
    return np.where(hits[..., 0] > 0, hits[..., 1].view(np.float32), np.float32(np.inf))


def picture_format(path: Path) -> str:
    formats = {
        ".png": "PNG",
        ".jpg": "JPEG",
        ".jpeg": "JPEG",
        ".webp": "WEBP",
        ".tif": "TIFF",
        ".tiff": "TIFF",
    }
    if path.suffix.lower() not in formats:
        raise TrompeError(f"{path}: cannot write this kind of picture; end the name in {', '.join(formats)}")
    return formats[path.suffix.lower()]


def save_picture(rgba: Bytes, path: Path) -> None:
    """Write (h, w, 4) atomically. JPEG has no alpha, so there it is laid over white."""
    image, format = Image.fromarray(rgba), picture_format(path)
    if format == "JPEG":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    encoded = io.BytesIO()
    image.save(encoded, format, **({"quality": 92} if format in ("JPEG", "WEBP") else {}))
    write_file(path, encoded.getvalue())
