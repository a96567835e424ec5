"""Readying a model's cut-outs for three.js, whose mips mix in the colour of transparent texels.

That colour is often black, which would make the real trees darker than their impostors.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from trompe.geometry.arrays import Bytes
from trompe.models.material import Material
from trompe.models.model import Model

# The sides of the blocks that are tried in turn, each for the texels that the last left without a colour.
BLOCKS = (4, 16, 64, 256, 1024)


def padded(model: Model) -> Model:
    """The same model, with the transparent texels of its base colours given the colour around them."""

    @cache
    def padded_material(material: Material) -> Material:
        if (texture := material.base_color_texture) is None or material.alpha_mode == "opaque":
            return material
        return replace(material, base_color_texture=replace(texture, pixels=_filled(texture.pixels)))

    return replace(
        model, meshes=tuple(replace(mesh, material=padded_material(mesh.material)) for mesh in model.meshes)
    )


def _filled(pixels: Bytes) -> Bytes:
    filled, image = pixels.copy(), Image.fromarray(pixels)
    y, x = np.nonzero(pixels[..., 3] == 0)
    for block in BLOCKS:
        means = np.asarray(image.reduce(block))[y // block, x // block]  # Pillow weighs them by alpha.
        filled[y, x, :3] = means[:, :3]
        # A faint mean is too coarsely rounded to trust.
        is_faint = means[:, 3] < 16
        y, x = y[is_faint], x[is_faint]
    return filled
