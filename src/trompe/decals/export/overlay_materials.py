"""Materials for decals' triangles: the picture, with the finish of the surface that it lies on."""

from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.export.gutters import bled
from trompe.decals.export.parts import Part
from trompe.decals.export.patch import Patch
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.models.material import Material, Texture, Wrap

# A clear border is this share of the picture, which keeps it clear for five mip levels.
BORDER = 1 / 32
CLAMP: tuple[Wrap, Wrap] = ("clamp", "clamp")
# The textures that show through a decal: their names in `Material`, and in glTF.
INHERITED = {
    "normal_texture": "normalTexture",
    "metallic_roughness_texture": "metallicRoughnessTexture",
    "occlusion_texture": "occlusionTexture",
}


class Look(NamedTuple):
    """What decals must share to share a material. A roughness or metalness below 0 is the surface's own."""

    image: float
    roughness: float
    metalness: float
    bump: float
    red_glow: float
    green_glow: float
    blue_glow: float


class OverlayMaterials:
    def __init__(self, patch: Patch, decals: Decals) -> None:
        self._patch, self._decals = patch, decals
        self._indices: dict[tuple[int | None, bool, Look], int] = {}
        self._textures = cache(self._new_textures)

    def looks(self, rows: Ints) -> Floats:
        """(n, 7), each a `Look`."""
        items = self._decals.items
        # Blending dims the glow by `paint` too, which the live picture does not.
        glows = items["color"][rows] * (items["emission"][rows] / items["paint"][rows])[:, None]
        columns = [items[name][rows] for name in ("image_index", "roughness", "metalness", "bump")]
        return np.asarray(np.nan_to_num(np.column_stack([*columns, glows]), nan=-1))

    def uvs(self, part: Part, rows: Ints, uvs: Floats) -> Floats:
        """Places in the decals' pictures, as places in the textures that `part` gets."""
        sizes = np.array([image.shape[1::-1] for image in self._decals.images])[
            self._decals.items["image_index"][rows]
        ]
        borders = _borders(sizes) * _is_bordered(part)
        return np.asarray((uvs * sizes + borders) / (sizes + 2 * borders))

    def uv_set(self, part: Part) -> str | None:
        """The attribute that the textures which show through are laid by."""
        textures = self._inherited(part).values()
        name = next((part.drawn.uv_sets[texture.uv_set] for texture in textures), None)
        return name if name and part.vertices.has(name) else None

    def index(self, part: Part, look: Look) -> int:
        key = part.primitive.material, _is_bordered(part), look
        if key not in self._indices:
            self._indices[key] = self._add(part, look)
        return self._indices[key]

    def _add(self, part: Part, look: Look) -> int:
        surface, inherited = part.mesh.material, self._inherited(part) if self.uv_set(part) else {}
        picture, bumps = self._textures(int(look.image), _is_bordered(part))
        if bumps:
            inherited.pop("normal_texture", None)
        if max(look.roughness, look.metalness) >= 0:
            inherited.pop("metallic_roughness_texture", None)
        roughness, metalness = surface.roughness, surface.metallic
        if (finish := surface.metallic_roughness_texture) and "metallic_roughness_texture" not in inherited:
            roughness, metalness = finish.pixels[..., 1:3].mean(axis=(0, 1)) / 255 * (roughness, metalness)
        material = Material(
            name=f"decal {int(look.image)}" + (f" on {surface.name}" if surface.name else ""),
            base_color_texture=picture,
            roughness=roughness if look.roughness < 0 else look.roughness,
            metallic=metalness if look.metalness < 0 else look.metalness,
            normal_texture=bumps,
            normal_scale=look.bump,
            emissive=look[4:],
            emissive_texture=picture if any(look[4:]) else None,
            alpha_mode="blend",
            unlit=surface.unlit,
        )
        index = self._patch.add_material(material)
        for name in inherited:
            self._hand_on(part, INHERITED[name], index)
        return index

    def _inherited(self, part: Part) -> dict[str, Texture]:
        """Those on one set of UVs, since many viewers take only two and the picture needs one."""
        surface = part.mesh.material
        if part.is_glossy:
            surface = replace(surface, metallic_roughness_texture=None)
        textures = {name: texture for name in INHERITED if (texture := getattr(surface, name))}
        first = next(iter(textures.values()), None)
        return {
            name: texture for name, texture in textures.items() if first and texture.uv_set == first.uv_set
        }

    def _hand_on(self, part: Part, slot: str, index: int) -> None:
        materials = self._patch.document["materials"]
        source, target = materials[part.primitive.material], materials[index]
        if slot == "metallicRoughnessTexture":
            source, target = source["pbrMetallicRoughness"], target["pbrMetallicRoughness"]
        target[slot] = deepcopy(source[slot]) | {"texCoord": 1}
        target[slot].get("extensions", {}).get("KHR_texture_transform", {}).pop("texCoord", None)

    def _new_textures(self, image: int, bordered: bool) -> tuple[Texture, Texture | None]:
        picture, maps = self._decals.images[image], self._decals.normal_maps
        size = np.array(picture.shape[1::-1])

        def framed(pixels: Bytes) -> Bytes:
            if not bordered:
                return pixels
            x, y = np.rint(_borders(size) * pixels.shape[1::-1] / size).astype(int)
            frame = np.pad(pixels, [(y, y), (x, x), (0, 0)], "edge")
            frame[..., 3] = np.pad(pixels[..., 3], [(y, y), (x, x)])
            return frame

        return Texture(framed(bled(picture)), CLAMP), Texture(framed(maps[image]), CLAMP) if maps else None


def _is_bordered(part: Part) -> bool:
    return part.drawn.joints is not None


def _borders(sizes: Ints) -> Ints:
    return np.asarray(np.ceil(sizes * BORDER), np.int64)
