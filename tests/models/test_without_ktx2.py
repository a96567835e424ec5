"""Linux on ARM has no wheels of the KTX2 decoder."""

import json
import sys

import pytest
from models.model_files import LEAF, TRIANGLE, data_uri, write

from trompe.errors import TrompeError
from trompe.models.glb import split_glb
from trompe.models.images import KTX2_MAGIC, open_image
from trompe.models.load import load_model
from trompe.models.model import Model


def test_the_refusal_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    with pytest.raises(TrompeError, match=r'^leaf: reading KTX2 needs .*"trompe\[ktx2\]"'):
        open_image(KTX2_MAGIC + bytes(100), "leaf")


def test_a_gltfs_fallback_image_is_used(monkeypatch, tmp_path):
    Model.from_arrays(TRIANGLE, uvs=[(0, 0), (1, 0), (0, 1)], texture=LEAF).save(path := tmp_path / "a.glb")
    text, binary = split_glb(path.read_bytes(), "")
    document = json.loads(bytes(text))
    document["buffers"][0]["uri"] = data_uri(bytes(binary))
    document["textures"][0]["extensions"] = {"KHR_texture_basisu": {"source": 1}}
    document["images"].append({"uri": data_uri(KTX2_MAGIC + bytes(100))})
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    (mesh,) = load_model(write(tmp_path / "a.gltf", json.dumps(document))).meshes
    assert (mesh.material.base_color_texture.pixels == LEAF).all()
