from pathlib import Path

import pytest
from app.conftest import trompe  # noqa: F401
from PIL import Image
from shapes import box

import trompe as tp


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, shared_cache):
    """Each test runs beside a red post 4 m tall, a blue one 2 m tall, and a green picture."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TROMPE_CACHE", str(shared_cache))
    box((0.5, 2, 0.5), (0, 2, 0), color="red").save("oak.glb")
    box((0.5, 1, 0.5), (0, 1, 0), color="blue").save("pine.glb")
    Image.new("RGBA", (8, 8), "lime").save("sign.png")


@pytest.fixture
def load():
    """Writes scene.toml, and trees.csv if one is given, and loads it."""

    def write_and_load(text, table=None, **options):
        Path("scene.toml").write_text(text, "utf-8")
        if table is not None:
            Path("trees.csv").write_text(table, "utf-8")
        return tp.load_scene("scene.toml", **options)

    return write_and_load
