"""A long array that shaders read at random, kept in a texture and mirrored on the host.

A texture holds eight times what a storage buffer may bind on Mesa, and is read about as quickly.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints
from trompe.gpu.device import allocating, device, max_texture_side
from trompe.gpu.records import share_constants
from trompe.gpu.textures import create_texture

ROW_TEXELS = 4096
TEXEL_BYTES = 16
# Past this many separate writes, one of everything between them is quicker.
MAX_WRITES = 48

share_constants("TexelArrayConstants", ROW_TEXELS=ROW_TEXELS)


def max_texels() -> int:
    return ROW_TEXELS * max_texture_side()


class TexelArray:
    """At least `length` elements of a dtype that is a whole number of `vec4u`. Edit `host`, then `upload`."""

    def __init__(self, length: int, dtype: np.dtype[Any]) -> None:
        self._stride = dtype.itemsize // TEXEL_BYTES
        rows = max(-(-length * self._stride // ROW_TEXELS), 1)
        self.view = create_texture((ROW_TEXELS, rows), "rgba32uint").create_view()
        self._texels = np.zeros((rows * ROW_TEXELS, 4), np.uint32)
        whole = len(self._texels) - len(self._texels) % self._stride
        self.host: NDArray[Any] = self._texels[:whole].reshape(-1).view(dtype)

    def upload(self, elements: Ints) -> None:
        """elements: rising indices."""
        if not len(elements):
            return
        gaps = np.flatnonzero(np.diff(elements) * self._stride > ROW_TEXELS)
        gaps = gaps[: len(gaps) * (len(gaps) < MAX_WRITES)]
        firsts, lasts = elements[np.r_[0, gaps + 1]], elements[np.r_[gaps, -1]]
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            self._write(first * self._stride, (last + 1) * self._stride)

    def _write(self, start: int, stop: int) -> None:
        (top, left), bottom = divmod(start, ROW_TEXELS), -(-stop // ROW_TEXELS)
        if bottom - top > 1:
            left, start, stop = 0, top * ROW_TEXELS, bottom * ROW_TEXELS
        width = min(stop - start, ROW_TEXELS)
        place = {"texture": self.view.texture, "origin": (left, top, 0)}
        layout = {"bytes_per_row": width * TEXEL_BYTES}
        with allocating("an upload"):
            device().queue.write_texture(place, self._texels[start:stop], layout, (width, bottom - top, 1))
