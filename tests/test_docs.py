"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import numpy as np
import pytest

import trompe as tp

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


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corners = np.array([(-2, 0, -2), (2, 0, -2), (0, 0, 2), (0, 7, 0)])
    tp.Model.from_arrays(corners, [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)], color="olive").save("oak.glb")
    Path("bracket.stl").write_text(BRACKET)
    monkeypatch.setattr(tp, "show", lambda scene, camera: tp.Renderer((64, 36), "fast").render(scene, camera))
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
