"""Choosing a typeface for each character: the user's, then well-known ones, then any that has it."""

import os
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import uharfbuzz as hb

from trompe.billboards.text.system_fonts import SystemFonts, system_fonts
from trompe.billboards.text.typeface import BOLD, REGULAR, Typeface, bundled_face, read_face
from trompe.errors import TrompeError
from trompe.files import PathLike

Fonts = PathLike | list[PathLike] | tuple[PathLike, ...] | None

# Each list has the usual sans-serif families of Linux, Windows and macOS, in that order.
_LATIN = ("noto sans", "segoe ui", "helvetica neue", "dejavu sans", "liberation sans", "arial")
_BY_LANGUAGE = {
    "zh": ("noto sans cjk sc", "noto sans sc", "wenquanyi micro hei", "microsoft yahei", "hiragino sans gb"),
    "zh-hant": ("noto sans cjk tc", "noto sans tc", "microsoft jhenghei", "heiti tc"),
    "ja": ("noto sans cjk jp", "noto sans jp", "ipaexgothic", "yu gothic ui", "meiryo", "hiragino sans"),
    "ko": ("noto sans cjk kr", "noto sans kr", "nanumgothic", "malgun gothic", "apple sd gothic neo"),
    "ar": ("noto sans arabic", "noto naskh arabic", "segoe ui", "geeza pro"),
    "he": ("noto sans hebrew", "segoe ui", "arial hebrew"),
}
_ASCII = bytes(range(32, 127)).decode()
_TRADITIONAL_CHINESE = {"hant", "tw", "hk", "mo"}


class FontStack:
    """fonts: files and the names of installed fonts, to try first."""

    def __init__(self, fonts: Fonts, bold: bool) -> None:
        self._weight = BOLD if bold else REGULAR
        self._system = system_fonts()
        listed = [] if fonts is None else fonts if isinstance(fonts, list | tuple) else [fonts]
        self._own = [self._load(font) for font in listed]
        self._found: dict[tuple[str, str], Typeface | None] = {}
        # It draws the box that stands for a missing character.
        self.first = next(self._candidates(""))
        # Set if most text needs no search at all.
        self.for_ascii = self.first if self.first.has(_ASCII) else None

    def find(self, characters: str, language: str) -> Typeface | None:
        """The first typeface that has all of `characters`."""
        if (key := (characters, language)) not in self._found:
            self._found[key] = next(
                (each for each in self._candidates(language) if each.has(characters)), None
            )
        return self._found[key]

    def _candidates(self, language: str) -> Iterator[Typeface]:
        yield from self._own
        for family in _families_for(self._system, language):
            yield _installed(self._system, family, self._weight)
        yield _typeface(bundled_face(), self._weight)

    def _load(self, font: Any) -> Typeface:
        if not isinstance(font, str | os.PathLike):
            raise TrompeError(
                f"font must be a file or the name of an installed font, not {type(font).__name__}"
            )
        name = str(font).strip().lower()
        if name in self._system.families:
            return _installed(self._system, name, self._weight)
        if name in self._system.by_full_name:
            return _typeface(self._system.by_full_name[name], BOLD if self._weight == BOLD else None)
        if isinstance(font, os.PathLike) or Path(font).suffix or Path(font).name != font:
            return _typeface(read_face(Path(font)), self._weight)
        raise TrompeError(f"font: no installed font is called {font!r}; check the name, or give its file")


@lru_cache(maxsize=64)
def _families_for(system: SystemFonts, language: str) -> list[str]:
    """Every installed family, the likeliest first."""
    code, *subtags = language.lower().split("-")
    own = _BY_LANGUAGE.get("zh-hant" if code == "zh" and _TRADITIONAL_CHINESE & {*subtags} else code, ())
    others = [family for families in _BY_LANGUAGE.values() for family in families]
    rest = sorted(system.families, key=lambda family: ("sans" not in family, "mono" in family, family))
    likeliest = dict.fromkeys([*own, *_LATIN, *others, *rest])
    return [family for family in likeliest if family in system.families]


@cache
def _installed(system: SystemFonts, family: str, weight: int) -> Typeface:
    return Typeface(system.plainest(family, weight), weight)


@cache
def _typeface(face: hb.Face, weight: int | None) -> Typeface:
    return Typeface(face, weight)
