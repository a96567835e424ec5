"""Which files a model may name."""

import os

import pytest
from models.model_files import LEAF, Gltf, assert_refused, encoded, write

from trompe.models import limits
from trompe.models.load import load_model
from trompe.models.sources import Sources


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("../textures/leaf.png", "textures/leaf.png"),
        ("C:\\Users\\ann\\My Art\\LEAF.PNG", "model/leaf.png"),
        ("D:\\art\\oak\\leaf.png", "model/Oak/leaf.png"),
        ("file:///C:/art/leaf.png", "model/Textures/leaf.png"),
        ("\\\\studio.invalid\\share\\leaf.png", "model/leaf.png"),
        ("e\u0301rable.png", "model/\u00e9rable.png"),
    ],
)
def test_artists_paths_are_found(tmp_path, name, stored):
    path = write(tmp_path / stored, "x")
    assert Sources(write(tmp_path / "model/tree.obj", "x")).find(name).samefile(path)


def test_urls_are_refused(tmp_path):
    write(tmp_path / "leaf.png", encoded(LEAF))
    assert_refused(Gltf().material("https://example.invalid/leaf.png").save(tmp_path), "URL")
    assert_refused(write(tmp_path / "a.gltf", Gltf().text("http://example.invalid/a.bin")), "URL")


@pytest.mark.parametrize("name", ["diary.txt", "../diary.txt"])
def test_a_buffer_must_be_named_like_one(tmp_path, name):
    gltf = Gltf()
    path = write(tmp_path / "model/a.gltf", gltf.text(name))
    write(path.parent / name, gltf.binary)
    assert_refused(path, "not a .bin file")


def test_a_buffer_elsewhere_must_be_the_stated_size(tmp_path):
    gltf = Gltf()
    path = write(tmp_path / "model/a.gltf", gltf.text("../other.bin"))
    write(tmp_path / "other.bin", gltf.binary)
    assert load_model(path).triangle_count == 1
    write(tmp_path / "other.bin", gltf.binary * 2)
    assert_refused(path, "outside the model's folder")


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_and_pipes_hide_nothing(tmp_path):
    gltf = Gltf()
    path = write(tmp_path / "model/a.gltf", gltf.text("a.bin"))
    (tmp_path / "model/a.bin").symlink_to(write(tmp_path / "diary.txt", gltf.binary))
    assert_refused(path, "not a .bin file")
    os.mkfifo(tmp_path / "pipe.png")
    assert_refused(Gltf().material("pipe.png").save(tmp_path), "is missing")


def test_a_texture_must_be_an_image(tmp_path):
    write(tmp_path / "diary.txt", "Dear diary")
    assert_refused(Gltf().material("diary.txt").save(tmp_path), "not a whole PNG")


def test_images_count_towards_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXTURE_BYTES", LEAF.nbytes - 1)
    assert_refused(Gltf().material(LEAF).save(tmp_path), "its images decode to more")
