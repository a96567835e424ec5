"""Meshes from and to trimesh. There, v runs up the image, and a material's colour is four linear bytes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from trompe.errors import TrompeError
from trompe.extras import needing
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.color import to_linear, to_srgb
from trompe.models.formats.legacy_materials import CLAY, flip_v
from trompe.models.from_arrays import chosen_material
from trompe.models.images import load_image
from trompe.models.limits import check_geometry_size
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh, merged, placed, tidied

with needing("trimesh", "converting from or to trimesh"):
    import trimesh
    from trimesh.visual import ColorVisuals, TextureVisuals
    from trimesh.visual.material import PBRMaterial, SimpleMaterial

# trimesh's names are glTF's.
TEXTURES = {
    "base_color_texture": "baseColorTexture",
    "metallic_roughness_texture": "metallicRoughnessTexture",
    "normal_texture": "normalTexture",
    "occlusion_texture": "occlusionTexture",
    "emissive_texture": "emissiveTexture",
}
FACTORS = {
    "name": "name",
    "metallic": "metallicFactor",
    "roughness": "roughnessFactor",
    "alpha_cutoff": "alphaCutoff",
    "double_sided": "doubleSided",
}


def meshes_from_trimesh(geometry: object, smooth: bool | None) -> tuple[Mesh, ...]:
    if not isinstance(geometry, trimesh.Trimesh | trimesh.Scene):
        raise TrompeError(f"geometry must be a trimesh.Trimesh or Scene, not {type(geometry).__name__}")
    scene = geometry if isinstance(geometry, trimesh.Scene) else trimesh.Scene(geometry)
    copies = defaultdict(list)
    for matrix, name in (scene.graph[node] for node in scene.graph.nodes_geometry):
        if isinstance(scene.geometry[name], trimesh.Trimesh) and len(scene.geometry[name].faces):
            copies[name].append(matrix)
    if not copies:
        raise TrompeError("geometry has no triangles, and points and lines are not drawn; give it faces")
    check_geometry_size(sum(len(scene.geometry[name].faces) * len(copies[name]) for name in copies), 0)
    materials: dict[int, Material] = {}
    return merged(
        placed(tidied(_mesh(scene.geometry[name], smooth, materials), f"mesh '{name}'"), np.array(matrices))
        for name, matrices in copies.items()
    )


def meshes_to_trimesh(meshes: Iterable[Mesh]) -> trimesh.Scene:
    scene = trimesh.Scene()
    for mesh in meshes:
        part = trimesh.Trimesh(
            mesh.positions.copy(),
            mesh.indices,
            vertex_normals=mesh.normals,
            visual=_visual(mesh),
            metadata={"smooth": mesh.normals is not None},
            process=False,
        )
        scene.add_geometry(part, geom_name=mesh.material.name or None)
    return scene


def _mesh(theirs: Any, smooth: bool | None, materials: dict[int, Material]) -> Mesh:
    visual = theirs.visual
    has_material = isinstance(visual, TextureVisuals)
    if smooth is None:
        smooth = theirs.metadata.get("smooth", has_material)
    normals = np.asarray(theirs.vertex_normals) if smooth else None
    mesh = Mesh(np.asarray(theirs.vertices), np.asarray(theirs.faces), normals=normals)
    if has_material:
        if id(visual.material) not in materials:
            materials[id(visual.material)] = _material(visual.material)
        # These come straight from a glTF, so they are linear.
        colors = visual.vertex_attributes.get("color")
        return replace(
            mesh,
            material=materials[id(visual.material)],
            uvs=() if visual.uv is None else (flip_v(np.asarray(visual.uv)),),
            colors=None if colors is None else _unit(np.asarray(colors)),
        )
    if visual.kind is None:
        return replace(mesh, material=Material(base_color=(*CLAY, 1)))
    colors = _unit(np.asarray(visual.face_colors if visual.kind == "face" else visual.vertex_colors))
    colors[:, :3] = to_linear(colors[:, :3])
    if visual.kind == "face":
        corners = mesh.indices.ravel()
        normals, colors = None if normals is None else normals[corners], np.repeat(colors, 3, axis=0)
        mesh = Mesh(mesh.positions[corners], np.arange(len(corners)).reshape(-1, 3), normals=normals)
    material = Material(alpha_mode="blend" if colors[:, 3].min() < 1 else "opaque")
    return replace(mesh, material=material, colors=colors)


def _material(theirs: Any) -> Material:
    if isinstance(theirs, SimpleMaterial):
        # As for an OBJ, a texture replaces the colour.
        if theirs.image is not None:
            return chosen_material(None, {"texture": theirs.image})
        red, green, blue = _unit(theirs.diffuse[:3]).tolist()
        return Material(base_color=(red, green, blue, 1))
    if not isinstance(theirs, PBRMaterial):
        raise TrompeError(f"a {type(theirs).__name__} cannot be converted; split the mesh by material")
    stated: dict[str, Any] = {ours: getattr(theirs, name) for ours, name in FACTORS.items()}
    for ours, name in TEXTURES.items():
        if (image := getattr(theirs, name)) is not None:
            stated[ours] = Texture(load_image(image, name))
    if theirs.baseColorFactor is not None:
        stated["base_color"] = tuple(_unit(theirs.baseColorFactor).tolist())
    if theirs.emissiveFactor is not None:
        stated["emissive"] = tuple(theirs.emissiveFactor.tolist())
    stated["alpha_mode"] = (theirs.alphaMode or "opaque").lower()
    given = {name: value for name, value in stated.items() if value is not None}
    return replace(Material(metallic=1), **given)


def _visual(mesh: Mesh) -> Any:
    material = mesh.material
    if mesh.colors is not None and not material.textures:
        colors = mesh.colors * material.base_color
        colors[:, :3] = to_srgb(colors[:, :3])
        return ColorVisuals(vertex_colors=_bytes(colors))
    textures = {name: getattr(material, ours) for ours, name in TEXTURES.items()}
    theirs = PBRMaterial(
        **{name: getattr(material, ours) for ours, name in FACTORS.items()},
        **{name: Image.fromarray(texture.pixels) for name, texture in textures.items() if texture},
        baseColorFactor=_bytes(np.array(material.base_color)),
        emissiveFactor=np.minimum(material.emissive, 1),
        alphaMode=material.alpha_mode.upper(),
    )
    uvs = None
    if material.textures:
        # trimesh has one set of UVs and no transform, so the first texture's are applied for all.
        first = material.textures[0]
        uvs = flip_v(np.insert(mesh.uvs[first.uv_set], 2, 1, axis=1) @ np.transpose(first.transform))
    visual = TextureVisuals(uv=uvs, material=theirs)
    if mesh.colors is not None:
        visual.vertex_attributes["color"] = _bytes(mesh.colors)
    return visual


def _unit(colors: Any) -> Floats:
    return np.asarray(colors / (np.iinfo(colors.dtype).max if colors.dtype.kind == "u" else 1))


def _bytes(colors: Floats) -> Bytes:
    return np.rint(np.clip(colors, 0, 1) * 255).astype(np.uint8)
