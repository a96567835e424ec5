"""The parts of glTF's JSON that trompe reads, with the specification's defaults.

msgspec checks each type and range as it parses, and says where a wrong one is. Whether an index points
at anything is checked on use, by `item`.
"""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from trompe.errors import TrompeError

T = TypeVar("T")

Whole = Annotated[int, Meta(ge=0, le=2**53)]
Number = Annotated[float, Meta(ge=-3.5e38, le=3.5e38)]
Vec2 = tuple[Number, Number]
Vec3 = tuple[Number, Number, Number]
Vec4 = tuple[Number, Number, Number, Number]
Mat4 = Annotated[tuple[Number, ...], Meta(min_length=16, max_length=16)]

READ_EXTENSIONS = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_lod",
    "MSFT_texture_dds",
}

# These leave the shape and the base material as they are, so a file that requires them still loads.
IGNORED_EXTENSIONS = {
    "EXT_lights_image_based",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_xmp_json_ld",
}


class Object(msgspec.Struct, rename="camel", frozen=True):
    pass


class Buffer(Object, frozen=True):
    byte_length: Whole
    uri: str | None = None


class Meshopt(Object, frozen=True):
    buffer: Whole
    byte_length: Whole
    byte_stride: Annotated[int, Meta(ge=1, le=256)]
    count: Whole
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Whole = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class BufferViewExtensions(Object, frozen=True):
    ext_meshopt: Meshopt | None = field(default=None, name="EXT_meshopt_compression")
    khr_meshopt: Meshopt | None = field(default=None, name="KHR_meshopt_compression")


class BufferView(Object, frozen=True):
    buffer: Whole
    byte_length: Whole
    byte_offset: Whole = 0
    byte_stride: Whole = 0
    extensions: BufferViewExtensions = BufferViewExtensions()


class SparseIndices(Object, frozen=True):
    buffer_view: Whole
    component_type: Literal[5121, 5123, 5125]
    byte_offset: Whole = 0


class SparseValues(Object, frozen=True):
    buffer_view: Whole
    byte_offset: Whole = 0


class Sparse(Object, frozen=True):
    count: Whole
    indices: SparseIndices
    values: SparseValues


class Accessor(Object, frozen=True):
    component_type: Literal[5120, 5121, 5122, 5123, 5125, 5126]
    count: Whole
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    buffer_view: Whole | None = None
    byte_offset: Whole = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Image(Object, frozen=True):
    uri: str | None = None
    buffer_view: Whole | None = None


class Sampler(Object, frozen=True):
    mag_filter: int | None = None
    wrap_s: Literal[10497, 33071, 33648] = 10497
    wrap_t: Literal[10497, 33071, 33648] = 10497


class ImageSource(Object, frozen=True):
    source: Whole | None = None


class TextureExtensions(Object, frozen=True):
    webp: ImageSource = field(default=ImageSource(), name="EXT_texture_webp")
    basisu: ImageSource = field(default=ImageSource(), name="KHR_texture_basisu")
    dds: ImageSource = field(default=ImageSource(), name="MSFT_texture_dds")


class Texture(Object, frozen=True):
    source: Whole | None = None
    sampler: Whole | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Object, frozen=True):
    offset: Vec2 = (0, 0)
    rotation: Number = 0
    scale: Vec2 = (1, 1)
    tex_coord: Whole | None = None


class TextureInfoExtensions(Object, frozen=True):
    transform: TextureTransform = field(default=TextureTransform(), name="KHR_texture_transform")


class TextureInfo(Object, frozen=True):
    index: Whole
    tex_coord: Whole = 0
    scale: Number = 1
    strength: Number = 1
    extensions: TextureInfoExtensions = TextureInfoExtensions()


class MetallicRoughness(Object, frozen=True):
    base_color_factor: Vec4 = (1, 1, 1, 1)
    base_color_texture: TextureInfo | None = None
    metallic_factor: Number = 1
    roughness_factor: Number = 1
    metallic_roughness_texture: TextureInfo | None = None


class SpecularGlossiness(Object, frozen=True):
    diffuse_factor: Vec4 = (1, 1, 1, 1)
    diffuse_texture: TextureInfo | None = None
    specular_factor: Vec3 = (1, 1, 1)
    glossiness_factor: Number = 1
    specular_glossiness_texture: TextureInfo | None = None


class EmissiveStrength(Object, frozen=True):
    emissive_strength: Number = 1


class Transmission(Object, frozen=True):
    transmission_factor: Number = 0
    transmission_texture: TextureInfo | None = None


class DiffuseTransmission(Object, frozen=True):
    diffuse_transmission_factor: Number = 0
    diffuse_transmission_texture: TextureInfo | None = None
    diffuse_transmission_color_factor: Vec3 = (1, 1, 1)
    diffuse_transmission_color_texture: TextureInfo | None = None


class MaterialExtensions(Object, frozen=True):
    translucent: DiffuseTransmission = field(
        default=DiffuseTransmission(), name="KHR_materials_diffuse_transmission"
    )
    glass: Transmission = field(default=Transmission(), name="KHR_materials_transmission")
    emission: EmissiveStrength = field(default=EmissiveStrength(), name="KHR_materials_emissive_strength")
    glossy: SpecularGlossiness | None = field(default=None, name="KHR_materials_pbrSpecularGlossiness")
    unlit: Object | None = field(default=None, name="KHR_materials_unlit")


class Material(Object, frozen=True):
    name: str | None = None
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: TextureInfo | None = None
    occlusion_texture: TextureInfo | None = None
    emissive_texture: TextureInfo | None = None
    emissive_factor: Vec3 = (0, 0, 0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Draco(Object, frozen=True):
    buffer_view: Whole
    attributes: dict[str, Whole]


class PrimitiveExtensions(Object, frozen=True):
    draco: Draco | None = field(default=None, name="KHR_draco_mesh_compression")


class Primitive(Object, frozen=True):
    attributes: dict[str, Whole]
    indices: Whole | None = None
    material: Whole | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: tuple[dict[str, Whole], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Object, frozen=True):
    name: str | float | None = None
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[Number, ...] = ()


class Skin(Object, frozen=True):
    joints: Annotated[tuple[Whole, ...], Meta(min_length=1)]
    inverse_bind_matrices: Whole | None = None


class Instancing(Object, frozen=True):
    attributes: Annotated[dict[str, Whole], Meta(min_length=1)]


class Visibility(Object, frozen=True):
    visible: bool = True


class CoarserLevels(Object, frozen=True):
    ids: tuple[Whole, ...] = ()


class NodeExtensions(Object, frozen=True):
    lods: CoarserLevels = field(default=CoarserLevels(), name="MSFT_lod")
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")
    visibility: Visibility = field(default=Visibility(), name="KHR_node_visibility")


class Node(Object, frozen=True):
    name: str | float | None = None
    children: tuple[Whole, ...] = ()
    mesh: Whole | None = None
    skin: Whole | None = None
    weights: tuple[Number, ...] = ()
    matrix: Mat4 | None = None
    translation: Vec3 = (0, 0, 0)
    rotation: Vec4 = (0, 0, 0, 1)
    scale: Vec3 = (1, 1, 1)
    extensions: NodeExtensions = NodeExtensions()


class Scene(Object, frozen=True):
    nodes: tuple[Whole, ...] = ()


class AnimationSampler(Object, frozen=True):
    input: Whole
    output: Whole | None = None
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Pointer(Object, frozen=True):
    pointer: str = ""


class TargetExtensions(Object, frozen=True):
    pointer: Pointer = field(default=Pointer(), name="KHR_animation_pointer")


class Target(Object, frozen=True):
    path: str
    node: Whole | None = None
    extensions: TargetExtensions = TargetExtensions()


class AnimationChannel(Object, frozen=True):
    sampler: Whole
    target: Target


class Animation(Object, frozen=True):
    name: str | float | None = None
    channels: tuple[AnimationChannel, ...] = ()
    samplers: tuple[AnimationSampler, ...] = ()


class Animations(Object, frozen=True):
    """Apart from `Document`, so that a fault in them keeps nobody from the model."""

    animations: tuple[Animation, ...] = ()


class Asset(Object, frozen=True):
    version: str | float


class Preamble(Object, frozen=True):
    """What says whether the rest can be understood."""

    asset: Asset
    extensions_required: tuple[str, ...] = ()


class Document(Object, frozen=True):
    scene: Whole = 0
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    skins: tuple[Skin, ...] = ()
    materials: tuple[Material, ...] = ()
    textures: tuple[Texture, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    images: tuple[Image, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    buffers: tuple[Buffer, ...] = ()


def json_text(json_bytes: bytes) -> str:
    """Some exporters write NaN and Infinity, mostly as an accessor's limits. JSON has only null for them."""
    text = json_bytes.decode("utf-8-sig", "replace").rstrip("\0")
    if ("NaN" in text or "Infinity" in text) and re.search(r"(NaN|Infinity)\s*[],}]", text):
        return re.sub(r'("(?:[^"\\]|\\.)*+"?)|-?(?:NaN|Infinity)', lambda match: match[1] or "null", text)
    return text


def parse(json_bytes: bytes) -> Document:
    text = json_text(json_bytes)
    try:
        _check_support(msgspec.json.decode(text, type=Preamble))
        return msgspec.json.decode(text, type=Document, strict=False)  # Some exporters write 3.0 for 3.
    except msgspec.ValidationError as error:
        if "got `null`" in str(error) and (plain := _without_nulls(text)) != text:
            return parse(plain.encode())
        raise invalid(str(error)) from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise TrompeError(f"not glTF, or cut short ({error}); export it again, as UTF-8") from error


def item(items: Sequence[T], index: int, kind: str) -> T:
    if index >= len(items):
        raise invalid(f"{kind} {index} is used, but there are only {len(items)}")
    return items[index]


def invalid(cause: str) -> TrompeError:
    return TrompeError(f"not valid glTF: {cause}; export it again")


def _without_nulls(text: str) -> str:
    """Some exporters write null for what they mean to leave out."""

    def stated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in pairs if value is not None}

    try:
        return json.dumps(json.loads(text, object_pairs_hook=stated))
    except (ValueError, RecursionError):
        return text


def _check_support(preamble: Preamble) -> None:
    if str(preamble.asset.version).partition(".")[0] != "2":
        raise TrompeError(f"glTF version {preamble.asset.version} is not supported; export it as glTF 2.0")
    if unknown := sorted(set(preamble.extensions_required) - READ_EXTENSIONS - IGNORED_EXTENSIONS):
        raise TrompeError(f"it requires the unknown extension {', '.join(unknown)}; export it without that")
