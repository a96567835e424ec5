"""The retired specular-glossiness material as metal-rough.

Metal-rough reflects diffuse = base (1 - F)(1 - m) and specular = F (1 - m) + base m, with F = 0.04.
Taking out the base leaves a quadratic in the metalness m, which is solved for the colours' brightness.
"""

from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Bytes, Floats
from trompe.models.color import LINEAR_FROM_BYTE, LUMINANCE, to_srgb
from trompe.models.images import resized
from trompe.models.material import Material, Texture

DIELECTRIC = 0.04

# Converting this many rows at once keeps the floats of an 8k texture to tens of megabytes.
ROWS_AT_ONCE = 64


def with_specular_glossiness(
    material: Material, factor: tuple[float, ...], texture: Texture | None
) -> Material:
    """`material`, whose base colour is so far the diffuse colour, with the rest folded in.

    factor, texture: specular colour in RGB and glossiness in alpha. Where the two textures are mapped
        alike, as they are in practice, each texel is converted.
    """
    diffuse = material.base_color_texture
    if texture is None or (
        diffuse and (diffuse.uv_set, diffuse.transform) != (texture.uv_set, texture.transform)
    ):
        specular = np.multiply(factor, _linear(texture.pixels[::8, ::8]).mean(axis=(0, 1)) if texture else 1)
        color, metallic = _solve(np.array(material.base_color[:3]), specular[:3])
        red, green, blue = color.tolist()
        return replace(
            material,
            base_color=(red, green, blue, material.base_color[3]),
            metallic=metallic.item(),
            roughness=1 - float(specular[3]),
            metallic_roughness_texture=None,
        )

    diffuse_pixels = diffuse.pixels if diffuse else np.full((1, 1, 4), 255, np.uint8)
    shape = max(diffuse_pixels.shape, texture.pixels.shape)
    colors, specular_pixels = resized(diffuse_pixels, shape).copy(), resized(texture.pixels, shape)
    finish = np.full(shape, 255, np.uint8)
    for top in range(0, shape[0], ROWS_AT_ONCE):
        rows = slice(top, top + ROWS_AT_ONCE)
        specular = _linear(specular_pixels[rows]) * np.array(factor, np.float32)
        tinted = LINEAR_FROM_BYTE[colors[rows, :, :3]] * np.array(material.base_color[:3], np.float32)
        color, metallic = _solve(tinted, specular[..., :3])
        colors[rows, :, :3] = np.rint(255 * to_srgb(color))
        finish[rows, :, 1] = np.rint(255 * (1 - specular[..., 3]))
        finish[rows, :, 2:3] = np.rint(255 * metallic)
    return replace(
        material,
        base_color=(1, 1, 1, material.base_color[3]),
        base_color_texture=replace(diffuse or texture, pixels=colors),
        metallic=1,
        roughness=1,
        metallic_roughness_texture=replace(texture, pixels=finish),
    )


def _linear(pixels: Bytes) -> Floats:
    return np.dstack([LINEAR_FROM_BYTE[pixels[..., :3]], pixels[..., 3] / np.float32(255)])


def _solve(diffuse: Floats, specular: Floats) -> tuple[Floats, Floats]:
    """Linear (..., 3) colours -> the (..., 3) base colour and (..., 1) metalness."""
    diffuse = diffuse * (1 - specular.max(axis=-1, keepdims=True)) / (1 - DIELECTRIC)
    matte, shine = (diffuse @ LUMINANCE)[..., None], (specular @ LUMINANCE)[..., None]
    b, c = matte + shine - 2 * DIELECTRIC, DIELECTRIC - shine
    root = (np.sqrt(np.maximum(b * b - 4 * DIELECTRIC * c, 0)) - b) / (2 * DIELECTRIC)
    metallic = np.where(shine > DIELECTRIC, np.clip(root, 0, 1), 0)
    # base (1 - m) + base m, each from the equation that holds it.
    color = diffuse + np.maximum(specular - DIELECTRIC * (1 - metallic), 0)
    return np.clip(color, 0, 1), metallic
