"""Whatever is done to a file, the result is a sound model or a one-line TrompeError."""

import json
import os
import random

import numpy as np
import pytest
from models.model_files import (
    BINARY_STL,
    LEAF,
    TEXT_STL,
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
    ply,
    with_draco,
    with_meshopt,
    write,
)

from trompe.errors import TrompeError
from trompe.models.load import READERS, load_model

# Set TROMPE_MUTATIONS to many thousands for a real hunt.
MUTATIONS = int(os.environ.get("TROMPE_MUTATIONS", "150"))

OBJ = b"""mtllib a.mtl
v 0 0 0 1 0 0
v 1 0 0
v 1 1 0
v 0 1 0
vt 0 0
vn 0 0 1
usemtl leaf
f 1/1/1 2/1/1 3/1/1 4/1/1
s 1
f -1 -2 -3
"""
MTL = b"newmtl leaf\nKd 1 0 0\nKe 0 0 1\nNs 9\nd 0.5\nmap_Kd -s 1 2 1 leaf.png\nbump -bm 2 leaf.png\n"


def busy_gltf():
    gltf = Gltf(
        NORMAL=TRIANGLE + 1,
        TANGENT=[(1, 0, 0, 1)] * 3,
        TEXCOORD_0=TRIANGLE[:, :2],
        COLOR_0=TRIANGLE,
        JOINTS_0=np.zeros((3, 4), np.uint8),
        WEIGHTS_0=np.ones((3, 4), np.float32),
    )
    glossy = {"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 0, "texCoord": 0}}
    gltf.material(
        "leaf.png", normalTexture={"index": 0}, extensions={"KHR_materials_pbrSpecularGlossiness": glossy}
    )
    gltf.primitive |= {"indices": gltf.accessor(np.uint8([0, 1, 2])), "mode": 4, "targets": [{"POSITION": 1}]}
    indices = {"bufferView": gltf.view(b"\1"), "componentType": 5121}
    gltf.json["accessors"][1]["sparse"] = {"count": 1, "indices": indices, "values": {"bufferView": 0}}
    gltf.json["skins"] = [{"joints": [1], "inverseBindMatrices": gltf.accessor([np.eye(4).ravel()])}]
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "ROTATION": 2}}}
    gltf.json["nodes"].append({"mesh": 0, "scale": [1, 2, 3], "extensions": instancing})
    gltf.node |= {"children": [1], "skin": 0, "weights": [1]}
    return gltf


SAMPLES = {
    "a.glb": busy_gltf().glb(),
    "a.obj": OBJ,
    "a.mtl": MTL,
    "text.ply": ply("ascii"),
    "binary.ply": ply("binary_little_endian"),
    "text.stl": TEXT_STL.encode(),
    "binary.stl": BINARY_STL,
    "a.dae": dae().encode(),
    "a.fbx": fbx(image=encoded(LEAF)),
    "leaf.png": encoded(LEAF),
}


@pytest.fixture
def folder(tmp_path):
    for name, content in SAMPLES.items():
        write(tmp_path / name, content)
    return tmp_path


def mutated(original, dice):
    scraps = [b"", b"0", b"-", b" ", b"\n", b"/", b"nan", b"1e99", b"9" * 25, b"\xff\xff\xff\x7f", b"\0"]
    data = bytearray(original)
    for _ in range(dice.randint(1, 2)):
        at, scrap = dice.randrange(len(data) + 1), dice.choice([*scraps, *[dice.randbytes(1)] * 4])
        data[at : at + dice.choice([0, 1, len(scrap), len(scrap), len(scrap), 9, len(data)])] = scrap
    return bytes(data)


def loads_soundly(path):
    """False if it is refused."""
    try:
        model = load_model(path)
    except TrompeError as error:
        message = str(error)
    else:
        for mesh in model.meshes:
            arrays = [mesh.positions, mesh.normals, mesh.tangents, mesh.colors, *mesh.uvs]
            assert all(
                len(a) == mesh.indices.max() + 1 and np.isfinite(a).all() for a in arrays if a is not None
            )
            assert (mesh.positions.dtype, mesh.indices.dtype) == (np.float64, np.uint32)
            assert all(texture.uv_set < len(mesh.uvs) for texture in mesh.material.textures)
        return True
    assert message.isprintable()
    return False


@pytest.mark.filterwarnings("error", "ignore::trompe.models.report.ModelWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_bytes(folder, name):
    model = folder / ("a.obj" if name in ("a.mtl", "leaf.png") else name)
    assert loads_soundly(model)
    dice = random.Random(name)
    for _ in range(MUTATIONS // 30 if name in ("a.dae", "a.fbx") else MUTATIONS):  # Those start a process.
        write(folder / name, mutated(SAMPLES[name], dice))
        loads_soundly(model)


def _with_image(data):
    return Gltf(TEXCOORD_0=TRIANGLE[:, :2].copy()).material(data_uri(data))


PICTURE = np.tile(LEAF[..., :3], (5, 4, 1))
VERTICES, INDICES = meshopt_parts()
# What native code decodes, and how to put it in a model that is otherwise sound.
PAYLOADS = {
    "Draco, edgebreaker": (draco(compression_level=10), with_draco),
    "Draco, sequential": (draco(preserve_order=True), with_draco),
    "meshopt vertices": (VERTICES, lambda data: with_meshopt(data, INDICES)),
    "meshopt indices": (INDICES, lambda data: with_meshopt(VERTICES, data)),
    "KTX2": (ktx2(), _with_image),
    **{
        kind: (encoded(PICTURE, kind), _with_image)
        for kind in ("JPEG", "WEBP", "TGA", "BMP", "TIFF", "DDS", "GIF")
    },
}


@pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")
@pytest.mark.parametrize("name", PAYLOADS)
def test_mutated_payloads(tmp_path, name):
    (data, wrap), dice = PAYLOADS[name], random.Random(name)
    assert loads_soundly(wrap(data).save(tmp_path))
    loaded = [loads_soundly(wrap(mutated(data, dice)).save(tmp_path)) for _ in range(MUTATIONS // 2)]
    assert not all(loaded)


@pytest.mark.filterwarnings("error", "ignore::trompe.models.report.ModelWarning")
def test_mutated_json(folder):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    dice, text, loaded = random.Random(0), busy_gltf().text(), 0
    values = [*range(-1, 9), 5121, 5126, 2**31, 2**70, 1e38, 0.5, None, "", "VEC2", "MAT3", "\0", [], {}]
    for _ in range(3 * MUTATIONS):
        document = json.loads(text)
        parent, key = dice.choice(list(places(document)))
        if dice.random() < 0.2:
            del parent[key]
        else:
            parent[key] = dice.choice(values)
        loaded += loads_soundly(write(folder / "a.gltf", json.dumps(document)))
    assert 0 < loaded < 3 * MUTATIONS


@pytest.mark.parametrize("suffix", READERS)
def test_missing_empty_and_wrong_files(tmp_path, suffix):
    path = tmp_path / f"tree{suffix}"
    assert_refused(path, "no such file")
    assert_refused(write(path, b""), "empty")
    assert_refused(write(path, encoded(LEAF)), "not ")
    assert_refused(write(path, "<html>Not found</html>"), "not ")
    assert_refused(write(path, "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull")


def test_an_unknown_format_lists_the_known(tmp_path):
    assert_refused(write(tmp_path / "tree.blend", "BLENDER"), ".glb, .gltf, .fbx, .obj")


@pytest.mark.parametrize("length", [3, 12, 100, -1])
def test_a_truncated_glb(tmp_path, length):
    assert_refused(write(tmp_path / "a.glb", Gltf().glb()[:length]), "cut short")
