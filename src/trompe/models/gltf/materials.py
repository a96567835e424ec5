"""glTF's materials as trompe's. Only the images that they use are read, each once, side by side."""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple, cast

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.glb import NEAREST, WRAP_CODES
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers, decode_data_uri, is_data_uri
from trompe.models.gltf.schema import invalid, item
from trompe.models.gltf.specular import with_specular_glossiness
from trompe.models.images import OpenedImage
from trompe.models.material import AlphaMode, Material, Texture, Wrap

WRAPS = {code: cast(Wrap, name) for name, code in WRAP_CODES.items()}

# Each thread holds a spare copy of its image while it decodes.
DECODING_THREADS = 4


class MappedMaterial(NamedTuple):
    """uv_sets: the attributes that a texture's `uv_set` of 0 and 1 stand for."""

    material: Material
    uv_sets: tuple[str, ...]


def read_materials(indices: Iterable[int | None], buffers: Buffers) -> dict[int | None, MappedMaterial]:
    """None stands for glTF's default material."""
    document = buffers.document
    specs = {
        index: schema.Material() if index is None else item(document.materials, index, "material")
        for index in dict.fromkeys(indices)
    }
    images = (_image_index(info, document) for spec in specs.values() for info in _slots(spec).values())
    pixels = _decode_images(dict.fromkeys(images), buffers)
    mapped = {spec: _material(spec, document, pixels) for spec in dict.fromkeys(specs.values())}
    return {index: mapped[spec] for index, spec in specs.items()}


def _slots(spec: schema.Material) -> dict[str, schema.TextureInfo]:
    """The textures that `spec` uses."""
    metal, glossy = spec.pbr_metallic_roughness, spec.extensions.glossy
    slots = {
        "color": glossy.diffuse_texture if glossy else metal.base_color_texture,
        "finish": glossy.specular_glossiness_texture if glossy else metal.metallic_roughness_texture,
        "normal": spec.normal_texture,
        "emissive": spec.emissive_texture,
        "occlusion": spec.occlusion_texture,
    }
    return {name: info for name, info in slots.items() if info is not None}


def _material(spec: schema.Material, document: schema.Document, pixels: dict[int, Bytes]) -> MappedMaterial:
    slots = _slots(spec)
    used_sets = {_uv_set(info) for info in slots.values()}
    if len(used_sets) > 2:
        raise TrompeError(f"material '{spec.name or ''}' uses {len(used_sets)} UV sets; export it with two")
    uv_sets = [0, 1] if used_sets <= {0, 1} else sorted(used_sets)
    textures = {
        name: _texture(info, document, pixels[_image_index(info, document)], uv_sets.index(_uv_set(info)))
        for name, info in slots.items()
    }
    metal = spec.pbr_metallic_roughness
    emission = max(spec.extensions.emission.emissive_strength, 0)
    material = Material(
        name=spec.name or "",
        base_color=tuple(_unit(metal.base_color_factor)),
        base_color_texture=textures.get("color"),
        metallic=_unit(metal.metallic_factor),
        roughness=_unit(metal.roughness_factor),
        metallic_roughness_texture=textures.get("finish"),
        normal_texture=textures.get("normal"),
        normal_scale=spec.normal_texture.scale if spec.normal_texture else 1,
        occlusion_texture=textures.get("occlusion"),
        occlusion_strength=_unit(spec.occlusion_texture.strength) if spec.occlusion_texture else 1,
        emissive=tuple((np.maximum(spec.emissive_factor, 0.0) * emission).tolist()),
        emissive_texture=textures.get("emissive"),
        alpha_mode=cast(AlphaMode, spec.alpha_mode.lower()),
        alpha_cutoff=max(spec.alpha_cutoff, 0),
        double_sided=spec.double_sided,
        unlit=spec.extensions.unlit is not None,
    )
    if glossy := spec.extensions.glossy:
        material = with_specular_glossiness(
            replace(material, base_color=tuple(_unit(glossy.diffuse_factor))),
            (*_unit(glossy.specular_factor), _unit(glossy.glossiness_factor)),
            textures.get("finish"),
        )
    return MappedMaterial(material, tuple(f"TEXCOORD_{uv_set}" for uv_set in uv_sets))


def _unit(factor: float | tuple[float, ...]) -> Any:
    """Exporters overshoot, and viewers forgive them."""
    return np.clip(factor, 0.0, 1.0).tolist()


def _uv_set(info: schema.TextureInfo) -> int:
    override = info.extensions.transform.tex_coord
    return info.tex_coord if override is None else override


def _texture(info: schema.TextureInfo, document: schema.Document, pixels: Bytes, uv_set: int) -> Texture:
    sampler_index = document.textures[info.index].sampler
    sampler = schema.Sampler() if sampler_index is None else item(document.samplers, sampler_index, "sampler")
    transform = info.extensions.transform
    (u, v), (width, height) = transform.offset, transform.scale
    cos, sin = math.cos(transform.rotation), math.sin(transform.rotation)
    return Texture(
        pixels,
        wrap=(WRAPS[sampler.wrap_s], WRAPS[sampler.wrap_t]),
        nearest=sampler.mag_filter == NEAREST,
        uv_set=uv_set,
        transform=((cos * width, sin * height, u), (-sin * width, cos * height, v)),
    )


def _image_index(info: schema.TextureInfo, document: schema.Document) -> int:
    texture = item(document.textures, info.index, "texture")
    sources = [texture.extensions.basisu.source, texture.source]
    if find_spec("opengl_basisu") is None:
        # Where KTX2 cannot be read, the file's fallback is better than a refusal.
        sources.reverse()
    for source in (texture.extensions.webp.source, *sources):
        if source is not None:
            return source
    raise TrompeError(f"texture {info.index} has no image of a kind that trompe reads; export it with PNGs")


def _decode_images(indices: Iterable[int], buffers: Buffers) -> dict[int, Bytes]:
    specs = {index: item(buffers.document.images, index, "image") for index in indices}
    distinct = {spec: index for index, spec in specs.items()}
    opened = [_open_image(spec, index, buffers) for spec, index in distinct.items()]
    with ThreadPoolExecutor(DECODING_THREADS) as pool:
        decoded = dict(zip(distinct, pool.map(OpenedImage.decode, opened), strict=True))
    return {index: decoded[spec] for index, spec in specs.items()}


def _open_image(spec: schema.Image, index: int, buffers: Buffers) -> OpenedImage:
    sources = buffers.sources
    if spec.buffer_view is not None:
        return sources.open_image(bytes(buffers.view(spec.buffer_view)), f"image {index}")
    if spec.uri is None:
        raise invalid(f"image {index} has no data")
    if is_data_uri(spec.uri):
        return sources.open_image(decode_data_uri(spec.uri), f"image {index}")
    name = buffers.file_name(spec.uri)
    return sources.open_image(sources.read(sources.require(name, "texture")), f"texture '{name}'")
