"""From users' texts to the columns that hold their layouts, with a warning for what no font has."""

import re
import unicodedata
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.billboards.text.fallback import Fonts, FontStack
from trompe.billboards.text.layout import lay_out
from trompe.errors import TrompeError

_MOST_NAMED = 5


class Typesetter:
    def __init__(self, font: Fonts, bold: bool, language: str | None) -> None:
        self.font, self.bold, self.language = font, bool(bold), language
        self._tag = "" if language is None else str(language).strip().lower().replace("_", "-")
        if language is not None and not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", self._tag):
            raise TrompeError(f"language must be a tag such as 'ko', 'ja' or 'zh-TW', not {language!r}")
        self._fonts = FontStack(font, self.bold)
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
