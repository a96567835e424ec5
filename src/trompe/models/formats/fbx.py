"""FBX. Assimp reads the scene; the embedded images, the unit and the up axis are read here."""

import base64
import re
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import PureWindowsPath
from typing import NamedTuple

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.models.axes import Reading
from trompe.models.formats.assimp import read_with_assimp
from trompe.models.sources import Sources

BINARY_MAGIC = b"Kaydara FBX Binary  \0\x1a\0"
FIRST_RECORD = len(BINARY_MAGIC) + 4
FIRST_64_BIT_VERSION = 7500
NAME_FIELDS = (b"RelativeFilename", b"Filename", b"FileName")

# A connection to a slot such as "3dsMax|maps|texmap_diffuse", in binary or in text.
PLUG_IN_TEXTURE = re.compile(rb'OP(?:L.{8}L.{8}S.{4}|",[\d, ]+")(?:3dsMax|Maya)\|', re.DOTALL)


class Record(NamedTuple):
    """A node of a binary FBX: its name, its packed values, and where its children lie."""

    name: bytes
    values: memoryview
    children: range


def read_fbx(data: bytes, sources: Sources) -> Reading:
    is_binary = data.startswith(BINARY_MAGIC)
    if not is_binary and b"FBXHeaderExtension" not in data:
        raise TrompeError("not an FBX file, or cut short; check the file and its extension")
    try:
        embedded = dict(_binary_images(data) if is_binary else _text_images(data))
    except (struct.error, ValueError) as error:
        raise TrompeError("the file is damaged or cut short; export or copy it again") from error
    by_path = {PureWindowsPath(name.decode(errors="replace")): image for name, image in embedded.items()}

    @cache
    def decode(image: bytes, file_name: str) -> Bytes:
        return sources.open_image(image, f"embedded texture '{file_name}'").decode()

    def read_image(name: str) -> Bytes:
        wanted = PureWindowsPath(name)
        namesakes = (image for path, image in by_path.items() if path.name.lower() == wanted.name.lower())
        image = by_path.get(wanted) or next(namesakes, None)
        return decode(image, wanted.name) if image else sources.read_image(name)

    meshes = read_with_assimp(data, ".fbx", read_image, _setting(data, b"UnitScaleFactor") / 100)
    if PLUG_IN_TEXTURE.search(data) and not any(mesh.material.textures for mesh in meshes):
        raise TrompeError(
            "its textures belong to a renderer's own materials, which trompe cannot read; "
            "export it with standard materials, or as glTF"
        )
    axis = {0.0: "x", 2.0: "z"}.get(_setting(data, b"UpAxis"), "y")
    return Reading(meshes, axis if _setting(data, b"UpAxisSign") > 0 else f"-{axis}")


def _setting(data: bytes, name: bytes) -> float:
    """A global setting: its name, three strings that give its type, and a number. Each defaults to 1."""
    binary = rb"%b(?<=\0%b)(?:S.\0\0\0\w*?){3}(?:I(.{4})|D(.{8}))" % (name, name)
    if match := re.search(binary, data, re.DOTALL):
        return float(struct.unpack("<i", match[1])[0] if match[1] else struct.unpack("<d", match[2])[0])
    match = re.search(rb'"%b"(?:, *"\w*"){3}, *(-?\d+\.?\d*(?:e[-+]?\d+)?)' % name, data)
    return float(match[1]) if match else 1


def _binary_images(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each embedded file's bytes, under every path by which the FBX knows it."""
    (version,) = struct.unpack_from("<I", data, len(BINARY_MAGIC))
    header = struct.Struct("<3QB" if version >= FIRST_64_BIT_VERSION else "<3IB")

    def records(span: range) -> Iterator[Record]:
        start = span.start
        while start < span.stop:
            end, _, value_bytes, name_bytes = header.unpack_from(data, start)
            if end == 0:
                return
            values = start + header.size + name_bytes
            children = values + value_bytes
            if not children <= end <= span.stop:
                raise ValueError("a record runs past its parent")
            yield Record(
                data[values - name_bytes : values], memoryview(data)[values:children], range(children, end)
            )
            start = end

    sections = records(range(FIRST_RECORD, len(data)))
    objects = (
        item for section in sections if section.name == b"Objects" for item in records(section.children)
    )
    for video in (item for item in objects if item.name == b"Video"):
        # Each of these fields is one string: a type code, a 32-bit length, and the bytes.
        fields = {field.name: bytes(field.values[5:]) for field in records(video.children)}
        if content := fields.get(b"Content"):
            yield from ((fields[name], content) for name in NAME_FIELDS if name in fields)


def _text_images(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The same from a text FBX, where the bytes are base64 in one or more strings."""
    if data.count(b"{") > data.count(b"}"):
        raise ValueError("a block is not closed")
    for video in re.split(rb"\bVideo: *\d", data)[1:]:
        if content := re.search(rb'\bContent:((?:[\s,]*"[^"]+")+)', video):
            image = b"".join(map(base64.b64decode, re.findall(rb'"([^"]+)"', content[1])))
            names = re.findall(rb'\b(?:%b): *"([^"]*)"' % b"|".join(NAME_FIELDS), video[: content.start()])
            yield from ((name, image) for name in names)
