"""A model's own settings, in the TOML file beside it."""

import inspect
import re

import numpy as np
import pytest
from models.model_files import LEAF, encoded, write

import trompe as tp
from trompe.models.sidecar import BAKE_KEYS, LOAD_KEYS

PACK = """mtllib pack.mtl
v 0 0 0
v 1 0 0
v 0 0 3
v 5 0 0
vt 0 0
o Oak
usemtl leaves
f 1/1 2/1 3/1
usemtl bark
f 1/1 3/1 2/1
o Rock
usemtl stone
f 2/1 4/1 3/1
"""
SETTINGS = """up = "z"
scale = 2
nodes = ["Oak"]

[textures]
leaves = 'art\\green.png'
bark = { color = "art/brown.png" }

[alpha]
leaves = "blend"
bark = "mask"

[bake]
views = 13
"""
BROWN = np.full((2, 2, 4), (90, 60, 30, 255), np.uint8)

pytestmark = pytest.mark.filterwarnings("ignore::trompe.ModelWarning")


@pytest.fixture
def pack(tmp_path):
    write(tmp_path / "pack.mtl", "newmtl leaves\nnewmtl bark\nnewmtl stone\n")
    write(tmp_path / "art/green.png", encoded(LEAF))
    write(tmp_path / "art/brown.png", encoded(BROWN))
    write(tmp_path / "pack.obj.toml", SETTINGS)
    return write(tmp_path / "pack.obj", PACK)


def looks(model):
    """Each material's alpha mode, and a texel of its colour map."""
    materials = (mesh.material for mesh in model.meshes)
    return {each.name: (each.alpha_mode, each.base_color_texture.pixels[0, 0, 0]) for each in materials}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_setting_applies(pack, encoding):
    settings = write(pack.with_name("pack.obj.toml"), SETTINGS.replace("\n", "\r\n").encode(encoding))
    model = tp.load_model(pack)
    assert model.bounds[1].tolist() == [2, 6, 0]
    assert looks(model) == {"leaves": ("blend", 10), "bark": ("mask", 90)}
    assert model.bake_options == {"views": 13}
    assert settings in model.sources


def test_keywords_override_it_material_by_material(pack):
    model = tp.load_model(pack, scale=1, textures={"leaves": "art/brown.png"}, alpha={"bark": "opaque"})
    assert model.bounds[1].tolist() == [1, 3, 0]
    assert looks(model) == {"leaves": ("blend", 90), "bark": ("opaque", 90)}
    model = tp.load_model(pack, nodes="*", textures="art/green.png", alpha="opaque")
    assert looks(model) == dict.fromkeys(("leaves", "bark", "stone"), ("opaque", 10))


def test_its_paths_start_from_its_own_folder(pack, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "other/art/green.png", encoded(BROWN)).parents[1])
    assert looks(tp.load_model("../pack.obj"))["leaves"] == ("blend", 10)


def test_an_empty_one_changes_nothing(pack):
    write(pack.with_name("pack.obj.toml"), "")
    assert tp.load_model(pack).bounds[1].tolist() == [5, 0, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scael = 2", "unknown key 'scael'; did you mean 'scale'?"),
        ("vertex_colours = false", "did you mean 'vertex_colors'?"),
        ("[bake]\nmax-error = 0.1", "did you mean 'max_error'?"),
        ("views = 13", "views belongs under [bake]"),
        ("[bake]\nscale = 2", "scale belongs at the top"),
        ("[alpha]\nbark = 'mask'\nscale = 2", "scale belongs at the top"),
        ("scale = true", "scale must be a number"),
        ("scale = 0", "scale must be more than 0"),
        ("[bake]\nbake_lighting = 'no'", "bake_lighting must be true or false"),
        ("up = z", "line 1"),
        ("[textures.bark]\ncolour = 'a.png'", "'colour'"),
        ("textures = '//host/share/a.png'", "is not fetched"),
    ],
)
def test_a_slip_names_the_file_and_the_key(pack, text, cause):
    write(pack.with_name("pack.obj.toml"), text)
    with pytest.raises(tp.TrompeError, match=rf"pack\.obj\.toml: .*{re.escape(cause)}"):
        tp.load_model(pack)


@pytest.mark.parametrize("name", ["pack.toml", "pack.obj.toml.txt"])
def test_settings_under_a_wrong_name_are_pointed_out(pack, name):
    stray = pack.with_name("pack.obj.toml").rename(pack.with_name(name))
    with pytest.warns(tp.ModelWarning, match=f"{name} are not read; rename it pack.obj.toml"):
        tp.load_model(pack)
    write(stray, '[[model]]\nmodel = "pack.obj"')
    assert name not in str(tp.load_model(pack).report.notes)


def test_its_keys_are_the_keywords():
    assert {*LOAD_KEYS} - {"bake"} == {*inspect.signature(tp.load_model).parameters} - {"path"}
    assert {*BAKE_KEYS} == {*inspect.signature(tp.bake).parameters} - {"model", "sun", "sky", "progress"}
