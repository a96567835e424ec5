"""What each label has, and the checks that users' values pass on their way in."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.arguments import finite_array, per_item, require
from trompe.billboards.options import HUGE
from trompe.errors import TrompeError
from trompe.models.color import linear_colors
from trompe.render.items import Items

MAX_LABELS = 1_000_000
MAX_CHARACTERS = 10_000
# In all. Their glyphs, and the quads for those, fit in buffers that any adapter can bind.
MAX_TOTAL_CHARACTERS = 4_000_000
# In ems. Glyphs' distance fields reach this far, and a little further for the edge's smoothing.
MAX_OUTLINE = 0.25

DEFAULTS: dict[str, Any] = {
    "size": 16,
    "color": "#ffffff",
    "opacity": 1,
    "outline": 0.1,
    "outline_color": "#000000",
    "pivot": (0.5, 0.5),
    "offset": (0, 0),
    "roll": 0,
    "priority": 0,
}
_RANGES = {"size": (0, HUGE), "opacity": (0, 1), "outline": (0, MAX_OUTLINE)}
_WIDTHS = {"positions": (3,), "color": (3,), "outline_color": (3,), "pivot": (2,), "offset": (2,)}


def new_items() -> Items:
    """Beside the users' columns are each text's `Layout`, and the numbers of it that frames need."""
    given = {name: (np.float64, _WIDTHS.get(name, ())) for name in ("positions", *DEFAULTS)}
    shaped = {"layout": object, "width": "f4", "lines": "i4", "ink": "(4,)f4", "letters": "i4"}
    return Items(MAX_LABELS, texts=object, characters="i4", **given, **shaped)


def checked(given: Mapping[str, Any], count: int) -> dict[str, NDArray[Any]]:
    """The numeric columns among `given` that are not None, for `count` labels."""
    return {name: _column(name, value, count) for name, value in given.items() if value is not None}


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


def _column(name: str, value: Any, count: int) -> NDArray[Any]:
    if name != "positions" and name not in DEFAULTS:
        raise TrompeError(
            f"a label has no {name} of its own; give any of texts, positions, {', '.join(DEFAULTS)}"
        )
    width = _WIDTHS.get(name, ())
    if not count and np.array_equal(value, []):
        value = np.zeros((0, *width))
    values = linear_colors(name, value) if name.endswith("color") else finite_array(name, value)
    low, high = _RANGES.get(name, (-HUGE, HUGE))
    meaning = ", as a share of the size" if name == "outline" else ""
    if name != "priority":
        require(name, values, (values >= low) & (values <= high), f"be from {low:g} to {high:g}{meaning}")
    return per_item(name, values, count, *width)
