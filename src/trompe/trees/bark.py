"""Tileable bark: one height field gives both the colour and the normal map, so that they agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.material import Material, Texture
from trompe.models.painting import opaque, ramp, tileable_noise, tileable_normals

TILE_METRES = 0.9
_TILE_TEXELS = 256
_RELIEF_TEXELS = 3.0

Tint = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Bark:
    """palette: from the furrows to the ridges. plates: how many a tile has, across and down.

    scars: the share of smooth bark that dark marks cover; None for furrowed bark.
    foot, twig: linear tints of the trunk's lowest part, and of the thinnest wood.
    foot_share: how far up the trunk the first fades out.
    """

    palette: tuple[str, ...]
    plates: tuple[float, float]
    scars: float | None = None
    foot: Tint = (0.8, 0.85, 0.75)
    foot_share: float = 0.1
    twig: Tint = (0.8, 0.8, 0.8)

    @cached_property
    def material(self) -> Material:
        rng = np.random.default_rng(0)

        def noise(across: float, down: float) -> Floats:
            return tileable_noise(rng, _TILE_TEXELS, (across, down))

        if self.scars is None:
            # Smooth noise crosses zero along winding lines, which make the furrows.
            ridges = np.tanh(1.5 * np.abs(noise(*self.plates) + 0.2 * noise(40, 22)))
        else:
            marks = noise(*self.plates) + 0.9 * noise(3, 4) + 0.3 * noise(40, 60)
            ridges = np.clip(2.5 * (np.quantile(marks, 1 - self.scars) - marks) + 0.7, 0, 1.15)
        height = 0.72 * ridges + 0.06 * noise(70, 30) + 0.06 * noise(9, 14)
        color = ramp(self.palette, height + 0.06 * noise(3, 3) + 0.05)
        lichen = np.clip(noise(4, 3) + 0.5 * noise(40, 40) - 0.7, 0, 1) * ridges
        color += 0.3 * lichen[..., None] * (np.array([140, 152, 110]) - color)
        return Material(
            name="bark",
            base_color_texture=Texture(opaque(color)),
            normal_texture=Texture(opaque(127.5 * (tileable_normals(height * _RELIEF_TEXELS) + 1))),
        )

    def tints(self, shares: Floats, radii: Floats) -> Floats:
        """(k, 3) for wood at those shares of the tree's height, and with those radii in metres."""
        old = np.clip(2 - 2 * shares / self.foot_share, 0, 1)[:, None]
        thin = np.clip((0.04 - radii) / 0.025, 0, 1)[:, None]
        return np.asarray((1 + old * np.subtract(self.foot, 1)) * (1 + thin * np.subtract(self.twig, 1)))


OAK = Bark(palette=("#40352a", "#70614f", "#94856f", "#b0a48e"), plates=(15, 2.6))
SPRUCE = Bark(palette=("#40302a", "#6c5446", "#8a705e", "#a08c7a"), plates=(20, 9))
PINE = Bark(
    palette=("#6a4630", "#b07448", "#d0925c", "#dcb080"),
    plates=(13, 4),
    foot=(0.36, 0.56, 0.95),
    foot_share=0.6,
    twig=(0.4, 0.5, 0.7),
)
BIRCH = Bark(
    palette=("#26221e", "#6e675c", "#dcd8cc", "#f6f4ec"),
    plates=(5, 34),
    scars=0.13,
    foot=(0.3, 0.28, 0.24),
    foot_share=0.07,
    twig=(0.14, 0.085, 0.07),
)
HAZEL = Bark(palette=("#4c4034", "#756450", "#8e7c66"), plates=(12, 40), scars=0.08)
