"""A rendered picture, read back from the GPU only as it is asked for."""

from functools import cached_property
from pathlib import Path

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.files import PathLike
from trompe.geometry.arrays import Area, Bytes
from trompe.gpu.device import allocating, device, exclusive, wait_until_idle
from trompe.gpu.textures import read_texture
from trompe.models.color import LINEAR_FROM_BYTE, to_srgb
from trompe.models.images import encode_png
from trompe.render.counters import FrameCounters
from trompe.render.normals import normals_of
from trompe.render.picture_files import save_picture
from trompe.render.targets import HitIds, RenderTarget
from trompe.scene.view import View
from trompe.stats import Stats


class Frame:
    """The result of `Renderer.render`. It keeps its picture whatever is rendered later."""

    def __init__(self, target: RenderTarget, counters: FrameCounters, hit_ids: HitIds, view: View) -> None:
        self._target, self._counters, self._hit_ids = target, counters, hit_ids
        self._view = view

    @exclusive()
    def wait(self) -> "Frame":
        """Block until the GPU has finished."""
        wait_until_idle()
        return self

    @property
    def texture(self) -> wgpu.GPUTextureView:
        """The picture on the GPU: sRGB with premultiplied alpha. It is reused once the frame is dropped."""
        return self._target.color.view

    @cached_property
    def rgba(self) -> Bytes:
        """(h, w, 4): sRGB with straight alpha."""
        rgba: Bytes = read_texture(self._target.color.view.texture).copy()
        # Alpha is the top byte, and 0 wraps round, so this finds the pixels that are neither blank nor solid.
        rows, columns = np.nonzero(rgba.view("<u4")[..., 0] - np.uint32(1) < 0xFEFFFFFF)
        light, alpha = LINEAR_FROM_BYTE[rgba[rows, columns, :3]], rgba[rows, columns, 3:] / np.float32(255)
        # Added light comes with no alpha of its own, and would be lost.
        brightest = light.max(axis=1, keepdims=True, initial=0)
        alpha = np.where((brightest > alpha + 2 / 255) | (alpha == 0), np.ceil(brightest * 255) / 255, alpha)
        rgba[rows, columns] = np.rint(np.hstack([to_srgb(np.minimum(light / alpha, 1)), alpha]) * 255)
        return rgba

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """(h, w): metres along the view axis, infinite where less than half a pixel is covered.

        It is that of the ray through the pixel's centre. Like `ids`, it sees through a blended mesh unless
        that is more than half opaque. A blended billboard counts where its alpha reaches its threshold.
        """
        return _depth_of(self._hits)

    @cached_property
    def ids(self) -> NDArray[np.int32]:
        """(h, w, 2): the object (see `Scene.id_of`) and its item at each pixel, or -1 for none."""
        return self._hit_ids.decode(self._hits[..., 0])

    @cached_property
    def normals(self) -> NDArray[np.float32]:
        """(h, w, 3): unit normals in the world, on the side that is seen; zero where `depth` is infinite.

        They are those of the shape that `depth` shows, with no smoothing or normal map.
        """
        return normals_of(self._view, self.ids, self.depth).astype(np.float32)

    @cached_property
    @exclusive()
    def stats(self) -> Stats:
        return self._counters.read()

    @exclusive()
    def patch(self, area: Area) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """`ids` and `depth` within `area`, without reading back the rest."""
        left, top, width, height = area
        corner = {"texture": self._target.finished_hits(), "origin": (left, top, 0)}
        with allocating("a picture to read back"):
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
    @exclusive()
    def _hits(self) -> NDArray[np.uint32]:
        return read_texture(self._target.finished_hits(), np.uint32, channels=2)


def _depth_of(hits: NDArray[np.uint32]) -> NDArray[np.float32]:
    return np.where(hits[..., 0] > 0, hits[..., 1].view(np.float32), np.float32(np.inf))
