"""Cutting a line into runs of one direction, script and typeface, in the order that they stand in."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

import bidi
import uharfbuzz as hb

from trompe.billboards.text.fallback import FontStack
from trompe.billboards.text.typeface import Typeface

LATIN, HAN = "Latn", "Hani"
# The language whose fonts suit a script. For Han, that depends on the rest of the text.
_LANGUAGES = {"Arab": "ar", "Hebr": "he", "Hang": "ko", "Hira": "ja", "Kana": "ja"}
_CJK_LANGUAGES = ("zh", "ja", "ko")
_RIGHT_TO_LEFT_CLASSES = {"R", "AL", "AN", "RLE", "RLO", "RLI"}


class Run(NamedTuple):
    """level: Unicode's embedding level, which is odd for right to left."""

    start: int
    stop: int
    level: int
    script: str
    typeface: Typeface


def han_language(text: str, language: str) -> str:
    """Whose forms the Han characters in `text` take: the same character is drawn differently in each."""
    if language.startswith(_CJK_LANGUAGES):
        return language
    suited = {_LANGUAGES.get(_script_of(character) or "") for character in text}
    return "ja" if "ja" in suited else "ko" if "ko" in suited else "zh"


def split_runs(line: str, fonts: FontStack, han: str) -> list[Run]:
    """From left to right. han: see `han_language`."""
    if not line:
        return []
    if line.isascii() and fonts.for_ascii:
        return [Run(0, len(line), 0, LATIN, fonts.for_ascii)]
    scripts = _scripts(line)
    typefaces: list[Typeface] = []
    for cluster in _clusters(line):
        script = LATIN if cluster.isascii() else scripts[len(typefaces)]
        typefaces += _typefaces_for(cluster, fonts, han if script == HAN else _LANGUAGES.get(script, ""))
    runs: list[Run] = []
    for traits, characters in groupby(zip(_levels(line), scripts, typefaces, strict=True)):
        start = runs[-1].stop if runs else 0
        runs.append(Run(start, start + len([*characters]), *traits))
    return _left_to_right(runs)


def _clusters(line: str) -> Iterator[str]:
    """Each character with the marks and joiners that follow it."""
    start = 0
    for index, character in enumerate(line):
        if index and not (unicodedata.category(character).startswith("M") or _is_invisible(character)):
            yield line[start:index]
            start = index
    yield line[start:]


def _typefaces_for(cluster: str, fonts: FontStack, language: str) -> list[Typeface]:
    """One for each character: the same for all, if any has them all, so that marks sit on their letter."""
    needed = "".join(character for character in cluster if not _is_invisible(character))
    if whole := fonts.find(needed, language):
        return [whole] * len(cluster)
    return [fonts.find(character, language) or fonts.first for character in cluster]


def _scripts(line: str) -> list[str]:
    """Spaces, digits and punctuation take the script before them, or else the first that follows."""
    own = [_script_of(character) for character in line]
    first = next(filter(None, own), LATIN)
    return [*accumulate(own, lambda before, script: script or before, initial=first)][1:]


def _levels(line: str) -> list[int]:
    """Each character's embedding level, by Unicode's bidirectional algorithm."""
    if _RIGHT_TO_LEFT_CLASSES.isdisjoint(map(unicodedata.bidirectional, line)):
        return [0] * len(line)
    # The library gives levels only in this listing, one for each byte of UTF-8.
    listing = str(bidi.get_display(line, debug=True))
    by_byte = re.findall(r"Level\(\n\s*(\d+)", listing)
    starts = accumulate((len(character.encode()) for character in line[:-1]), initial=0)
    return [int(by_byte[start]) for start in starts]


def _left_to_right(runs: list[Run]) -> list[Run]:
    """From the highest level down to 1, each stretch at that level or above is reversed."""
    for level in range(max(run.level for run in runs), 0, -1):
        stretches = groupby(runs, lambda run: run.level >= level)  # noqa: B023
        runs = [run for is_high, stretch in stretches for run in [*stretch][:: -1 if is_high else 1]]
    return runs


@cache
def _script_of(character: str) -> str | None:
    """None for one that many scripts share."""
    buffer = hb.Buffer()
    buffer.add_str(character)
    buffer.guess_segment_properties()
    script: str | None = buffer.script
    return script


@cache
def _is_invisible(character: str) -> bool:
    """Joiners, direction marks and variation selectors steer the shaping, and need no glyph."""
    is_control = unicodedata.category(character) == "Cf" and unicodedata.bidirectional(character) != "AN"
    return is_control or "VARIATION SELECTOR" in unicodedata.name(character, "")
