"""Whether an impostor is good enough, why not, and what to try.

A mean error forgives blur, and hides a fault that is small or in one view. So each kind of fault has its own
measure. Their limits were set by looking at sixty bakes of trees, rocks, buildings, cars and characters.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.impostors.checking.metrics import SKY, Pair, over, score, sharpness
from trompe.impostors.impostor import Impostor, sharp_size

Grade = Literal["good", "doubtful", "bad"]
GRADES: tuple[Grade, ...] = get_args(Grade)

# In pixels. However low its switch size, an impostor must work at the first, and should at the second.
NEEDED_SIZE, TRIED_SIZE = 48, 96
# A local fault is counted in a square patch, whose side is this share of the picture's.
PATCH = 1 / 8
# So few wrong pixels are only aliasing.
STRAY_PIXELS = 4
# A colour that is this far from all of the mesh's nearby, on a perceptual scale from 0 to 1, is wrong.
COLOR_TOLERANCE = 0.1
# Where the mesh covers less than this, it is a wisp that nobody misses.
LEAST_ALPHA = 0.25


class Fault(NamedTuple):
    """A kind of fault: the amounts at which it is doubtful and bad, and how to say it."""

    doubtful: float
    bad: float
    wording: str


FAULTS = {
    "lost": Fault(0.01, 0.03, "A part is missing: {:.0%} of the model or more"),
    "torn": Fault(0.02, 0.05, "It tears or ghosts over {:.0%} of the model or more"),
    "blurred": Fault(0.1, 0.2, "It is blurred: edges have {:.0%} less contrast"),
    "view": Fault(0.15, 0.22, "One view is wrong: its FLIP is {:.2f}"),
    "coverage": Fault(0.07, 0.15, "It is too thin or too thick: its area is {:.0%} off"),
    "brightness": Fault(0.08, 0.2, "It is too dark or too light, by {:.0%}"),
}


@dataclass(frozen=True)
class Finding:
    """fault: a key of `FAULTS`. view: the index of the viewpoint that shows it, or None if all do."""

    fault: str
    grade: Grade
    size: int
    view: int | None
    reason: str


@dataclass(frozen=True)
class Verdict:
    """grade: "good", "doubtful" or "bad". findings: why, the gravest first. advice: what to try."""

    grade: Grade
    findings: tuple[Finding, ...] = ()
    advice: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        reasons = [finding.reason for finding in self.findings] or ["No fault was found."]
        return [*reasons, *(f"Try: {advice}" for advice in self.advice)]

    def __str__(self) -> str:
        return "\n  ".join([f"Verdict: {self.grade}", *self.lines()])


def judge(impostor: Impostor, view_names: Sequence[str], pairs: Mapping[int, Sequence[Pair]]) -> Verdict:
    """pairs: for each size, one for each view. Sizes at which it is never drawn are passed over."""
    # A crowd's poses share the texels that a still has to itself, so less is asked of it.
    tried = NEEDED_SIZE if impostor.clips else TRIED_SIZE
    sizes = [size for size in pairs if size <= max(impostor.switch_size, tried, min(pairs))]
    found = []
    for size in sorted(sizes):
        is_drawn = size <= max(impostor.switch_size, NEEDED_SIZE)
        for name, amount, view in _measure(pairs[size]):
            if amount > (fault := FAULTS[name]).doubtful:
                where = "" if view is None else f", from {view_names[view]}"
                reason = f"{fault.wording.format(amount)}, at {size} px{where}."
                grade: Grade = "bad" if is_drawn and amount > fault.bad else "doubtful"
                found.append(Finding(name, grade, size, view, reason))
    if not found:
        return Verdict("good")
    gravest: dict[str, Finding] = {}
    for finding in sorted(found, key=lambda finding: -GRADES.index(finding.grade)):
        gravest.setdefault(finding.fault, finding)
    findings = tuple(gravest.values())
    advice = [_cure(impostor, finding) for finding in findings]
    if clean := [size for size in sizes if size < found[0].size]:
        advice.append(f"draw it no larger than {max(clean)} px, where it is good.")
    return Verdict(findings[0].grade, findings, tuple(dict.fromkeys(advice)))


def _measure(pairs: Sequence[Pair]) -> Iterator[tuple[str, float, int | None]]:
    """Each fault's name and amount, and the view where it is worst."""
    area = np.mean([pair.mesh[..., 3].sum() for pair in pairs])
    by_view = {
        "lost": [_worst_patch(_lost(pair)) / area for pair in pairs],
        "torn": [_worst_patch(_torn(pair)) / area for pair in pairs],
        "view": [pair.flip or 0 for pair in pairs],
    }
    for name, amounts in by_view.items():
        yield name, float(max(amounts)), int(np.argmax(amounts))
    overall = score(pairs)
    yield "blurred", 1 - sharpness(pairs), None
    yield "coverage", abs(overall.coverage - 1), None
    yield "brightness", abs(overall.brightness - 1), None


def _lost(pair: Pair) -> Floats:
    """(h, w): the mesh's coverage where the impostor has under half of it, even a pixel to the side."""
    mesh, impostor = (_around(picture[..., 3], np.mean) for picture in (pair.mesh, pair.impostor))
    return np.where((mesh > LEAST_ALPHA) & (_around(impostor, np.max) < mesh / 2), mesh, 0)


def _torn(pair: Pair) -> Floats:
    """(h, w): 1 where the impostor shows a colour that neither a blur nor a pixel's shift would give."""
    mesh, impostor = (np.sqrt(over(picture, SKY)) for picture in (pair.mesh, pair.impostor))
    outside = np.maximum(impostor - _around(mesh, np.max), _around(mesh, np.min) - impostor)
    return np.where(outside.max(axis=-1) > COLOR_TOLERANCE, 1.0, 0.0)


def _worst_patch(wrong: Floats) -> float:
    return float(_around(wrong, np.sum, max(int(len(wrong) * PATCH / 2), 1)).max()) - STRAY_PIXELS


def _around(picture: Floats, reduce: Callable[..., Floats], radius: int = 1) -> Floats:
    """Reduces the square round each pixel."""
    for _ in range(2):
        padded = np.pad(picture, [(radius, radius)] + [(0, 0)] * (picture.ndim - 1), mode="edge")
        shifted = [padded[shift : shift + len(picture)] for shift in range(2 * radius + 1)]
        picture = reduce(shifted, axis=0).swapaxes(0, 1)
    return picture


def _cure(impostor: Impostor, finding: Finding) -> str:
    width, height = impostor.resolution
    if finding.fault == "brightness" and impostor.is_unlit:
        return "check it under the sun and sky that were baked in."
    if finding.fault == "blurred" or sharp_size(impostor) < finding.size:
        return f"bake it at a higher resolution than {width}x{height}, or with a larger budget."
    if impostor.layout == "ring":
        return "bake it with the hemisphere layout. A ring suits only slender things."
    if impostor.clips:
        has = f"{impostor.views} views and {impostor.poses} poses"
        return f"bake it with more than {has}: give a larger budget, or fewer clips."
    return f"bake it with more than {impostor.views} views, or over a narrower range of elevation."
