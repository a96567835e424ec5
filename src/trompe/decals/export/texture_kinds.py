"""The four textures of a material that decals paint: how glTF stores each, and how a decal blends into it.

The blends match drawing/paint_decals.wgsl. Values are linear, and include the material's factors.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from trompe.decals.cutting.batch import DecalBatch, corner_weights
from trompe.decals.cutting.clipped_mesh import ClippedMesh
from trompe.decals.decals import Decals
from trompe.decals.export.patch import Patch
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.models.glb import Json
from trompe.models.material import Material, Texture
from trompe.models.triangles import interpolated, texture_uvs

WHITE, FLAT = (255, 255, 255, 255), (128, 128, 255, 255)
STRENGTH = "KHR_materials_emissive_strength"


class DecalSamples(NamedTuple):
    """One decal at some texels of `texture`.

    decal: its index in `batch`. points, labels: where on `clipped` each texel lies.
    colors: (n, 4), its picture there, tinted, faded and premultiplied. bumps: its normal map there.
    """

    batch: DecalBatch
    decal: int
    clipped: ClippedMesh
    texture: Texture
    points: Floats
    labels: Ints
    colors: Floats
    bumps: Callable[[], Floats]

    def option(self, name: str) -> Any:
        return self.batch.items[name][self.batch.rows[self.decal]]

    @property
    def corners(self) -> Ints:
        return self.clipped.mesh.indices[self.clipped.triangles[self.labels]]

    def at_texels(self, values: Floats) -> Floats:
        """Interpolate values that are given at the mesh's vertices."""
        return interpolated(values, self.corners, corner_weights(self.points))


class Blend(NamedTuple):
    """new = old * through + added. Both are (n, 4), or broadcast to that."""

    through: Floats
    added: Floats


def color_blend(samples: DecalSamples) -> Blend:
    """For values that are premultiplied if the material is blended. Otherwise alpha is left alone."""
    mesh, colors = samples.clipped.mesh, samples.colors * samples.option("paint")
    changes = np.array([1, 1, 1, mesh.material.alpha_mode == "blend"])
    tints = 1 if mesh.colors is None else np.maximum(samples.at_texels(mesh.colors), (1e-3, 1e-3, 1e-3, 1))
    return Blend(1 - colors[:, 3:] * changes, colors * changes / tints)


def metal_rough_blend(samples: DecalSamples) -> Blend:
    given = np.array([np.nan, samples.option("roughness"), samples.option("metalness"), np.nan])
    alphas = samples.colors[:, 3:] * ~np.isnan(given)
    return Blend(1 - alphas, alphas * np.nan_to_num(given))


def emissive_blend(samples: DecalSamples) -> Blend:
    paint, emission = (samples.option(name) * np.array([1, 1, 1, 0]) for name in ("paint", "emission"))
    return Blend(1 - samples.colors[:, 3:] * paint, samples.colors * emission)


def normal_blend(samples: DecalSamples) -> Blend:
    """Rotates the decal's normals from its own tangent space into that of the texture."""
    x, y, z = (2 * samples.bumps()[:, :3] - 1).T
    slopes = normalize(np.column_stack([x, y, z]) * (*[samples.option("bump")] * 2, 1))
    normals = normalize(samples.clipped.shading_normals(samples.points, samples.labels))
    right, up = (
        _along(normals, np.broadcast_to(axis, normals.shape))
        for axis in samples.batch.volumes.axes[samples.decal].T[:2]
    )
    tilts = right * slopes[:, :1] + up * slopes[:, 1:2]
    sides = np.where(samples.clipped.backs[samples.labels], -1, 1)[:, None]
    tangents, bitangents = _tangent_frames(samples, normals * sides)
    scale = (samples.clipped.mesh.material.normal_scale or 1) * sides
    rotated = np.column_stack([np.vecdot(tilts, tangents), np.vecdot(tilts, bitangents)]) / scale
    values = np.pad(normalize(np.hstack([rotated, slopes[:, 2:]])) / 2 + 0.5, [(0, 0), (0, 1)])
    alphas = samples.colors[:, 3:] * (1, 1, 1, 0)
    return Blend(1 - alphas, alphas * values)


def _tangent_frames(samples: DecalSamples, normals: Floats) -> tuple[Floats, Floats]:
    """Where the normal map's x and y point: as the mesh says, or else where u rises and v falls."""
    mesh = samples.clipped.mesh
    if mesh.tangents is not None:
        tangents = samples.at_texels(mesh.tangents)
        along = normalize(tangents[:, :3])
        return along, np.cross(normals, along) * tangents[:, 3:]
    uvs = texture_uvs(samples.texture, mesh.uvs[samples.texture.uv_set][samples.corners])
    edges = np.diff(mesh.positions[samples.corners], axis=1)
    u_gradients, v_gradients = (np.linalg.pinv(edges) @ np.diff(uvs, axis=1)).transpose(2, 0, 1)
    return _along(normals, u_gradients), _along(normals, -v_gradients)


def _along(normals: Floats, vectors: Floats) -> Floats:
    """`vectors` projected onto the surface, with unit length."""
    return normalize(vectors - normals * np.vecdot(normals, vectors)[:, None])


class TextureKind(NamedTuple):
    """field, name: in `Material`, and in glTF. blank: the texel that stands for no texture.
    factors: the four that multiply a material's texels. They are folded into a texture that is painted.
    """

    field: str
    name: str
    is_srgb: bool
    blank: tuple[int, ...]
    factors: Callable[[Material], tuple[float, ...]]
    blend: Callable[[DecalSamples], Blend]

    def holder(self, material: Json) -> Json:
        """The part of a glTF material that names this texture."""
        return material.setdefault("pbrMetallicRoughness", {}) if self in (COLOR, METAL_ROUGH) else material

    def set_factors(self, patch: Patch, material: Json, factors: Floats) -> None:
        holder = self.holder(material)
        if self is COLOR:
            holder["baseColorFactor"] = factors.tolist()
        elif self is METAL_ROUGH:
            holder["roughnessFactor"], holder["metallicFactor"] = factors[1:3].tolist()
        elif self is EMISSIVE:
            holder["emissiveFactor"] = [1, 1, 1]
            if factors[0] > 1 or STRENGTH in material.get("extensions", {}):
                material.setdefault("extensions", {})[STRENGTH] = {"emissiveStrength": float(factors[0])}
                patch.use_extension(STRENGTH)


COLOR = TextureKind(
    "base_color_texture", "baseColorTexture", True, WHITE, lambda of: of.base_color, color_blend
)
METAL_ROUGH = TextureKind(
    "metallic_roughness_texture",
    "metallicRoughnessTexture",
    False,
    WHITE,
    lambda of: (1, of.roughness, of.metallic, 1),
    metal_rough_blend,
)
EMISSIVE = TextureKind(
    "emissive_texture", "emissiveTexture", True, WHITE, lambda of: (*of.emissive, 1), emissive_blend
)
NORMALS = TextureKind("normal_texture", "normalTexture", False, FLAT, lambda of: (1, 1, 1, 1), normal_blend)


def kinds_changed(material: Material, decals: Decals, rows: Ints) -> list[TextureKind]:
    """The textures of `material` that any of these decals changes."""
    items = decals.items
    changes = {
        METAL_ROUGH: not np.isnan([items["roughness"][rows], items["metalness"][rows]]).all(),
        EMISSIVE: any(material.emissive) or items["emission"][rows].any(),
        NORMALS: decals.normal_maps is not None,
    }
    return [COLOR, *(kind for kind, is_changed in changes.items() if is_changed and not material.unlit)]
