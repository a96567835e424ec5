"""Reading a decal's image on the host as a GPU would: in linear light, weighted by alpha, and trilinear."""

from functools import cache

import numpy as np
from PIL import Image

from trompe.geometry.arrays import Bytes, Floats
from trompe.models.color import LINEAR_FROM_BYTE

# Trilinear filtering blurs more than a texel's own box does; this takes most of that back.
MIP_BIAS = -0.75


class Mips:
    """Levels are made when they are first read. `is_color=False` reads the bytes as plain numbers."""

    def __init__(self, pixels: Bytes, *, is_color: bool = True) -> None:
        self._pixels, self._is_color = pixels, is_color
        self._size = np.array(pixels.shape[1::-1])
        self._level = cache(self._new_level)

    def read(self, uvs: Floats, across: Floats, down: Floats) -> Floats:
        """(n, 4) at (n, 2) `uvs`, for samples that are those steps in UV apart."""
        spans = np.maximum(*(np.hypot(*(steps * self._size).T) for steps in (across, down)))
        levels = np.clip(np.log2(np.maximum(spans, 1e-9)) + MIP_BIAS, 0, np.log2(self._size.max()))
        values = np.zeros((len(uvs), 4), np.float32)
        for level in range(int(levels.min()), int(np.ceil(levels.max())) + 1):
            shares = (1 - np.abs(levels - level)).astype(np.float32)
            near = np.flatnonzero(shares > 0)
            values[near] += shares[near, None] * _bilinear(self._level(level), uvs[near])
        return values

    def _new_level(self, level: int) -> Floats:
        width, height = np.maximum(self._size >> level, 1).tolist()
        channels = []
        for index in range(4):
            channel: Floats = self._pixels[..., index] / np.float32(255)
            if self._is_color and index < 3:
                channel = LINEAR_FROM_BYTE[self._pixels[..., index]] * self._pixels[..., 3] / np.float32(255)
            channels.append(
                np.asarray(Image.fromarray(channel).resize((width, height), Image.Resampling.BOX))
            )
        return np.dstack(channels)


def _bilinear(image: Floats, uvs: Floats) -> Floats:
    height, width, _ = image.shape
    places = np.clip(uvs * (width, height) - 0.5, 0, (width - 1, height - 1))
    (left, top), (across, down) = places.astype(np.int64).T, (places % 1).astype(np.float32).T[..., None]
    right, bottom = np.minimum(left + 1, width - 1), np.minimum(top + 1, height - 1)
    texels = image.reshape(-1, 4)
    upper, lower = (
        texels.take(row * width + left, axis=0) * (1 - across)
        + texels.take(row * width + right, axis=0) * across
        for row in (top, bottom)
    )
    return np.asarray(upper + (lower - upper) * down)
