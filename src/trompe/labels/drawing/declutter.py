"""Leaving out labels that would overlap more important ones."""

import numpy as np

from trompe.geometry.arrays import Bools, Floats

BATCH = 256
# Where a box is probed, as shares of its width and height.
_PROBES = np.array([(x, y) for x in (0, 1 / 3, 2 / 3, 1) for y in (0, 1)]).T[..., None]


def declutter(boxes: Floats, size: tuple[int, int]) -> Bools:
    """Which boxes stay, if each in turn does unless it shares a pixel of the picture with one that has.

    boxes: (4, n), left, top, right and bottom.

    Most of a crowd is ruled out a batch at a time, by a few probes each. Only the rest are tested in full.
    """
    limits = np.array([*size, *size])[:, None]
    pixels = np.concatenate([np.floor(boxes[:2]), np.ceil(boxes[2:])]).clip(0, limits).astype(np.int64)
    # Those outside the picture are in nobody's way.
    stays: Bools = (pixels[0] >= pixels[2]) | (pixels[1] >= pixels[3])
    taken = np.zeros(size[::-1], bool)
    inside = np.flatnonzero(~stays)
    for start in range(0, len(inside), BATCH):
        batch = inside[start : start + BATCH]
        low, high = pixels[:2, None, batch], pixels[2:, None, batch]
        x, y = low + (_PROBES * (high - low - 1)).astype(np.int64)
        batch = batch[~taken[y, x].any(axis=0)]
        for index, (left, top, right, bottom) in zip(batch, pixels[:, batch].T.tolist(), strict=True):
            if not (area := taken[top:bottom, left:right]).any():
                area[:] = stays[index] = True
    return stays
