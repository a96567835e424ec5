"""How much of a decal shows, by angle, depth and age. drawing/paint_decals.wgsl fades in the same way."""

import numpy as np

from trompe.decals.volumes import Volumes
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.render.items import Items

# A photograph is mostly of ground seen at a slant, so projectors fade late.
BOX_ANGLES, PROJECTOR_ANGLES = (65, 85), (86, 90)
# Keeps a fade of no width from dividing by zero, and lets one that ends at 180 degrees reach back faces.
LEAST_RAMP = 2.0**-9


def facing_ramps(items: Items, rows: Ints | slice) -> Floats:
    """(n, 2): the cosine at which each is gone, and how far above that it is whole."""
    given, throws = items["fade_angles"][rows], items["fov"][rows, None] > 0
    whole, gone = np.cos(
        np.radians(np.where(np.isnan(given), np.where(throws, PROJECTOR_ANGLES, BOX_ANGLES), given))
    ).T
    gone = np.minimum(gone, whole - 2 * LEAST_RAMP)
    return np.column_stack([gone, whole - gone - LEAST_RAMP])


def surface_fade(items: Items, rows: Ints, volumes: Volumes, points: Floats, normals: Floats) -> Floats:
    """(n,) from 0 to 1, for one point and unit normal inside each of the volumes of those rows."""
    throws = np.where(volumes.perspective[:, None], points - volumes.origins, volumes.axes[..., 2])
    gone, width = facing_ramps(items, rows).T
    facing = np.clip((-np.einsum("nk,nk->n", normals, normalize(throws)) - gone) / width, 0, 1)
    z = volumes.local(points)[:, 2]
    from_end = np.where(volumes.perspective, 1 - z, np.minimum(z, 1 - z))
    return np.asarray(facing * np.clip(from_end / np.maximum(items["fade_ends"][rows], 1e-6), 0, 1))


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
