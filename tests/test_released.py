"""Files that a release wrote open whole, and what trompe writes keeps the keys that it had.

The files in released/ were made by code, and are never made again. The values here are those that the
release itself read from them.
"""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from app.conftest import trompe  # noqa: F401
from numpy.testing import assert_allclose
from pictures import both_qualities, draw, mean_color, overlap, towards
from PIL import Image

import trompe as tp
from trompe.hosts.atlas import export_atlas

FOLDER = Path(__file__).parent / "released" / "0.1.0"
BOUNDS = [[-2.398756, 0, -2.271349], [2.677187, 6.357426, 1.704478]]

# Layout, views, cell size, switch size, the sums of frames and outlines, and the CRC-32 of each map.
IMPOSTORS = {
    "hemisphere": (
        "hemisphere",
        41,
        (48, 48),
        58,
        (635.4736, 816.8229),
        (2957002429, 1617129797, 1336019310, 1624786806),
    ),
    "sphere": (
        "sphere",
        38,
        (40, 40),
        49,
        (589.2847, 719.3806),
        (2620843534, 1639148145, 897818665, 2758732682),
    ),
    "ring": ("ring", 8, (48, 64), 53, (124.6144, 161.6888), (3391258608, 1208017823, 684196289, 2812639557)),
    "ring-lit": ("ring", 8, (48, 64), 53, (124.6144, 161.6888), (652742407,)),
}


def impostor(name):
    return tp.load_impostor(FOLDER / f"{name}.impostor.glb")


def assert_has(entry, keys):
    assert entry.keys() >= set(keys.split())


@pytest.mark.parametrize("name", IMPOSTORS)
def test_an_impostor_has_all_that_was_saved(name):
    layout, views, cell, switch, sums, checksums = IMPOSTORS[name]
    tree = impostor(name)
    assert (tree.grid.layout, tree.views, tree.cells.size, tree.switch_size) == (layout, views, cell, switch)
    assert (tree.name, tree.source_triangles, tree.emission_scale) == ("model", 264, 1)
    assert tree.material == (1, 0, 1, name != "ring-lit")
    assert_allclose(tree.bounds, BOUNDS, atol=1e-5)
    assert_allclose([tree.radius, np.abs(tree.frames).sum(), tree.outlines.sum()], [3.233109, *sums], 1e-5)
    saved = dict(zip(("albedo", "normal", "material", "emission"), checksums, strict=False))
    assert {kind: zlib.crc32(pixels.tobytes()) for kind, pixels in tree.maps.items()} == saved


def test_the_model_has_its_trunk_lamp_and_leaves():
    model = tp.load_model(FOLDER / "tree.glb")
    trunk, lamp, leaves = (mesh.material for mesh in model.meshes)
    assert [len(mesh.indices) for mesh in model.meshes] == [12, 12, 240]
    assert_allclose(model.bounds, BOUNDS, atol=1e-5)
    assert_allclose(trunk.base_color, (0.162, 0.080, 0.025, 1), atol=1e-3)
    assert_allclose([*lamp.emissive, lamp.metallic, lamp.roughness], [1, 0.117, 0, 0.6, 0.4], atol=1e-3)
    assert (leaves.alpha_mode, leaves.double_sided) == ("mask", True)
    assert leaves.base_color_texture.pixels.shape == (32, 32, 4)


@both_qualities
@pytest.mark.parametrize(
    ("name", "elevation"), [("hemisphere", 40), ("sphere", -45), ("ring", 0), ("ring-lit", 0)]
)
def test_an_impostor_looks_like_its_model(name, elevation, quality):
    centre = np.mean(BOUNDS, axis=0)
    camera = tp.Camera.orthographic(centre + 20 * towards(90, elevation), centre, height=8)
    sky = tp.Sky(reflects=False)  # The light that is baked into one of them.
    card = draw(tp.Scatter(impostor(name), [(0, 0, 0)]), camera, quality, (48, 48), sky=sky)
    mesh = draw(tp.Actor(tp.load_model(FOLDER / "tree.glb")), camera, size=(48, 48), sky=sky)
    assert overlap(card, mesh) > 0.7
    assert_allclose(mean_color(card), mean_color(mesh), rtol=0.25, atol=0.002)


def test_the_scene_file_gives_the_picture_that_it_gave(tmp_path):
    path = shutil.copytree(FOLDER, tmp_path / "copy") / "stand.toml"
    path.write_text(
        path.read_text().replace("[terrain]", "[terrain]\ndetail = 0\nskirt = 0")
    )  # Both came later.
    file = tp.load_scene(path)
    file.scene.sky = tp.Sky(reflects=False)  # That release had no reflections.
    picture = Image.fromarray(tp.Renderer(file.size).render(file.scene, file.camera).rgba)
    now, then = (np.asarray(each.reduce(4), int) for each in (picture, Image.open(FOLDER / "stand.png")))
    assert np.abs(now - then).max() < 24
    assert np.abs(now - then).mean() < 0.5


def test_the_scene_file_s_legend_has_its_keys_and_items(trompe, tmp_path):  # noqa: F811
    depth, ids, picture = (tmp_path / name for name in ("depth.png", "ids.png", "stand.png"))
    assert trompe("render", FOLDER / "stand.toml", "-o", picture, "--depth", depth, "--ids", ids).code == 0
    legend = json.loads(ids.with_suffix(".json").read_text())
    assert [legend[key] for key in ("version", "time", "size", "depth_unit")] == [1, 0, [320, 180], 0.001]
    assert_has(legend["camera"], "projection intrinsics world_from_camera")
    keys = ("kind", "name", "line", "model", "species", "table", "first_id", "count")
    assert [tuple(entry[key] for key in keys) for entry in legend["objects"]] == [
        ("terrain", None, 4, None, None, None, 1, 1),
        ("model", None, 18, "tree.glb", None, None, 2, 1),
        ("scatter", None, 9, "hemisphere.impostor.glb", "a", "trees.csv", 3, 2),
        ("scatter", None, 9, "sphere.impostor.glb", "b", "trees.csv", 5, 1),
        ("scatter", None, 13, "ring.impostor.glb", None, None, 6, 12),
        ("decals", None, 22, None, None, None, 18, 1),
        ("billboards", None, 28, None, None, None, 19, 1),
        ("snow", None, 34, None, None, None, 20, 0),
    ]
    shown = {entry["id"]: entry for entry in legend["instances"]}
    assert list(shown) == [*range(1, 18), 19]
    assert [shown[5][key] for key in ("object", "item", "row")] == [3, 0, 3]
    assert shown[5]["pixels"] == pytest.approx(256, rel=0.2)
    assert_allclose(shown[5]["box"], [157, 52, 24, 32], atol=2)
    assert_allclose(shown[5]["position"], [500022, 101.217, -4100020], rtol=0, atol=1e-3)
    # One that was placed at random.
    assert_allclose(shown[6]["position"], [500017.974, 100.877, -4100023.589], rtol=0, atol=1e-3)


def test_the_atlas_description_has_its_keys(tmp_path):
    *_, path = export_atlas(impostor("hemisphere"), tmp_path)
    atlas = json.loads(path.read_text("utf-8"))
    assert_has(atlas, "name howToDraw centre radius bounds mipLevels emissionScale triangles")
    values = {"format": "trompe-atlas", "version": 1, "layout": "hemisphere", "rows": [1, 4, 8, 12, 16]}
    values |= {"elevation": [-10, 90], "atlasSize": [336, 288], "switchSize": 58}
    assert {key: atlas[key] for key in values} == values
    assert_has(atlas["material"], "roughness metalness occlusion lit")
    for kind in ("albedo", "normal", "material", "emission"):
        assert_has(atlas["maps"][kind], "rgb a")
        assert atlas["maps"][kind]["file"] == f"model.impostor.{kind}.png"
    view = atlas["views"][8]
    assert_has(view, "direction right up outline")
    assert_has(view["frame"], "min max")
    assert view["cell"] == {"x": 48, "y": 48, "width": 48, "height": 48}
