"""The textures of a material that decals paint, and how each is found and stored in glTF."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.export.coats import Coat, Stroke, bump_coat, color_coat, finish_coat, glow_coat
from trompe.decals.export.patch import Patch
from trompe.geometry.arrays import Floats, Ints
from trompe.models.glb import Json
from trompe.models.material import Material

WHITE, FLAT = (255, 255, 255, 255), (128, 128, 255, 255)
STRENGTH = "KHR_materials_emissive_strength"


class Slot(NamedTuple):
    """field, name: in `Material`, and in glTF. blank: the texel that stands for no texture.
    factors: the four that multiply a material's texels. They are folded into a texture that is painted.
    """

    field: str
    name: str
    is_srgb: bool
    blank: tuple[int, ...]
    factors: Callable[[Material], tuple[float, ...]]
    coat: Callable[[Stroke], Coat]

    def holder(self, material: Json) -> Json:
        """The part of a glTF material that has this slot."""
        return material.setdefault("pbrMetallicRoughness", {}) if self in (COLOR, FINISH) else material

    def set_factors(self, patch: Patch, material: Json, factors: Floats) -> None:
        holder = self.holder(material)
        if self is COLOR:
            holder["baseColorFactor"] = factors.tolist()
        elif self is FINISH:
            holder["roughnessFactor"], holder["metallicFactor"] = factors[1:3].tolist()
        elif self is GLOW:
            holder["emissiveFactor"] = [1, 1, 1]
            if factors[0] > 1 or STRENGTH in material.get("extensions", {}):
                material.setdefault("extensions", {})[STRENGTH] = {"emissiveStrength": float(factors[0])}
                patch.use_extension(STRENGTH)


COLOR = Slot("base_color_texture", "baseColorTexture", True, WHITE, lambda of: of.base_color, color_coat)
FINISH = Slot(
    "metallic_roughness_texture",
    "metallicRoughnessTexture",
    False,
    WHITE,
    lambda of: (1, of.roughness, of.metallic, 1),
    finish_coat,
)
GLOW = Slot("emissive_texture", "emissiveTexture", True, WHITE, lambda of: (*of.emissive, 1), glow_coat)
BUMPS = Slot("normal_texture", "normalTexture", False, FLAT, lambda of: (1, 1, 1, 1), bump_coat)


def slots_changed(material: Material, decals: Decals, rows: Ints) -> list[Slot]:
    """Those of `material` that any of these decals has something to put in."""
    items = decals.items
    changes = {
        FINISH: not np.isnan([items["roughness"][rows], items["metalness"][rows]]).all(),
        GLOW: any(material.emissive) or items["emission"][rows].any(),
        BUMPS: decals.normal_maps is not None,
    }
    return [COLOR, *(slot for slot, is_changed in changes.items() if is_changed and not material.unlit)]
