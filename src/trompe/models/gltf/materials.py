"""glTF's materials as trompe's. Only the images that they use are read, each once, side by side."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.color import LINEAR_FROM_BYTE, LUMINANCE, to_srgb
from trompe.models.glb import NEAREST, WRAP_CODES
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers, decode_data_uri, is_data_uri
from trompe.models.gltf.schema import invalid, item
from trompe.models.images import OpenedImage, resized
from trompe.models.maps import Map, do_without, find_stated, with_third_channel
from trompe.models.material import AlphaMode, Material, Texture, Wrap
from trompe.models.report import TextureEntry

WRAPS = {code: cast(Wrap, name) for name, code in WRAP_CODES.items()}

# Each thread holds a spare copy of its image while it decodes.
DECODING_THREADS = 4


# The `options.SLOTS` that each of glTF's textures serves.
SLOTS_OF = {"finish": ("roughness", "metallic")}

DIELECTRIC = 0.04

# Converting this many rows at once keeps the floats of an 8k texture to tens of megabytes.
ROWS_AT_ONCE = 64


class Glass(NamedTuple):
    """How much light a material transmits. The texture's red multiplies the factor."""

    factor: float
    texture: Texture | None


class MappedMaterial(NamedTuple):
    """uv_sets: the attributes that a texture's `uv_set` of 0 and 1 stand for."""

    material: Material
    uv_sets: tuple[str, ...]
    glass: Glass


def read_materials(indices: Iterable[int | None], buffers: Buffers) -> dict[int | None, MappedMaterial]:
    """None stands for glTF's default material."""
    document = buffers.document
    specs = {
        index: schema.Material() if index is None else item(document.materials, index, "material")
        for index in dict.fromkeys(indices)
    }
    images = _Images(buffers)
    slots = {spec: images.open(spec) for spec in dict.fromkeys(specs.values())}
    images.decode()
    mapped = {spec: _material(spec, document, images.pixels(spec, slots[spec])) for spec in slots}
    return {index: mapped[spec] for index, spec in specs.items()}


def name_of(material: schema.Material | Material) -> str:
    """What the user calls it."""
    return material.name or "default"


class _Images:
    """All are opened, and so counted against the limits, before any is decoded."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers, self._sources = buffers, buffers.sources
        self._opened: dict[schema.Image, tuple[OpenedImage, str, Path | None]] = {}
        self._decoded: dict[schema.Image, Future[Bytes]] = {}

    def open(self, material: schema.Material) -> dict[str, schema.Image]:
        """By slot. One that the user replaces need not be there, and nor need any but the colour map."""
        document, name = self._buffers.document, name_of(material)
        chosen, images = self._sources.options.textures_of(name), {}
        for slot, info in _slots(material).items():
            if all(each in chosen for each in SLOTS_OF.get(slot, (slot,))):
                continue
            with self._minor_faults(name, slot, f"texture {info.index}"):
                index = _image_index(info, document)
                image = item(document.images, index, "image")
                if image not in self._opened:
                    self._opened[image] = self._open(image, index, name, slot)
                images[slot] = image
        return images

    def decode(self) -> None:
        with ThreadPoolExecutor(DECODING_THREADS) as pool:
            self._decoded = {
                image: pool.submit(opened.decode) for image, (opened, *_) in self._opened.items()
            }

    def pixels(self, material: schema.Material, images: dict[str, schema.Image]) -> dict[str, Bytes]:
        pixels = {}
        for slot, image in images.items():
            _, name, path = self._opened[image]
            with self._minor_faults(name_of(material), slot, name):
                pixels[slot] = self._decoded[image].result()
                self._sources.report.textures += [
                    TextureEntry(name_of(material), each, name, "file" if path else "embedded", path)
                    for each in SLOTS_OF.get(slot, (slot,))
                ]
        return pixels

    def _open(
        self, image: schema.Image, index: int, material: str, slot: str
    ) -> tuple[OpenedImage, str, Path | None]:
        sources, name, path = self._sources, f"image {index}", None
        if image.buffer_view is not None:
            data = bytes(self._buffers.view(image.buffer_view))
        elif image.uri is None:
            raise invalid(f"image {index} has no data")
        elif is_data_uri(image.uri):
            data = decode_data_uri(image.uri)
        else:
            name = self._buffers.file_name(image.uri)
            path = find_stated(material, slot, Map(name), sources)
            data = sources.read(path)
        return sources.open_image(data, f"texture '{name}'" if path else name), name, path

    @contextmanager
    def _minor_faults(self, material: str, slot: str, name: str) -> Iterator[None]:
        try:
            yield
        except TrompeError as error:
            if slot == "color":
                raise
            do_without(material, SLOTS_OF.get(slot, (slot,))[0], name, error, self._sources)


def _slots(spec: schema.Material) -> dict[str, schema.TextureInfo]:
    """The textures that `spec` uses."""
    metal, glossy = spec.pbr_metallic_roughness, spec.extensions.glossy
    slots = {
        "color": glossy.diffuse_texture if glossy else metal.base_color_texture,
        "finish": glossy.specular_glossiness_texture if glossy else metal.metallic_roughness_texture,
        "normal": spec.normal_texture,
        "emissive": spec.emissive_texture,
        "occlusion": spec.occlusion_texture,
        "transmission": spec.extensions.glass.transmission_texture,
    }
    if (translucent := spec.extensions.translucent).diffuse_transmission_factor > 0:
        slots["diffuse transmission"] = translucent.diffuse_transmission_texture
        slots["transmitted color"] = translucent.diffuse_transmission_color_texture
    return {name: info for name, info in slots.items() if info is not None}


def _material(spec: schema.Material, document: schema.Document, pixels: dict[str, Bytes]) -> MappedMaterial:
    slots = {name: info for name, info in _slots(spec).items() if name in pixels}
    used_sets = {_uv_set(info) for info in slots.values()}
    if len(used_sets) > 2:
        raise TrompeError(f"material '{spec.name or ''}' uses {len(used_sets)} UV sets; export it with two")
    uv_sets = [0, 1] if used_sets <= {0, 1} else sorted(used_sets)
    textures = {
        name: _texture(info, document, pixels[name], uv_sets.index(_uv_set(info)))
        for name, info in slots.items()
    }
    metal = spec.pbr_metallic_roughness
    emission = max(spec.extensions.emission.emissive_strength, 0)
    # A factor that was to multiply a lost map would make the whole surface glow, or turn it to metal.
    lost = set(_slots(spec)) - set(slots)
    material = Material(
        name=spec.name or "",
        base_color=tuple(_unit(metal.base_color_factor)),
        base_color_texture=textures.get("color"),
        metallic=0 if "finish" in lost else _unit(metal.metallic_factor),
        roughness=_unit(metal.roughness_factor),
        metallic_roughness_texture=textures.get("finish"),
        normal_texture=with_third_channel(textures["normal"]) if "normal" in textures else None,
        normal_scale=spec.normal_texture.scale if spec.normal_texture else 1,
        occlusion_texture=textures.get("occlusion"),
        occlusion_strength=_unit(spec.occlusion_texture.strength) if spec.occlusion_texture else 1,
        emissive=tuple(
            (np.maximum(spec.emissive_factor, 0.0) * emission * ("emissive" not in lost)).tolist()
        ),
        emissive_texture=textures.get("emissive"),
        alpha_mode=cast(AlphaMode, spec.alpha_mode.lower()),
        alpha_cutoff=max(spec.alpha_cutoff, 0),
        double_sided=spec.double_sided,
        unlit=spec.extensions.unlit is not None,
    )
    if glossy := spec.extensions.glossy:
        material = _with_specular_glossiness(
            replace(material, base_color=tuple(_unit(glossy.diffuse_factor))),
            (*_unit(glossy.specular_factor), _unit(glossy.glossiness_factor)),
            textures.get("finish"),
        )
    if spec.extensions.translucent.diffuse_transmission_factor > 0:
        material = _with_diffuse_transmission(material, spec, textures)
    glass = Glass(_unit(spec.extensions.glass.transmission_factor), textures.get("transmission"))
    return MappedMaterial(material, tuple(f"TEXCOORD_{uv_set}" for uv_set in uv_sets), glass)


def _with_diffuse_transmission(
    material: Material, spec: schema.Material, textures: dict[str, Texture]
) -> Material:
    stated, slots = spec.extensions.translucent, _slots(spec)
    color = tuple(_unit(stated.diffuse_transmission_color_factor))
    material = replace(
        material,
        diffuse_transmission=_unit(stated.diffuse_transmission_factor),
        diffuse_transmission_texture=textures.get("diffuse transmission"),
    )
    # glTF can name the base colour only by repeating it. It also stands in for a lost map.
    own, base = textures.get("transmitted color"), textures.get("color")
    is_lost = own is None and "transmitted color" in slots
    is_repeated = color == material.base_color[:3] and (
        own.samples_like(base) if own and base else own is base and color != (1, 1, 1)
    )
    if is_lost or is_repeated:
        return material
    return replace(material, diffuse_transmission_color=color, diffuse_transmission_color_texture=own)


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
    extensions = texture.extensions
    ktx2 = extensions.basisu.source if texture.source is None or find_spec("opengl_basisu") else None
    for source in (extensions.webp.source, ktx2, texture.source, extensions.dds.source):
        if source is not None:
            return source
    raise TrompeError(f"texture {info.index} has no image of a kind that trompe reads; export it with PNGs")


def _with_specular_glossiness(
    material: Material, factor: tuple[float, ...], texture: Texture | None
) -> Material:
    """The retired specular-glossiness model as metal-rough. `material` comes with the diffuse colour.

    factor, texture: specular colour in RGB and glossiness in alpha. Where the two textures are mapped
        alike, as they are in practice, each texel is converted.
    """
    diffuse = material.base_color_texture
    if texture is None or (
        diffuse and (diffuse.uv_set, diffuse.transform) != (texture.uv_set, texture.transform)
    ):
        specular = np.multiply(factor, _linear(texture.pixels[::8, ::8]).mean(axis=(0, 1)) if texture else 1)
        color, metallic = _metal_rough(np.array(material.base_color[:3]), specular[:3])
        red, green, blue = color.tolist()
        return replace(
            material,
            base_color=(red, green, blue, material.base_color[3]),
            metallic=metallic.item(),
            roughness=1 - float(specular[3]),
            metallic_roughness_texture=None,
        )

    diffuse_pixels = diffuse.pixels if diffuse else np.full((1, 1, 4), 255, np.uint8)
    shape = max(diffuse_pixels.shape, texture.pixels.shape)
    colors, specular_pixels = resized(diffuse_pixels, shape).copy(), resized(texture.pixels, shape)
    finish = np.full(shape, 255, np.uint8)
    for top in range(0, shape[0], ROWS_AT_ONCE):
        rows = slice(top, top + ROWS_AT_ONCE)
        specular = _linear(specular_pixels[rows]) * np.array(factor, np.float32)
        tinted = LINEAR_FROM_BYTE[colors[rows, :, :3]] * np.array(material.base_color[:3], np.float32)
        color, metallic = _metal_rough(tinted, specular[..., :3])
        colors[rows, :, :3] = np.rint(255 * to_srgb(color))
        finish[rows, :, 1] = np.rint(255 * (1 - specular[..., 3]))
        finish[rows, :, 2:3] = np.rint(255 * metallic)
    return replace(
        material,
        base_color=(1, 1, 1, material.base_color[3]),
        base_color_texture=replace(diffuse or texture, pixels=colors),
        metallic=1,
        roughness=1,
        metallic_roughness_texture=replace(texture, pixels=finish),
    )


def _linear(pixels: Bytes) -> Floats:
    return np.dstack([LINEAR_FROM_BYTE[pixels[..., :3]], pixels[..., 3] / np.float32(255)])


def _metal_rough(diffuse: Floats, specular: Floats) -> tuple[Floats, Floats]:
    """Linear (..., 3) colours -> the (..., 3) base colour and (..., 1) metalness.

    Metal-rough reflects diffuse = base (1 - F)(1 - m) and specular = F (1 - m) + base m, with F = 0.04.
    Taking out the base leaves a quadratic in the metalness m, which is solved for the colours' brightness.
    """
    diffuse = diffuse * (1 - specular.max(axis=-1, keepdims=True)) / (1 - DIELECTRIC)
    matte, shine = (diffuse @ LUMINANCE)[..., None], (specular @ LUMINANCE)[..., None]
    b, c = matte + shine - 2 * DIELECTRIC, DIELECTRIC - shine
    root = (np.sqrt(np.maximum(b * b - 4 * DIELECTRIC * c, 0)) - b) / (2 * DIELECTRIC)
    metallic = np.where(shine > DIELECTRIC, np.clip(root, 0, 1), 0)
    # base (1 - m) + base m, each from the equation that holds it.
    color = diffuse + np.maximum(specular - DIELECTRIC * (1 - metallic), 0)
    return np.clip(color, 0, 1), metallic
