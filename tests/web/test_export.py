"""`trompe export`, and the files that it writes."""

import json
import shutil
import signal
import socket
import subprocess
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest
from app.command_line import TROMPE, octahedron
from pictures import brightness, difference, draw
from PIL import Image
from shapes import baked, panel, toy, tree

import trompe as tp
from trompe.hosts.three import dependency
from trompe.hosts.three.downloads import RING_BYTES, slimmed, writer_for
from trompe.hosts.three.site import RUNTIME_MODULE
from trompe.impostors.impostor import encode_impostor
from trompe.models.images import encode_png
from web.bad_files import with_parameters

ROOT = Path(__file__).parents[2]
NPM = shutil.which("npm")
EXPORT = ("export", "tree.impostor.glb", "-o", "site")


@pytest.fixture
def export(trompe, npm):
    baked(tree()).save("tree.impostor.glb")
    tree().save("tree.glb")
    return lambda *options: trompe(*EXPORT, *options)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_three_is_fetched_once_and_the_site_is_the_same_each_time(export, npm):
    outcome = export("--to", "three", "--model", "tree.glb")
    assert outcome.code == 0
    assert "site/index.html" in outcome.out
    first = contents("site")
    assert "on the GPU" in outcome.out
    assert tp.load_model("site/species/tree/model.glb").triangle_count == tree().triangle_count
    assert b"http" not in first[Path("site/index.html")]

    assert export("--model", "tree.glb").code == 0
    assert contents("site") == first
    (call,) = npm.with_suffix(".log").read_text().splitlines()
    assert call.startswith(f"pack three@{dependency.VERSION}")


def test_to_levels_writes_the_model_as_its_first_level(export):
    assert "tree.levels.glb" in export("--to", "levels", "--model", "tree.glb").out
    assert [node.name for node in tp.load_model("site/tree.levels.glb").report.nodes] == ["tree_LOD0"]


def test_to_atlas_writes_pictures_and_a_description(export):
    outcome = export("--to", "atlas")
    paths = list(Path("site").glob("[!.]*"))
    assert {path.suffix for path in paths} == {".png", ".json"}
    assert all(str(path) in outcome.out for path in paths)


@pytest.fixture
def library(trompe):
    """Models in assets/, and their impostors in baked/. Two are namesakes."""
    for name, model in {"trees/oak": tree(), "props/oak": toy(), "gem": octahedron()}.items():
        model.save(f"assets/{name}.glb")
        baked(model, views=13, resolution=16).save(f"baked/{name}.impostor.glb")
    return lambda *options: trompe("export", *options, "-o", "out")


def test_a_library_s_impostors_find_their_own_models(library):
    assert library("baked", "--model", "assets", "--cdn").code == 0
    found = {
        path.parent.name: tp.load_model(path).triangle_count for path in Path().glob("out/*/*/model.glb")
    }
    assert found == {"trees_oak": tree().triangle_count, "props_oak": toy().triangle_count, "gem": 8}


@pytest.mark.parametrize(("to", "suffix"), [("atlas", ".impostor.json"), ("levels", ".levels.glb")])
def test_every_target_takes_many_impostors_and_each_only_once(library, to, suffix):
    models = ("--model", "assets/props", "--model", "assets/gem.glb") if to == "levels" else ()
    assert library("baked/gem.impostor.glb", "baked/props", "./baked/props/", "--to", to, *models).code == 0
    assert {path.name for path in Path("out").glob(f"*{suffix}")} == {f"gem{suffix}", f"oak{suffix}"}


def test_without_a_page_each_species_joins_those_that_are_there(library):
    for name in ("baked/gem.impostor.glb", "baked/trees"):
        assert library(name, "--no-page").code == 0
    assert len(list(Path().glob("out/*/albedo.bc7.ktx2"))) == 2
    assert {path.suffix for path in Path().glob("out/**/[!.]*.*")} == {".glb", ".png", ".ktx2"}
    library("out/oak/impostor.glb", "--no-page").assert_refused("an export's copy")


def test_an_export_within_the_library_is_not_exported_again(library):
    for _ in range(2):
        assert library(".", "--cdn").code == 0
    assert len(list(Path("out/species").iterdir())) == 3


def test_what_does_not_match_in_a_library_is_reported(library):
    library("assets").assert_refused("assets", "holds no impostors")
    library("baked", "gone.glb", "--to", "atlas").assert_refused("gone.glb", "no such file")
    library("baked", "--model", "gem.glb", "--model", "assets/gem.glb").assert_refused(
        "may both be its model"
    )
    tree().save("elm.glb")
    library("baked", "--model", "elm.glb").assert_refused("no impostor is named elm.impostor.glb")
    assert not Path("out").exists()
    assert "oak.impostor.glb: no --model" in library("baked", "--model", "assets/gem.glb", "--cdn").err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--to", "atlas", "--serve"), "--serve only goes with --to three"),
        (("--to", "atlas", "--model", "tree.glb"), "--model only goes with --to three"),
        (("--to", "levels"), "--to levels only goes with --model"),
        (("--to", "levels", "--model", "gem.glb"), "does not stand where the impostor does"),
        (("--no-page", "--serve"), "--serve only goes with --page"),
        (("--no-page", "--to", "atlas"), "--no-page only goes with --to three"),
        (("--port", "0"), "--port only goes with --serve"),
        (("--scale", "2"), "--scale only goes with --model"),
        (("--model", "gone.glb"), "gone.glb: no such file"),
        (("--model", "tree.impostor.glb"), "already an impostor"),
        (("--model", "gem.glb"), "does not stand where the impostor does"),
        (("--model", "tree.glb", "--scale", "100"), "the same --up and --scale"),
        (("-o", "tree.glb"), "cannot write it"),
    ],
)
def test_bad_options_write_nothing(export, options, words):
    export(*options).assert_refused(words)
    assert not Path("site").exists()


@pytest.mark.parametrize("to", ["three", "atlas"])
def test_a_model_or_a_newer_file_is_refused(export, to):
    octahedron().save("tree.impostor.glb")
    export("--to", to).assert_refused("tree.impostor.glb", "not an impostor")
    Path("tree.impostor.glb").write_bytes(with_parameters(version=3))
    export("--to", to).assert_refused("version 3", "upgrade trompe")
    assert not Path("site").exists()


def test_neither_an_input_nor_another_s_page_is_replaced(export):
    tree().save("site/species/tree/model.glb")
    export("--model", "site/species/tree/model.glb").assert_refused(
        "site/species/tree/model.glb", "this is an input"
    )
    Path("site/index.html").write_text("<h1>Mine</h1>")
    export().assert_refused("site/index.html", "you made or changed it")
    octahedron().save("site/species/tree/model.glb")
    export("--model", "tree.glb").assert_refused("site/species/tree/model.glb", "you made or changed it")
    assert len(contents("site")) == 2


@pytest.mark.parametrize("name", ["index.html", "page/main.js", "species/tree/model.glb"])
def test_what_was_changed_or_added_since_an_export_is_kept(export, name):
    export("--cdn")
    with Path("site", name).open("ab") as file:
        file.write(b"mine")
    before = contents("site")
    export("--model", "tree.glb").assert_refused(f"site/{name}", "move it away")
    assert contents("site") == before


def test_an_export_replaces_an_earlier_one_among_other_files(export):
    tree().save("site/page/mine.glb")
    for options in [("--model", "tree.glb"), ("--cdn",), ("--model", "tree.glb", "--scale", "1.01")]:
        assert export(*options).code == 0
    assert tp.load_model("site/species/tree/model.glb").bounds == pytest.approx(1.01 * tree().bounds)
    assert Path("site/page/mine.glb").read_bytes() == Path("tree.glb").read_bytes()


def test_what_only_an_earlier_export_needed_is_removed_unless_it_was_changed(export, npm):
    export()
    Path("site/three/LICENSE").write_text("changed")
    assert export("--cdn").code == 0
    assert [path.name for path in Path("site/three").rglob("*") if path.is_file()] == ["LICENSE"]


def test_a_file_where_a_folder_must_go_is_refused_at_once(export):
    Path("site").mkdir()
    Path("site/page").write_text("Mine")
    export().assert_refused("site/page:", "move it away")
    assert len(contents("site")) == 1


def test_trouble_with_npm_names_the_way_out(export, npm, tmp_path):
    working = npm.read_text()
    npm.write_text("#!/bin/sh\necho 'npm error code ENOTFOUND' >&2; exit 1")
    export().assert_refused("ENOTFOUND", "--cdn")
    npm.chmod(0o644)
    export().assert_refused("npm is needed once", "--cdn")
    assert not Path("site").exists()

    npm.write_text(working)
    npm.chmod(0o755)
    assert export().code == 0
    (archive,) = contents(tmp_path / "cache")
    archive.write_bytes(archive.read_bytes()[:5000])
    export().assert_refused(archive.name, "delete it")


def test_serve_shows_the_site_until_interrupted(export):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        export("--serve", "--port", taken.getsockname()[1]).assert_refused("--port", "choose another")
    assert not Path("site").exists()

    with subprocess.Popen(
        [*TROMPE, *EXPORT, "--cdn", "--serve"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            words = (word for line in process.stdout for word in line.split())
            url = next(word for word in words if word.startswith("http://127.0.0.1:"))
            with urlopen(url + "trompe/trompe.js") as response:
                assert response.headers["Content-Type"] == "text/javascript"
                assert response.read() == RUNTIME_MODULE.read_bytes()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()


def test_a_slimmed_ring_is_smaller_and_looks_the_same():
    ring = baked(tree(), layout="ring", views=8)
    camera = tp.Camera((3, 2, 9), (0, 2, 0), fov=30)
    whole, slim = (draw(tp.Scatter(each, [(0, 0, 0)]), camera) for each in (ring, slimmed(ring, over=0)))
    assert len(encode_impostor(slimmed(ring, over=0))) < 0.7 * len(encode_impostor(ring))
    assert difference(slim, whole, blur=4) < 0.01
    assert brightness(slim) == pytest.approx(brightness(whole), rel=0.03)


def test_only_a_large_ring_is_slimmed(export):
    ring = baked(tree(), layout="ring", views=8, resolution=96)
    ring.save("tree.impostor.glb")
    export()
    np.testing.assert_array_equal(Image.open("site/species/tree/normal.png"), ring.maps["normal"])

    noisy = {name: atlas.copy() for name, atlas in ring.maps.items()}
    for atlas in noisy.values():
        atlas[..., :3] = np.random.default_rng(0).integers(256, size=atlas[..., :3].shape)
    replace(ring, maps=noisy).save("tree.impostor.glb")
    whole = Path("tree.impostor.glb").read_bytes()
    export()
    assert (
        sum(path.stat().st_size for path in Path("site/species/tree").glob("*.png")) < RING_BYTES < len(whole)
    )
    assert Path("tree.impostor.glb").read_bytes() == whole


@pytest.mark.parametrize(
    ("alpha", "side", "is_exact"), [(255, 512, False), (200, 512, True), (255, 64, True)]
)
def test_only_a_large_opaque_texture_becomes_a_jpeg(tmp_path, alpha, side, is_exact):
    pixels = np.random.default_rng(0).integers(100, 112, (side, side, 4), np.uint8)
    pixels[..., 3] = alpha
    writer = writer_for(model := panel(texture=pixels))
    writer.add_meshes(model.meshes, "panel")
    (path := tmp_path / "model.glb").write_bytes(writer.to_bytes())
    errors = np.abs(tp.load_model(path).meshes[0].material.base_color_texture.pixels - pixels.astype(int))
    assert errors.any() != is_exact
    assert errors.mean() < 3
    assert is_exact or path.stat().st_size < len(encode_png(pixels)) / 3


def test_the_checked_in_runtime_is_the_bundle_of_its_sources():
    bundle = subprocess.check_output([NPM, "run", "--silent", "bundle"], cwd=ROOT, encoding="utf-8")
    is_current = bundle == RUNTIME_MODULE.read_text("utf-8")
    assert is_current, "js/ has changed; run `make generate`"


def test_the_page_s_three_is_the_one_that_is_tested():
    assert json.loads((ROOT / "package.json").read_text())["devDependencies"]["three"] == dependency.VERSION
