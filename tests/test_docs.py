"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import sys
from dataclasses import replace
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from figures import save_person
from PIL import Image
from rendercanvas.offscreen import RenderCanvas
from typer.main import get_command

import trompe as tp
from trompe.app.cli import app, main
from trompe.app.viewer.state import ViewerState
from trompe.app.viewer.viewer import Viewer
from trompe.hosts.three.dependency import FILES
from trompe.hosts.three.preview import preview_server

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
BRACKET = """solid bracket
facet normal 0 0 1
outer loop
vertex 0 0 0
vertex 40 0 0
vertex 0 40 0
endloop
endfacet
endsolid bracket
"""


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def draw_one_frame(content, size, quality, panel):
    """In the place of a window."""
    viewer = Viewer(RenderCanvas(size=(64, 36)), ViewerState(content, (64, 36), "fast"))
    viewer.state.update(64, 36, pixel_ratio=1)
    return viewer


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    monkeypatch.setenv("TROMPE_CACHE", str(tmp_path / "cache"))
    for module in ("viewer", "commands.view"):
        monkeypatch.setattr(f"trompe.app.{module}.why_no_window", lambda: None)
        monkeypatch.setattr(f"trompe.app.{module}.run_window", draw_one_frame)


def run(example):
    exec(example, {})
    for written in re.findall(r"save\w*\(\"(.+?)\"\)", example):
        assert Path(written).stat().st_size > 0


@pytest.mark.parametrize("example", examples(README), ids=lambda example: "python")
def test_the_readmes_program_runs_as_it_stands(example, empty_folder):
    run(example)
    for picture in Path().glob("*.png"):
        red, green, blue = np.asarray(Image.open(picture).convert("RGB"), float).T
        assert np.mean((green > red) & (green > blue)) > 0.3


def test_the_readmes_commands_run_as_they_stand(empty_folder, monkeypatch):
    """Only npm's download and the wait for Ctrl+C are left out, and the server takes a free port."""
    monkeypatch.setattr("trompe.hosts.three.dependency.three_files", lambda: dict.fromkeys(FILES, b"//"))
    monkeypatch.setattr(
        "trompe.app.commands.export.preview_server", lambda folder, _: preview_server(folder, 0)
    )
    monkeypatch.setattr(ThreadingHTTPServer, "serve_forever", lambda server: None)
    commands = re.findall(r"^trompe .*", "".join(examples(README, "sh")), re.MULTILINE)
    assert len(commands) > 4
    for command in commands:
        monkeypatch.setattr(sys, "argv", shlex.split(command, comments=True))
        with pytest.raises(SystemExit) as stopped:
            main()
        assert not stopped.value.code, command


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if examples(page)], ids=lambda page: page.name)
def test_the_manuals_examples_run(page, empty_folder, monkeypatch):
    """Only the pages about the reader's own files are given any. A tetrahedron is quicker than a tree."""
    corners = np.array([(-2, 0, -2), (2, 0, -2), (0, 0, 2), (0, 7, 0)])
    small = tp.Model.from_arrays(corners, [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)], color="olive")
    grow = tp.tree
    monkeypatch.setattr(tp, "tree", lambda name, **options: replace(small, name=grow(name, **options).name))
    monkeypatch.setattr("trompe.impostors.baking.pose_search.DEFAULT_BUDGET", 100_000)
    if page.name in ("models.md", "crowds.md"):
        small.save("oak.glb")
        Path("bracket.stl").write_text(BRACKET)
        save_person(Path("fox.glb"))
    for example in examples(page):
        run(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", get_command(app).commands)
def test_a_commands_section_has_exactly_its_options(name):
    sections = re.split(r"^## ", (ROOT / "docs/command-line.md").read_text("utf-8"), flags=re.MULTILINE)
    (section,) = (each for each in sections if each.startswith(f"`trompe {name}"))
    cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    shared = set(re.findall(r"^\| `(--[\w-]+)", sections[1], re.MULTILINE))
    listed = set(re.findall(r"`(--?[a-z][\w-]*)", cells))
    options = [{*each.opts, *each.secondary_opts} for each in get_command(app).commands[name].params]
    assert [each for each in options if min(each).startswith("-") and not each & (listed | shared)] == []
    assert listed <= set().union(*options)


def test_the_reference_has_every_public_name():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "reference.md").read_text("utf-8")))
    assert set(tp.__all__) <= named
