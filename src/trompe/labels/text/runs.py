"""Cutting a line into runs of one direction, script and typeface, in visual order."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

import bidi
import uharfbuzz as hb

from trompe.labels.text.fonts import FontStack, Typeface

LATIN, HAN = "Latn", "Hani"
# The language whose fonts suit a script. For Han, that depends on the rest of the text.
_LANGUAGES = {"Arab": "ar", "Hebr": "he", "Hang": "ko", "Hira": "ja", "Kana": "ja"}
_CJK_LANGUAGES = ("zh", "ja", "ko")

_RIGHT_TO_LEFT_CLASSES = {"R", "AL", "AN", "RLE", "RLO", "RLI"}
_AS_TAGS = {code: 0xE0000 + code for code in b"<>0123456789"}
_FROM_TAGS = {chr(tag): chr(code) for code, tag in _AS_TAGS.items()}
_MARKS = ("\N{LEFT-TO-RIGHT MARK}", "\N{RIGHT-TO-LEFT MARK}")


class Run(NamedTuple):
    start: int
    stop: int
    is_right_to_left: bool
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
        return [Run(0, len(line), False, LATIN, fonts.for_ascii)]
    scripts = _scripts(line)
    typefaces: list[Typeface] = []
    for cluster in _clusters(line):
        script = LATIN if cluster.isascii() else scripts[len(typefaces)]
        typefaces += _typefaces_for(cluster, fonts, han if script == HAN else _LANGUAGES.get(script, ""))
    return [*_runs(left_to_right(line), scripts, typefaces)]


def _runs(order: list[tuple[int, bool]], scripts: list[str], typefaces: list[Typeface]) -> Iterator[Run]:
    # Along a run, an index and its place in the order keep their difference, or backwards their sum.
    traits = {
        index: (
            index + rank if is_backwards else index - rank,
            is_backwards,
            scripts[index],
            typefaces[index],
        )
        for rank, (index, is_backwards) in enumerate(order)
    }
    for (_, is_backwards, script, typeface), group in groupby(traits, traits.__getitem__):
        indices = [*group]
        yield Run(min(indices), max(indices) + 1, is_backwards, script, typeface)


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


def left_to_right(line: str) -> list[tuple[int, bool]]:
    """Each character's index in visual order, and whether it runs from right to left.

    python-bidi returns only the reordered text. So each character is followed by its index, spelled in
    Unicode's invisible tag characters. The algorithm keeps those with the character before them, so they come
    back in visual order, and spelled backwards where the text runs from right to left.
    """
    if _RIGHT_TO_LEFT_CLASSES.isdisjoint(map(unicodedata.bidirectional, line)):
        return [(index, False) for index in range(len(line))]
    tagged = "".join(
        ("" if character in _FROM_TAGS else character) + f"<{index}>".translate(_AS_TAGS)
        for index, character in enumerate(line)
    )
    # Without a mark after it, the last tag would be moved to the line's end as if it were a space.
    displayed = str(bidi.get_display(tagged + _MARKS[bidi.get_base_level(line)]))
    tags = "".join(_FROM_TAGS.get(character, "") for character in displayed)
    return [
        (int(forwards or backwards[::-1]), bool(backwards))
        for forwards, backwards in re.findall(r"<(\d+)>|>(\d+)<", tags)
    ]
