"""Shaping a text into glyphs and their places, in ems.

Alignment and the spacing of lines are left to the shader, so changing them shapes nothing again.
"""

import unicodedata
from array import array
from dataclasses import dataclass

import uharfbuzz as hb

from trompe.billboards.text.fallback import FontStack
from trompe.billboards.text.runs import HAN, Run, han_language, split_runs
from trompe.billboards.text.typeface import Glyph

# A line's box reaches this far above and below its baseline in every font. That centres capitals in it.
ASCENT, DESCENT = 0.96, 0.24
ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}

# A glyph with ink, and its x and y from the start of the baseline.
Letter = tuple[Glyph, float, float]


@dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """glyphs: those with ink, from left to right, line by line.
    places: four numbers for each: x and y from the start of its baseline, its line, and that line's width.
    ink: how far it gets in any line: left of the start, below the baseline, right of the end, and above.
    missing: the characters that no font has. Each is drawn as a box.
    """

    glyphs: list[Glyph]
    places: "array[float]"
    width: float
    lines: int
    ink: tuple[float, float, float, float]
    missing: str


def lay_out(text: str, fonts: FontStack, language: str) -> Layout:
    """language: a tag such as "ja", or "" if it is not known."""
    lines = unicodedata.normalize("NFC", text).replace("\t", "    ").splitlines()
    han = "" if text.isascii() else han_language(text, language)
    glyphs, places, boxes = [], array("f"), []
    widest, all_missing = 0.0, ""
    for number, line in enumerate(lines):
        letters, width, missing = _set_line(line, split_runs(line, fonts, han), han, language)
        for glyph, x, y in letters:
            glyphs.append(glyph)
            places.extend((x, y, number, width))
            boxes.append((-x - glyph.left, -y - glyph.bottom, x + glyph.right - width, y + glyph.top))
        widest, all_missing = max(widest, width), all_missing + missing
    left, down, right, up = map(max, zip(*boxes or [(0, 0, 0, 0)], strict=True))
    return Layout(glyphs, places, widest, len(lines), (left, down, right, up), all_missing)


def _set_line(line: str, runs: list[Run], han: str, language: str) -> tuple[list[Letter], float, str]:
    """Its letters, its width and its missing characters."""
    letters, pen, missing = [], 0.0, ""
    for run in runs:
        shaped, em = _shape(line, run, han if run.script == HAN else language), run.typeface.em
        for info, position in zip(shaped.glyph_infos, shaped.glyph_positions, strict=True):
            if not info.codepoint:
                missing += line[info.cluster]
            if glyph := run.typeface.glyph(info.codepoint):
                letters.append((glyph, pen + position.x_offset * em, position.y_offset * em))
            pen += position.x_advance * em
    return letters, pen, missing


def _shape(line: str, run: Run, language: str) -> hb.Buffer:
    """HarfBuzz is given the whole line, since letters join across a change of typeface."""
    buffer = hb.Buffer()
    buffer.add_str(line, run.start, run.stop - run.start)
    buffer.cluster_level = hb.BufferClusterLevel.CHARACTERS
    buffer.direction = "rtl" if run.is_right_to_left else "ltr"
    buffer.script, buffer.language = run.script, language or "und"
    hb.shape(run.typeface.font, buffer)
    return buffer
