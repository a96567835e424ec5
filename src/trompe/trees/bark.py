"""Tileable bark: one height field gives both the colour and the normal map, so that they agree."""

from functools import cache

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.material import Material, Texture
from trompe.models.painting import opaque, ramp, tileable_noise
from trompe.trees.curves import unit

TILE_METRES = 0.9
_TILE_TEXELS = 256
_RELIEF_TEXELS = 3.0


@cache
def furrowed_bark() -> Material:
    """Long grey-brown ridges, as on an oak."""
    return _bark(plates=(15, 2.6), palette=("#453526", "#77614a", "#9c8568", "#b8a588"))


@cache
def scaly_bark() -> Material:
    """Short reddish plates, as on a spruce."""
    return _bark(plates=(16, 6), palette=("#402a1e", "#74503a", "#976e50", "#ad8f72"))


def _bark(plates: tuple[float, float], palette: tuple[str, ...]) -> Material:
    rng = np.random.default_rng(0)

    def noise(across: float, down: float) -> Floats:
        return tileable_noise(rng, _TILE_TEXELS, (across, down))

    # Smooth noise crosses zero along winding lines, which make the furrows.
    ridges = np.tanh(1.5 * np.abs(noise(*plates) + 0.2 * noise(40, 22)))
    height = 0.72 * ridges + 0.06 * noise(70, 30) + 0.06 * noise(9, 14)
    color = ramp(palette, height + 0.06 * noise(3, 3) + 0.05)
    lichen = np.clip(noise(4, 3) + 0.5 * noise(40, 40) - 0.7, 0, 1) * ridges
    color += 0.45 * lichen[..., None] * (np.array([140, 152, 100]) - color)
    return Material(
        name="bark",
        base_color_texture=Texture(opaque(color)),
        normal_texture=Texture(opaque(127.5 * (_normals(height * _RELIEF_TEXELS) + 1))),
    )


def _normals(height: Floats) -> Floats:
    """(h, w, 3) in glTF's tangent space, where +Y points up the image."""
    down, across = ((np.roll(height, -1, axis) - np.roll(height, 1, axis)) / 2 for axis in (0, 1))
    return unit(np.stack([-across, down, np.ones_like(height)], axis=-1))
