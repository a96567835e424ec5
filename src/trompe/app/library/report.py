"""A library's report: one page of what failed, and then of every impostor, the worst first.

The page is built as a tree of elements, so a name is only ever text, whatever it holds.
"""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote
from xml.etree.ElementTree import Element, tostring

from trompe.app.library.batch import Outcome, totals
from trompe.app.library.job import Summary
from trompe.app.library.manifest import Manifest
from trompe.app.library.plan import Task
from trompe.app.terminal import byte_size, metres
from trompe.errors import printable
from trompe.files import write_file

PAGE = "bake-report.html"
TITLE = "Baked impostors"
LEGEND = (
    "Each picture is the worst view: the mesh, the impostor, and where they differ. Click it for every view. "
    "The error is that of trompe check: 0 for equal pictures, and taken at the size where it is worst."
)


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{TITLE}</title>".encode() in file.read(1024)


def write_report(outcomes: Sequence[Outcome], manifest: Manifest) -> Path:
    failures = [[str(each.task.model), each.cause] for each in outcomes if each.summary is None]
    baked = [(each.task, each.summary) for each in outcomes if each.summary]
    baked.sort(key=lambda each: -(each[1].error or 0))
    sections = []
    if failures:
        sections += [_tag("h2", "Failures"), _table(["model", "cause"], failures, "failures")]
    if any(summary.scores for _, summary in baked):
        sections += [_tag("h2", "Impostors, worst error first"), _tag("p", LEGEND)]
    elif baked:
        sections.append(_tag("h2", "Impostors"))
    sections.append(_tag("div", *(_card(*each, manifest) for each in baked), kind="cards"))
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        title=TITLE,
        totals=totals(outcomes),
        sections="\n".join(tostring(section, "unicode", method="html") for section in sections),
    )
    write_file(manifest.root / PAGE, page.encode())
    return manifest.root / PAGE


def _card(task: Task, summary: Summary, manifest: Manifest) -> Element:
    def link(path: Path) -> str:
        return quote(os.fsencode(os.path.relpath(path, manifest.root).replace(os.sep, "/")))

    header = _tag("header", _tag("h3", _tag("a", str(task.model), href=link(task.output))))
    card = _tag("article", header)
    if summary.error is not None:
        header.append(_tag("strong", f"{summary.error:.3f}"))
        worst, sheet = (link(manifest.picture(task, name)) for name in ("worst", "sheet"))
        picture = _tag("img", src=worst, alt="mesh, impostor and error", loading="lazy")
        rows = [
            [f"{size} px", f"{score.flip:.3f}", f"{score.coverage:.3f}", f"{score.brightness:.3f}"]
            for size, score in summary.scores.items()
        ]
        card.extend(
            [_tag("a", picture, href=sheet), _table(["size", "FLIP", "coverage", "brightness"], rows)]
        )
    card.append(_tag("p", f"{metres(summary.size)}, {summary.triangles:,} triangles → {summary.shape}"))
    card.append(_tag("p", f"{byte_size(summary.file_bytes)} file, {byte_size(summary.gpu_bytes)} on the GPU"))
    card.extend(_tag("p", note, kind="note") for note in summary.notes)
    return card


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], kind: str = "") -> Element:
    lines = (_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows)
    return _tag("table", _tag("tr", *(_tag("th", cell) for cell in header)), *lines, kind=kind)


def _tag(name: str, *content: str | Element, kind: str = "", **attributes: str) -> Element:
    """`content` is text or elements, not both. `kind` is its class."""
    element = Element(name, attributes | ({"class": kind} if kind else {}))
    element.text = printable("".join(each for each in content if isinstance(each, str)))
    element.extend([each for each in content if isinstance(each, Element)])
    return element
