"""Small files that declare a great deal. Each is refused before the memory is taken."""

import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from models.model_files import (
    LEAF,
    TRIANGLE,
    Gltf,
    assert_refused,
    dae,
    data_uri,
    draco,
    encoded,
    fbx,
    ktx2,
    meshopt_parts,
    with_draco,
    with_meshopt,
    write,
)

from trompe.models.images import open_image

UNBACKED = {"componentType": 5126, "count": 2**22, "type": "VEC3"}


def with_image(data):
    return Gltf(TEXCOORD_0=TRIANGLE[:, :2].copy()).material(data_uri(data)).glb()


def instanced(gltf, count):
    gltf.json["accessors"].append(UNBACKED | {"count": count})
    attributes = {"TRANSLATION": len(gltf.json["accessors"]) - 1}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    return gltf.glb()


def draco_declaring_many_faces():
    data = draco(preserve_order=True)
    return with_draco(data[:11] + b"\xff\xff\xff\x7f" + data[12:]).glb()


def endless_morphs():
    gltf = Gltf()
    gltf.json["accessors"][0] = UNBACKED | {"count": 2**18}
    gltf.primitive["targets"] = [{"POSITION": 0}] * 20_000
    gltf.node["weights"] = [1] * 20_000
    return gltf.glb()


def poses_times_primitives():
    gltf = Gltf()
    gltf.json["meshes"][0]["primitives"] *= 5000
    gltf.json["nodes"] = [{"mesh": 0, "weights": [index]} for index in range(5000)]
    del gltf.json["scenes"]
    return gltf.glb()


def long_cycle():
    gltf = Gltf()
    gltf.json["nodes"] += [{"children": [index % 20_000 + 1]} for index in range(1, 20_001)]
    return gltf.glb()


def dae_nodes(children_of):
    nodes = "".join(
        f'<node id="n{index}">'
        + "".join(f'<instance_node url="#n{child}"/>' for child in children)
        + "</node>"
        for index, children in enumerate(children_of)
    )
    library = f"<library_nodes>{nodes}</library_nodes><library_visual_scenes>"
    text = dae().replace("<library_visual_scenes>", library)
    return text.replace("<instance_geometry ", '<instance_node url="#n0"/><instance_geometry ')


def dae_entities():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    return f'<!DOCTYPE COLLADA [<!ENTITY e0 "laugh">{entities}]><COLLADA>&e10;</COLLADA>'


def fbx_declaring_many_vertices():
    stored = zlib.compress(bytes(72)).ljust(72, b"\0")
    start = (data := fbx()).index(b"d" + struct.pack("<3I", 9, 0, 72))
    return data[:start] + b"d" + struct.pack("<3I", 3 * 10**8, 1, 72) + stored + data[start + 85 :]


def tga(side):
    data = encoded(LEAF, "TGA")
    return data[:12] + struct.pack("<2H", side, side) + data[16:]


PLY = "ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n0\n"
BOMBS = {
    "draco faces.glb": (draco_declaring_many_faces, "past the limit"),
    "draco instances.glb": (lambda: instanced(with_draco(draco(100)), 10**4), "past the limit"),
    "instances.glb": (lambda: instanced(Gltf(), 2**31), "past the limit"),
    "morphs.glb": (endless_morphs, "no data"),
    "poses.glb": (poses_times_primitives, "past the limit"),
    "cycle.glb": (long_cycle, "cycle"),
    "nested.gltf": (lambda: '{"extras":' + "[" * 10**5, ""),
    "ktx2.glb": (lambda: with_image(ktx2(declared_side=60_000)), "past the limit"),
    "tga.glb": (lambda: with_image(tga(60_000)), "past the limit"),
    "cycle.dae": (lambda: dae_nodes([[1], [0]]), "cycle"),
    "doubling.dae": (lambda: dae_nodes([[index + 1] * 2 for index in range(40)] + [[]]), "past the limit"),
    "entities.dae": (dae_entities, "not COLLADA"),
    "array.fbx": (fbx_declaring_many_vertices, "bad_alloc"),
    "rows.ply": (lambda: PLY, "declares too much"),
    "facets.stl": (lambda: bytes(80) + b"\xff" * 54, "cannot hold"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_refused_with_little_memory(tmp_path, name):
    make, cause = BOMBS[name]
    path = write(tmp_path / name, make())
    tracemalloc.start()
    try:
        assert_refused(path, cause)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_meshopt_views_count_together(tmp_path, monkeypatch):
    monkeypatch.setattr("trompe.models.gltf.buffers.MAX_FILE_BYTES", 400)
    assert_refused(with_meshopt(*meshopt_parts()).save(tmp_path), "past the limit")


def test_the_sample_ktx2_is_sound():
    np.testing.assert_array_equal(open_image(ktx2(), "leaf").decode(), np.tile(LEAF[0, 0], (8, 8, 1)))
