"""Binary glTF: taking the container apart, and writing one. The same calls give the same bytes."""

import json
import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.models.images import encode_png
from trompe.models.material import Material, Texture, UvTransform
from trompe.models.mesh import Mesh, aabb_of

Json = dict[str, Any]

MAGIC = b"glTF"
HEADER = struct.Struct("<4sII")
CHUNK_HEADER = struct.Struct("<I4s")
JSON_CHUNK, BINARY_CHUNK = b"JSON", b"BIN\0"

# glTF borrows OpenGL's numbers.
ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER = 34962, 34963
NEAREST, LINEAR, LINEAR_MIPMAP_LINEAR = 9728, 9729, 9987
WRAP_CODES = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
COMPONENT_TYPES: dict[int, np.dtype[Any]] = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}.items()
}
ELEMENT_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

# A model this many times its own size from the origin is stored about its centre, to spare float32.
FAR_FROM_ORIGIN = 16


def split_glb(data: bytes, label: str) -> tuple[bytes, bytes]:
    """The JSON chunk, and the binary chunk, which is empty if there is none."""
    if not MAGIC.startswith(data[:4]):
        raise TrompeError(f"{label}: not a binary glTF file; check the file and its extension")
    if len(data) < HEADER.size:
        raise TrompeError(f"{label}: the file is cut short in its header; export or copy it again")
    _, version, length = HEADER.unpack_from(data)
    if version != 2:
        raise TrompeError(f"{label}: GLB version {version} is not supported; export it as glTF 2.0")
    if length > len(data):
        raise TrompeError(
            f"{label}: the file is cut short, at {len(data):,} of {length:,} bytes; export or copy it again"
        )
    chunks: dict[bytes, bytes] = {}
    end = HEADER.size
    while end + CHUNK_HEADER.size <= length and BINARY_CHUNK not in chunks:
        size, kind = CHUNK_HEADER.unpack_from(data, end)
        start, end = end + CHUNK_HEADER.size, end + CHUNK_HEADER.size + size
        if end > length:
            raise TrompeError(f"{label}: a chunk runs past the end of the file; export or copy it again")
        chunks.setdefault(kind, data[start:end])
    if JSON_CHUNK not in chunks:
        raise TrompeError(f"{label}: the file has no JSON chunk; export or copy it again")
    return chunks[JSON_CHUNK], chunks.get(BINARY_CHUNK, b"")


def join_glb(json_bytes: bytes, binary: bytes | bytearray) -> bytes:
    """The inverse of `split_glb`, but for padding."""
    parts: list[bytes | bytearray] = []
    for kind, content, filler in ((JSON_CHUNK, json_bytes, b" "), (BINARY_CHUNK, binary, b"\0")):
        if content:
            padding = filler * (-len(content) % 4)
            parts += [CHUNK_HEADER.pack(len(content) + len(padding), kind), content, padding]
    length = HEADER.size + sum(map(len, parts))
    if length >= 2**32:
        raise TrompeError(f"{length / 2**30:.1f} GiB is more than the 4 GiB that a .glb holds; save less")
    return b"".join([HEADER.pack(MAGIC, 2, length), *parts])


class GlbWriter:
    """Builds a .glb. Each `add_` method returns the new item's index in `document`, which is yours to edit.

    To patch a file, start from its parsed JSON and its binary chunk: what is there keeps its place.
    """

    def __init__(self, document: Json | None = None, binary: bytes = b"") -> None:
        self.document: Json = document or {"asset": {"version": "2.0", "generator": "trompe"}}
        self._binary = bytearray(binary)
        self._materials: dict[Material, int] = {}
        self._images: dict[int, tuple[Bytes, int]] = {}  # By id; holding the pixels keeps the id theirs.
        # By the id of some pixels, a file and its type to store in the place of their PNG.
        self.encodings: dict[int, tuple[bytes, str]] = {}

    def add(self, collection: str, item: Json) -> int:
        """Append to one of the document's lists, such as "nodes"."""
        items = self.document.setdefault(collection, [])
        items.append(item)
        return len(items) - 1

    def use_extension(self, name: str) -> None:
        if name not in self.document.setdefault("extensionsUsed", []):
            self.document["extensionsUsed"].append(name)

    def store(self, data: bytes | memoryview) -> Json:
        """Append to the binary chunk, and say where, as a buffer view does."""
        self._binary += bytes(-len(self._binary) % 4)
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data
        return view

    def add_view(self, data: bytes, target: int | None = None) -> int:
        return self.add("bufferViews", self.store(data) | ({} if target is None else {"target": target}))

    def add_accessor(self, array: NDArray[Any], target: int | None = None) -> int:
        """(n,) or (n, 2, 3, 4 or 16). Floats are stored as float32, and 64-bit integers as uint32."""
        if array.dtype not in COMPONENT_TYPES.values():
            array = array.astype("<f4" if array.dtype.kind == "f" else "<u4")
        elements = array.reshape(-1, 1) if target == ELEMENT_ARRAY_BUFFER else array.reshape(len(array), -1)
        accessor = {
            "bufferView": self.add_view(elements.tobytes(), target),
            "componentType": next(code for code, dtype in COMPONENT_TYPES.items() if dtype == array.dtype),
            "type": next(name for name, width in ELEMENT_WIDTHS.items() if width == elements.shape[1]),
            "count": len(elements),
            "min": elements.min(axis=0).tolist(),
            "max": elements.max(axis=0).tolist(),
        }
        return self.add("accessors", accessor)

    def add_indices(self, indices: Ints, vertex_count: int) -> int:
        index_type = np.uint16 if vertex_count < 2**16 else np.uint32
        return self.add_accessor(indices.astype(index_type), ELEMENT_ARRAY_BUFFER)

    def add_image(self, encoded: bytes, mime: str = "image/png", name: str = "") -> int:
        return self.add("images", _named(name) | {"bufferView": self.add_view(encoded), "mimeType": mime})

    def add_meshes(self, meshes: Sequence[Mesh], name: str) -> int:
        """Add `meshes` to the default scene as one node, and return the node."""
        aabb = aabb_of(meshes)
        centre, size = aabb.mean(axis=0), np.ptp(aabb, axis=0).max()
        origin = centre if np.abs(centre).max() > FAR_FROM_ORIGIN * size else np.zeros(3)
        primitives = [self._primitive(mesh, origin) for mesh in meshes]
        node = _named(name) | {"mesh": self.add("meshes", {"primitives": primitives})}
        index = self.add("nodes", node | ({"translation": origin.tolist()} if origin.any() else {}))
        scene = self.document.setdefault("scenes", [{}])[self.document.setdefault("scene", 0)]
        scene.setdefault("nodes", []).append(index)
        return index

    def add_material(self, material: Material) -> int:
        """Add `material` with its textures, unless it is there already."""
        if material not in self._materials:
            self._materials[material] = self.add("materials", self._material(material))
        return self._materials[material]

    def to_bytes(self) -> bytes:
        if self._binary:
            self.document.setdefault("buffers", [{}])[0]["byteLength"] = len(self._binary)
        text = json.dumps(self.document, separators=(",", ":"), allow_nan=False)
        return join_glb(text.encode(), self._binary)

    def _primitive(self, mesh: Mesh, origin: Floats) -> Json:
        attributes = {
            "POSITION": mesh.positions - origin,
            "NORMAL": mesh.normals,
            "TANGENT": mesh.tangents,
            "COLOR_0": mesh.colors,
        } | {f"TEXCOORD_{index}": uv for index, uv in enumerate(mesh.uvs)}
        return {
            "attributes": {
                name: self.add_accessor(values, ARRAY_BUFFER)
                for name, values in attributes.items()
                if values is not None
            },
            "indices": self.add_indices(mesh.indices, len(mesh.positions)),
            "material": self.add_material(mesh.material),
        }

    def _material(self, material: Material) -> Json:
        strength = float(max(1, *material.emissive))
        extensions: Json = {}
        if strength > 1:
            extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": strength}
        if material.unlit:
            extensions["KHR_materials_unlit"] = {}
        if material.is_translucent:
            extensions["KHR_materials_diffuse_transmission"] = self._diffuse_transmission(material)
        return {
            **_named(material.name),
            "pbrMetallicRoughness": {
                "baseColorFactor": [float(value) for value in material.base_color],
                "metallicFactor": float(material.metallic),
                "roughnessFactor": float(material.roughness),
                **self._slot("baseColorTexture", material.base_color_texture),
                **self._slot("metallicRoughnessTexture", material.metallic_roughness_texture),
            },
            **self._slot("normalTexture", material.normal_texture, scale=material.normal_scale),
            **self._slot(
                "occlusionTexture", material.occlusion_texture, strength=material.occlusion_strength
            ),
            **self._slot("emissiveTexture", material.emissive_texture),
            "emissiveFactor": [float(value) / strength for value in material.emissive],
            "alphaMode": material.alpha_mode.upper(),
            **({"alphaCutoff": float(material.alpha_cutoff)} if material.alpha_mode == "mask" else {}),
            "doubleSided": bool(material.double_sided),
            **self._extended(extensions),
        }

    def _diffuse_transmission(self, material: Material) -> Json:
        color, texture = material.diffuse_transmission_color, material.diffuse_transmission_color_texture
        if material.transmits_base_color:
            color, texture = material.base_color[:3], material.base_color_texture
        return {
            "diffuseTransmissionFactor": float(material.diffuse_transmission),
            "diffuseTransmissionColorFactor": [float(value) for value in color or (1, 1, 1)],
            **self._slot("diffuseTransmissionTexture", material.diffuse_transmission_texture),
            **self._slot("diffuseTransmissionColorTexture", texture),
        }

    def _slot(self, name: str, texture: Texture | None, **factors: float) -> Json:
        if texture is None:
            return {}
        if id(texture.pixels) not in self._images:
            encoded = self.encodings.get(id(texture.pixels)) or (encode_png(texture.pixels), "image/png")
            self._images[id(texture.pixels)] = texture.pixels, self.add_image(*encoded)
        sampler = {
            "magFilter": NEAREST if texture.nearest else LINEAR,
            "minFilter": LINEAR_MIPMAP_LINEAR,
            "wrapS": WRAP_CODES[texture.wrap[0]],
            "wrapT": WRAP_CODES[texture.wrap[1]],
        }
        source = self._images[id(texture.pixels)][1]
        index = self.add("textures", {"source": source, "sampler": self.add("samplers", sampler)})
        moved = not np.array_equal(texture.transform, np.eye(2, 3))
        extensions = {"KHR_texture_transform": _texture_transform(texture.transform)} if moved else {}
        return {name: {"index": index, "texCoord": texture.uv_set, **factors, **self._extended(extensions)}}

    def _extended(self, extensions: Json) -> Json:
        for name in extensions:
            self.use_extension(name)
        return {"extensions": extensions} if extensions else {}


def _named(name: str) -> Json:
    return {"name": name} if name else {}


def _texture_transform(transform: UvTransform) -> Json:
    (a, b, u), (c, d, v) = np.asarray(transform, np.float64).tolist()
    rotation = math.atan2(-c, a) if a or c else math.atan2(b, d)
    cos, sin = math.cos(rotation), math.sin(rotation)
    if abs(b * cos - d * sin) > 1e-6 * math.hypot(b, d):
        raise TrompeError("glTF cannot hold a texture transform that shears; apply it to the UVs instead")
    return {"offset": [u, v], "rotation": rotation, "scale": [math.hypot(a, c), b * sin + d * cos]}
