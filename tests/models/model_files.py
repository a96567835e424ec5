"""Small model files made by code, written without trompe's own writer."""

import base64
import io
import json
import struct
import warnings

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

from trompe.errors import TrompeError
from trompe.models.load import load_model
from trompe.models.report import ModelWarning

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], np.float32)
LEAF = np.array([[[10, 200, 30, 255], [0, 0, 0, 0]], [[40, 90, 20, 255], [50, 60, 70, 255]]], np.uint8)


def encoded(pixels, image_format="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(
        file, image_format, **options
    )
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def area_vectors(mesh):
    """Each triangle's normal by its winding, as long as its area."""
    a, b, c = mesh.positions[mesh.indices.T]
    return np.cross(b - a, c - a) / 2


def loaded(path, **options):
    """The model, and its warnings as one text."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        model = load_model(path, **options)
    assert {each.category for each in said} <= {ModelWarning}
    return model, "\n".join(str(each.message) for each in said)


def assert_refused(path, cause):
    with pytest.raises(TrompeError) as caught:
        load_model(path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert cause in message.removeprefix(str(path))
    assert message.isprintable()


class Gltf:
    """One node with one primitive, to be edited through `json`, `node` and `primitive`."""

    def __init__(self, positions=TRIANGLE, **attributes):
        self.binary = b""
        self.primitive = {"attributes": {}}
        self.node = {"mesh": 0}
        self.json = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [self.node],
            "meshes": [{"primitives": [self.primitive]}],
            "bufferViews": [],
            "accessors": [],
        }
        for name, values in {"POSITION": positions, **attributes}.items():
            self.primitive["attributes"][name] = self.accessor(values)

    def view(self, data, **fields):
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data), **fields}
        self.binary += data + bytes(-len(data) % 4)
        self.json["bufferViews"].append(view)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, values, **fields):
        array = values if isinstance(values, np.ndarray) else np.array(values, np.float32)
        accessor = {
            "bufferView": self.view(array.tobytes()),
            "componentType": 5120 + "bBhHiIf".index(array.dtype.char),
            "count": len(array),
            "type": {1: "SCALAR", 16: "MAT4"}.get(array[0].size, f"VEC{array[0].size}"),
        }
        self.json["accessors"].append(accessor | fields)
        return len(self.json["accessors"]) - 1

    def material(self, image=None, **fields):
        """`image` is texture 0: its URI, or its pixels."""
        if image is not None:
            self.json["images"] = [{"uri": image if isinstance(image, str) else data_uri(encoded(image))}]
            self.json["textures"] = [{"source": 0}]
            fields.setdefault("pbrMetallicRoughness", {"baseColorTexture": {"index": 0}})
        self.json["materials"] = [fields]
        self.primitive["material"] = 0
        return self

    def text(self, buffer_uri=None):
        buffers = [{"byteLength": len(self.binary), "uri": buffer_uri or data_uri(self.binary)}]
        return json.dumps({"buffers": buffers} | self.json)

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}]} | self.json).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

    def save(self, folder):
        return write(folder / "thing.glb", self.glb())

    def load(self, folder, **options):
        return load_model(self.save(folder), **options)


def animate(gltf, name, *tracks):
    """tracks: node, path, times, values and, if it is not linear, the interpolation."""
    clip = {"name": name, "samplers": [], "channels": []}
    for index, (node, path, times, values, *interpolation) in enumerate(tracks):
        keys = {"input": gltf.accessor(times, min=[min(times)], max=[max(times)])}
        keys |= {"output": gltf.accessor(values), "interpolation": (*interpolation, "LINEAR")[0]}
        clip["samplers"].append(keys)
        clip["channels"].append({"sampler": index, "target": {"node": node, "path": path}})
    gltf.json.setdefault("animations", []).append(clip)
    return gltf


def grid(side):
    """The positions and triangles of a bumpy sheet."""
    x, y = np.indices((side + 1, side + 1)).reshape(2, -1)
    corners = np.flatnonzero((x < side) & (y < side))[:, None] + (0, side + 1, side + 2, 0, side + 2, 1)
    return np.column_stack([x, y, x * y % 3]).astype(np.float32), corners.reshape(-1, 3).astype(np.uint32)


def draco(side=4, **options):
    positions, triangles = grid(side)
    return DracoPy.encode(positions, triangles, tex_coord=positions[:, :2].astype(float) / side, **options)


def with_draco(data):
    """Its accessors declare one triangle, whatever `data` holds."""
    gltf = Gltf()
    ids = {"POSITION": 1}  # DracoPy numbers the UVs first.
    gltf.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {"bufferView": gltf.view(data), "attributes": ids}
    }
    return gltf


def meshopt_parts(side=4):
    positions, triangles = grid(side)
    return [
        meshopt.encode_gltf_buffer(positions, "ATTRIBUTES", 1),
        meshopt.encode_gltf_buffer(triangles.ravel(), "TRIANGLES"),
    ]


def with_meshopt(vertices, indices, side=4):
    positions, triangles = grid(side)
    gltf = Gltf(positions)
    gltf.primitive["indices"] = gltf.accessor(triangles.ravel())
    parts = (vertices, "ATTRIBUTES", len(positions), 12), (indices, "TRIANGLES", triangles.size, 4)
    for view, (data, mode, count, stride) in zip(gltf.json["bufferViews"][:2], parts, strict=True):
        packed = gltf.json["bufferViews"][gltf.view(data)] | {
            "mode": mode,
            "count": count,
            "byteStride": stride,
        }
        view["extensions"] = {"KHR_meshopt_compression": packed}
    return gltf


def ktx2(side=8, declared_side=None):
    """UASTC blocks of one solid colour, which is LEAF's first."""
    block = (0b10111 | int.from_bytes(LEAF[0, 0].tobytes(), "little") << 5).to_bytes(16, "little")
    level = block * (side // 4) ** 2
    descriptor = struct.pack("<IIHH4B4B8B", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7)
    descriptor += struct.pack("<HBB4xII", 0, 127, 3, 0, 2**32 - 1)
    side = declared_side or side
    header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, side, side, 0, 0, 1, 1, 0)
    index = struct.pack("<4I5Q", 104, len(descriptor), 0, 0, 0, 0, 160, len(level), len(level))
    return (header + index + descriptor).ljust(160, b"\0") + level


def ply(encoding, faces=((0, 1, 2, 3), (1, 4, 2))):
    """A square and a triangle, of area 1.5 together, in one colour."""
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 5\n"
        "property float x\nproperty float y\nproperty float z\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    rows = [("3f3B", (*point, 255, 128, 0)) for point in [*SQUARE.tolist(), (2, 0, 0)]]
    rows += [(f"B{len(face)}i", (len(face), *face)) for face in faces]
    if encoding == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in encoding else "<"
    return header.encode() + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


TEXT_STL = """solid one
facet normal 0 0 0
 outer loop
  vertex 0 0 0
  vertex 1.0E+00 0 0
  vertex 0 1 0
 endloop
endfacet
endsolid one
"""

BINARY_STL = b"solid, but binary".ljust(80) + struct.pack("<I3f", 1, 0, 0, 0) + TRIANGLE.tobytes() + b"\0\0"


def dae(image="leaf.png", lines=""):
    """A triangle 200 cm tall along Z, which it says is up."""
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="picture"><init_from>{image}</init_from></image></library_images>
<library_effects><effect id="effect"><profile_COMMON><technique sid="common"><lambert>
<diffuse><texture texture="picture" texcoord="uv"/></diffuse></lambert></technique></profile_COMMON></effect>
</library_effects>
<library_materials><material id="leaf"><instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="card"><mesh>
<source id="xyz"><float_array id="xyzs" count="9">0 0 0 100 0 0 0 0 200</float_array><technique_common>
<accessor source="#xyzs" count="3" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source>
<source id="st"><float_array id="sts" count="6">0 0 1 0 0 1</float_array><technique_common>
<accessor source="#sts" count="3" stride="2"><param name="S" type="float"/><param name="T" type="float"/>
</accessor></technique_common></source>
<vertices id="points"><input semantic="POSITION" source="#xyz"/></vertices>{lines}
<triangles count="1" material="leaf"><input semantic="VERTEX" source="#points" offset="0"/>
<input semantic="TEXCOORD" source="#st" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene"><node id="node"><instance_geometry url="#card"><bind_material>
<technique_common><instance_material symbol="leaf" target="#leaf"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>
"""


def fbx(version=7400, *, text=False, image=None, centimetres_per_unit=1.0, slot="DiffuseColor"):
    """A triangle 200 units tall along Z, which it says is up. `image` is embedded as its leaf.png."""
    axes = {"OriginalUpAxis": 0, "UpAxis": 2, "UpAxisSign": 1, "FrontAxis": 1, "FrontAxisSign": -1}
    settings = {name: [np.int32(value)] for name, value in axes.items()}
    names = _leaves(RelativeFilename="..\\art\\leaf.png", FileName="D:\\art\\leaf.png")
    objects = [
        ("Geometry", 1, "thing", "Mesh", _fbx_triangle([0.0, 0, 0, 100, 0, 0, 0, 0, 200])),
        ("Model", 2, "thing", "Mesh", _leaves(Version=np.int32(232))),
        ("Material", 3, "thing", "", _leaves(ShadingModel="lambert")),
        ("Texture", 4, "thing", "", names),
        ("Video", 5, "thing", "Clip", names + (_leaves(Content=image) if image else [])),
    ]
    links = [["OO", 2, 0], ["OO", 1, 2], ["OO", 3, 2], ["OP", 4, 3, slot], ["OO", 5, 4]]
    return _fbx_file(settings | {"UnitScaleFactor": [centimetres_per_unit]}, objects, links, version, text)


def fbx_scene(nodes, *, material=None, texture=None, text=False):
    """Node n has a triangle n + 1 m tall, unless it has a "kind". Its useful UV set is "b"."""
    objects = [("Material", 1, "thing", "", [*_leaves(ShadingModel="lambert"), _properties(material or {})])]
    links = []
    if texture:
        objects.append(
            ("Texture", 2, "thing", "", [*_leaves(RelativeFilename="leaf.png"), _properties(texture)])
        )
        links.append(["OP", 2, 1, "DiffuseColor"])
    for index, node in enumerate(nodes):
        fields = [*_leaves(Version=np.int32(232)), _properties(node.get("properties", {}))]
        objects.append(("Model", 100 + index, node["name"], node.get("kind", "Mesh"), fields))
        links.append(["OO", 100 + index, 100 + node["parent"] if "parent" in node else 0])
        if "kind" not in node:
            triangle = _fbx_triangle([0.0, 0, 0, 1, 0, 0, 0, index + 1, 0], a=np.zeros(6))
            objects.append(("Geometry", 200 + index, "thing", "Mesh", triangle))
            links += [["OO", 200 + index, 100 + index], ["OO", 1, 100 + index]]
    return _fbx_file({"UnitScaleFactor": [100.0]}, objects, links, 7400, text)


def _leaves(**fields):
    return [(name, [value], []) for name, value in fields.items()]


def _properties(properties):
    kinds = {str: "KString", np.int32: "int", float: "double"}
    rows = (
        [name, "Vector" if len(values) == 3 else kinds[type(values[0])], "", "", *values]
        for name, values in properties.items()
    )
    return ("Properties70", [], [("P", row, []) for row in rows])


def _fbx_triangle(vertices, **earlier_uv_sets):
    by_corner = _leaves(MappingInformationType="ByPolygonVertex", ReferenceInformationType="Direct")
    uv_sets = earlier_uv_sets | {"b": np.array([0.0, 0, 1, 0, 0, 1])}
    one = _leaves(
        MappingInformationType="AllSame", ReferenceInformationType="IndexToDirect", Materials=np.int32([0])
    )
    elements = [("LayerElementMaterial", [np.int32(0)], one)]
    for index, (name, uvs) in enumerate(uv_sets.items()):
        elements.append(("LayerElementUV", [np.int32(index)], by_corner + _leaves(Name=name, UV=uvs)))
    layer = [("LayerElement", [], _leaves(Type=kind, TypedIndex=index)) for kind, (index,), _ in elements]
    corners = _leaves(Vertices=np.array(vertices), PolygonVertexIndex=np.int32([0, 1, -3]))
    return [*corners, *elements, ("Layer", [np.int32(0)], layer)]


def _fbx_file(settings, objects, links, version, text):
    named = [
        (kind, [number, f"{kind}::{name}" if text else f"{name}\0\1{kind}", subtype], children)
        for kind, number, name, subtype, children in objects
    ]
    records = [
        ("FBXHeaderExtension", [], _leaves(FBXVersion=np.int32(version))),
        ("GlobalSettings", [], [_properties(settings)]),
        ("Objects", [], named),
        ("Connections", [], [("C", link, []) for link in links]),
    ]
    if text:
        return _fbx_text(records).encode()
    start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version)
    return start + _fbx_binary(records, len(start), struct.Struct("<3QB" if version >= 7500 else "<3IB"))


def _fbx_text(records):
    def spelled(value):
        if isinstance(value, np.ndarray):
            return f"*{len(value)} {{\na: {','.join(map(str, value))}\n}}"
        if isinstance(value, bytes):
            return f',\n"{base64.b64encode(value).decode()}"'
        return f'"{value}"' if isinstance(value, str) else str(value)

    return "".join(
        f"{name}: {', '.join(map(spelled, values))}"
        + (f" {{\n{_fbx_text(children)}}}\n" if children or name == "Properties70" else "\n")
        for name, values, children in records
    )


def _fbx_binary(records, offset, header):
    def packed(value):
        if isinstance(value, np.ndarray):
            return (
                value.dtype.char.encode() + struct.pack("<3I", len(value), 0, value.nbytes) + value.tobytes()
            )
        if isinstance(value, str | bytes):
            code, data = (b"S", value.encode()) if isinstance(value, str) else (b"R", value)
            return code + struct.pack("<I", len(data)) + data
        code, layout = {int: (b"L", "<q"), np.int32: (b"I", "<i"), float: (b"D", "<d")}[type(value)]
        return code + struct.pack(layout, value)

    data = b""
    for name, values, children in records:
        fields = b"".join(map(packed, values))
        start = offset + len(data) + header.size + len(name) + len(fields)
        inner = _fbx_binary(children, start, header) if children else b""
        data += header.pack(start + len(inner), len(values), len(fields), len(name))
        data += name.encode() + fields + inner
    return data + bytes(header.size)
