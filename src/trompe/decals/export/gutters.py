"""Spreading an image into the texels beside those that are seen, which filtering reads too."""

import numpy as np

from trompe.geometry.arrays import Bools, Bytes, Ints
from trompe.models.material import Texture
from trompe.models.texels import texel_indices

# Enough for four mip levels.
WIDTH = 16


def gutters(texture: Texture, seen: Bools) -> tuple[Ints, Ints]:
    """The texels within `WIDTH` of those that are (h, w) `seen`, and the nearest seen one to each."""
    width = seen.shape[1]
    padded = np.pad(seen, 1)
    inner = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    front = sources = np.flatnonzero(seen & ~inner)
    reached = seen.ravel().copy()
    found: list[tuple[Ints, Ints]] = []
    for _ in range(WIDTH):
        rows, columns = np.divmod(front, width)
        first = len(found)
        for right, down in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            beside = texel_indices(texture, columns + right, rows + down)
            is_new = ~reached[beside]
            reached[beside] = True
            found.append((beside[is_new], sources[is_new]))
        front, sources = map(np.concatenate, zip(*found[first:], strict=True))
    texels, sources = map(np.concatenate, zip(*found, strict=True))
    return texels, sources


def bled(pixels: Bytes) -> Bytes:
    """With the colours spread under the clear texels, so that no viewer draws a dark rim."""
    seen = pixels[..., 3] > 0
    if seen.all() or not seen.any():
        return pixels
    texels, sources = gutters(Texture(pixels, ("clamp", "clamp")), seen)
    spread = pixels.copy()
    spread[~seen, :3] = pixels[seen, :3].mean(axis=0)
    spread.reshape(-1, 4)[texels, :3] = pixels.reshape(-1, 4)[sources, :3]
    return spread
