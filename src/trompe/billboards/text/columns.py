"""What each label has, and the checks that users' values pass on their way in."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from trompe.billboards.options import PIVOT
from trompe.errors import TrompeError
from trompe.render.items import Items
from trompe.render.options import COLOR, HUGE, OPACITY, POSITIONS, ROLL, Option, Options, within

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


def checked_texts(texts: Any, count: int) -> list[str]:
    """One for each of `count` labels, or one for all."""
    if isinstance(texts, bytes | Mapping | Set) or not isinstance(texts, Iterable):
        raise TrompeError(f"texts must be a string or a list of them, not {type(texts).__name__}")
    texts = texts.tolist() if isinstance(texts, np.ndarray) else texts
    listed = [texts] if isinstance(texts, str) else list(texts)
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
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise TrompeError(
                f"texts: item {index} is not valid Unicode; decode it as it was encoded"
            ) from error
    if len(listed) not in (1, count):
        raise TrompeError(
            f"there are {len(listed):,} texts for {count:,} labels; give one each, or one for all"
        )
    return listed
