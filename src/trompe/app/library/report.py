"""A library's report: one page of what failed, and then of every impostor, the worst first.

The page is built as a tree of elements, so a name is only ever text, whatever it holds.
"""

import os
from collections import Counter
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
HEADINGS = {"bad": "Bad", "doubtful": "Doubtful", "good": "Good", "unchecked": "Not checked"}


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{TITLE}</title>".encode() in file.read(1024)


def write_report(outcomes: Sequence[Outcome], manifest: Manifest) -> Path:
    failures = [[str(each.task.model), each.cause] for each in outcomes if each.summary is None]
    baked = [(each.task, each.summary) for each in outcomes if each.summary]
    baked.sort(key=lambda each: -(each[1].error or 0))
    groups = {grade: [each for each in baked if _grade(each[1]) == grade] for grade in HEADINGS}
    sections = [_totals([summary for _, summary in baked])] if baked else []
    if failures:
        sections += [_tag("h2", "Failures"), _table(["model", "cause"], failures, "failures")]
    for grade, group in groups.items():
        if group:
            cards = _tag("div", *(_card(*each, manifest) for each in group), kind="cards")
            sections += [_tag("h2", HEADINGS[grade], kind=grade), cards]
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        title=TITLE,
        totals=totals(outcomes),
        sections="\n".join(tostring(section, "unicode", method="html") for section in sections),
    )
    write_file(manifest.root / PAGE, page.encode())
    return manifest.root / PAGE


def _grade(summary: Summary) -> str:
    return summary.verdict.grade if summary.verdict else "unchecked"


def _totals(summaries: Sequence[Summary]) -> Element:
    counts = Counter(map(_grade, summaries))
    figures = [(f"{counts[grade]:,}", HEADINGS[grade].lower(), grade) for grade in HEADINGS if counts[grade]]
    figures += [
        (byte_size(sum(each.file_bytes for each in summaries)), "of files", ""),
        (byte_size(sum(each.gpu_bytes for each in summaries)), "on the GPU", ""),
        (byte_size(sum(each.compressed_bytes for each in summaries)), "compressed, as exported", ""),
    ]
    items = (_tag("li", _tag("strong", value, kind=kind), _tag("p", what)) for value, what, kind in figures)
    return _tag("ul", *items, kind="totals")


def _card(task: Task, summary: Summary, manifest: Manifest) -> Element:
    def link(path: Path) -> str:
        return quote(os.fsencode(os.path.relpath(path, manifest.root).replace(os.sep, "/")))

    header = _tag("header", _tag("h3", _tag("a", str(task.model), href=link(task.output))))
    card = _tag("article", header)
    if summary.verdict:
        header.append(_tag("strong", f"{summary.error:.3f}", kind=summary.verdict.grade))
        worst, sheet = (link(manifest.picture(task, name)) for name in ("worst", "sheet"))
        picture = _tag("img", src=worst, alt="mesh, impostor and error", loading="lazy")
        rows = [
            [f"{size} px", f"{s.flip:.3f}", f"{s.coverage:.3f}", f"{s.brightness:.3f}", f"{s.worst_view:.0%}"]
            for size, s in summary.scores.items()
        ]
        card.extend([_tag("a", picture, href=sheet), _tag("p", f"The worst view: {summary.worst_view}.")])
        card.extend(_tag("p", line, kind=summary.verdict.grade) for line in summary.verdict.lines())
        card.append(_table(["size", "FLIP", "coverage", "brightness", "worst view"], rows))
    card.append(_tag("p", f"{metres(summary.size)}, {summary.triangles:,} triangles → {summary.shape}"))
    card.append(_tag("p", f"Switch size: {summary.switch_size:.0f} px"))
    card.append(_tag("p", summary.sizes))
    card.extend(_tag("p", f"Note: {note}", kind="note") for note in summary.notes)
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
