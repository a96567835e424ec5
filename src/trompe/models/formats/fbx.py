"""FBX. Assimp reads the geometry; the nodes' names, the materials, the unit and the up axis are read here.

Materials are read as Blender and three.js read them. Those of 3ds Max and Maya keep their values in
properties of their own, such as "3dsMax|main|base_color_map", which are known by their last word.
"""

import math
import struct
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import PureWindowsPath

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.formats.assimp import StatedMaterial, StatedNode, label, read_with_assimp
from trompe.models.formats.fbx_records import BINARY_MAGIC, Record, Value, read_records
from trompe.models.formats.legacy_materials import (
    Color,
    LegacyMaterial,
    roughness_from_shininess,
    uv_transform,
)
from trompe.models.maps import BLANK, Map
from trompe.models.material import Wrap
from trompe.models.selection import HIDDEN, Node
from trompe.models.sources import ReadResult, Sources
from trompe.models.texture_names import slot_of
from trompe.text import decode_text

TICKS_PER_SECOND = 46_186_158_000
NAME_FIELDS = (b"RelativeFilename", b"FileName", b"Filename")

# The properties that a texture may be plugged into, as `_key` spells them, the best first.
MAP_PROPERTIES = {
    "color": "basecolormap basecolor texcolormap texmapdiffuse diffusemap diffusetexture diffusecolor",
    "opacity": "cutoutmap opacitymap alphamap texmapopacity opacity transparentcolor transparencyfactor",
    "normal": "normalmap normmap texnormalmap normalcamera bumpmap texmapbump bump",
    "roughness": "roughnessmap texroughnessmap specularroughnessmap specularroughness shininessexponent",
    "metallic": "metalnessmap basemetalnessmap texmetallicmap metalness reflectionfactor",
    "emissive": "emitcolormap emissionmap emissioncolormap texemissivemap emissioncolor emissivecolor",
    "occlusion": "aomap ambientocclusionmap texaomap",
}

Properties = dict[bytes, list[Value]]


def read_fbx(data: bytes, sources: Sources) -> ReadResult:
    if not data.startswith(BINARY_MAGIC) and b"FBXHeaderExtension" not in data:
        raise TrompeError("not an FBX file, or cut short; check the file and its extension")
    try:
        root = read_records(data)
    except (struct.error, ValueError) as error:
        raise TrompeError("the file is damaged or cut short; export or copy it again") from error
    if any(root.all(b"Objects")) and not any(root.all(b"Objects", b"Geometry")):
        if any(root.all(b"Objects", b"Model", b"Vertices")):
            raise TrompeError("FBX 6 and older cannot be read; export it as FBX 2011 or later, or as glTF")
        return ReadResult([])
    document = _Document(root, sources)
    models, materials = document.of_kind(b"Model"), document.of_kind(b"Material")
    numbers = {material.values[0]: number for number, material in enumerate(materials)}
    for stack in document.of_kind(b"AnimationStack"):
        start, stop = (
            _numbers(document.properties(stack), key, 0)[0] for key in (b"LocalStart", b"LocalStop")
        )
        sources.report.add_animation(_name(stack), (stop - start) / TICKS_PER_SECOND)
    settings = next(root.all(b"GlobalSettings"), root).properties()
    meshes = read_with_assimp(
        _relabelled(data, root, models, materials),
        ".fbx",
        [document.node(model, numbers) for model in models],
        [document.material(material) for material in materials],
        sources,
        _numbers(settings, b"UnitScaleFactor", 1)[0] / 100,
    )
    axis = {0.0: "x", 2.0: "z"}.get(_numbers(settings, b"UpAxis", 1)[0], "y")
    return ReadResult(meshes, axis if _numbers(settings, b"UpAxisSign", 1)[0] > 0 else f"-{axis}")


class _Document:
    """The objects, and how they are connected."""

    def __init__(self, root: Record, sources: Sources) -> None:
        objects = (each for section in root.all(b"Objects") for each in section.children)
        self._objects = {each.values[0]: each for each in objects if len(each.values) > 2}
        self._inputs: dict[Value, list[tuple[Record, Value]]] = defaultdict(list)
        for link in root.all(b"Connections", b"C"):
            _, source, target, plug, *_ = *link.values, b"", b"", b"", b""
            if source in self._objects:
                self._inputs[target].append((self._objects[source], plug))
        self._templates = {
            kind.values[0]: template.properties()
            for kind in root.all(b"Definitions", b"ObjectType")
            for template in kind.all(b"PropertyTemplate")
            if kind.values
        }
        layers = (each for each in self.of_kind(b"CollectionExclusive") if _is_hidden(each.properties()))
        self._in_hidden_layers = {each.values[0] for layer in layers for each in self.inputs(layer, b"Model")}
        self._embedded = {
            PureWindowsPath(_decoded(video.text(field))): content
            for video in self.of_kind(b"Video")
            for field in NAME_FIELDS
            if video.text(field) and (content := video.text(b"Content"))
        }
        self._embedded |= {PureWindowsPath(path.name): content for path, content in self._embedded.items()}
        creator = root.text(b"Creator") + root.text(b"FBXHeaderExtension", b"Creator")
        self._is_from_blender = b"Blender" in creator

        @cache
        def decode(content: bytes, file_name: str) -> Bytes:
            return sources.open_image(content, f"embedded texture '{file_name}'").decode()

        self._decode = decode

    def of_kind(self, kind: bytes) -> list[Record]:
        return [each for each in self._objects.values() if each.name == kind]

    def inputs(self, target: Record, kind: bytes) -> list[Record]:
        return [source for source, _ in self._inputs[target.values[0]] if source.name == kind]

    def properties(self, record: Record) -> Properties:
        return self._templates.get(record.name, {}) | record.properties()

    def node(self, model: Record, material_numbers: dict[Value, int]) -> StatedNode:
        is_hidden = _is_hidden(model.properties()) or model.values[0] in self._in_hidden_layers
        kinds = (each.values[2] for each in (model, *self.inputs(model, b"NodeAttribute")))
        uv_sets = (each for mesh in self.inputs(model, b"Geometry") for each in mesh.all(b"LayerElementUV"))
        return StatedNode(
            Node(_name(model), left_out=HIDDEN if is_hidden else "", is_lod_group=b"LodGroup" in kinds),
            [material_numbers[each.values[0]] for each in self.inputs(model, b"Material")],
            {_decoded(each.text(b"Name")): index for index, each in reversed(list(enumerate(uv_sets)))},
        )

    def material(self, record: Record) -> StatedMaterial:
        stated = self.properties(record)
        material = StatedMaterial(_legacy_material(_name(record), stated))
        # Blender keeps metalness where other programs keep how much a surface mirrors.
        if self._is_from_blender:
            material.legacy.metallic = _numbers(record.properties(), b"ReflectionFactor", 0)[0]
        plugged = {_key(plug): source for source, plug in reversed(self._inputs[record.values[0]])}
        for slot, keys in MAP_PROPERTIES.items():
            for key in filter(plugged.__contains__, keys.split()):
                if texture := self._file_texture(plugged[key]):
                    found, uv_set = self._map(texture)
                    is_shared = key in ("shininessexponent", "reflectionfactor")
                    if not is_shared or self._is_from_blender or slot_of(found.name) == slot:
                        material.add_map(slot, found, uv_set)
        return material

    def _file_texture(self, record: Record) -> Record | None:
        """The first with a file, in a stack of layers or behind a renderer's filters."""
        queue = [record]
        for each in queue:
            if each.name == b"Texture" and self._file_name(each):
                return each
            if len(queue) < 100:
                queue += self.inputs(each, b"Texture") + self.inputs(each, b"LayeredTexture")
        return None

    def _file_name(self, texture: Record) -> str:
        names = (
            each.text(field) for each in (texture, *self.inputs(texture, b"Video")) for field in NAME_FIELDS
        )
        return _decoded(next((name for name in names if name.strip(b"./\\")), b""))

    def _map(self, texture: Record) -> tuple[Map, str]:
        """With the name of its UV set."""
        stated, name = self.properties(texture), self._file_name(texture)
        wraps: list[Wrap] = [
            "clamp" if _numbers(stated, key, 0)[0] else "repeat" for key in (b"WrapModeU", b"WrapModeV")
        ]
        older = {each.name: each.values for each in texture.children}
        offset = _numbers(stated, b"Translation", *_numbers(older, b"ModelUVTranslation", 0, 0))
        scale = _numbers(stated, b"Scaling", *_numbers(older, b"ModelUVScaling", 1, 1))
        angle = _numbers(stated, b"Rotation", 0, 0, 0)[2]
        if self._is_from_blender:  # It writes the inverse of both, and the angle in radians.
            scale, angle = [1 / each if abs(each) > 1e-9 else 1 for each in scale], -math.degrees(angle)
        path = PureWindowsPath(name)
        content = self._embedded.get(path) or self._embedded.get(PureWindowsPath(path.name))
        like = replace(BLANK, wrap=(wraps[0], wraps[1]), transform=uv_transform(offset, scale, angle))
        uv_set = next((each for each in stated.get(b"UVSet", ()) if isinstance(each, bytes)), b"")
        embedded = partial(self._decode, content, path.name) if content else None
        return Map(name, like, embedded=embedded), _decoded(uv_set)


def _legacy_material(name: str, stated: Properties) -> LegacyMaterial:
    own = {_key(key).encode(): values for key, values in stated.items() if b"|" in key and values}

    def color(properties: Properties, key: bytes) -> Color | None:
        red, green, blue = _numbers(properties, key, math.nan, 0, 0)
        return None if math.isnan(red) else (red, green, blue)

    def first(properties: Properties, keys: bytes, default: float) -> float:
        return _numbers(properties, next(filter(properties.__contains__, keys.split()), b""), default)[0]

    # Maya writes a factor of 1 and keeps the transparency in the colour. Others do the opposite.
    transparency = first(stated, b"TransparencyFactor", 0)
    opacity = 1 - transparency
    if transparency in (0, 1):
        opacity = first(stated, b"Opacity", 1 - transparency * first(stated, b"TransparentColor", 0))
    shininess = first(stated, b"Shininess ShininessExponent", 0)
    roughness = first(own, b"roughness specularroughness", roughness_from_shininess(shininess, 100))
    red, green, blue = color(stated, b"EmissiveColor") or color(stated, b"Emissive") or (0, 0, 0)
    glow = first(stated, b"EmissiveFactor", 1)
    return LegacyMaterial(
        name=name,
        color=color(own, b"basecolor") or color(stated, b"DiffuseColor") or color(stated, b"Diffuse"),
        opacity=opacity,
        roughness=1 - roughness if first(own, b"roughnessinv", 0) else roughness,
        metallic=first(own, b"metalness basemetalness metallic", 0),
        emissive=(red * glow, green * glow, blue * glow),
        bump_strength=first(stated, b"BumpFactor", 1) or 1,
    )


def _relabelled(data: bytes, root: Record, models: list[Record], materials: list[Record]) -> bytes:
    """Assimp's copy. Names may repeat or be in any code page, so labels of the same length replace them."""
    copy = bytearray(data)
    meshes = list(root.all(b"Objects", b"Geometry"))
    for records in (models, materials, meshes):
        for number, record in enumerate(records):
            old, new = record.values[1] if len(record.values) > 1 else None, label(number).encode()
            if isinstance(old, bytes) and len(old) >= len(new):
                copy[record.first_text : record.first_text + len(old)] = new.ljust(len(old), b"_")
    for kind in (b"Texture", b"LayeredTexture", b"Video"):  # It skips kinds that it does not know.
        for record in root.all(b"Objects", kind):
            copy[record.start] = ord("Z")
    return bytes(copy)


def _is_hidden(stated: Properties) -> bool:
    return any(_numbers(stated, key, 1)[0] <= 0 for key in (b"Visibility", b"Show"))


def _numbers(stated: Properties, key: bytes, *defaults: float) -> list[float]:
    """As many as there are `defaults`, which stand in if it is missing or malformed."""
    values = [value for value in stated.get(key, ()) if not isinstance(value, bytes) and abs(value) < 1e30]
    return values[: len(defaults)] if len(values) >= len(defaults) else list(defaults)


def _key(plug: Value) -> str:
    last_word = plug.rpartition(b"|")[2] if isinstance(plug, bytes) else b""
    return last_word.replace(b"_", b"").decode("latin-1").lower()


def _name(record: Record) -> str:
    """It comes before its class in a binary file, and after it in text."""
    name = record.values[1] if isinstance(record.values[1], bytes) else b""
    name = name.partition(b"\0\1")[0] if b"\0\1" in name else name.split(b"::", 1)[-1]
    return _decoded(name) or record.name.decode().lower()


def _decoded(text: bytes) -> str:
    return text.decode() if text.isascii() else decode_text(text)
