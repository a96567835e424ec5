"""Shaping texts into glyphs and their positions, in ems.

The shader applies alignment and line spacing, so changing those needs no new shaping.
"""

import re
import unicodedata
import warnings
from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.labels.text.fonts import Fonts, FontStack, Glyph
from trompe.labels.text.runs import HAN, Run, han_language, split_runs

# A line's box extends this far above and below its baseline in every font. That centres capitals in it.
ASCENT, DESCENT = 0.96, 0.24
# The columns of a collection that `Typesetter.set` fills: each text, its `Layout`, and numbers from both.
COLUMNS = {"texts": "O", "layout": "O", "width": "f4", "lines": "i4", "ink": "(4,)f4"}
COLUMNS |= {"letters": "i4", "characters": "i4"}
# A warning names at most this many missing characters.
_MOST_NAMED = 5
ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}

# A glyph with ink, and its x and y from the start of the baseline.
Letter = tuple[Glyph, float, float]


@dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """glyphs: those with ink, from left to right, line by line.
    places: four numbers for each: x and y from the start of its baseline, its line, and that line's width.
    ink: its largest extent in any line: left of the start, below the baseline, right of the end, and above.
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


class Typesetter:
    def __init__(self, font: Fonts, bold: bool, language: str | None) -> None:
        self.options: dict[str, Any] = {"font": font, "bold": bool(bold), "language": language}
        self._tag = "" if language is None else str(language).strip().lower().replace("_", "-")
        if language is not None and not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", self._tag):
            raise TrompeError(f"language must be a tag such as 'ko', 'ja' or 'zh-TW', not {language!r}")
        self._fonts = FontStack(font, bool(bold))
        self._reported: set[str] = set()

    def set(self, texts: list[str]) -> dict[str, NDArray[Any]]:
        """The columns that hold them, with a row for each."""
        by_text = {text: lay_out(text, self._fonts, self._tag) for text in dict.fromkeys(texts)}
        layouts = [by_text[text] for text in texts]
        self._report({each: text for text, layout in by_text.items() for each in layout.missing})
        return {
            "texts": np.array(texts, object),
            "layout": np.array(layouts, object),
            "width": np.array([layout.width for layout in layouts]),
            "lines": np.array([layout.lines for layout in layouts]),
            "ink": np.reshape([layout.ink for layout in layouts], (-1, 4)),
            "letters": np.array([len(layout.glyphs) for layout in layouts]),
            "characters": np.array([len(text) for text in texts], np.int64),
        }

    def _report(self, missing: dict[str, str]) -> None:
        """missing: each character with a text that has it. None is reported twice."""
        if not (new := [character for character in missing if character not in self._reported]):
            return
        named = [f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in new[:_MOST_NAMED]]
        more = f" and {len(new) - _MOST_NAMED:,} more" if len(new) > _MOST_NAMED else ""
        warnings.warn(
            f"no font has {', '.join(named)}{more}, so {missing[new[0]][:40]!r} shows a box; "
            "install a font that does (Noto has nearly all), or give one as font=",
            stacklevel=5,
        )
        self._reported.update(new)
