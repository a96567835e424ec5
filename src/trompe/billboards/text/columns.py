"""What each label has, and the checks that users' values pass on their way in."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np

from trompe.billboards.options import PIVOT
from trompe.errors import TrompeError
from trompe.scene.items import Items
from trompe.scene.options import COLOR, HUGE, OPACITY, POSITIONS, ROLL, Option, Options, within

MAX_LABELS = 1_000_000
MAX_CHARACTERS = 10_000
# In all. Their glyphs, and the quads for those, fit in buffers that any adapter can bind.
MAX_TOTAL_CHARACTERS = 4_000_000
# In ems. Glyphs' distance fields reach this far, and a little further for the edge's smoothing.
MAX_OUTLINE = 0.25

DEFAULT_SIZES = {"px": 16, "m": 1}

OPTIONS = Options(
    "label",
    positions=POSITIONS,
    size=Option("f8", DEFAULT_SIZES["px"], within(0, HUGE)),
    color=COLOR,
    opacity=OPACITY,
    outline=Option("f8", 0.1, within(0, MAX_OUTLINE, meaning="as a share of the size")),
    outline_color=COLOR._replace(default=(0, 0, 0)),
    pivot=PIVOT,
    offset=Option("(2,)f4", (0, 0), within(-HUGE, HUGE, 2)),
    roll=ROLL,
    priority=Option("f8", 0, within(-np.inf, np.inf)),
)


def new_items() -> Items:
    """Beside the users' columns are each text's `Layout`, and the numbers of it that frames need."""
    shaped = {"layout": "O", "width": "f4", "lines": "i4", "ink": "(4,)f4", "letters": "i4"}
    return Items(MAX_LABELS, texts=object, characters="i4", **OPTIONS.dtypes, **shaped)


def checked_texts(texts: Any, count: int, other_characters: int) -> list[str]:
    """One for each of `count` labels, or one for all. other_characters: those of the labels that stay."""
    if isinstance(texts, bytes | Mapping | Set) or not isinstance(texts, Iterable):
        raise TrompeError(f"texts must be a string or a list of them, not {type(texts).__name__}")
    texts = np.atleast_1d(texts) if isinstance(texts, np.ndarray) else texts
    # An iterator may never end, so it is read only until it is known to be too long.
    listed: list[Any] = [texts] if isinstance(texts, str) else [*islice(texts, count + 2)]
    if len(listed) not in (1, count):
        given = f"{max(length_hint(texts), len(listed)):,}"
        more = " or more" if isinstance(texts, Iterator) and len(listed) > count else ""
        raise TrompeError(
            f"there are {given}{more} texts for {count:,} labels; give one each, or one for all"
        )
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise TrompeError(
                f"texts must be strings; item {index} is {text!r:.40}, so pass it through str()"
            )
        if len(text) > MAX_CHARACTERS:
            raise TrompeError(
                f"texts: item {index} has {len(text):,} characters, past the limit of {MAX_CHARACTERS:,}; "
                "split it"
            )
    if (
        total := other_characters + sum(map(len, listed)) * (count if len(listed) == 1 else 1)
    ) > MAX_TOTAL_CHARACTERS:
        raise TrompeError(
            f"texts: {total:,} characters in all are past the limit of {MAX_TOTAL_CHARACTERS:,}; "
            "share them between several Labels"
        )
    for index, text in enumerate(listed):
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise TrompeError(
                f"texts: item {index} is not valid Unicode; decode it as it was encoded"
            ) from error
    return [text.item() if isinstance(text, np.str_) else text for text in listed]
