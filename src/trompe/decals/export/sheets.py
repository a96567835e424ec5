"""One of a model's images while it is being painted."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from trompe.decals.export.coats import Coat
from trompe.decals.export.coverage import Coverage, mesh_in_texture
from trompe.decals.export.parts import Part
from trompe.decals.export.patch import Patch
from trompe.decals.export.slots import COLOR, GLOW, Slot
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.models.color import LINEAR_FROM_BYTE, to_srgb
from trompe.models.glb import Json
from trompe.models.images import encode_png, resized
from trompe.models.material import Texture

# The side of a texture for a material that has none.
NEW_SIDE = 2048


def texture_for(part: Part, slot: Slot, side: int | None) -> Texture:
    """A blank of the shape to paint, at least `side` long, laid as the part's own or its colours are."""
    material = part.mesh.material
    own: Texture | None = getattr(material, slot.field)
    model = own or material.base_color_texture
    shape = np.array(model.pixels.shape[:2] if model else [side or NEW_SIDE] * 2)
    shape = np.rint(shape * max((side or 0) / shape.max(), 1)).astype(int)
    blank = np.broadcast_to(np.array(slot.blank, np.uint8), (*shape, 4))
    return replace(model or Texture(blank), pixels=blank)


def sheet_key(part: Part, slot: Slot) -> tuple[object, ...]:
    """The same for parts that can share a painted image. Those with no colour texture get one each."""
    material = part.mesh.material
    if material.base_color_texture is None or part.is_glossy:
        return slot.name, part.place
    own: Texture | None = getattr(material, slot.field)
    image = ("own", id(own.pixels)) if own else ("blank", part.primitive.material)
    return slot.name, image, slot.factors(material), slot is COLOR and material.alpha_mode == "blend"


class Sheet:
    """parts: all that show the image with the same factors. glow: the brightest emission to be painted.

    factors: what the materials are to multiply the new pixels by.
    """

    def __init__(self, slot: Slot, parts: list[Part], side: int | None, glow: float) -> None:
        self.slot, self.parts = slot, parts
        self.textures = {part: texture_for(part, slot, side) for part in parts}
        material = parts[0].mesh.material
        self._is_blended = slot is COLOR and material.alpha_mode == "blend"
        old = np.array(slot.factors(material))
        self.factors: Floats = np.array(
            [*[max(glow, *old) if slot is GLOW else 1.0] * 3, 1 if self._is_blended else old[3]]
        )
        self._scales = np.append(self.factors[:3], 1)

        blank, own = self.textures[parts[0]].pixels, getattr(material, slot.field)
        pixels = resized(own.pixels, blank.shape) if own else blank
        self._own_alphas = pixels[..., 3].ravel()
        every_byte = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 4, axis=1)
        folded = self._encoded(
            self._decoded(every_byte) / self._scales * (*old[:3], old[3] if self._is_blended else 1)
        )
        self.pixels = np.dstack([folded[pixels[..., channel], channel] for channel in range(4)])
        self.coverage = Coverage(
            [(each, mesh_in_texture(part.mesh, each)) for part, each in self.textures.items()]
        )

    def lay(self, texels: Ints, coat: Coat) -> None:
        """On those texels, and on the unseen ones beside them, so that no seam shows where UVs are cut."""
        texels, sources = self.coverage.with_gutters(texels)
        pixels = self.pixels.reshape(-1, 4)
        values = self._decoded(pixels.take(texels, axis=0))
        added = coat.added.take(sources, axis=0)
        if self._is_blended:
            values[:, :3] *= values[:, 3:]
            # Paint is opaque on glass, but does not fill the holes of a texture.
            added *= self._own_alphas[texels, None] / 255
        values = values * coat.through.take(sources, axis=0) + added
        if self._is_blended:
            values[:, :3] /= np.maximum(values[:, 3:], 1e-6)
        touched = np.asarray(((coat.through < 1) | (coat.added != 0)).any(axis=1))[sources]
        touched &= (values[:, 3] > 0) | (not self._is_blended)
        pixels[texels[touched]] = self._encoded(values[touched])

    def store(self, patch: Patch) -> None:
        """Have the parts' materials show it."""
        slot, materials = self.slot, {_own_material(patch, part): part for part in self.parts}
        holders = [slot.holder(patch.document["materials"][index]) for index in materials]
        if slot.name in holders[0]:
            patch.repaint([holder[slot.name] for holder in holders], self.pixels)
        else:
            ((index, part),) = materials.items()
            holders[0][slot.name] = _new_slot(patch, patch.document["materials"][index], part, self.pixels)
        for index in materials:
            slot.set_factors(patch, patch.document["materials"][index], self.factors)

    def _decoded(self, texels: Bytes) -> Floats:
        values = texels / np.float32(255)
        if self.slot.is_srgb:
            values[:, :3] = LINEAR_FROM_BYTE[texels[:, :3]]
        return np.asarray(values * self._scales)

    def _encoded(self, values: Floats) -> Bytes:
        values = np.clip(values / self._scales, 0, 1).astype(np.float32)
        if self.slot.is_srgb:
            values[:, :3] = to_srgb(values[:, :3])
        return np.asarray(np.rint(values * 255), np.uint8)


def _own_material(patch: Patch, part: Part) -> int:
    """A material with no colour texture may serve meshes with other UVs or none, so the part gets a copy."""
    mesh, place = part.place
    primitive, original = patch.document["meshes"][mesh]["primitives"][place], part.primitive.material
    if part.mesh.material.base_color_texture is None and primitive.get("material") == original:
        copy = {} if original is None else deepcopy(patch.document["materials"][original])
        primitive["material"] = patch.add("materials", copy)
    return int(primitive["material"])


def _new_slot(patch: Patch, material: Json, part: Part, pixels: Bytes) -> Json:
    """Sampled as the material's colours are, if it has a texture for those."""
    texture: Json = {"source": patch.add_image(encode_png(pixels))}
    slot: Json = {"texCoord": int(part.drawn.uv_sets[0].removeprefix("TEXCOORD_"))}
    if colors := COLOR.holder(material).get(COLOR.name):
        slot, old = deepcopy(colors), patch.document["textures"][colors["index"]]
        texture |= {"sampler": old["sampler"]} if "sampler" in old else {}
    return slot | {"index": patch.add("textures", texture)}
