"""How much of a decal shows, by angle, depth and age. drawing/paint_decals.wgsl fades in the same way."""

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.scene.items import Items

# A photograph shows much ground at a grazing angle, so projectors fade only near 90 degrees.
BOX_ANGLES, PROJECTOR_ANGLES = (65, 85), (86, 90)
# Keeps a fade of no width from dividing by zero, and lets one that ends at 180 degrees reach back faces.
MIN_RAMP = 2.0**-9
# A vertex's normal is trusted up to 45 degrees from its triangle's, and not at all from 60. Past that it
# comes from a bad export, or is bent to light a canopy, and does not say which way the surface faces.
TRUSTED_COSINE, STRAY_COSINE = 0.707, 0.5


def facing_normals(smooth: Floats, flat: Floats) -> Floats:
    """(n, 3, 3): the normals that the angle fade uses. It is `smooth` itself if all are trusted.

    smooth: (n, 3, 3) and flat: (n, 3), the unit normals of the corners and of the triangles.
    """
    cosines = np.einsum("nck,nk->nc", smooth, flat)
    if (cosines >= TRUSTED_COSINE).all():
        return smooth
    trust = np.interp(cosines, (STRAY_COSINE, TRUSTED_COSINE), (0, 1))[..., None]
    return normalize(smooth * trust + flat[:, None] * (1 - trust))


def facing_ramps(items: Items, rows: Ints | slice) -> Floats:
    """(n, 2): the cosine at which each decal has faded out, and the width of the fade in cosines."""
    given, is_projector = items["fade_angles"][rows], items["fov"][rows, None] > 0
    whole, gone = np.cos(
        np.radians(np.where(np.isnan(given), np.where(is_projector, PROJECTOR_ANGLES, BOX_ANGLES), given))
    ).T
    gone = np.minimum(gone, whole - 2 * MIN_RAMP)
    return np.column_stack([gone, whole - gone - MIN_RAMP])


def births(items: Items, rows: Ints | slice) -> Floats:
    """When each decal appears: minus infinity if it has always been there."""
    born = items["born"][rows]
    is_timed = np.isfinite(items["lifetime"][rows]) | (items["fade_in"][rows] > 0)
    return np.where(np.isnan(born), np.where(is_timed, 0, -np.inf), born)


def opacities_at(items: Items, rows: Ints | slice, time: float) -> Floats:
    """(n,) from 0 to 1: each one's opacity at that time."""
    ages = np.minimum(time - births(items, rows), 1e30)
    left, fade_in = items["lifetime"][rows] - ages, items["fade_in"][rows]
    rising = np.where(ages >= fade_in, 1, ages / np.maximum(fade_in, 1e-30))
    share = np.clip(np.minimum(rising, left / np.maximum(items["fade_out"][rows], 1e-30)), 0, 1)
    return np.asarray(share * items["opacity"][rows])
