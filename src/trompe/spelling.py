"""Names as people type them, and the nearest right one to a wrong one."""

import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches

_LONGEST_SHOWN = 60
_MOST_LISTED = 60


def folded(name: str) -> str:
    """The same for any letter case, spacing or way to compose accents and Hangul."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def listed(names: Iterable[str]) -> str:
    shown = [name[:_LONGEST_SHOWN] for name in names]
    return ", ".join(shown[:_MOST_LISTED]) + (", ..." if len(shown) > _MOST_LISTED else "")


def nearest(wrong: str, names: Iterable[str]) -> str | None:
    by_spelling = {folded(name): name for name in names}
    matches = get_close_matches(folded(wrong)[:_LONGEST_SHOWN], by_spelling, n=1)
    return by_spelling[matches[0]] if matches else None


def suggestion(wrong: str, names: Collection[str]) -> str:
    """The end of a message: the nearest of `names`, or all of them if none is near."""
    if name := nearest(wrong, names):
        return f"did you mean {name!r}?"
    return f"choose from {listed(names)}" if names else "there is none to choose from"
