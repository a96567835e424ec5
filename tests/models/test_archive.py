"""Zips, as asset shops pack them."""

import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from models.model_files import LEAF, TEXT_STL, Gltf, assert_refused, encoded, write
from models.zips import zipped

import trompe as tp
from trompe.models import archive

pytestmark = pytest.mark.filterwarnings("ignore::trompe.ModelWarning")

CARD = "mtllib oak.mtl\nv 0 0 0\nv 1 0 0\nv 0 3 0\nvt 0 0\nusemtl leaves\nf 1/1 2/1 3/1\n"
MTL = "newmtl leaves\nmap_Kd C:\\Users\\artist\\leaf.png\n"
OAK = {"oak.obj": CARD, "oak.mtl": MTL}
TEXTURE = {"leaf.png": encoded(LEAF)}


def under(folder, files):
    return {f"{folder}{name}": content for name, content in files.items()}


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Whatever happens, nothing is left in the temporary folder."""
    folder = tmp_path / "deep/down/temporary"
    folder.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert [*(tmp_path / "deep").rglob("*")] == [folder.parent, folder]


LAYOUTS = {
    "flat": OAK | TEXTURE,
    "from a Mac": under("Oak/", OAK | TEXTURE)
    | {"__MACOSX/Oak/._oak.obj": "x", "Oak/._ash.obj": "x", "Oak/": ""},
    "with backslashes": under("Oak\\OBJ\\", OAK) | under("Oak\\Maps 2K\\PNG\\", TEXTURE),
    "a source zip": {"source/upload.zip": zipped(OAK)} | under("textures/", TEXTURE),
    "a zip for each part": {
        "obj.zip": zipped(OAK),
        "stl.zip": zipped({"oak.stl": TEXT_STL}),
        "maps.zip": zipped(TEXTURE),
    },
    "several formats": under("OBJ/", OAK) | TEXTURE | {"STL/Oak_STL.stl": TEXT_STL, "oak.blend": "x"},
    "a conversion and its source": OAK | TEXTURE | {"source/final2.glb": Gltf().glb()},
    "levels and a hull": {
        "oak_LOD0.obj": CARD,
        "oak.mtl": MTL,
        "oak_LOD1.glb": Gltf().glb(),
        "UCX_oak.stl": TEXT_STL,
    }
    | TEXTURE,
    "names that lead out": under("../../../", OAK)
    | under("/", TEXTURE)
    | {"C:\\..\\..\\..\\x.txt": "x", "a/../../../y": "x"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_one_model_is_read_with_its_texture(tmp_path, layout):
    path = write(tmp_path / "Old oak.ZIP", zipped(LAYOUTS[layout]))
    model = tp.load_model(path, scale=2)
    assert (model.name, model.sources, model.bounds[1, 1]) == ("Old oak", (path,), 6)
    assert np.array_equal(model.meshes[0].material.base_color_texture.pixels[1], LEAF[1])
    assert model.report.textures[0].path.is_relative_to(path)


@pytest.mark.parametrize("name", ["oak.kmz", "oak.fbx", "download"])
def test_a_zip_is_known_under_any_name(tmp_path, name):
    assert tp.load_model(write(tmp_path / name, zipped(OAK | TEXTURE))).bounds[1, 1] == 3


def test_the_choice_among_formats_is_told(tmp_path):
    path = write(tmp_path / "oak.zip", zipped({"a/oak.stl": TEXT_STL, "b/oak.glb": Gltf().glb()}))
    with pytest.warns(tp.ModelWarning, match="oak.zip: read 'b/oak.glb', and not 'a/oak.stl'"):
        tp.load_model(path)


@pytest.mark.parametrize(
    ("name", "in_zip", "in_mtl"),
    [
        ("참나무_잎사귀", "cp949", "cp949"),
        ("葉の表テクスチャ", "cp932", "cp932"),
        ("橡树叶子贴图", "gbk", "utf-8"),
        ("листья_дуба", "cp866", "cp1251"),
        ("Blätter_grün", "cp850", "cp1252"),
        ("jehličí", "cp852", "utf-8"),
        ("feuille_d'été", "utf-8", "utf-8"),
    ],
)
def test_names_in_a_code_page(tmp_path, name, in_zip, in_mtl):
    # zipfile would write UTF-8, and mark it so.
    raw = name.encode(in_zip)
    stand_in = "Q" * len(raw)
    files = {
        "oak.obj": CARD,
        "oak.mtl": MTL.replace("leaf", name).encode(in_mtl),
        f"{stand_in}.png": encoded(LEAF),
    }
    files["bark.png"] = encoded(LEAF[::-1].copy())
    model = tp.load_model(write(tmp_path / "oak.zip", zipped(files).replace(stand_in.encode(), raw)))
    assert np.array_equal(model.meshes[0].material.base_color_texture.pixels[1], LEAF[1])


def test_settings_lie_beside_the_zip_or_in_it(tmp_path):
    path = write(tmp_path / "oak.zip", zipped(OAK | TEXTURE | {"oak.obj.toml": "scale = 2"}))
    assert tp.load_model(path).bounds[1, 1] == 6
    own = write(tmp_path / "oak.zip.toml", "scale = 3")
    assert (tp.load_model(path).bounds[1, 1], tp.load_model(path).sources) == (9, (path, own))


def with_flag(data, flag):
    at = data.index(b"PK\1\2") + 8
    return data[:at] + struct.pack("<H", flag) + data[at + 2 :]


REFUSALS = {
    "several models, 'oak.obj', 'ash.stl'": zipped({"oak.obj": CARD, "ash.stl": TEXT_STL}),
    "several models, 'ash/tree.obj', 'oak/tree.obj'": zipped(
        {"oak/tree.obj": CARD, "ash/tree.obj": CARD * 2}
    ),
    "holds no model": zipped(TEXTURE),
    "cannot read its 'oak.blend'": zipped({"oak.blend": "x"}),
    "cut short": zipped(OAK)[:-30],
    "damaged": zipped(OAK, zipfile.ZIP_STORED).replace(b"v 0 3 0", b"v 0 4 0"),
    "password": with_flag(zipped(OAK), 1),
    "other than Deflate": zipped(OAK, zipfile.ZIP_BZIP2),
    f": {Path('models/oak.glb')}: ": zipped({"models/oak.glb": "rubbish"}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(tmp_path, cause):
    assert_refused(write(tmp_path / "oak.zip", REFUSALS[cause]), cause)


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 3), ("MAX_UNPACKED_BYTES", 50_000)])
def test_limits_count_inner_zips_before_anything_is_written(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    monkeypatch.setattr(archive, "TemporaryDirectory", None)
    assert_refused(
        write(tmp_path / "oak.zip", zipped(OAK | {"a.zip": zipped({"b": bytes(50_000)})})), "limit"
    )
