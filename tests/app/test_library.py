"""`trompe bake FOLDER`: structure, skipping, failures, the report, kills and clusters."""

import errno
import os
import pickle
import shutil
import socket
import subprocess
import sys
from concurrent.futures import Future
from html.parser import HTMLParser
from pathlib import Path
from unittest.mock import MagicMock
from urllib.parse import unquote

import numpy as np
import pytest
from app.command_line import QUICK_BAKE, TROMPE, environment, octahedron
from models.model_files import LEAF, TEXT_STL, TRIANGLE, Gltf, encoded, write
from models.zips import zipped
from PIL import Image
from shapes import leaves

import trompe as tp
from trompe.app.inputs import bake_digest
from trompe.app.library import worker
from trompe.app.library.manifest import file_digest
from trompe.app.library.plan import plan

QUICK = (*QUICK_BAKE, "--no-check")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, signals or odd file names")


def impostors(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.impostor.glb"))


def baked_models(outcome):
    return sorted(line.split()[1] for line in outcome.out.splitlines() if line.startswith("["))


def textured(path, image):
    write(path, Gltf(TEXCOORD_0=TRIANGLE[:, :2].copy()).material(image, doubleSided=True).glb())


@pytest.fixture
def crashing_model(tmp_path, monkeypatch):
    """A model that needs Draco, and a Draco that dies as native code does."""
    write(tmp_path / "decoders/DracoPy.py", "import os\ndef decode(data):\n    os.kill(os.getpid(), 9)")
    monkeypatch.syspath_prepend(tmp_path / "decoders")
    gltf = Gltf()
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {}}}
    return gltf.glb()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


@on_posix
def test_what_a_folder_holds_and_where_it_goes(trompe):
    for name in ("a/oak.GLB", "a/b/oak.obj", "a/b/Oak.stl", "a/.git/x.glb", "a/._oak.glb", "a/notes.txt"):
        write(Path(name), b"x")
    write(Path("elsewhere/fir.ply"), b"x")
    write(Path("a/old.impostor.glb"), b"x")
    tp.bake(octahedron(), views=13, resolution=8, samples=1).save("a/card.glb")
    Path("a/linked").symlink_to("../elsewhere")
    Path("a/b/loop").symlink_to("..")

    def outputs(inputs, output):
        return [task.output.as_posix().removesuffix(".impostor.glb") for task in plan(inputs, output).tasks]

    inside = ["b/Oak.stl", "b/oak.obj", "linked/fir", "oak"]
    assert outputs([Path("a")], "out") == [f"out/{name}" for name in inside]
    assert outputs([Path("a")], None) == [f"a/{name}" for name in inside]
    assert outputs([Path("a"), Path("elsewhere")], "out")[-2:] == ["out/a/oak", "out/elsewhere/fir"]


def test_only_what_has_changed_is_baked_again(trompe, no_workers):
    def bake(*options, folder="assets"):
        return baked_models(trompe("bake", folder, "-o", "out", *QUICK, *options))

    write(Path("assets/textures/leaf.png"), encoded(LEAF))
    textured(Path("assets/plants/fern.glb"), "../textures/leaf.png")
    for name in ("gem", "kept", "spoilt"):
        shutil.copy("gem.glb", f"assets/{name}.glb")
    assert len(bake()) == 4
    assert impostors() == [f"{name}.impostor.glb" for name in ("gem", "kept", "plants/fern", "spoilt")]

    Path("assets").rename("moved")
    os.utime("moved/kept.glb", (2e9, 2e9))
    assert "4 up to date" in trompe("bake", "moved", "-o", "out", *QUICK).out

    stamp = Path("moved/textures/leaf.png").stat()
    write(Path("moved/textures/leaf.png"), encoded(LEAF[::-1].copy()))
    os.utime("moved/textures/leaf.png", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    Path("out/gem.impostor.glb").unlink()
    write(Path("out/spoilt.impostor.glb"), Path("out/spoilt.impostor.glb").read_bytes()[:-9])
    assert bake(folder="moved") == ["moved/gem.glb", "moved/plants/fern.glb", "moved/spoilt.glb"]
    assert len(bake("--scale", 2, folder="moved")) == 4
    assert len(bake("--scale", 2, "--force", folder="moved")) == 4


def test_a_new_file_that_a_model_would_read_makes_it_stale(trompe, no_workers):
    def bake():
        return baked_models(trompe("bake", "assets", "-o", "out", *QUICK))

    write(Path("assets/textures/leaf.png"), encoded(LEAF))
    textured(Path("assets/fern.glb"), "leaf.png")
    octahedron().save("assets/gem.glb")
    assert len(bake()) == 2
    write(Path("assets/other.png"), encoded(LEAF))
    assert bake() == []
    write(Path("assets/leaf.png"), encoded(LEAF[::-1].copy()))
    assert bake() == ["assets/fern.glb"]
    for settings, height in (("scale = 2", 4), ("scale = 3", 6)):
        write(Path("assets/gem.glb.toml"), settings)
        assert (bake(), bake()) == (["assets/gem.glb"], [])
        assert tp.load_impostor("out/gem.impostor.glb").bounds[1, 1] == height
    Path("assets/gem.glb.toml").unlink()
    assert bake() == ["assets/gem.glb"]


def test_a_copied_library_follows_its_own_textures(trompe, no_workers):
    write(Path("assets/art/green.png"), encoded(LEAF))
    textured(Path("assets/fern.glb"), "leaf.png")
    write(Path("assets/fern.glb.toml"), 'textures = "art/green.png"')
    assert trompe("bake", "assets", *QUICK).code == 0
    shutil.copytree("assets", "copy")
    assert baked_models(trompe("bake", "copy", *QUICK)) == []
    write(Path("copy/art/green.png"), encoded(LEAF[::-1].copy()))
    assert baked_models(trompe("bake", "copy", *QUICK)) == ["copy/fern.glb"]


def test_zips_that_are_not_one_new_model_are_passed_over(trompe, no_workers):
    octahedron().save("assets/gem.glb")
    held = {"ash": ["a.stl"], "gem": ["gem.stl"], "pack": ["a.stl", "b.stl"], "maps": ["leaf.png"]}
    for name, members in held.items():
        write(Path(f"assets/{name}.zip"), zipped(dict.fromkeys(members, TEXT_STL)))
    code, _, err = trompe("bake", "assets", "-o", "out", *QUICK)
    assert (code, impostors()) == (0, ["ash.impostor.glb", "gem.impostor.glb"])
    assert err.count(".zip: passed over") == 3
    write(Path("assets/ash.zip"), b"half a download")
    assert "the zip is damaged" in trompe("bake", "assets", "-o", "out", *QUICK).out


def test_a_users_page_is_not_replaced_by_the_report(trompe):
    page = write(Path("bake-report.html"), "<title>My notes</title>")
    trompe("bake", ".", *QUICK).assert_refused("bake-report.html", "not an earlier result")
    assert page.read_text() == "<title>My notes</title>"


def test_a_cluster_is_sent_no_path_and_sends_none_back(trompe, monkeypatch):
    """A WindowsPath cannot be unpickled on Linux, nor the reverse."""
    crossed = []

    def submit(function, *arguments):
        crossed.extend([arguments, result := function(*arguments)])
        future = Future()
        future.set_result(result)
        return future

    client = MagicMock()
    client().get_executor().submit = submit
    monkeypatch.setattr("trompe.app.library.cluster.Client", client)
    monkeypatch.setattr(
        worker.WorkerPool, "call", lambda self, function, *arguments: function(*arguments, None)
    )
    write(Path("assets/leaf.png"), encoded(LEAF))
    textured(Path("assets/fern.glb"), "leaf.png")
    assert trompe("bake", "assets", "--scheduler", "here", "--texture", "assets/leaf.png", *QUICK).code == 0
    assert len(crossed) == 2
    assert b"pathlib" not in pickle.dumps(crossed)


def test_the_digest_is_of_content_and_options(tmp_path):
    first, same, other = (
        file_digest(write(tmp_path / name, text)) for name, text in zip("abc", "xxy", strict=True)
    )
    digest = bake_digest([first], {"views": 13, "scale": 2})
    assert digest == bake_digest([same], {"scale": 2, "views": 13, "layout": None})
    assert digest != bake_digest([other], {"views": 13, "scale": 2})
    assert digest != bake_digest([first], {"views": 25, "scale": 2})


@on_posix
def test_failures_are_listed_and_the_report_has_the_worst_first(trompe, no_workers, few_directions):
    odd = '<img src=x onerror="alert(1)"> & $totals #%41'
    write(Path(f"assets/a{odd}.glb"), b"")
    write(Path("assets/b.glb"), b"rubbish")
    octahedron().save(f"assets/c{odd}.glb")
    leaves(60, 0.1).save(os.fsdecode(b"assets/d\xff.glb"))
    code, out, _ = trompe("bake", "assets", "-o", "out", *QUICK_BAKE)
    table = out[out.index("Failed") :].splitlines()
    assert (code, len(impostors())) == (1, 2)
    assert table[1].startswith(f"assets/a{odd}.glb  the file is empty")
    assert table[2].index("not ") == table[0].index("Cause")
    assert "Baked 2 of 4 models; 2 failed." in table

    page = Page("out/bake-report.html")
    names = [text for text in page.texts if text.startswith("assets/")]
    assert names == [f"assets/a{odd}.glb", "assets/b.glb", r"assets/d\udcff.glb", f"assets/c{odd}.glb"]
    error = tp.check(tp.load_impostor(f"out/c{odd}.impostor.glb"), octahedron()).error
    assert f"{error:.3f}" in page.texts
    links = [attributes["href"] for tag, attributes in page.tags if tag == "a"]
    links.remove("#key")
    assert all(Path("out", unquote(link, errors="surrogateescape")).is_file() for link in links)
    pictures = [Image.open(Path("out", attributes["src"])) for tag, attributes in page.tags if tag == "img"]
    assert len(pictures) == 2
    red, green, _ = np.asarray(pictures[1])[96, 192 + 96].tolist()
    assert red > 3 * green

    Path("assets/b.glb").unlink()
    Path(f"assets/a{odd}.glb").unlink()
    assert trompe("bake", "assets", "-o", "out", *QUICK_BAKE)[::2] == (0, "")
    assert "Baked 0 of 2 models; 2 up to date." in Page("out/bake-report.html").texts
    assert f"{error:.3f}" in Page("out/bake-report.html").texts


def test_the_report_groups_bakes_by_verdict_and_apart_from_failures(trompe, no_workers, few_directions):
    def headings():
        names = ("Failures", "Bad", "Doubtful", "Good", "Not checked")
        texts = Page("out/bake-report.html").texts
        return [
            text
            for text in texts[: texts.index("Key", texts.index("Failures"))]
            if text in names or text.startswith("assets")
        ]

    write(Path("assets/a.glb"), b"rubbish")
    leaves(60, 0.1).save("assets/b.glb")
    blob = ("--views", 5, "--resolution", 8)
    trompe("bake", "assets", "-o", "out", *blob, "--no-check")
    assert headings() == ["Failures", str(Path("assets/a.glb")), "Not checked", str(Path("assets/b.glb"))]
    assert "\n  Bad. " in trompe("bake", "assets", "-o", "out", *blob).out
    assert headings()[2:] == ["Bad", str(Path("assets/b.glb"))]
    texts = Page("out/bake-report.html").texts
    for start in ("Try: bake it", "Switch size: ", "The worst view: ", "on the GPU"):
        assert any(text.startswith(start) for text in texts)


@on_posix
def test_a_crash_costs_one_file_among_named_models_too(trompe, crashing_model):
    write(Path("a.glb"), crashing_model)
    shutil.copy("gem.glb", "b.glb")
    code, out, err = trompe("bake", "a.glb", "b.glb", "gem.glb", "-o", "out", "--jobs", 2, *QUICK)
    assert (code, impostors()) == (1, ["b.impostor.glb", "gem.impostor.glb"])
    assert err.startswith("trompe: a.glb: its process crashed")
    assert "a.glb   its process crashed" in out


def test_a_subfolder_that_cannot_be_read_is_one_failure(trompe, no_workers, monkeypatch):
    # Permissions would not stop root.
    def scandir(folder, listing=os.scandir):
        if Path(folder).name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied")
        return listing(folder)

    for name in ("locked/a", "open/b"):
        octahedron().save(f"assets/{name}.glb")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        code, out, _ = trompe("bake", "assets", "-o", "out", *QUICK)
        trompe("bake", "assets/locked", *QUICK).assert_refused("locked", "Permission denied")
    assert (code, impostors()) == (1, ["open/b.impostor.glb"])
    assert f"{Path('assets/locked')}  cannot look in this folder: Permission denied" in out
    assert str(Path("assets/locked")) in Page("out/bake-report.html").texts


@on_posix
def test_killed_halfway_it_resumes(trompe, no_workers):
    for index in range(12):
        write(Path(f"assets/{index}.stl"), TEXT_STL)
    command = [*TROMPE, "bake", "assets", "-o", "out", *QUICK]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as process:
        process.stdout.readline()
        process.kill()
    done = impostors()
    assert 1 <= len(done) < 12
    for name in done:
        tp.load_impostor(Path("out", name))
    leftover = write(Path("out/.trompe-0123.partial"), b"half a file")
    os.utime(leftover, (0, 0))
    resumed = trompe("bake", "assets", "-o", "out", *QUICK)
    # The last may have been written and not yet recorded.
    assert len(baked_models(resumed)) - (12 - len(done)) in (0, 1)
    assert "assets/0.stl" not in baked_models(resumed)
    assert (resumed.code, len(impostors()), leftover.exists()) == (0, 12, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("empty",), "holds no models"),
        (("assets", "-o", "one.glb"), "need a folder"),
        (("assets", "-o", "gem.glb/"), "cannot write"),
        (("assets", "--samples", "0"), "samples"),
        (("assets", "--resolution", "30x30"), "multiples of 8"),
        (("assets", "--up", "w"), "up must"),
    ],
)
def test_a_bad_request_is_one_error_and_changes_nothing(trompe, arguments, cause):
    Path("empty").mkdir()
    for name in "ab":
        octahedron().save(f"assets/{name}.glb")
    before = sorted(Path().rglob("*"))
    trompe("bake", *arguments).assert_refused(cause)
    assert sorted(Path().rglob("*")) == before


ODD_JOBS = """
import os, tempfile, time
from trompe.gpu.device import allocating
def hang(progress): time.sleep(99)
def divide(by, progress): print(by); return 6 / by
def litter(progress): return tempfile.mkdtemp()
def process(progress): return os.getpid()
@allocating("a texture")
def exhaust(progress): raise MemoryError
"""


def test_a_worker_that_hangs_or_raises_is_replaced(tmp_path, monkeypatch):
    write(tmp_path / "odd_jobs.py", ODD_JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    import odd_jobs

    pool = worker.WorkerPool()
    with pytest.raises(tp.TrompeError, match="ZeroDivisionError"):
        pool.call(odd_jobs.divide, 0)
    with monkeypatch.context() as patch:
        patch.setattr(worker, "MAX_SILENCE_SECONDS", 0.2)
        with pytest.raises(tp.TrompeError, match="no progress"):
            pool.call(odd_jobs.hang)
    assert pool.call(odd_jobs.divide, 2) == 3
    first = pool.call(odd_jobs.process)
    assert pool.call(odd_jobs.process) == first
    with pytest.raises(tp.TrompeError, match="no room"):
        pool.call(odd_jobs.exhaust)
    assert pool.call(odd_jobs.process) != first
    litter = Path(pool.call(odd_jobs.litter))
    pool.close()
    assert not litter.exists()


@on_posix
def test_a_cluster_gives_the_same_bytes_and_survives_a_crash(trompe, crashing_model):
    from distributed import LocalCluster

    write(Path("assets/a.glb"), crashing_model)
    for name in ("b", "deep/c"):
        octahedron().save(f"assets/{name}.glb")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        code, out, _ = trompe("bake", "assets", "-o", "out", "--scheduler", cluster.scheduler_address, *QUICK)
    assert (code, impostors()) == (1, ["b.impostor.glb", "deep/c.impostor.glb"])
    assert "assets/a.glb  its process crashed" in out
    trompe("bake", "assets/b.glb", "-o", "b.glb", *QUICK)
    assert Path("b.glb").read_bytes() == Path("out/b.impostor.glb").read_bytes()
    Path("assets/a.glb").unlink()
    assert "2 up to date" in trompe("bake", "assets", "-o", "out", *QUICK).out


def test_a_scheduler_that_is_not_there(trompe, monkeypatch):
    monkeypatch.setattr("trompe.app.library.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        trompe("bake", "gem.glb", "--scheduler", address).assert_refused(address, "no Dask scheduler")
