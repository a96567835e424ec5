"""One of a model's images while it is being painted, and the reasons why a part may have none to paint."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from trompe.decals.cutting.clipped_mesh import ClippedMesh
from trompe.decals.export.coverage import (
    MAX_REPEATS,
    Coverage,
    in_texture,
    is_collapsed,
    mesh_in_texture,
    repeats,
)
from trompe.decals.export.patch import Part, Patch
from trompe.decals.export.texture_kinds import COLOR, EMISSIVE, Blend, TextureKind
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.geometry.rasterizing import signed_areas
from trompe.models.color import LINEAR_FROM_BYTE, to_srgb
from trompe.models.glb import Json
from trompe.models.images import encode_png, resized
from trompe.models.material import Texture

# The side of a texture for a material that has none.
NEW_SIDE = 2048
# UVs are tested for overlap on a texture of this side.
TRIAL_SIDE = 256


def texture_for(part: Part, kind: TextureKind, side: int | None) -> Texture:
    """A blank texture to paint, at least `side` long, mapped like the part's own or its colour texture."""
    material = part.mesh.material
    own: Texture | None = getattr(material, kind.field)
    template = own or material.base_color_texture
    shape = np.array(template.pixels.shape[:2] if template else [side or NEW_SIDE] * 2)
    shape = np.rint(shape * max((side or 0) / shape.max(), 1)).astype(int)
    blank = np.broadcast_to(np.array(kind.blank, np.uint8), (*shape, 4))
    return replace(template or Texture(blank), pixels=blank)


def image_key(part: Part, kind: TextureKind) -> tuple[object, ...]:
    """The same for parts that can share a painted image. Those with no colour texture get one each."""
    material = part.mesh.material
    if material.base_color_texture is None or part.is_glossy:
        return kind.name, part.indices
    own: Texture | None = getattr(material, kind.field)
    image = ("own", id(own.pixels)) if own else ("blank", part.primitive.material)
    return kind.name, image, kind.factors(material), kind is COLOR and material.alpha_mode == "blend"


class PaintedImage:
    """parts: all that show the image with the same factors. emission: the brightest emission to be painted.

    factors: what the materials are to multiply the new pixels by.
    """

    def __init__(self, kind: TextureKind, parts: list[Part], side: int | None, emission: float) -> None:
        self.kind, self.parts = kind, parts
        self.textures = {part: texture_for(part, kind, side) for part in parts}
        material = parts[0].mesh.material
        self._is_blended = kind is COLOR and material.alpha_mode == "blend"
        old = np.array(kind.factors(material))
        self.factors: Floats = np.array(
            [*[max(emission, *old) if kind is EMISSIVE else 1.0] * 3, 1 if self._is_blended else old[3]]
        )
        self._scales = np.append(self.factors[:3], 1)

        blank, own = self.textures[parts[0]].pixels, getattr(material, kind.field)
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

    def apply(self, texels: Ints, blend: Blend) -> None:
        """Blend into those texels and their gutters, so that no seam shows between UV islands."""
        texels, sources = self.coverage.with_gutters(texels)
        pixels = self.pixels.reshape(-1, 4)
        values = self._decoded(pixels.take(texels, axis=0))
        added = blend.added.take(sources, axis=0)
        if self._is_blended:
            values[:, :3] *= values[:, 3:]
            # Paint is opaque on glass, but does not fill the holes of a texture.
            added *= self._own_alphas[texels, None] / 255
        values = values * blend.through.take(sources, axis=0) + added
        if self._is_blended:
            values[:, :3] /= np.maximum(values[:, 3:], 1e-6)
        touched = np.asarray(((blend.through < 1) | (blend.added != 0)).any(axis=1))[sources]
        touched &= (values[:, 3] > 0) | (not self._is_blended)
        pixels[texels[touched]] = self._encoded(values[touched])

    def store(self, patch: Patch) -> None:
        """Put the image in the file, and point the parts' materials at it."""
        kind, materials = self.kind, {_own_material(patch, part): part for part in self.parts}
        holders = [kind.holder(patch.document["materials"][index]) for index in materials]
        if kind.name in holders[0]:
            patch.repaint([holder[kind.name] for holder in holders], self.pixels)
        else:
            ((index, part),) = materials.items()
            holders[0][kind.name] = _new_texture_info(
                patch, patch.document["materials"][index], part, self.pixels
            )
        for index in materials:
            kind.set_factors(patch, patch.document["materials"][index], self.factors)

    def _decoded(self, texels: Bytes) -> Floats:
        values = texels / np.float32(255)
        if self.kind.is_srgb:
            values[:, :3] = LINEAR_FROM_BYTE[texels[:, :3]]
        return np.asarray(values * self._scales)

    def _encoded(self, values: Floats) -> Bytes:
        values = np.clip(values / self._scales, 0, 1).astype(np.float32)
        if self.kind.is_srgb:
            values[:, :3] = to_srgb(values[:, :3])
        return np.asarray(np.rint(values * 255), np.uint8)


def _own_material(patch: Patch, part: Part) -> int:
    """A material with no colour texture may serve meshes with other UVs or none, so the part gets a copy."""
    mesh, index = part.indices
    primitive, original = patch.document["meshes"][mesh]["primitives"][index], part.primitive.material
    if part.mesh.material.base_color_texture is None and primitive.get("material") == original:
        copy = {} if original is None else deepcopy(patch.document["materials"][original])
        primitive["material"] = patch.add("materials", copy)
    return int(primitive["material"])


def _new_texture_info(patch: Patch, material: Json, part: Part, pixels: Bytes) -> Json:
    """Sampled as the material's colours are, if it has a texture for those."""
    texture: Json = {"source": patch.add_image(encode_png(pixels))}
    info: Json = {"texCoord": int(part.drawn.uv_sets[0].removeprefix("TEXCOORD_"))}
    if colors := COLOR.holder(material).get(COLOR.name):
        info, old = deepcopy(colors), patch.document["textures"][colors["index"]]
        texture |= {"sampler": old["sampler"]} if "sampler" in old else {}
    return info | {"index": patch.add("textures", texture)}


def obstacle(part: Part, batches: list[ClippedMesh], side: int | None) -> str | None:
    """Why a part cannot be painted, as words to follow its name; or None if it can."""
    texture = texture_for(part, COLOR, side)
    if part.is_glossy:
        return "has a specular-glossiness material"
    if not part.vertices.has(part.drawn.uv_sets[texture.uv_set]):
        return "has no UVs"
    triangles = np.concatenate([in_texture(clipped, texture)[1] for clipped in batches])
    in_picture = [clipped.polygons.points[clipped.polygons.fans()[0], :2] for clipped in batches]
    areas = np.abs(signed_areas(np.concatenate(in_picture)))
    if np.abs(signed_areas(triangles)).sum() < 1 or areas[is_collapsed(triangles)].sum() > areas.sum() / 2:
        return "has UVs that overlap in single texels, as on a palette"
    decal_count = sum(len(np.unique(clipped.decals)) for clipped in batches)
    if (times := repeats(texture, triangles)) > MAX_REPEATS * decal_count:
        return f"has UVs that overlap, repeating its texture {times:,.0f} times under the decal"
    if part.mesh.material.base_color_texture is None and _mostly_overlaps(part, texture, triangles):
        return "has no texture, and UVs that overlap"
    return None


def _mostly_overlaps(part: Part, texture: Texture, triangles: Floats) -> bool:
    """UVs that no texture uses are often left over from modelling."""
    triangles = triangles / texture.pixels.shape[1::-1] * TRIAL_SIDE
    texture = replace(texture, pixels=np.zeros((TRIAL_SIDE, TRIAL_SIDE, 4), np.uint8))
    coverage = Coverage([(texture, mesh_in_texture(part.mesh, texture))])
    covered = coverage.covered(texture, triangles)
    return bool(2 * coverage.is_shared[covered.texels].sum() > len(covered.texels))
