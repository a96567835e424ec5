"""How much of a decal shows, by angle, depth and age. drawing/paint_decals.wgsl fades in the same way."""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.scene.items import Items

# A photograph is mostly of ground seen at a slant, so projectors fade late.
BOX_ANGLES, PROJECTOR_ANGLES = (65, 85), (86, 90)
# Keeps a fade of no width from dividing by zero, and lets one that ends at 180 degrees reach back faces.
LEAST_RAMP = 2.0**-9
# A vertex's normal is trusted up to 45 degrees from its triangle's, and not at all from 60. Past that it is a
# bad export's, or is bent to light a canopy, and says nothing of which way the surface faces.
TRUSTED_COSINE, STRAY_COSINE = 0.707, 0.5


def facing_normals(smooth: Floats, flat: Floats) -> Floats:
    """(n, 3, 3): what paint fades by, at the corners of triangles. It is `smooth` itself if none strays.

    smooth: (n, 3, 3) and flat: (n, 3), the unit normals of the corners and of the triangles.
    """
    cosines = np.einsum("nck,nk->nc", smooth, flat)
    if (cosines >= TRUSTED_COSINE).all():
        return smooth
    trust = np.interp(cosines, (STRAY_COSINE, TRUSTED_COSINE), (0, 1))[..., None]
    return normalize(smooth * trust + flat[:, None] * (1 - trust))


def facing_ramps(items: Items, rows: Ints | slice) -> Floats:
    """(n, 2): the cosine at which each is gone, and how far above that it is whole."""
    given, throws = items["fade_angles"][rows], items["fov"][rows, None] > 0
    whole, gone = np.cos(
        np.radians(np.where(np.isnan(given), np.where(throws, PROJECTOR_ANGLES, BOX_ANGLES), given))
    ).T
    gone = np.minimum(gone, whole - 2 * LEAST_RAMP)
    return np.column_stack([gone, whole - gone - LEAST_RAMP])


def fade(ramps: Floats, ends: Floats, perspective: Bools, cosines: Floats, depths: Floats) -> Floats:
    """(n,) from 0 to 1, for points inside decals' volumes. Each argument has a row for each point.

    ramps, ends: its decal's `facing_ramps` and `fade_ends`.
    cosines: of its angle from face on. depths: its z in the decal's space.
    """
    facing = np.clip((cosines - ramps[:, 0]) / ramps[:, 1], 0, 1)
    from_end = np.where(perspective, 1 - depths, np.minimum(depths, 1 - depths))
    return np.asarray(facing * np.clip(from_end / np.maximum(ends, 1e-6), 0, 1))


def births(items: Items, rows: Ints | slice) -> Floats:
    """Minus infinity for one that has always been there."""
    born = items["born"][rows]
    is_timed = np.isfinite(items["lifetime"][rows]) | (items["fade_in"][rows] > 0)
    return np.where(np.isnan(born), np.where(is_timed, 0, -np.inf), born)


def presence(items: Items, rows: Ints | slice, time: float) -> Floats:
    """(n,) from 0 to 1: each one's opacity at that time."""
    ages = np.minimum(time - births(items, rows), 1e30)
    left, fade_in = items["lifetime"][rows] - ages, items["fade_in"][rows]
    rising = np.where(ages >= fade_in, 1, ages / np.maximum(fade_in, 1e-30))
    share = np.clip(np.minimum(rising, left / np.maximum(items["fade_out"][rows], 1e-30)), 0, 1)
    return np.asarray(share * items["opacity"][rows])
