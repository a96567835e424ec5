"""A material's texture maps: which image goes in each slot, and how the slots become glTF's textures.

The user's choice comes first, then what the file states. A model that states no colour map at all is given
the images that are named after its materials.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.images import resized
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh
from trompe.models.painting import tileable_normals
from trompe.models.report import TextureEntry
from trompe.models.sources import Sources
from trompe.models.texture_names import parse_name
from trompe.models.triangles import texel_indices

# A height map's range from black to white, as a share of its width. The formats leave it open.
BUMP_HEIGHT = 0.01

# Pixels. A map that repeats within another is laid out no larger.
MAX_TILED_SIDE = 4096

BLANK = Texture(np.full((1, 1, 4), 255, np.uint8))


class Map(NamedTuple):
    """A texture as a file states it, not yet read.

    like: how it is sampled; its pixels do not count.
    folder: where its path starts, if not beside the model.
    embedded: decodes it, if it is inside the file.
    """

    name: str
    like: Texture = BLANK
    folder: Path | None = None
    embedded: Callable[[], Bytes] | None = None


def read_maps(material: str, stated: dict[str, Map], sources: Sources) -> dict[str, Texture]:
    """By slot. Without its colour map or its holes a model would look wrong, so only those must be there."""
    chosen, textures = sources.options.textures_of(material), {}
    usual = stated.get("color", Map("")).like
    for slot, path in chosen.items():
        if path:
            found = sources.find_chosen(path)
            textures[slot] = replace(
                stated[slot].like if slot in stated else usual, pixels=sources.image(found)
            )
            sources.report.textures.append(TextureEntry(material, slot, str(path), "chosen", found))
    for slot, each in sorted(stated.items()):  # The colour map comes before the opacity map.
        if slot in chosen or (
            slot == "opacity" and "color" in chosen and _is_same(each, stated.get("color"))
        ):
            continue
        try:
            textures[slot] = replace(each.like, pixels=read_stated(material, slot, each, sources))
        except TrompeError as error:
            has_holes = "color" in textures and textures["color"].pixels[..., 3].min() < 128
            if slot == "color" or (slot == "opacity" and not has_holes):
                raise
            do_without(material, slot, each.name, error, sources)
    if "opacity" in stated and "opacity" not in textures and "opacity" not in chosen and "color" in textures:
        textures["opacity"] = textures["color"]
    return textures


def read_stated(material: str, slot: str, stated: Map, sources: Sources) -> Bytes:
    path = None if stated.embedded else find_stated(material, slot, stated, sources)
    pixels = stated.embedded() if stated.embedded else sources.image(path or Path(), stated.name)
    sources.report.textures.append(
        TextureEntry(material, slot, stated.name, "file" if path else "embedded", path)
    )
    return pixels


def find_stated(material: str, slot: str, stated: Map, sources: Sources) -> Path:
    """A texture that was renamed past recognition may still be named after its material."""
    path = next(iter(sources.search("image", stated.name, stated.folder)), None)
    namesake = None if path else sources.find_named_after(material).get(slot)
    if namesake and parse_name(namesake.name).subject & parse_name(material).subject:
        path = namesake
    path = path or sources.require(stated.name, "texture", stated.folder)
    if sources.find(stated.name, stated.folder) != path:
        old = PurePosixPath(stated.name.replace("\\", "/")).name
        text = "found textures under other names: {}; the textures option names others"
        sources.report.note(text, f"{old}' as '{sources.relative(path)}")
    return path


def do_without(material: str, slot: str, name: str, error: TrompeError, sources: Sources) -> None:
    cause = str(error).rpartition("; ")[0] or str(error)
    sources.report.textures.append(TextureEntry(material, slot, name, "missing"))
    sources.report.note(
        f"left out the {slot} map of {{}}, as {cause}; the textures option names one", material
    )


def guess_maps(material: Material, taken: dict[str, Texture], sources: Sources) -> dict[str, Texture]:
    """For a material with UVs, in a model with no colour maps. Engines keep the links elsewhere."""
    name, report, chosen = material.name, sources.report, sources.options.textures_of(material.name)
    if "color" in chosen:
        return {}
    paths = sources.find_named_after(name)
    # Exporters leave grey where a texture was. Other colours stay, unless an image matches exactly.
    image = parse_name(paths["color"].name) if paths else None
    if not (image and (_is_grey(material) or (image.slot and image.subject == parse_name(name).subject))):
        return {}
    textures = {}
    for slot, path in paths.items():
        if slot not in taken and slot not in chosen:
            try:
                textures[slot] = Texture(sources.image(path))
            except TrompeError as error:
                do_without(name, slot, path.name, error, sources)
            else:
                report.textures.append(TextureEntry(name, slot, path.name, "guessed", path))
    if "color" in textures:
        text = "it links no textures, so they were guessed by name: {}; the textures option names others"
        report.note(text, f"{sources.relative(paths['color'])}' for '{name}")
    return textures


def note_bare_materials(meshes: list[Mesh], sources: Sources) -> None:
    """A grey model with UVs, with images near it, has most likely lost its textures."""
    bare = [
        mesh.material.name or "default"
        for mesh in meshes
        if mesh.uvs
        and mesh.colors is None
        and not mesh.material.base_color_texture
        and _is_grey(mesh.material)
    ]
    has_guessed = any(entry.origin == "guessed" for entry in sources.report.textures)
    if bare and (has_guessed or (len(bare) == len(meshes) and sources.has_images_near())):
        for name in (name for name in bare if "color" not in sources.options.textures_of(name)):
            sources.report.note(
                "found no texture for {}, though images lie near; the textures option names one", name
            )


def with_maps(material: Material, maps: dict[str, Texture]) -> Material:
    """A map replaces its colour or factor, since exporters leave a grey or black there."""
    changes: dict[str, Any] = {}
    if "color" in maps:
        changes["base_color"] = (1, 1, 1, material.base_color[3])
    changes["base_color_texture"] = color = maps.get("color", material.base_color_texture)
    if (opacity := maps.get("opacity")) and not (color and color.pixels is opacity.pixels):
        source = 3 if opacity.pixels[..., 3].min() < 255 else 1
        changes["base_color_texture"] = with_channel(color, 3, opacity, opacity.pixels[..., source])
    finish = material.metallic_roughness_texture
    for slot, channel in (("roughness", 1), ("metallic", 2)):
        if texture := maps.get(slot):
            finish = with_channel(finish, channel, texture, texture.pixels[..., channel])
            changes |= {slot: 1, "metallic_roughness_texture": finish}
    if normal := maps.get("normal"):
        changes["normal_texture"] = _as_normal_map(normal)
    if emissive := maps.get("emissive"):
        changes |= {"emissive_texture": emissive, "emissive": (max(1, *material.emissive),) * 3}
    if occlusion := maps.get("occlusion"):
        changes["occlusion_texture"] = occlusion
    return replace(material, **changes)


def with_channel(base: Texture | None, channel: int, like: Texture, values: Bytes) -> Texture:
    """`base`, or white, with one channel taken from (h, w) `values`, which lie where `like` does."""
    base = base or replace(like, pixels=BLANK.pixels)
    other = replace(like, pixels=np.broadcast_to(values[..., None], (*values.shape, 4)))
    if base.transform != like.transform and base.uv_set == like.uv_set:
        # Both are laid out in the space of the one that repeats less.
        if _repeats(base) <= _repeats(other):
            other = _laid_out(other, base)
        else:
            base = _laid_out(base, other)
    shape = max(base.pixels.shape, other.pixels.shape)
    pixels = resized(base.pixels, shape).copy()
    pixels[..., channel] = resized(other.pixels[..., 0], shape)
    return replace(base, pixels=pixels)


def with_third_channel(normals: Texture) -> Texture:
    """Engines store only X and Y: in red and green (BC5), or in alpha and green (DXT5nm)."""
    sample = normals.pixels[::4, ::4].reshape(-1, 4)
    (red, green, blue, alpha), spread = sample.mean(axis=0), np.ptp(sample, axis=0)
    if abs(green - 128) > 100:
        return normals
    if spread[0] < 8 and (red > 247 or red < 8) and abs(alpha - 128) < 100:
        across = 3
    elif spread[2] < 8 and (blue < 8 or (blue < 140 and spread[:2].max() > 8)) and abs(red - 128) < 100:
        across = 0
    else:
        return normals
    x, y = np.ogrid[-1:1:256j, -1:1:256j]
    z = np.rint(127.5 + 127.5 * np.sqrt(np.maximum(1 - x * x - y * y, 0))).astype(np.uint8)
    reds, greens = normals.pixels[..., across], normals.pixels[..., 1]
    return replace(normals, pixels=np.dstack([reds, greens, z[reds, greens], np.full_like(reds, 255)]))


def _is_grey(material: Material) -> bool:
    color = material.base_color[:3]
    return max(color) - min(color) < 0.02 and min(color) > 0.3


def _is_same(one: Map, other: Map | None) -> bool:
    return other is not None and one.name == other.name


def _repeats(texture: Texture) -> float:
    return abs(float(np.linalg.det(np.array(texture.transform)[:, :2])))


def _laid_out(texture: Texture, target: Texture) -> Texture:
    """`texture`, sampled so that it shows the same with `target`'s transform."""
    if not _repeats(target) > 1e-12:
        return texture
    height, width, _ = texture.pixels.shape
    from_target = np.array(texture.transform) @ np.linalg.inv([*target.transform, (0, 0, 1)])
    columns, rows = np.clip(np.linalg.norm(from_target[:, :2].T * (width, height), axis=1), 1, MAX_TILED_SIDE)
    across, down = ((np.arange(int(count)) + 0.5) / int(count) for count in (columns, rows))
    texels = np.ascontiguousarray(texture.pixels).reshape(-1, 4)
    pixels = np.empty((len(down), len(across), 4), np.uint8)
    for row, v in zip(pixels, down, strict=True):
        positions = (np.outer(across, from_target[:, 0]) + from_target[:, 1:] @ (v, 1)) * (width, height)
        row[:] = texels[texel_indices(texture, *np.floor(positions).astype(np.int64).T)]
    return replace(target, pixels=pixels)


def _as_normal_map(bump: Texture) -> Texture:
    """Exporters put normal maps and height maps in the same slot. Normal maps are the blue ones."""
    bump = with_third_channel(bump)
    red, _, blue, _ = bump.pixels[::4, ::4].mean(axis=(0, 1))
    return bump if blue - red > 32 else replace(bump, pixels=_normals_from_heights(bump.pixels[..., 1]))


def _normals_from_heights(levels: Bytes) -> Bytes:
    normals = tileable_normals(levels * np.float32(BUMP_HEIGHT * levels.shape[1] / 255))
    return np.dstack([np.rint(127.5 * normals + 127.5).astype(np.uint8), np.full_like(levels, 255)])
