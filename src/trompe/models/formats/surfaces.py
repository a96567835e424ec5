"""The materials of formats older than glTF, as metal-rough.

These formats don't say which side of a face shows or how alpha is meant. So both sides show, as in the
programs that write them, and a texture with holes is cut out.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from trompe.geometry.arrays import Bytes, Floats
from trompe.geometry.transforms import normalize
from trompe.models.images import resized
from trompe.models.material import AlphaMode, Material, Texture

Color = tuple[float, float, float]

WHITE: Color = (1, 1, 1)

# For faces with no colour at all. Pure white would lose its shading in the sun.
CLAY: Color = (0.6, 0.6, 0.6)

# A height map's range from black to white, as a share of its width. The formats leave it open.
BUMP_HEIGHT = 0.01


@dataclass(kw_only=True)
class Surface:
    """A material as such a file states it. Colours are linear.

    A map replaces its colour or factor rather than multiplying it: exporters leave a grey or black there.
    """

    name: str = ""
    color: Color = WHITE
    opacity: float = 1
    roughness: float = 1
    metallic: float = 0
    emissive: Color = (0, 0, 0)
    bump_strength: float = 1
    color_map: Texture | None = None
    opacity_map: Texture | None = None
    roughness_map: Texture | None = None
    metallic_map: Texture | None = None
    emissive_map: Texture | None = None
    bump_map: Texture | None = None

    def material(self) -> Material:
        texture = _with_alpha(self.color_map, self.opacity_map)
        # Exporters disagree on whether 0 is clear or solid, and nobody exports a thing to be invisible.
        opacity = self.opacity if 0 < self.opacity < 1 and self.opacity_map is None else 1
        alpha_mode: AlphaMode = "opaque"
        if opacity < 1:
            alpha_mode = "blend"
        elif texture and texture.pixels[..., 3].min() < 128 and texture.pixels[..., 3].any():
            alpha_mode = "mask" if texture.pixels[..., 3].max() >= 128 else "blend"
        red, green, blue = WHITE if self.color_map else map(_unit, self.color)
        return Material(
            name=self.name,
            base_color=(red, green, blue, opacity),
            base_color_texture=texture,
            metallic=1 if self.metallic_map else _unit(self.metallic),
            roughness=1 if self.roughness_map else _unit(self.roughness),
            metallic_roughness_texture=_packed(self.roughness_map, self.metallic_map),
            normal_texture=self.bump_map and _as_normal_map(self.bump_map),
            normal_scale=self.bump_strength,
            emissive=WHITE if self.emissive_map else tuple(np.fmax(self.emissive, 0.0).tolist()),
            emissive_texture=self.emissive_map,
            alpha_mode=alpha_mode,
            double_sided=True,
        )


def roughness_from_shininess(shininess: float, highest: float) -> float:
    """The inverse of what Blender's exporters write; `highest` is the format's mirror."""
    return 1 - math.sqrt(_unit(shininess / highest))


def flip_v(uvs: Floats) -> Floats:
    """(n, 2) with v running up the image, as in all these formats -> running down."""
    return np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])


def _unit(value: float) -> float:
    return min(1.0, max(0.0, value))


def _with_alpha(color: Texture | None, opacity: Texture | None) -> Texture | None:
    if opacity is None or (color and color.pixels is opacity.pixels):
        return color
    alpha = opacity.pixels[..., 3 if opacity.pixels[..., 3].min() < 255 else 1]
    rgb = color.pixels[..., :3] if color else np.full((1, 1, 3), 255, np.uint8)
    shape = max(alpha.shape, rgb.shape[:2])
    return replace(color or opacity, pixels=np.dstack([resized(rgb, shape), resized(alpha, shape)]))


def _packed(roughness: Texture | None, metallic: Texture | None) -> Texture | None:
    maps = {channel: texture for channel, texture in ((1, roughness), (2, metallic)) if texture}
    if not maps:
        return None
    pixels = np.full(max(texture.pixels.shape for texture in maps.values()), 255, np.uint8)
    for channel, texture in maps.items():
        pixels[..., channel] = resized(texture.pixels[..., channel], pixels.shape)
    return replace(next(iter(maps.values())), pixels=pixels)


def _as_normal_map(bump: Texture) -> Texture:
    """Exporters put normal maps and height maps in the same slot. Height maps are the grey ones."""
    red, _, blue, _ = bump.pixels[::4, ::4].mean(axis=(0, 1))
    return bump if blue - red > 32 else replace(bump, pixels=_normals_from_heights(bump.pixels[..., 1]))


def _normals_from_heights(levels: Bytes) -> Bytes:
    heights = levels * np.float32(BUMP_HEIGHT * levels.shape[1] / 255)
    down, right = ((np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) / 2 for axis in (0, 1))
    normals = normalize(np.dstack([-right, down, np.ones_like(heights)]))
    return np.dstack([np.rint(127.5 * normals + 127.5).astype(np.uint8), np.full_like(levels, 255)])
