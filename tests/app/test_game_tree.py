"""A tree as game stores sell it, through every command: levels of detail, a hull and renamed textures."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from app.command_line import QUICK_BAKE
from models.model_files import encoded, write
from PIL import Image

import trompe as tp

GREEN = np.zeros((8, 8, 4), np.uint8)
GREEN[1:7, 1:7] = (40, 170, 40, 255)

# The artist's TIFF was turned into a PNG for the shop.
MTL = """newmtl Leaves
map_Kd D:\\Work\\Oak\\T_Oak_Leaves_D.tif
newmtl Far
Kd 0 0 1
newmtl Collision
Kd 1 0 1
"""

FOREST = """background = "white"
[[scatter]]
model = {model}
positions = [[-3, 0, 0], [0, 0, -1], [3, 0, 0]]
{more}
[camera]
position = [0, 2, 12]
target = [0, 2, 0]
[output]
size = [96, 54]
"""


def crossed_cards(name, material, width, height):
    lines = [f"o {name}", f"usemtl {material}"]
    for x, z in ((width / 2, 0), (0, width / 2)):
        lines += [f"v {-x} 0 {-z}", f"v {x} 0 {z}", f"v {x} {height} {z}", f"v {-x} {height} {-z}"]
        lines.append("f -4/1 -3/2 -2/3 -1/4")
    return "\n".join(lines) + "\n"


@pytest.fixture
def oak(trompe, monkeypatch):
    """In centimetres, as shop/oak.zip and, unpacked, as Oak/Meshes/oak.obj."""
    monkeypatch.setenv("TROMPE_CACHE", str(Path("cache").absolute()))
    parts = [
        crossed_cards("Oak_LOD0", "Leaves", 300, 400),
        crossed_cards("Oak_LOD1", "Far", 320, 420),
        crossed_cards("UCX_Oak_LOD0_01", "Collision", 500, 500),
    ]
    write(Path("Oak/Meshes/oak.obj"), "mtllib oak.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n" + "".join(parts))
    write(Path("Oak/Meshes/oak.mtl"), MTL)
    write(Path("Oak/Textures/T_Oak_Leaves_D.png"), encoded(GREEN))
    write(Path("red.png"), encoded(GREEN[..., [1, 0, 2, 3]].copy()))
    shutil.make_archive("shop/oak", "zip", base_dir="Oak")
    return "Oak/Meshes/oak.obj"


def forest(trompe, model, more="bake = { views = 13, resolution = 32, samples = 1 }"):
    """The outcome, and the shares of the picture that are green, red and blue or pink."""
    write(Path("forest.toml"), FOREST.format(model=model, more=more))
    outcome = trompe("render", "forest.toml")
    assert outcome.code == 0, outcome
    red, green, blue = np.asarray(Image.open("forest.png"), float)[..., :3].T
    return outcome, [(a > 1.5 * b).mean() for a, b in ((green, red), (red, green), (blue, green + 20))]


def test_from_the_download_to_a_forest(trompe, oak, few_directions):
    write(Path("shop/oak.zip.toml"), "scale = 0.01\n[bake]\nviews = 25\nresolution = [32, 32]\nsamples = 1\n")
    code, out, err = trompe("info", "shop/oak.zip")
    rows = {line.split()[0]: line for line in out.splitlines() if line}
    assert (code, err) == (0, "")
    assert "3 x 4 x 3 m" in rows["Size"]
    assert "collision" in rows["UCX_Oak_LOD0_01"]
    assert "detail" in rows["Oak_LOD1"]
    assert str(Path("oak.zip/Oak/Textures/T_Oak_Leaves_D.png")) in out

    # A folder is baked in a worker, whose notes must reach the terminal and the report.
    notes = json.loads(trompe("info", "shop/oak.zip", "--json").out)["notes"]
    code, out, err = trompe("bake", "shop", "--no-check")
    assert (code, len(notes) >= 2) == (0, True)
    assert "3 x 4 x 3 m, 4 triangles -> 25 views of 32x32" in out
    assert err.splitlines() == [f"trompe: warning: {Path('shop/oak.zip')}: {note}" for note in notes]
    assert "Oak_LOD1" in Path("shop/bake-report.html").read_text("utf-8")

    checked = trompe("check", "shop/oak.impostor.glb", "shop/oak.zip", "--max-error", 0.2)
    assert (checked.code, checked.err) == (0, err)
    for model in ('"shop/oak.zip"', '"shop/oak.impostor.glb"'):
        _, (green, red, blue_or_pink) = forest(trompe, model, more="")
        assert (green > 0.05, red, blue_or_pink) == (True, 0, 0)
    (cached,) = Path("cache").rglob("*.impostor.glb")
    assert tp.load_impostor(cached).views == 25


def test_check_and_near_meshes_read_the_model_as_the_bake_did(trompe, oak, few_directions):
    reading = ("--scale", 0.01, "--node", "*LOD0", "--node", "!UCX*", "--texture", "Leaves:color=red.png")
    assert trompe("bake", oak, "-o", "card.glb", *reading, "--alpha", "mask", *QUICK_BAKE).code == 0
    assert str(Path.cwd()).encode() not in Path("card.glb").read_bytes()
    errors = [
        json.loads(trompe("check", "card.glb", oak, "--json", *more).out)["error"] for more in ((), reading)
    ]
    assert errors[0] == errors[1]

    write(Path("forest.toml"), FOREST.format(model='"card.glb"', more=f'near = "{oak}"'))
    near = tp.load_scene("forest.toml").parts[0].drawable.near
    assert near.bounds[1, 1] == pytest.approx(4)
    assert near.meshes[0].material.base_color_texture.pixels[4, 4].tolist() == [170, 40, 40, 255]

    # Another file may be in other units.
    near.save("light.glb")
    assert trompe("check", "card.glb", "light.glb").code == 0


def test_a_scene_file_has_the_same_options(trompe, oak):
    own = f'file = "{oak}", scale = 0.01, vertex_colors = false'
    outcome, (green, red, _) = forest(
        trompe, f'{{ {own}, textures = {{ Leaves = "red.png" }}, alpha = {{ Leaves = "mask" }} }}'
    )
    assert (green, red > 0.05) == (0, True)
    assert all(line.startswith("trompe: warning: ") for line in outcome.err.splitlines())
    assert outcome.err.count("'Oak_LOD1'") == 1
    _, (green, _, blue) = forest(trompe, f'{{ {own}, nodes = ["Oak_LOD1"] }}')
    assert (green, blue > 0.05) == (0, True)


def test_a_model_that_is_saved_during_a_bake_is_not_cached_as_the_new_one(trompe, oak):
    def save_again(label):
        shutil.copy("red.png", "Oak/Textures/T_Oak_Leaves_D.png")
        return nullcontext()

    model = f'{{ file = "{oak}", scale = 0.01 }}'
    scatters = "near = false\nbake = { views = 13, resolution = 32, samples = 1 }"
    first = '[[scatter]]\nmodel = "gem.glb"\nposition = [0, 0, 90]\nbake = { views = 5, resolution = 8 }\n'
    write(
        Path("forest.toml"),
        FOREST.format(model=model, more=scatters).replace("[[scatter]]\n", first + "[[scatter]]\n"),
    )
    tp.load_scene("forest.toml", progress=save_again)
    _, (green, red, _) = forest(trompe, model, scatters)
    assert (green, red > 0.05) == (0, True)
