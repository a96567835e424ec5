"""`trompe check`, `view` and `doctor`, and the command as a whole."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from app.command_line import QUICK_BAKE, TROMPE, in_new_process, octahedron
from models.model_files import LEAF, TRIANGLE, Gltf, data_uri, encoded, write
from PIL import Image

from trompe.app.cli.impostors import Layout
from trompe.app.cli.options import Quality
from trompe.extras import EXTRAS
from trompe.gpu.adapters import describe
from trompe.gpu.device import device
from trompe.impostors.grid import LAYOUTS
from trompe.render.quality import QUALITIES

# The loaders' own switches, pointed at nothing.
NO_DRIVERS = {
    "VK_DRIVER_FILES": "/nonexistent.json",
    "VK_ICD_FILENAMES": "/nonexistent.json",
    "__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent.json",
}


@pytest.fixture
def card(trompe):
    assert trompe("bake", "gem.glb", "-o", "card.glb", "--scale", 2, *QUICK_BAKE).code == 0
    return "card.glb"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "trompe", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "doctor" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "wgpu", "PIL", "rich", "glfw"}


def test_choices_are_the_librarys():
    assert (set(Layout), set(Quality)) == (set(LAYOUTS), set(QUALITIES))


def test_version(trompe):
    assert trompe("--version") == (0, f"trompe {version('trompe')}\n", "")


def test_unknown_option_is_a_usage_error(trompe):
    assert trompe("bake", "gem.glb", "--colour").code == 2


@pytest.mark.parametrize(
    ("arguments", "reading"),
    [
        ("--texture a.png", {"textures": {"*": {"color": "a.png"}}}),
        ("--texture rig:Bark=a=b.png", {"textures": {"rig:Bark": {"color": "a=b.png"}}}),
        (
            "--texture Bark:Normal= --texture Bark=a.png",
            {"textures": {"Bark": {"normal": "", "color": "a.png"}}},
        ),
        ("--alpha opaque --alpha Leaves=mask", {"alpha": {"*": "opaque", "Leaves": "mask"}}),
        (
            "--node Oak --node !Ground --no-vertex-colors",
            {"nodes": ["Oak", "!Ground"], "vertex_colors": False},
        ),
    ],
)
def test_options_become_keywords(trompe, monkeypatch, arguments, reading):
    given = []
    monkeypatch.setattr("trompe.app.commands.info.describe_file", lambda _, each, **__: given.append(each))
    assert trompe("info", "gem.glb", *arguments.split()).code == 0
    assert given == [reading]


def test_info_lists_what_is_in_a_model(trompe):
    gltf = Gltf(TEXCOORD_0=TRIANGLE[:, :2].copy()).material(
        data_uri(encoded(LEAF)), name="Leaf\n", alphaMode="MASK"
    )
    gltf.json["nodes"][0]["name"] = "Twig"
    times = gltf.accessor(np.float32([[0], [1.5]]), min=[0], max=[1.5])
    sampler = {"input": times, "output": gltf.accessor(TRIANGLE[:2])}
    channel = {"sampler": 0, "target": {"node": 0, "path": "translation"}}
    gltf.json["animations"] = [{"name": "Sway", "samplers": [sampler], "channels": [channel]}]
    write(Path("twig.glb"), gltf.glb())
    rows = [line.split() for line in trompe("info", "twig.glb", "--scale", 2.5).out.splitlines()]
    assert rows[1][:7] == ["Size", "2.5", "x", "2.5", "x", "0", "m"]
    for row in (["Twig", "1"], [r"Leaf\n", "1", "mask", "front"], ["Sway", "1.50"]):
        assert row in rows
    facts = json.loads(trompe("info", "twig.glb", "--json").out)
    assert (facts["size"], facts["textures"][0]["origin"]) == ([1, 1, 0], "embedded")


def test_info_lists_the_materials_of_a_model_that_lacks_a_texture(trompe):
    write(Path("twig.glb"), Gltf(TEXCOORD_0=TRIANGLE[:, :2].copy()).material("lost.png", name="Leaf").glb())
    outcome = trompe("info", "twig.glb")
    outcome.assert_refused("lost.png")
    assert "\n  Leaf " in outcome.out
    assert trompe("info", "twig.glb", "--json").out == ""


def test_info_finds_slips_in_the_settings(trompe):
    for settings, cause in (("nodes = 'Elm'", "Elm"), ("[bake]\nlayout = 'ball'", "layout must")):
        write(Path("gem.glb.toml"), settings)
        trompe("info", "gem.glb").assert_refused("gem.glb.toml", cause)


def test_check_over_its_limit_still_gives_json_and_sheet(trompe, card, few_directions):
    code, out, err = trompe(
        "check", card, "gem.glb", "--scale", 2, "--json", "-o", "sheet.png", "--max-error", 0
    )
    report = json.loads(out)
    assert (code, report["passed"]) == (3, False)
    assert f"{report['error']:.4f}" in err
    assert Image.open("sheet.png").width > 192
    assert trompe("check", card, "gem.glb", "-o", "sheet.png").code == 0


def test_check_within_its_limit_prints_a_table(trompe, card, few_directions):
    code, out, err = trompe("check", card, "gem.glb", "--scale", 2, "--max-error", 0.9)
    assert (code, err) == (0, "")
    assert any(line.split()[:2] == ["192", "px"] for line in out.splitlines())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("gem.glb", "card.glb"), "gem.glb"),
        (("card.glb", "card.glb"), "already an impostor"),
        (("card.glb", "gem.glb", "--scale", 1), "same up and scale"),
        (("card.glb", "gem.glb", "-o", "photo.png"), "not an earlier result"),
        (("card.glb", "gem.glb", "-o", "sheet.pdf"), ".png"),
        (("card.glb", "gem.glb", "--max-error", "nan"), "--max-error"),
    ],
)
def test_check_refuses_with_nothing_on_stdout(trompe, card, arguments, cause):
    Image.new("RGB", (2, 2)).save("photo.png")
    outcome = trompe("check", *arguments, "--json")
    outcome.assert_refused(cause)
    assert outcome.out == ""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_view_without_a_display_says_how_to_get_a_picture(trompe):
    trompe("view", "gem.glb").assert_refused("no display", "-o")


def test_doctor_names_the_adapter_in_use_and_draws(trompe):
    code, out, _ = trompe("doctor")
    assert code == 0
    assert f"Chosen:    {describe(device().adapter)}" in out
    assert "Test draw: correct" in out


def test_doctor_says_what_is_lacking_without_failing(trompe, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("TROMPE_FONTS", "")
    monkeypatch.setitem(EXTRAS, "mp4", "no_such_module")
    code, out, _ = trompe("doctor")
    lines = {name: text.strip() for name, _, text in (line.partition(":") for line in out.splitlines())}
    assert code == 0
    assert re.match("none for .*Korean; .*fonts-noto-cjk", lines["Fonts"])
    assert lines["npm"].startswith("not on PATH")
    assert lines["Extras"].endswith('pygfx, trimesh; to add the rest, run `pip install "trompe[mp4]"`')


def test_doctor_knows_every_extra():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert set(EXTRAS) == set(project["optional-dependencies"]) - {"dev", "bench"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's drivers can be hidden")
@pytest.mark.parametrize("arguments", [("doctor",), ("bake", "a.glb", "b.glb"), ("demo", "-o", "out.png")])
def test_no_adapter_says_what_to_install(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    for name in ("a.glb", "b.glb"):
        octahedron().save(name)
    in_new_process(*arguments, **NO_DRIVERS).assert_refused("no graphics adapter", "mesa-vulkan-drivers")
    assert sorted(path.name for path in Path().iterdir()) == ["a.glb", "b.glb"]


LOSES_AN_INTERRUPT = """
import signal, time, trompe.app.cli as cli
class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
def work(prog_name):
    Interrupted()
    for _ in range(500):
        time.sleep(0.01)
cli.app = work
cli.main()
"""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("ending", "code", "complaints"),
    [("> /dev/full", 1, 1), ("> /dev/full 2>&1", 1, 0), ("| true", 0, 0), (">&- 2>&-", 0, 0)],
)
def test_a_batch_is_finished_when_its_lines_cannot_be_printed(trompe, ending, code, complaints):
    octahedron().save("other.glb")
    bake = shlex.join([*TROMPE, "bake", "gem.glb", "other.glb", *QUICK_BAKE])
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"{bake} {ending}"], capture_output=True, text=True
    )
    assert (done.returncode, len(list(Path().glob("*.impostor.glb")))) == (code, 2)
    assert len(done.stderr.splitlines()) == done.stderr.count("cannot write to stdout") == complaints


def test_ctrl_c_is_not_lost_in_a_finalizer():
    done = subprocess.run([sys.executable, "-c", LOSES_AN_INTERRUPT], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
