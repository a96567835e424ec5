"""Adding decals to a glTF as triangles.

They become further primitives of the mesh that they lie on. Whatever moves, skins or morphs that mesh does
the same to them, so no node or animation need change. Their material shows the picture, with the roughness,
metalness and normal map of the surface under it.
"""

from collections import Counter
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from trompe.decals.decals import Decals
from trompe.decals.export.coverage import dilated
from trompe.decals.export.overlay_vertices import Attributes, Corners, surface_attributes, winding
from trompe.decals.export.patch import Part, Patch
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.models.glb import ARRAY_BUFFER, Json
from trompe.models.gltf.nodes import instance_matrices
from trompe.models.material import Material, Texture, Wrap

# In the extras of each such primitive: how far it lies above the surface.
LIFT = "trompe_decal_lift"

# The transparent border is this share of the picture, which keeps it transparent for five mip levels.
BORDER = 1 / 32
CLAMP: tuple[Wrap, Wrap] = ("clamp", "clamp")
# The textures that show through a decal: their names in `Material`, and in glTF.
INHERITED = {
    "normal_texture": "normalTexture",
    "metallic_roughness_texture": "metallicRoughnessTexture",
    "occlusion_texture": "occlusionTexture",
}


def lift_of(patch: Patch, part: Part) -> float | None:
    """None, unless the part is decals that were put on the model earlier."""
    mesh, index = part.indices
    extras = patch.document["meshes"][mesh]["primitives"][index].get("extras")
    lift = extras.get(LIFT) if isinstance(extras, dict) else None
    return lift if isinstance(lift, int | float) and lift >= 0 else None


class OverlayMeshes:
    """opacities: for each of the decals' rows."""

    def __init__(self, patch: Patch, decals: Decals, opacities: Floats) -> None:
        self._patch, self._decals, self._materials = patch, decals, OverlayMaterials(patch, decals)
        self._colors = np.column_stack([decals.items["color"], opacities * decals.items["paint"]])
        self._users = Counter(node.mesh for node in patch.buffers.document.nodes)
        self._meshes: dict[tuple[int, int], Json] = {}

    def add(self, part: Part, corners: Corners) -> None:
        copies = part.copies_of(corners.triangles[::3])
        order = np.lexsort((corners.ranks[::3], copies))
        for triangles in np.split(order, np.flatnonzero(np.diff(copies[order])) + 1):
            mesh = self._own_mesh(*part.copies[copies[triangles[0]]])
            mesh["primitives"] += self._primitives(part, corners.take(triangles))

    def _primitives(self, part: Part, corners: Corners) -> list[Json]:
        """One for each run of decals that share a material.

        They share their vertices. Viewers that sort blended things by their bounds then find a tie, and keep
        the order.
        """
        materials, bumpy = self._materials, self._decals.normal_maps is not None
        own, *targets = surface_attributes(part, corners, materials.uv_set(part), bumpy=bumpy)
        own["TEXCOORD_0"] = materials.uvs(part, corners.rows, corners.uvs)
        colors = self._colors[corners.rows]
        colors[:, 3] *= corners.fades
        if (colors < 1).any():
            own["COLOR_0"] = colors

        kept, numbers = _welded([own, *targets])
        attributes, *morphs = (
            {name: self._patch.add_accessor(values[kept], ARRAY_BUFFER) for name, values in each.items()}
            for each in (own, *targets)
        )
        lift = float(np.vecdot(corners.lifts, corners.normals).max(initial=0))
        keys = materials.keys(corners.rows[::3])
        starts = np.flatnonzero(np.diff(keys, axis=0, prepend=np.nan).any(axis=1))
        return [
            {
                "attributes": attributes,
                "indices": self._patch.add_indices(indices, len(kept)),
                "material": materials.index(part, MaterialKey(*key)),
                "extras": {LIFT: lift},
                **({"targets": morphs} if morphs else {}),
            }
            for key, indices in zip(
                keys[starts].tolist(), np.split(numbers[winding(part, corners)], starts[1:]), strict=True
            )
        ]

    def _own_mesh(self, node: int, instance: int) -> Json:
        """A mesh that shows only where that node's instance does."""
        if (node, instance) in self._meshes:
            return self._meshes[node, instance]
        patch, spec = self._patch, self._patch.buffers.document.nodes[node]
        parent: Json = patch.document["nodes"][node]
        mesh: Json = patch.document["meshes"][spec.mesh]
        if spec.extensions.instancing:
            weights = parent.get("weights", mesh.get("weights"))
            mesh = {"primitives": [], **({"weights": weights} if weights else {})}
            child = {"name": "decals", "mesh": patch.add("meshes", mesh)}
            matrix = instance_matrices(spec, patch.buffers)[instance]
            child |= {} if np.array_equal(matrix, np.eye(4)) else {"matrix": matrix.T.ravel().tolist()}
            parent.setdefault("children", []).append(patch.add("nodes", child))
        elif self._users[spec.mesh] > 1:
            # Only its JSON is copied; the vertices are still shared.
            self._users[spec.mesh] -= 1
            parent["mesh"] = patch.add("meshes", mesh := deepcopy(mesh))
        self._meshes[node, instance] = mesh
        return mesh


def _welded(attributes: list[Attributes]) -> tuple[Ints, Ints]:
    """One corner of each set of identical corners, and each corner's index among those."""
    columns = np.hstack([values for each in attributes for values in each.values()], dtype=np.float32)
    _, kept, numbers = np.unique(
        columns.view(f"V{columns[0].nbytes}")[:, 0], return_index=True, return_inverse=True
    )
    return kept, numbers


class MaterialKey(NamedTuple):
    """What decals must share to share a material. A roughness or metalness below 0 is the surface's own."""

    image: float
    roughness: float
    metalness: float
    bump: float
    red_emission: float
    green_emission: float
    blue_emission: float


class OverlayMaterials:
    def __init__(self, patch: Patch, decals: Decals) -> None:
        self._patch, self._decals = patch, decals
        self._indices: dict[tuple[int | None, bool, MaterialKey], int] = {}
        self._textures = cache(self._new_textures)

    def keys(self, rows: Ints) -> Floats:
        """(n, 7), each a `MaterialKey`."""
        items = self._decals.items
        # glTF's blending multiplies emission by `paint`, which live decals do not, so it is divided out.
        emissions = items["color"][rows] * (items["emission"][rows] / items["paint"][rows])[:, None]
        columns = [items[name][rows] for name in ("image_index", "roughness", "metalness", "bump")]
        return np.asarray(np.nan_to_num(np.column_stack([*columns, emissions]), nan=-1))

    def uvs(self, part: Part, rows: Ints, uvs: Floats) -> Floats:
        """Convert UVs in the decals' pictures to UVs in their textures, which may have borders."""
        sizes = np.array([image.shape[1::-1] for image in self._decals.images])
        sizes = sizes[self._decals.items["image_index"][rows]]
        borders = _borders(sizes) * _is_bordered(part)
        return np.asarray((uvs * sizes + borders) / (sizes + 2 * borders))

    def uv_set(self, part: Part) -> str | None:
        """The UV attribute of the surface's textures that show through."""
        textures = self._inherited(part).values()
        name = next((part.drawn.uv_sets[texture.uv_set] for texture in textures), None)
        return name if name and part.vertices.has(name) else None

    def index(self, part: Part, key: MaterialKey) -> int:
        full_key = part.primitive.material, _is_bordered(part), key
        if full_key not in self._indices:
            self._indices[full_key] = self._add(part, key)
        return self._indices[full_key]

    def _add(self, part: Part, key: MaterialKey) -> int:
        surface, inherited = part.mesh.material, self._inherited(part) if self.uv_set(part) else {}
        picture, bumps = self._textures(int(key.image), _is_bordered(part))
        if bumps:
            inherited.pop("normal_texture", None)
        if max(key.roughness, key.metalness) >= 0:
            inherited.pop("metallic_roughness_texture", None)
        roughness, metalness = surface.roughness, surface.metallic
        if (
            rough_metal := surface.metallic_roughness_texture
        ) and "metallic_roughness_texture" not in inherited:
            roughness, metalness = (
                rough_metal.pixels[..., 1:3].mean(axis=(0, 1)) / 255 * (roughness, metalness)
            )
        material = Material(
            name=f"decal {int(key.image)}" + (f" on {surface.name}" if surface.name else ""),
            base_color_texture=picture,
            roughness=roughness if key.roughness < 0 else key.roughness,
            metallic=metalness if key.metalness < 0 else key.metalness,
            normal_texture=bumps,
            normal_scale=key.bump,
            emissive=key[4:],
            emissive_texture=picture if any(key[4:]) else None,
            alpha_mode="blend",
            unlit=surface.unlit,
        )
        index = self._patch.add_material(material)
        for name in inherited:
            self._copy_texture(part, INHERITED[name], index)
        return index

    def _inherited(self, part: Part) -> dict[str, Texture]:
        """The textures that show through.

        Only those on one set of UVs count, since many viewers take only two and the picture needs one.
        """
        surface = part.mesh.material
        if part.is_glossy:
            surface = replace(surface, metallic_roughness_texture=None)
        textures = {name: texture for name in INHERITED if (texture := getattr(surface, name))}
        first = next(iter(textures.values()), None)
        return {
            name: texture for name, texture in textures.items() if first and texture.uv_set == first.uv_set
        }

    def _copy_texture(self, part: Part, name: str, index: int) -> None:
        materials = self._patch.document["materials"]
        source, target = materials[part.primitive.material], materials[index]
        if name == "metallicRoughnessTexture":
            source, target = source["pbrMetallicRoughness"], target["pbrMetallicRoughness"]
        target[name] = deepcopy(source[name]) | {"texCoord": 1}
        target[name].get("extensions", {}).get("KHR_texture_transform", {}).pop("texCoord", None)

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

        return Texture(framed(dilated(picture)), CLAMP), Texture(framed(maps[image]), CLAMP) if maps else None


def _is_bordered(part: Part) -> bool:
    return part.drawn.joints is not None


def _borders(sizes: Ints) -> Ints:
    return np.asarray(np.ceil(sizes * BORDER), np.int64)
