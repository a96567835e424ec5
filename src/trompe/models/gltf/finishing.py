"""From what a glTF states to what is drawn: the user's choices, glass, and colours that are really data."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from trompe.models.back_faces import with_twins_one_sided
from trompe.models.channels import with_alpha_mode, with_vertex_colors
from trompe.models.color import LUMINANCE
from trompe.models.formats.legacy_materials import collision_materials, note_invisible
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.materials import Glass, name_of
from trompe.models.images import resized
from trompe.models.maps import guess_maps, read_maps, with_channel, with_maps
from trompe.models.material import Material
from trompe.models.mesh import Mesh, with_material
from trompe.models.sources import Sources

# Glass reflects about this share of the light, over both its sides and the usual angles.
GLASS_REFLECTS = 0.1


def finished_meshes(parts: list[tuple[Mesh, Glass]], buffers: Buffers) -> list[Mesh]:
    sources, groups = buffers.sources, defaultdict(list)
    for mesh, glass in parts:
        groups[mesh.material, glass].append(mesh)
    names = [name_of(material) for material, _ in groups]
    if names:
        sources.options.check_materials([*names, *map(name_of, buffers.document.materials)])
    hulls = collision_materials(names, sources)
    invisible = [material for material, _ in groups if _is_invisible(material, sources)]
    result = []
    for (stated, glass), meshes in groups.items():
        if stated.name in hulls:
            continue
        if len(invisible) < len(groups) and _is_invisible(stated, sources):
            note_invisible(name_of(stated), sources)
            continue
        material = replace(stated, name=name_of(stated))
        maps = read_maps(material.name, {}, sources)
        if stated.name and not buffers.document.images and any(mesh.uvs for mesh in meshes):
            maps |= guess_maps(material, maps, sources)
        material = with_maps(material, maps)
        meshes = with_vertex_colors(with_material(meshes, material, sources.report), sources, multiply=True)
        if mode := sources.options.alpha_of(material.name):
            material = replace(material, alpha_mode=mode)
        elif glass.factor:
            material = _see_through(material, glass, sources)
        elif material.alpha_mode == "opaque" and (
            "opacity" in maps or ("color" in maps and not stated.textures)
        ):
            solid = replace(material, base_color=(*material.base_color[:3], 1))
            material = with_alpha_mode(solid, meshes, "opacity" in maps, sources)
        material = replace(material, name=stated.name)
        result += [replace(mesh, material=material) for mesh in meshes]
    # With one material, the two sides of a wall look alike.
    return with_twins_one_sided(result) if len(groups) > 1 else result


def _is_invisible(material: Material, sources: Sources) -> bool:
    is_clear = material.base_color[3] == 0 and (
        material.alpha_mode == "blend" or (material.alpha_mode == "mask" and material.alpha_cutoff > 0)
    )
    return is_clear and not sources.options.has_own_alpha_mode(name_of(material))


def _see_through(material: Material, glass: Glass, sources: Sources) -> Material:
    """Transmission as blending, which neither tints nor blurs. Dark or frosted glass hides more instead."""
    *color, alpha = material.base_color
    finish, texture = material.metallic_roughness_texture, material.base_color_texture
    _, roughness, metallic, _ = finish.pixels[::8, ::8].mean(axis=(0, 1)) / 255 if finish else np.ones(4)
    clear = glass.factor * (1 - GLASS_REFLECTS) * float(np.sqrt(LUMINANCE @ color))
    clear *= 1 - 0.5 * (material.roughness * roughness) ** 2
    if glass.texture:
        like, shares = glass.texture, glass.texture.pixels[..., 0] / np.float32(255)
    elif finish and material.metallic:
        like, shares = finish, 1 - material.metallic * finish.pixels[..., 2] / np.float32(255)
    else:
        like, shares = None, np.array(1 - material.metallic * metallic)
    if clear * shares.max() < 0.01:
        return material
    if material.alpha_mode == "opaque":
        alpha, texture = 1, texture and with_channel(texture, 3, texture, np.full((1, 1), 255, np.uint8))
    if like is None:
        alpha *= 1 - clear * float(shares)
    else:
        hidden = with_channel(texture, 3, like, np.rint(255 * (1 - clear * shares)).astype(np.uint8))
        if texture and texture.pixels[..., 3].min() < 255:
            holes = resized(
                with_channel(hidden, 3, texture, texture.pixels[..., 3]).pixels[..., 3], hidden.pixels.shape
            )
            hidden.pixels[..., 3] = np.minimum(hidden.pixels[..., 3], holes)
        texture = hidden
    sources.report.note(
        "drew the glass {} by blending, with no refraction; the alpha option says otherwise", material.name
    )
    return replace(
        material, base_color=(*material.base_color[:3], alpha), base_color_texture=texture, alpha_mode="blend"
    )
