"""PLY meshes, as scanners and MeshLab write them: colours and UVs by vertex or by face, and textures.

The header declares tables of numbers and lists, and their rows follow. A text body is first converted to
float64s, and then read like a binary one.
"""

import re
import struct
from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints, unroll
from trompe.models.color import to_linear
from trompe.models.formats.legacy_materials import LegacyMaterial, flip_v, with_materials
from trompe.models.formats.polygons import triangulate
from trompe.models.maps import Map
from trompe.models.mesh import Mesh, tidied
from trompe.models.selection import Node
from trompe.models.sources import ReadResult, Sources

BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
OLD_TYPES = "char uchar short ushort int uint float double"
NEW_TYPES = "int8 uint8 int16 uint16 int32 uint32 float32 float64"
TYPE_CODES = dict(zip(OLD_TYPES.split() + NEW_TYPES.split(), 2 * "bBhHiIfd", strict=True))

UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
COLOR_NAMES = ("red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
TEXTURE_COMMENT = "texturefile"


class Column(NamedTuple):
    """values: of every row, end to end. sizes: how many each row has, if it is a list.

    full_scale: what stands for 1, if it is a colour.
    """

    values: NDArray[Any]
    sizes: Ints | None
    full_scale: float


class Property(NamedTuple):
    """Types are `struct` codes. `size_type` is None unless it is a list."""

    name: str
    type: str
    size_type: str | None


Table = dict[str, Column]


def read_tables(data: bytes) -> tuple[dict[str, Table], list[str]]:
    """The tables by name, and the header's comments."""
    if not data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"ply"):
        raise TrompeError("not a PLY file; check the file and its extension")
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r)", data)
    if end is None:
        raise _cut_short()
    encoding, elements, comments = _parse_header(data[: end.start()].decode("utf-8-sig", "replace"))
    body = _Body(data[end.end() :], encoding)
    return {name: body.next_table(count, properties) for name, count, properties in elements}, comments


def _parse_header(text: str) -> tuple[str, list[tuple[str, int, list[Property]]], list[str]]:
    encoding, comments = "ascii", []
    elements: list[tuple[str, int, list[Property]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        match line.split():
            case ["format", name, *_] if name in BYTE_ORDERS:
                encoding = name
            case ["element", name, count] if count.isdecimal() and len(count) < 20:
                elements.append((name, int(count), []))
            case ["property", "list", size, kind, name] if elements and {size, kind} <= set(TYPE_CODES):
                elements[-1][2].append(Property(name, TYPE_CODES[kind], TYPE_CODES[size]))
            case ["property", kind, name] if elements and kind in TYPE_CODES:
                elements[-1][2].append(Property(name, TYPE_CODES[kind], None))
            case ["format" | "element" | "property", *_]:
                raise TrompeError(f"line {number} of the header is not PLY: '{line[:60]}'; export it again")
            case ["comment", _, *_]:
                comments.append(line.split(None, 1)[1].strip())
    return encoding, elements, comments


class _Body:
    def __init__(self, data: bytes, encoding: str) -> None:
        self._order, self._is_text = BYTE_ORDERS[encoding], encoding == "ascii"
        try:
            self._data = np.fromstring(data, sep=" ").tobytes() if self._is_text else data
        except ValueError as error:
            raise TrompeError("its rows hold something other than numbers; export it again") from error
        self._offset = 0

    def next_table(self, count: int, properties: list[Property]) -> Table:
        if count == 0 or not properties:
            return {}
        if count > len(self._data) - self._offset:
            raise _cut_short()
        starts, sizes = self._uniform_rows(count, properties) or self._walk_rows(count, properties)
        table = {}
        for (name, kind, size_type), first, size in zip(properties, starts, sizes, strict=True):
            if size_type:
                rows, within = unroll(size)
                first = first[rows] + within * self._stored(kind).size
            full_scale = {"f": 1, "d": 1, "H": 65535}.get(kind, 255)
            table[name] = Column(self._gather(kind, first), size if size_type else None, full_scale)
        return table

    def _uniform_rows(self, count: int, properties: list[Property]) -> tuple[list[Ints], list[Ints]] | None:
        """What `_walk_rows` gives, at once, if every row is laid out like the first."""
        start = self._offset
        first_starts, first_sizes = self._walk_rows(1, properties)
        stride, self._offset = self._offset - start, start
        if start + count * stride > len(self._data):
            return None
        starts: list[Ints] = [first + stride * np.arange(count) for first in first_starts]
        for (_, _, size_type), first, size in zip(properties, starts, first_sizes, strict=True):
            if size_type and (self._gather(size_type, first - self._stored(size_type).size) != size).any():
                return None
        self._offset += count * stride
        return starts, [np.broadcast_to(size, count) for size in first_sizes]

    def _walk_rows(self, count: int, properties: list[Property]) -> tuple[list[Ints], list[Ints]]:
        """For each property, (count,) where its values start in each row, and (count,) how many there are."""
        layout = [(self._stored(kind).size, size and self._stored(size)) for _, kind, size in properties]
        data, offset = self._data, self._offset
        starts, sizes = array("q"), array("q")
        for _ in range(count):
            for item_bytes, size_format in layout:
                size = 1
                if size_format:
                    if offset + size_format.size > len(data):
                        raise _cut_short()
                    (size,) = size_format.unpack_from(data, offset)
                    offset += size_format.size
                if not 0 <= size * item_bytes <= len(data) - offset:
                    raise _cut_short()
                starts.append(offset)
                sizes.append(int(size))
                offset += int(size) * item_bytes
        self._offset = offset
        return list(np.reshape(starts, (count, -1)).T), list(np.reshape(sizes, (count, -1)).T)

    def _stored(self, kind: str) -> struct.Struct:
        return struct.Struct(self._order + ("d" if self._is_text else kind))

    def _gather(self, kind: str, offsets: Ints) -> NDArray[Any]:
        stored = self._stored(kind)
        at_every_byte = np.ndarray(max(len(self._data) - stored.size + 1, 0), stored.format, self._data, 0, 1)
        return at_every_byte[offsets]


def _cut_short() -> TrompeError:
    return TrompeError("the file is cut short, or its header declares too much; export or copy it again")


def read_ply(data: bytes, sources: Sources) -> ReadResult:
    tables, comments = read_tables(data)
    vertices, faces = tables.get("vertex", {}), tables.get("face", {})
    polygons = faces.get("vertex_indices") or faces.get("vertex_index")
    positions = _columns(vertices, "x y z")
    if positions is None or polygons is None or polygons.sizes is None:
        return ReadResult([])
    in_range = (polygons.values >= 0) & (polygons.values < len(positions))
    if not in_range.all():
        raise TrompeError(
            f"a face uses vertex {polygons.values[in_range.argmin()]:.0f}, but there are only "
            f"{len(positions)}; export it again"
        )
    corners = polygons.values.astype(np.intp)
    triangles, face_of_triangle = triangulate(positions, corners, polygons.sizes)

    normals, uvs, colors = _columns(vertices, "nx ny nz"), _columns(vertices, *UV_NAMES), _colors(vertices)
    face_colors = _colors(faces) if colors is None else None
    has_corner_uvs = "texcoord" in faces and len(faces["texcoord"].values) > 0
    if has_corner_uvs or face_colors is not None:  # Each corner becomes a vertex of its own.
        positions = positions[corners]
        normals, uvs, colors = (
            None if column is None else column[corners] for column in (normals, uvs, colors)
        )
        if face_colors is not None:
            colors = np.repeat(face_colors, polygons.sizes, axis=0)
        if has_corner_uvs:
            if np.any(faces["texcoord"].sizes != 2 * polygons.sizes):
                raise TrompeError("a face does not have one UV for each corner; export it again")
            uvs = faces["texcoord"].values.reshape(-1, 2)
    else:
        triangles = corners[triangles]

    images = [
        text[len(TEXTURE_COMMENT) :].strip() for text in comments if text.lower().startswith(TEXTURE_COMMENT)
    ]
    image_of_face = _columns(faces, "texnumber")
    image_of_triangle = (
        np.zeros(len(triangles)) if image_of_face is None else image_of_face[face_of_triangle, 0]
    )
    image_of_triangle[~np.isin(image_of_triangle, range(0 if uvs is None else len(images)))] = -1
    sources.select_nodes([Node(sources.path.stem, triangles=len(triangles))])
    parts = []
    for image in np.unique(image_of_triangle).astype(int):
        mesh = Mesh(
            positions,
            triangles[image_of_triangle == image],
            normals=normals,
            uvs=() if uvs is None else (flip_v(uvs),),
            colors=colors,
        )
        legacy = (
            LegacyMaterial()
            if image < 0
            else LegacyMaterial(name=images[image], maps={"color": Map(images[image])})
        )
        parts.append((tidied(mesh, "it", sources.report), legacy))
    return ReadResult(with_materials(parts, sources))


def _columns(table: Table, *spellings: str, as_color: bool = False) -> Floats | None:
    """(n, k) for the first spelling, such as "x y z", whose k properties the table has."""
    for names in map(str.split, spellings):
        if all(name in table and table[name].sizes is None for name in names):
            values = np.column_stack([table[name].values for name in names]).astype(np.float64)
            return values / table[names[0]].full_scale if as_color else values
    return None


def _colors(table: Table) -> Floats | None:
    """(n, 3) linear. Scanners fill alpha with anything, so it is left out."""
    srgb = _columns(table, *COLOR_NAMES, as_color=True)
    return None if srgb is None else to_linear(srgb)
