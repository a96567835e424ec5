"""`trompe bake`, with good input and with bad."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from app.command_line import QUICK_BAKE, TROMPE, environment, octahedron
from figures import save_person
from models.model_files import TRIANGLE, Gltf, write

import trompe as tp
from trompe.impostors.impostor import encode_impostor


@pytest.fixture(scope="module")
def earlier_bake():
    return encode_impostor(tp.bake(octahedron(), views=5, resolution=8, samples=1))


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_bakes_beside_the_model_and_sums_up(trompe):
    code, out, err = trompe("bake", "gem.glb", *QUICK_BAKE)
    impostor = tp.load_impostor("gem.impostor.glb")
    assert (code, err) == (0, "")
    assert f"2 x 4 x 2 m, 8 triangles -> {impostor.views} views of 32x32" in out
    assert f"{Path('gem.impostor.glb').stat().st_size / 1000:.0f} kB file" in out
    assert f"{impostor.nbytes / 1000:.0f} kB on the GPU" in out


def test_options_reach_the_baker(trompe):
    ring = ("--layout", "ring", "--sides", 5, "--resolution", "16x32", "--bake-lighting")
    assert trompe("bake", "gem.glb", "-o", "ring.glb", "--up", "-z", "--scale", 3, *ring).code == 0
    impostor = tp.load_impostor("ring.glb")
    assert (impostor.layout, impostor.views, impostor.resolution) == ("ring", 5, (16, 32))
    assert list(impostor.maps) == ["albedo"]
    assert impostor.bounds[1] == pytest.approx((3, 3, 6))


def test_elevation_takes_negative_angles(trompe):
    band = ("--layout", "sphere", "--elevation", -60, -5)
    assert trompe("bake", "gem.glb", *band, *QUICK_BAKE).code == 0
    expected = tp.bake(octahedron(), layout="sphere", elevation=(-60, -5), views=13, resolution=16, samples=1)
    assert np.allclose(tp.load_impostor("gem.impostor.glb").grid.axes, expected.grid.axes, atol=1e-6)


def test_budget_is_kept(trompe, few_directions):
    assert trompe("bake", "gem.glb", "--budget", "40kB", "--layout", "ring", "--samples", 1).code == 0
    assert tp.load_impostor("gem.impostor.glb").nbytes <= 40_000


@pytest.mark.parametrize("folder", ["out", "new/out", "v1.2/"])
def test_output_may_be_a_new_folder(trompe, folder):
    assert trompe("bake", "gem.glb", "-o", folder, *QUICK_BAKE).code == 0
    assert Path(folder, "gem.impostor.glb").is_file()


def test_carries_on_past_a_bad_model(trompe, no_workers):
    write(Path("bad.glb"), b"rubbish")
    outcome = trompe("bake", "bad.glb", "gem.glb", "-o", "out", *QUICK_BAKE)
    outcome.assert_refused("bad.glb")
    assert "Baked 1 of 2" in outcome.out
    assert files() == ["bad.glb", "gem.glb", "out/gem.impostor.glb"]


def _gltf(**changes):
    gltf = Gltf()
    gltf.json.update(changes)
    return gltf.glb()


def _points():
    gltf = Gltf()
    gltf.primitive["mode"] = 0
    return gltf.glb()


INVISIBLE = {"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}}
BAD_MODELS = {
    "no such file": None,
    "empty": b"",
    "cut short": Gltf().glb()[:-20],
    "glTF": b"\x89PNG\r\n\x1a\n" + bytes(64),
    "leaf.png": Gltf(TEXCOORD_0=TRIANGLE[:, :2].copy()).material("leaf.png").glb(),
    "finite": Gltf(np.where(TRIANGLE > 0, np.nan, TRIANGLE)).glb(),
    "no triangles": _points(),
    "ACME_magic": _gltf(extensionsRequired=["ACME_magic"], extensionsUsed=["ACME_magic"]),
    "bake is empty": Gltf().material(**INVISIBLE).glb(),
}


@pytest.mark.parametrize("cause", BAD_MODELS)
def test_bad_model_is_one_line_and_spares_the_earlier_output(trompe, earlier_bake, cause):
    if BAD_MODELS[cause] is not None:
        write(Path("bad.glb"), BAD_MODELS[cause])
    earlier = write(Path("bad.impostor.glb"), earlier_bake)
    before = files()
    outcome = trompe("bake", "bad.glb", *QUICK_BAKE)
    outcome.assert_refused("trompe: bad.glb: ", cause)
    assert outcome.err.count("bad.glb") == 1
    assert (outcome.out, files(), earlier.read_bytes()) == ("", before, earlier_bake)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--resolution", "8192x8192"), "past this device's limit"),
        (("--resolution", "big"), "128x256"),
        (("--views", "0"), "views"),
        (("--elevation", "40", "-10"), "low angle"),
        (("--budget", "lots"), "4MB"),
        (("--scale", "nan"), "scale"),
        (("--up", "w"), "up"),
        (("-o", "gem.png"), ".glb"),
        (("-o", "gem.glb"), "is an input"),
        (("-o", "gem.glb/inside.glb"), "cannot write"),
        (("-o", "x" * 300 + ".glb"), "cannot write"),
        (("./gem.glb",), "would both be baked"),
        (("other/gem.obj", "-o", "out"), "would both be baked"),
        (("other.glb", "-o", "one.glb"), "would both be baked"),
    ],
)
def test_bad_request_changes_nothing(trompe, earlier_bake, arguments, cause):
    earlier, model = write(Path("gem.impostor.glb"), earlier_bake), Path("gem.glb").read_bytes()
    trompe("bake", "gem.glb", *arguments).assert_refused(cause)
    assert files() == ["gem.glb", "gem.impostor.glb"]
    assert (earlier.read_bytes(), Path("gem.glb").read_bytes()) == (earlier_bake, model)


def test_output_that_another_model_reads_is_refused_before_any_bake(trompe):
    gltf = Gltf()
    buffer = write(Path("gem.impostor.glb"), gltf.binary)
    Path("later.bin").symlink_to(buffer)
    write(Path("later.gltf"), gltf.text("later.bin"))
    before = files()
    trompe("bake", "gem.glb", "later.gltf", *QUICK_BAKE).assert_refused("gem.impostor.glb", "be replaced")
    assert (files(), buffer.read_bytes()) == (before, gltf.binary)


@pytest.mark.parametrize("arguments", [("-o", "ash.glb", "gem.glb"), ("gem.glb",), (".",)], ids=" ".join)
def test_a_users_model_is_never_replaced(trompe, no_workers, arguments):
    models = [write(Path(name), Gltf().glb()) for name in ("ash.glb", "gem.impostor.glb")]
    trompe("bake", *arguments, *QUICK_BAKE, "--no-check", "--force").assert_refused("not an earlier result")
    assert [path.read_bytes() for path in models] == [Gltf().glb()] * 2
    assert Path("ash.impostor.glb").exists() == (arguments == (".",))


def test_a_models_own_settings_give_way_to_options(trompe):
    write(Path("gem.glb.toml"), 'scale = 3\n[bake]\nlayout = "ring"\nviews = 5\nbake_lighting = true')
    assert trompe("bake", *files(), "--views", 6, "--no-bake-lighting", "--resolution", 16).code == 0
    impostor = tp.load_impostor("gem.impostor.glb")
    assert (impostor.bounds[1, 1], impostor.layout, impostor.views, impostor.is_unlit) == (
        6,
        "ring",
        6,
        False,
    )
    write(Path("gem.glb.toml"), "[bake]\nviews = 0")
    trompe("bake", "gem.glb").assert_refused("gem.glb.toml", "views must")


def test_impostor_is_not_baked_again(trompe):
    trompe("bake", "gem.glb", "-o", "card.glb", *QUICK_BAKE)
    trompe("bake", "gem.glb", "card.glb", *QUICK_BAKE).assert_refused("card.glb", "already an impostor")
    assert files() == ["card.glb", "gem.glb"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such file names")
def test_file_names_stay_text(trompe):
    name = "[bold]참나무[ ]\x1b[31m\n" + "long " * 30 + ".glb"
    shown = name.replace("\x1b", r"\x1b").replace("\n", r"\n")
    trompe("bake", name).assert_refused(shown, "no such file")
    Path("gem.glb").rename(name)
    assert trompe("bake", name, *QUICK_BAKE).out.startswith(f"{shown} -> ")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such file names")
def test_options_are_recorded_for_a_name_that_is_not_utf8(trompe, few_directions):
    model = Path("gem.glb").rename(os.fsdecode(b"g\xe9m.glb"))
    assert trompe("bake", model, "-o", "card.glb", "--scale", 2, *QUICK_BAKE).code == 0
    assert trompe("check", "card.glb", model).code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_terminal_gets_a_bar_and_ctrl_c_is_quiet(trompe):
    Path("gem.glb").rename("[red]gem.glb")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*TROMPE, "bake", "[red]gem.glb", "--views", "900", "--samples", "8"],
        stderr=terminal,
        env=environment(TERM="xterm", COLUMNS="100"),
        # A shell leaves it ignored in a background job, as this run may be.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"%" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        shown += _read_to_end(screen)
    assert process.returncode == 130
    assert b"Baking [red]gem.glb" in shown
    assert b"Traceback" not in shown
    assert files() == ["[red]gem.glb"]


def _read_to_end(screen):
    shown = b""
    try:
        while more := os.read(screen, 4096):
            shown += more
    except OSError:  # Linux's way to say that the other end has closed.
        pass
    os.close(screen)
    return shown


def test_clips_are_baked_whole_unless_a_time_is_given(trompe, tmp_path):
    save_person(tmp_path / "fan.glb")
    assert "--animation takes its clips: Walk, Run, Cheer" in trompe("bake", "fan.glb", *QUICK_BAKE).err
    done = trompe("bake", "fan.glb", "--animation", "run", "--once", "Cheer", "--poses", 2, *QUICK_BAKE)
    assert "Run: 2 poses in 0.70 s, loops, travels at 3.6 m/s" in done.out
    assert [clip.loops for clip in tp.load_impostor("fan.impostor.glb").clips] == [True, False]
    assert trompe("bake", "fan.glb", "--animation", "Cheer", "--time", 1, *QUICK_BAKE).err == ""
    still = tp.load_impostor("fan.impostor.glb")
    assert (still.clips, still.bounds[1, 1] > 1.9) == ((), True)
    # The check finds the pose from the impostor.
    assert trompe("check", "fan.impostor.glb", "fan.glb").code == 0
    trompe("info", "fan.glb", "--animation", "Swim").assert_refused("Walk, Run, Cheer")


@pytest.mark.usefixtures("no_workers")
def test_one_pattern_serves_a_folder_of_still_and_animated_models(trompe, tmp_path):
    save_person(tmp_path / "fan.glb")
    arguments = "bake", ".", "-o", "out", "--animation", "*", "--poses", 1, "--no-check", *QUICK_BAKE
    assert trompe(*arguments).code == 0
    assert [tp.load_impostor(f"out/{name}.impostor.glb").poses for name in ("fan", "gem")] == [3, 1]
    assert "2 up to date" in trompe(*arguments).out
