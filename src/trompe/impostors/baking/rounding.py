"""Rounding away the low bits of busy texels, which fill a file and cannot be seen.

Where a map jumps from texel to texel, as on foliage, rounding errors are far smaller than the jumps and
cancel in the mips. Flat and smooth parts would show them as bands or a cast, so those are kept exact.
"""

from collections.abc import Mapping

import numpy as np

from trompe.geometry.arrays import Bools, Bytes

# For each channel of a map: the step that it is rounded to, and the jump from a neighbour that hides that.
STEPS = {
    "albedo": (5, 5, 5, 1),
    "normal": (15, 15, 15, 3),
    "material": (15, 5, 15, 5),
    "emission": (4, 4, 4, 1),
}
JUMPS = {"albedo": 4, "normal": 20, "material": 8, "emission": 3}


def round_busy_texels(maps: Mapping[str, Bytes], steps: Mapping[str, tuple[int, ...]] = STEPS) -> None:
    """In place. A tree's file shrinks by a third."""
    for name, atlas in maps.items():
        _round(atlas, steps[name], JUMPS[name])


def _round(atlas: Bytes, steps: tuple[int, ...], jump: int) -> None:
    busy = np.zeros(atlas.shape[:2], bool)
    busy[:, 1:] = _differ(atlas[:, 1:], atlas[:, :-1], jump)
    busy[1:] |= _differ(atlas[1:], atlas[:-1], jump)
    texels, places = atlas.view(np.uint32).reshape(-1), np.flatnonzero(busy)
    chosen = texels[places].view(np.uint8).reshape(-1, 4)
    for channel, step in enumerate(steps):
        # Ties go to even multiples, so that nothing drifts up.
        table = np.minimum(np.rint(np.arange(256) / step) * step, 255).astype(np.uint8)
        chosen[:, channel] = table.take(chosen[:, channel])
    texels[places] = chosen.view(np.uint32)[:, 0]


def _differ(first: Bytes, second: Bytes, jump: int) -> Bools:
    """(h, w): whether any channel differs by `jump` or more."""
    gaps = np.maximum(first, second) - np.minimum(first, second)
    return (gaps >= jump).view(np.uint32)[..., 0].astype(bool)
