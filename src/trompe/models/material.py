"""glTF's metal-rough material, which every reader converts to. Factors are linear."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trompe.geometry.arrays import Bytes
from trompe.models.images import load_image

Wrap = Literal["repeat", "clamp", "mirror"]
AlphaMode = Literal["opaque", "mask", "blend"]
UvTransform = tuple[tuple[float, float, float], tuple[float, float, float]]


@dataclass(frozen=True, eq=False)
class Texture:
    """An image and how a mesh samples it. Textures that share `pixels` share GPU memory.

    pixels: (h, w, 4) uint8 with straight alpha. Row 0 is the top, at v = 0. Any other image is converted.
    uv_set: which of the mesh's `uvs` to use, 0 or 1.
    transform: the two rows of the matrix applied to (u, v, 1).
    nearest: magnify as blocks, for pixel art and palettes.
    """

    pixels: Bytes
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    nearest: bool = False
    uv_set: int = 0
    transform: UvTransform = ((1, 0, 0), (0, 1, 0))

    def __post_init__(self) -> None:
        pixels = self.pixels
        is_rgba = isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8 and pixels.shape[2:] == (4,)
        if not (is_rgba and pixels.size):
            object.__setattr__(self, "pixels", load_image(pixels, "pixels"))

    def samples_like(self, other: Texture) -> bool:
        """Whether the two show the same texels at every point of a mesh."""
        mine, theirs = ((each.wrap, each.nearest, each.uv_set) for each in (self, other))
        return (
            self.pixels is other.pixels and mine == theirs and np.array_equal(self.transform, other.transform)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Material:
    """Each texture multiplies its factor.

    The base colour and emissive textures are sRGB. Roughness is the green and metalness the blue of
    `metallic_roughness_texture`; occlusion is the red of its own.

    diffuse_transmission: the share of the diffuse light that leaves by the other side, as through a leaf.
        Its texture's alpha multiplies it.
    diffuse_transmission_color: of that light; its texture is sRGB. With neither, it is the base colour.
    """

    name: str = ""
    base_color: tuple[float, float, float, float] = (1, 1, 1, 1)
    base_color_texture: Texture | None = None
    metallic: float = 0.0
    roughness: float = 1.0
    metallic_roughness_texture: Texture | None = None
    normal_texture: Texture | None = None
    normal_scale: float = 1.0
    occlusion_texture: Texture | None = None
    occlusion_strength: float = 1.0
    emissive: tuple[float, float, float] = (0, 0, 0)
    emissive_texture: Texture | None = None
    alpha_mode: AlphaMode = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    diffuse_transmission: float = 0.0
    diffuse_transmission_texture: Texture | None = None
    diffuse_transmission_color: tuple[float, float, float] | None = None
    diffuse_transmission_color_texture: Texture | None = None

    @property
    def is_translucent(self) -> bool:
        return self.diffuse_transmission > 0 and not self.unlit

    @property
    def transmits_base_color(self) -> bool:
        return self.diffuse_transmission_color is None and self.diffuse_transmission_color_texture is None

    @property
    def textures(self) -> list[Texture]:
        """Those that it has."""
        return [value for value in vars(self).values() if isinstance(value, Texture)]
