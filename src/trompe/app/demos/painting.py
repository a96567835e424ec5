"""The pictures and the grass that the demos share. Colours are sRGB, from 0 to 255."""

from functools import cache

import numpy as np

from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.models.material import Material, Texture
from trompe.models.painting import opaque, ramp, tileable_noise

TILE_METRES = 10.0
_TILE_TEXELS = 1024
_PATCH_TEXELS = 256

_GRASS_GREENS = ("#3f6e28", "#5c9032", "#7dab40", "#abc462")
_TUFTS = 26_000
_BLADES_PER_TUFT = 7
_BLADE_TEXELS = 9
# The petals' colour, the heart's, and how many drifts of the flower grow in a tile.
_FLOWERS = (("#f6f6ea", "#f0d040", 34), ("#f4d83c", "#e8b428", 26), ("#b4a4e4", "#dcd4f4", 9))
_FLOWERS_PER_DRIFT = 11


def white(alpha: Floats) -> Bytes:
    """(h, w) from 0 to 1, as the alpha of white pixels."""
    pixels = np.full((*alpha.shape, 4), 255, np.uint8)
    pixels[..., 3] = 255 * np.clip(alpha, 0, 1)
    return pixels


def normal_map(heights: Floats) -> Bytes:
    """For (h, w) heights, in texels."""
    down, across = np.gradient(heights)
    return opaque(127.5 * (normalize(np.stack([-across, down, np.ones_like(heights)], axis=-1)) + 1))


def radii_of(side: int) -> Floats:
    """(side, side): 0 in the middle of a picture, and 1 in the middle of each edge."""
    steps = np.linspace(-1, 1, side)
    return np.hypot(steps, steps[:, None])


def fractal_noise(rng: np.random.Generator, side: int, features: float) -> Floats:
    octaves = [tileable_noise(rng, side, (features * 2**step,) * 2) / 1.9**step for step in range(4)]
    return np.asarray(np.sum(octaves, axis=0))


def with_alpha(rgb: Floats, alpha: Floats) -> Bytes:
    pixels = opaque(rgb)
    pixels[..., 3] = np.rint(255 * alpha)
    return pixels


@cache
def meadow_material() -> Material:
    """Grass that tiles without a seam. A tile covers 10 m: divide x and z by `TILE_METRES` for the UVs."""
    rng = np.random.default_rng(0)
    color = ramp(_GRASS_GREENS, _grass_tones(rng))
    for petal, heart, drifts in _FLOWERS:
        spots = rng.uniform(0, _TILE_TEXELS, (drifts, 1, 2)) + rng.normal(
            0, 30, (drifts, _FLOWERS_PER_DRIFT, 2)
        )
        for offset in ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1)):
            color[_wrapped(spots + offset)] = ramp([petal], 0)
        color[_wrapped(spots)] = ramp([heart], 0)
    return Material(name="meadow", base_color_texture=Texture(opaque(color)))


def _grass_tones(rng: np.random.Generator) -> Floats:
    """(h, w) from dark to light: tufts of blades that pale towards their tips, in lush and dry patches."""
    tones = np.full((_TILE_TEXELS, _TILE_TEXELS), 0.3)
    shape = (_TUFTS, _BLADES_PER_TUFT)
    roots = rng.uniform(0, _TILE_TEXELS, (_TUFTS, 1, 2)) + rng.normal(0, 1.2, (*shape, 2))
    leans = rng.normal(0, 0.35, (_TUFTS, 1, 2)) + rng.normal(0, 0.45, (*shape, 2))
    blade_tones = rng.normal(0.3, 0.08, (_TUFTS, 1)) + rng.normal(0, 0.07, shape)
    for step in range(_BLADE_TEXELS):
        tones[_wrapped(roots + step * leans)] = blade_tones + 0.4 * step / _BLADE_TEXELS

    # The widest patches are faint, because they are what gives a repeating tile away from afar.
    patches = sum(
        strength * tileable_noise(rng, _PATCH_TEXELS, (count, count))
        for count, strength in ((5, 0.025), (16, 0.04), (50, 0.045))
    )
    zoom = _TILE_TEXELS // _PATCH_TEXELS
    return np.asarray(tones + np.kron(patches, np.ones((zoom, zoom))))


def _wrapped(points: Floats) -> tuple[Ints, Ints]:
    """The rows and columns of (..., 2) points, which carry on across the tile's edges."""
    texels = np.floor(points).astype(int) % _TILE_TEXELS
    return texels[..., 0], texels[..., 1]
