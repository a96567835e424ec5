"""A glTF file, opened to be added to and written as one .glb; and its primitives, which decals land on.

Its JSON is kept as it came, and every buffer view byte for byte, compressed or not. Only the places where
they are stored change.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from trompe.errors import TrompeError
from trompe.files import MAX_FILE_BYTES, SIGNATURE, read_file
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.geometry.transforms import mirrors
from trompe.models.glb import GlbWriter, Json
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers, decode_data_uri, is_data_uri
from trompe.models.gltf.nodes import instance_count
from trompe.models.gltf.primitives import Vertices
from trompe.models.gltf.reader import Drawn, read_drawn, split_gltf
from trompe.models.images import KTX2_MAGIC, encode_png, open_image
from trompe.models.mesh import Mesh
from trompe.models.sources import Sources

JPEG = b"\xff\xd8"
MIME_TYPES = {
    b"\x89PNG": "image/png",
    JPEG: "image/jpeg",
    b"RIFF": "image/webp",
    KTX2_MAGIC: "image/ktx2",
}
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
WEBP = "EXT_texture_webp"
TEXTURE_SOURCES = (WEBP, "KHR_texture_basisu")


class Patch(GlbWriter):
    """buffers: reads the file as it came, whatever has been done to `document` since."""

    def __init__(self, data: bytes, sources: Sources) -> None:
        json_bytes, binary = split_gltf(data, sources.path)
        self.buffers = Buffers(schema.parse(json_bytes), binary, sources)
        super().__init__(msgspec.json.decode(schema.json_text(json_bytes)))
        # What is yet to be stored, by the id of the JSON that says where it is.
        self._contents: dict[int, tuple[Json, bytes | memoryview]] = {}
        self._gather_views(has_binary=bool(binary))
        for image in self.document.get("images", []):
            if image.get("uri"):
                self._store_image(image, self._named_image(image["uri"]))

    def repaint(self, infos: list[Json], pixels: Bytes) -> None:
        """Give new pixels to some textureInfos that show one image. Its other users keep the old pixels."""
        textures = self.document["textures"]
        image = _image_of(textures[infos[0]["index"]])
        others = [
            info for info in _texture_infos(self.document["materials"]) if id(info) not in map(id, infos)
        ]
        if any(_image_of(schema.item(textures, info["index"], "texture")) == image for info in others):
            image = self.add("images", {})
            for info in infos:
                info["index"] = self.add("textures", dict(textures[info["index"]]))
        self._store_image(self.document["images"][image], encode_png(pixels))
        for texture in (textures[info["index"]] for info in infos):
            extensions = texture.pop("extensions", {}).items()
            kept = {name: value for name, value in extensions if name not in TEXTURE_SOURCES}
            texture.update({"source": image}, **({"extensions": kept} if kept else {}))

    def to_bytes(self) -> bytes:
        if sum(len(content) for _, content in self._contents.values()) > MAX_FILE_BYTES:
            raise TrompeError("its buffers and images are more than the 4 GiB that a .glb holds; simplify it")
        for buffer_view, content in self._contents.values():
            buffer_view.update(self.store(content))
        self._contents.clear()
        self.document["buffers"][0]["name"] = SIGNATURE
        return super().to_bytes()

    def _gather_views(self, has_binary: bool) -> None:
        """Views go in the first buffer. Buffers with no bytes, which meshopt unpacks into, follow it."""
        typed, old = self.buffers.document, self.document.get("buffers", [])
        self.document["buffers"], fallbacks = [{}], dict[int, int]()
        for spec, view in zip(typed.buffer_views, self.document.get("bufferViews", []), strict=True):
            stored: list[tuple[schema.BufferView | schema.Meshopt, Json]] = [(spec, view)]
            for name, packed in zip(
                MESHOPT, (spec.extensions.ext_meshopt, spec.extensions.khr_meshopt), strict=True
            ):
                stored += [(packed, view["extensions"][name])] if packed else []
            for span, buffer_view in stored:
                if schema.item(typed.buffers, span.buffer, "buffer").uri or (span.buffer == 0 and has_binary):
                    content = self.buffers.buffer(span.buffer)[span.byte_offset :][: span.byte_length]
                    if len(content) < span.byte_length:
                        raise schema.invalid("a buffer view runs past the end of its buffer")
                    self._contents[id(buffer_view)] = buffer_view, content
                else:
                    if span.buffer not in fallbacks:
                        fallbacks[span.buffer] = self.add("buffers", old[span.buffer])
                    buffer_view["buffer"] = fallbacks[span.buffer]

    def _named_image(self, uri: str) -> bytes:
        if is_data_uri(uri):
            return decode_data_uri(uri)
        sources, name = self.buffers.sources, self.buffers.file_name(uri)
        data = sources.read(sources.require(name, "texture"))
        # Even an image that nothing shows must be one, or a model could have any file copied into it.
        image = open_image(data, f"texture '{name}'")
        is_undeclared = data.startswith(b"RIFF") and WEBP not in self.document.get("extensionsUsed", ())
        is_usable = data.startswith(tuple(MIME_TYPES)) and not is_undeclared
        return data if is_usable else encode_png(image.decode())

    def _store_image(self, image: Json, encoded: bytes) -> None:
        image.pop("uri", None)
        sharers = [
            each for each in self.document["images"] if each.get("bufferView") == image.get("bufferView")
        ]
        if "bufferView" not in image or len(sharers) > 1:
            image["bufferView"] = self.add("bufferViews", {})
        kinds = (kind for start, kind in MIME_TYPES.items() if encoded.startswith(start))
        image["mimeType"] = next(kinds, "image/png")
        view = self.document["bufferViews"][image["bufferView"]]
        self._contents[id(view)] = view, encoded


def buffer_files(path: Path) -> list[Path]:
    """The buffer files that a glTF names, whether or not anything in it reads them."""
    sources, found = Sources(path), list[Path | None]()
    # A model's file may have gone since it was loaded, and an unused buffer may name a URL.
    with suppress(TrompeError):
        buffers = Buffers(schema.parse(split_gltf(read_file(path), path)[0]), b"", sources)
        for uri in (each.uri for each in buffers.document.buffers if each.uri and not is_data_uri(each.uri)):
            with suppress(TrompeError):
                found.append(sources.find(buffers.file_name(uri)))
    return [file for file in found if file]


def _image_of(texture: Json) -> int | None:
    extensions = texture.get("extensions", {})
    sources = [*(extensions.get(name, {}) for name in TEXTURE_SOURCES), texture]
    return next((source["source"] for source in sources if "source" in source), None)


def _texture_infos(value: Any) -> Iterator[Json]:
    """Every use of a texture, in extensions too."""
    if isinstance(value, list):
        for each in value:
            yield from _texture_infos(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name.endswith("Texture") and isinstance(each, dict) and isinstance(each.get("index"), int):
                yield each
            elif name != "extras":
                yield from _texture_infos(each)


@dataclass(frozen=True, eq=False)
class Part:
    """One primitive. `mesh` holds each of its copies in turn, with their triangles in the file's order."""

    drawn: Drawn
    buffers: Buffers

    @property
    def mesh(self) -> Mesh:
        return self.drawn.mesh

    @property
    def primitive(self) -> schema.Primitive:
        return self.drawn.draw.primitive

    @cached_property
    def indices(self) -> tuple[int, int]:
        """Which of the file's meshes it is in, and which of that one's primitives it is."""
        mesh = self.drawn.draw.pose.mesh
        siblings = self.buffers.document.meshes[mesh].primitives
        return mesh, [each is self.primitive for each in siblings].index(True)

    @property
    def name(self) -> str:
        material = self.mesh.material.name
        return f"mesh {self.indices[0]}" + (f" (material '{material}')" if material else "")

    @property
    def is_glossy(self) -> bool:
        """Whether the file gives its material by specular and glossiness, and `mesh` has a conversion."""
        index = self.primitive.material
        return index is not None and self.buffers.document.materials[index].extensions.glossy is not None

    @cached_property
    def vertices(self) -> Vertices:
        """As stored, before any morph."""
        return Vertices(self.primitive, self.buffers, (), self.name)

    @cached_property
    def copies(self) -> list[tuple[int, int]]:
        """The node of each, and which of that node's instances it is."""
        nodes = self.buffers.document.nodes
        return [
            (node, each)
            for node in self.drawn.draw.nodes
            for each in range(instance_count(nodes[node], self.buffers))
        ]

    def copies_of(self, triangles: Ints) -> Ints:
        return triangles // len(self._triangles)

    def corners_of(self, triangles: Ints) -> Ints:
        """(n, 3) of `vertices`, in the order that `mesh` has them."""
        corners = self._triangles[triangles % len(self._triangles)]
        mirrored = mirrors(self.world_from_vertex(triangles, corners[:, 0]))
        return np.where(mirrored[:, None], corners[:, [0, 2, 1]], corners)

    def world_from_vertex(self, triangles: Ints, vertices: Ints) -> Floats:
        """(n, 4, 4), for a vertex of each of those triangles."""
        return self.drawn.copies[self.copies_of(triangles)] if self._skin is None else self._skin[vertices]

    @cached_property
    def _triangles(self) -> Ints:
        return self.vertices.triangles()

    @cached_property
    def _skin(self) -> Floats | None:
        return None if self.drawn.joints is None else self.vertices.skin_matrices(self.drawn.joints)


def read_parts(buffers: Buffers) -> list[Part]:
    return [Part(drawn, buffers) for drawn in read_drawn(buffers)[0]]
