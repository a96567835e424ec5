"""`trompe decal`, judged by where the triangles of the file that it writes lie."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shapes import box, panel

import trompe as tp


@pytest.fixture(autouse=True)
def files(trompe):
    """A van 4 m wide, 2 m tall and 1 m deep, and a logo twice as wide as it is tall."""
    box((2, 1, 0.5), (0, 1, 0), texture=np.ones((256, 256))).save("van.glb")
    Image.new("RGB", (64, 32), "red").save("logo.png")


def decal_meshes(path="van.decals.glb"):
    return [mesh for mesh in tp.load_model(path).meshes if mesh.material.name.startswith("decal")]


def bounds(mesh):
    return np.array([mesh.positions.min(axis=0), mesh.positions.max(axis=0)])


@pytest.mark.parametrize(
    ("options", "low", "high"),
    [
        ("", (-2 / 3, 2 / 3, 0.5), (2 / 3, 4 / 3, 0.5)),
        ("--from BACK --at 25%,25% --size 1", (0.5, 1.25, -0.5), (1.5, 1.75, -0.5)),
        ("--from right --size 80%,50%", (2, 0.5, -0.4), (2, 1.5, 0.4)),
        ("--from top --at 50%,25% --size 0.4 --roll 90", (-0.1, 2, -0.45), (0.1, 2, -0.05)),
        ("--from -90,0 --size 0.5", (-2, 0.875, -0.25), (-2, 1.125, 0.25)),
        ("--position -2,1,0.1 --size 0.5", (-2, 0.875, -0.15), (-2, 1.125, 0.35)),
        ("--position 1,1,9 --direction 0,0,-1 --size 1", (0.5, 0.75, 0.5), (1.5, 1.25, 0.5)),
        ("--position 0,1,1 --fov 90", (-1, 0.5, 0.5), (1, 1.5, 0.5)),
        ("--fov 30 --size 1", (-0.5, 0.75, 0.5), (0.5, 1.25, 0.5)),
    ],
)
def test_the_picture_lands_where_it_is_aimed_and_whole(trompe, options, low, high):
    outcome = trompe("decal", "van.glb", "logo.png", "--lift", "0", *options.split())
    assert (outcome.code, outcome.err) == (0, "")
    (mesh,) = decal_meshes()
    np.testing.assert_allclose(bounds(mesh), [low, high], atol=1e-5)
    assert mesh.colors is None


def test_several_decals_take_options_once_or_each(trompe):
    Image.new("RGB", (8, 8), "blue").save("photo.jpg")
    options = "--size 0.5 --from - --from back --opacity 0.5 --opacity - --roughness 0.25 -o two.glb"
    assert "decals: 2" in trompe("decal", "van.glb", "logo.png", "photo.jpg", *options.split()).out
    front, back = decal_meshes("two.glb")
    np.testing.assert_allclose(
        [np.ptp(bounds(each), axis=0)[:2] for each in (front, back)], [(0.5, 0.25), (0.5, 0.5)]
    )
    assert front.positions[0, 2] > 0 > back.positions[0, 2]
    assert (front.colors[0, 3], back.colors[0, 3], back.material.roughness) == (0.5, 1, 0.25)
    assert Path("photo.jpg").read_bytes() in Path("two.glb").read_bytes()


def test_what_is_behind_is_clean_unless_it_goes_through(trompe):
    tp.Model.merged([panel(), panel().transformed(tp.Actor(None, (0, 0, -0.1)).world_from_model)]).save(
        "two.glb"
    )
    for options, depth in (([], 0), (["--through"], 0.1)):
        trompe("decal", "two.glb", "logo.png", "--depth", "1", *options)
        assert np.ptp([mesh.positions[0, 2] for mesh in decal_meshes("two.decals.glb")]) == pytest.approx(
            depth, abs=1e-6
        )


def test_a_gltf_follows_its_settings_and_an_earlier_result_is_replaced(trompe):
    arguments = ("decal", "van.glb", "logo.png", "--preview", "look.png")
    Path("van.glb.toml").write_text("[bake]\nviews = 13")
    assert trompe(*arguments)[::2] == (0, "")
    Path("van.glb.toml").write_text("scale = 3")
    assert "without its nodes and animations" in trompe(*arguments).err
    assert tp.load_model("van.decals.glb").bounds[1, 1] == 6
    Image.new("RGB", (2, 2)).save("look.png")
    trompe(*arguments).assert_refused("look.png", "not an earlier result")


def test_another_format_is_turned_scaled_and_previewed(trompe):
    Path("plate.obj").write_text("v 0 0 0\nv 900 0 0\nv 900 900 0\nv 0 900 0\nf 1 2 3 4\n")
    options = "--up z --scale 0.001 --from top --preview look.png"
    assert trompe("decal", "plate.obj", "logo.png", *options.split()).code == 0
    assert np.ptp(bounds(*decal_meshes("plate.decals.glb")), axis=0) == pytest.approx(
        (0.3, 0, 0.15), abs=1e-6
    )
    red, green, _, _ = Image.open("look.png").getpixel((512, 384))
    assert red > 3 * green


def test_painting_warns_of_overlap_and_adds_no_triangle(trompe):
    outcome = trompe("decal", "van.glb", "logo.png", "--into-texture")
    assert outcome.code == 0
    assert "warning: the UVs of mesh 0 overlap" in outcome.err
    (mesh,) = tp.load_model("van.decals.glb").meshes
    assert mesh.material.base_color_texture.pixels[[128, 10], 128].tolist() == [[255, 0, 0, 255], [255] * 4]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("van.glb logo.png --at 500%,50%", "decal 1 (logo.png): it misses the model"),
        ("van.glb logo.png --position 0,1,3 --direction 0,0,-1 --depth 1", "meets no surface"),
        ("van.glb logo.png --from 30,0 --fade-angles 10,20", "wider --fade-angles"),
        ("van.glb logo.png --at 0.3,0.4", "--at must be two percentages"),
        ("van.glb logo.png --from north", "--from must be front, right"),
        ("van.glb logo.png --size 0", "--size must be more than 0"),
        ("van.glb logo.png --size 1,2,3", "--size must be a width"),
        ("van.glb logo.png --direction 0,0,0", "--direction must not be zero"),
        ("van.glb logo.png --position 1,nan,0", "--position must be 3 numbers"),
        ("van.glb logo.png --fov 180", "--fov must be from"),
        ("van.glb logo.png --opacity 50", "opacity must be from 0 to 1"),
        ("van.glb logo.png --opacity 0", "nothing would show"),
        ("van.glb logo.png --at 5%,5% --position 0,0,0", "both aim one decal"),
        ("van.glb logo.png logo.png --roll 1 --roll 2 --roll 3", "IMAGE is given 2 times, and --roll 3"),
        ("van.glb logo.png --texture-size 512", "--into-texture"),
        ("van.glb logo.png -o gem.glb", "not an earlier result"),
        ("van.glb logo.png -o van.glb", "this is an input"),
        ("van.glb logo.png --preview logo.png", "this is an input"),
        ("van.glb logo.png -o out.gltf", "end the name with .glb"),
        ("van.glb van.glb", "van.glb: not a whole PNG"),
        ("missing.glb logo.png", "no such file"),
        ("gem.glb logo.png --into-texture", "has no UVs"),
    ],
)
def test_a_bad_request_is_one_line_and_writes_nothing(trompe, arguments, words):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    trompe("decal", *arguments.split()).assert_refused(words)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
