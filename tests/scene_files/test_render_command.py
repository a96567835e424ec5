"""`trompe render`: pictures, animations, and maps that agree with the scene and its table."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence
from scene_files.samples import BY_SPECIES, SLOPE

import trompe as tp
from trompe.app.scene_files.writing.maps import depth_step, write_ids

OUTPUT = '[output]\nsize = [97, 64]\nquality = "fast"\n'
CAMERA = "[camera]\nposition = [500050, 318, -4100020]\ntarget = [500050, 308, -4100050]\n"
TABLE = """Plot 7
x,y,height,species
500040,4100050,12,oak

500050,4100052,6,Scots pine
500060,4100048,9,oak
500050,4100001,9,oak
"""
# The camera slides east, so the post slides left at 16 pixels a second.
SLIDE = """[[model]]
model = "oak.glb"
[camera]
height = 8
path = [
    { time = 0, position = [-1, 2, 9], target = [-1, 2, 0] },
    { time = 1, position = [1, 2, 9], target = [1, 2, 0] },
]
"""


@pytest.fixture(autouse=True)
def scenes(folder):
    Path("stand.toml").write_text(OUTPUT + CAMERA + SLOPE + BY_SPECIES)
    Path("trees.csv").write_text(TABLE)
    Path("slide.toml").write_text(f"{OUTPUT}fps = 4\n{SLIDE}")


def post_column(picture):
    rgb = np.asarray(picture.convert("RGB") if isinstance(picture, Image.Image) else picture).astype(int)
    return np.flatnonzero(rgb[32, :, 0] - rgb[32, :, 1] > 100).mean() + 0.5


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_picture_is_the_one_that_python_draws(trompe):
    outcome = trompe("render", "stand.toml")
    assert outcome.out == "trees.csv: 4 rows of x, y, height, species\nWrote stand.png: 97x64.\n"
    file = tp.load_scene("stand.toml")
    assert_array_equal(
        Image.open("stand.png"), tp.Renderer((97, 64), "fast").render(file.scene, file.camera).rgba
    )


def test_depth_ids_and_legend_lead_each_pixel_back_to_its_row(trompe):
    assert trompe("render", "stand.toml", "--depth", "depth.npy", "--ids", "ids.npy").code == 0
    depth, ids, legend = np.load("depth.npy"), np.load("ids.npy"), json.loads(Path("ids.json").read_text())
    assert_array_equal(ids == 0, np.isinf(depth))
    assert [instance["id"] for instance in legend["instances"]] == np.unique(ids)[1:].tolist()
    assert [instance["row"] for instance in legend["instances"]] == [None, 3, 6, 5]

    for instance in legend["instances"]:
        rows, columns = np.nonzero(ids == instance["id"])
        assert instance["pixels"] == len(rows)
        assert instance["box"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        rays = np.linalg.solve(legend["camera"]["intrinsics"], [columns, rows, np.ones(len(rows))])
        seen = np.vstack([rays * depth[rows, columns], np.ones(len(rows))])
        east, up, south, _ = legend["camera"]["world_from_camera"] @ seen
        source = legend["objects"][instance["object"]]
        if source["kind"] == "terrain":
            assert_allclose(up, 300 + (east - 500_000) / 10, rtol=0, atol=0.01)
            continue
        x, y, height, species = Path(source["table"]).read_text().split("\n")[instance["row"] - 1].split(",")
        assert source["species"] == species
        assert np.hypot(east - float(x), south + float(y)).max() < 3
        assert up.max() == pytest.approx(instance["position"][1] + float(height), abs=1)


def test_every_kind_of_map_holds_the_same_values(trompe):
    for suffix in ("npy", "tif", "png"):
        trompe("render", "stand.toml", "--depth", f"depth.{suffix}", "--ids", f"ids.{suffix}")
    depth, ids = np.load("depth.npy"), np.load("ids.npy")
    assert_array_equal(Image.open("depth.tif"), depth)
    assert_array_equal(Image.open("ids.tif"), ids)
    unit = json.loads(Path("ids.json").read_text())["depth_unit"]
    assert_allclose(
        np.asarray(Image.open("depth.png")) * unit, np.nan_to_num(depth, posinf=0), atol=0.51 * unit
    )
    assert_array_equal(np.asarray(Image.open("ids.png")) @ [1, 256, 65536], ids)

    write_ids(Path("large.png"), np.array([[0x030201]], np.int32))
    assert Image.open("large.png").getpixel((0, 0)) == (1, 2, 3)
    assert [depth_step(metres) for metres in (0, 65, 66, 7000)] == [0.001, 0.001, 0.01, 1]


@pytest.mark.parametrize("name", ["slide.webp", "slide.gif"])
def test_an_animation_follows_the_path_and_lasts_as_long(trompe, name):
    assert trompe("render", "slide.toml", "-o", name, "--fps", 3).code == 0
    frames = [frame.copy() for frame in ImageSequence.Iterator(Image.open(name))]
    assert_allclose([post_column(frame) for frame in frames], 56.5 - 16 * np.arange(3) / 3, atol=1)
    assert sum(frame.info["duration"] for frame in frames) == 1000


def test_an_mp4_follows_the_path(trompe):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    assert trompe("render", "slide.toml", "-o", "slide.mp4").code == 0
    about, *frames = ffmpeg.read_frames("slide.mp4")
    assert (about["size"], about["fps"]) == ((98, 64), 4)
    columns = [post_column(np.frombuffer(frame, np.uint8).reshape(64, 98, 3)) for frame in frames]
    assert_allclose(columns, [56.5, 52.5, 48.5, 44.5], atol=1)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize("reading", ["cat > /dev/null", ":"])
def test_a_film_that_ffmpeg_cuts_short_does_not_replace_a_whole_one(trompe, monkeypatch, reading):
    pytest.importorskip("imageio_ffmpeg")
    trompe("render", "slide.toml", "-o", "slide.mp4")
    script = f'{reading}; for last; do :; done; echo half > "$last"; echo No space left >&2; exit 1'
    Path("ffmpeg").write_text(f"#!/bin/sh\n{script}")
    Path("ffmpeg").chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(Path("ffmpeg").absolute()))
    before = files()
    trompe("render", "slide.toml", "-o", "slide.mp4").assert_refused("slide.mp4: ", "No space left")
    assert files() == before


@pytest.mark.parametrize(
    "options",
    [
        *(f"-o out.{suffix}" for suffix in ("png", "jpg", "tif", "webp", "gif", "mp4")),
        *(f"--depth out.{suffix} --ids ids.{suffix}" for suffix in ("npy", "png", "tif")),
    ],
)
def test_every_output_replaces_an_earlier_one_and_no_file_of_the_user_s(trompe, options):
    inputs = files()
    command = ["render", "slide.toml", "--duration", 0.5, *options.split()]
    assert [trompe(*command).code for _ in range(2)] == [0, 0]
    for path in files().keys() - inputs:
        earlier = path.read_bytes()
        if path.suffix == ".npy":
            np.save(path, np.load(path))
        else:
            path.write_bytes(inputs[Path("sign.png")])
        before = files()
        trompe(*command).assert_refused(f"{path}: this would be replaced")
        assert files() == before
        path.write_bytes(earlier)


def test_a_shorter_render_removes_the_rest_of_a_longer_one(trompe):
    command = ["render", "slide.toml", "-o", "out/##.png", "--depth", "out/##.npy"]
    trompe(*command)
    Image.new("RGB", (2, 2)).save("out/04.png")
    assert "left as they are: out/01.png and 9 more" in trompe(*command, "--time", 0).out
    said = trompe(*command, "--duration", 0.5).out
    assert "left: out/02.png and 5 more" in said
    assert "as they are: out/04.png." in said
    kept = [f"0{frame}.{suffix}" for frame in (0, 1) for suffix in ("json", "npy", "png")]
    assert sorted(path.name for path in Path("out").iterdir()) == [*kept, "04.png"]


def test_an_mp4_without_its_extra_names_it(trompe, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    trompe("render", "slide.toml", "-o", "slide.mp4").assert_refused("trompe[mp4]")


def test_numbered_frames_are_the_stills_of_their_moments(trompe):
    trompe("render", "slide.toml", "-o", "out/rgb-##.png", "--ids", "out/ids-##.png", "--duration", 0.75)
    names = sorted(path.name for path in Path("out").iterdir())
    assert names == sorted(
        f"{a}-0{n}.{b}" for a, b in [("rgb", "png"), ("ids", "png"), ("ids", "json")] for n in range(3)
    )
    trompe("render", "slide.toml", "-o", "still.png", "--time", 0.5)
    assert Path("still.png").read_bytes() == Path("out/rgb-02.png").read_bytes()


def test_an_empty_view_gets_a_hint_and_empty_maps(trompe):
    Path("stand.toml").write_text(OUTPUT + CAMERA.replace("308, -4100050", "999, -4100019") + SLOPE)
    assert "North is -Z" in trompe("render", "stand.toml", "--ids", "ids.png", "--depth", "depth.png").out
    assert json.loads(Path("ids.json").read_text())["instances"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sign.toml", "this is an input"),
        ("sign.toml -o out.png --depth link.png", "this is an input"),
        ("sign.toml -o fine-##.png --ids sign-##.png --duration 1", "this is an input"),
        ("slide.toml -o a.png --ids ./a.png", "two outputs"),
        ("slide.toml -o a.bmp", ".gif or .mp4"),
        ("slide.toml --depth a.jpg", "would change the values"),
        ("slide.toml -o a.gif --depth d.npy", "d-####.npy"),
        ("stand.toml -o a.gif", "give --duration"),
        ("slide.toml -o a.gif --fps 60", "at most 50"),
        ("slide.toml -o a.webp --size 4000x4000 --duration 60", "past the limit of 33"),
        ("slide.toml -o ####.png --duration 86400", "past the limit of 100,000"),
        ("slide.toml --size 99999x9", "from 1 to 16384"),
        ("slide.toml --time nan", "--time"),
        ("missing.toml", "no such file"),
        ("sign.png -o a.png", "not text"),
    ],
)
def test_a_refusal_changes_nothing(trompe, arguments, words):
    Path("sign.toml").write_text('[[billboards]]\nimage = ["sign.png", "sign-07.png"]\nposition = [0, 0, 0]')
    Path("sign-07.png").write_bytes(Path("sign.png").read_bytes())
    Path("link.png").symlink_to("sign.png")
    before = files()
    trompe("render", *arguments.split()).assert_refused(words)
    assert files() == before


def test_a_model_is_not_taken_for_a_scene_file(trompe):
    trompe("render", "oak.glb").assert_refused("oak.glb", "a scene file is needed", "[[model]]")


def test_view_names_a_left_out_row_once_and_needs_no_panel(trompe, monkeypatch):
    Path("trees.csv").write_text(TABLE + "500055,,9,oak\n")
    monkeypatch.setitem(sys.modules, "trompe.app.viewer.panel", None)
    monkeypatch.setattr("trompe.app.commands.view.why_no_window", lambda: None)
    monkeypatch.setattr("trompe.app.commands.view.run_window", lambda *arguments, panel: None)
    code, out, err = trompe("view", "stand.toml")
    assert (code, (out + err).count("row 8: left out")) == (0, 1)
