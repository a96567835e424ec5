"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import numpy as np
import pytest
from figures import save_person
from rendercanvas.offscreen import RenderCanvas
from typer.main import get_command

import trompe as tp
from trompe.app.cli import app
from trompe.app.viewer.state import ViewerState
from trompe.app.viewer.viewer import Viewer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def draw_one_frame(content, size, quality, panel):
    """In the place of a window."""
    viewer = Viewer(RenderCanvas(size=(64, 36)), ViewerState(content, (64, 36), "fast"))
    viewer.state.update(64, 36, pixel_ratio=1)
    return viewer


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TROMPE_CACHE", str(tmp_path / "cache"))
    corners = np.array([(-2, 0, -2), (2, 0, -2), (0, 0, 2), (0, 7, 0)])
    tp.Model.from_arrays(corners, [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)], color="olive").save("oak.glb")
    Path("bracket.stl").write_text(BRACKET)
    save_person(tmp_path / "fox.glb")
    monkeypatch.setattr("trompe.impostors.baking.pose_search.DEFAULT_BUDGET", 100_000)
    monkeypatch.setattr("trompe.app.viewer.why_no_window", lambda: None)
    monkeypatch.setattr("trompe.app.viewer.run_window", draw_one_frame)
    for example in examples(page):
        exec(example, {})
        for written in re.findall(r"save\w*\(\"(.+?)\"\)", example):
            assert Path(written).stat().st_size > 0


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
