"""Names as people type them, and the nearest right one to a wrong one."""

import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice

_LONGEST_SHOWN = 60
_MOST_LISTED = 60


def folded(name: str) -> str:
    """The same for any letter case, spacing or way to compose accents and Hangul."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def first_few(items: Collection[object], most: int, form: str = "{}") -> str:
    """Such as "1, 2 and 3 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(form.format, islice(items, most))) + more


def listed(names: Iterable[str]) -> str:
    return first_few([name[:_LONGEST_SHOWN] for name in names], _MOST_LISTED)


def quoted_names(names: Iterable[str], most: int = 4) -> str:
    """Each once, in quotes."""
    return first_few(names if isinstance(names, dict) else dict.fromkeys(names), most, "'{}'")


def nearest(wrong: str, names: Iterable[str]) -> str | None:
    by_spelling = {folded(name): name for name in names}
    matches = get_close_matches(folded(wrong)[:_LONGEST_SHOWN], by_spelling, n=1)
    return by_spelling[matches[0]] if matches else None


def suggestion(wrong: str, names: Collection[str]) -> str:
    """The end of a message: the nearest of `names`, or all of them if none is near."""
    if name := nearest(wrong, names):
        return f"did you mean {name!r}?"
    return f"choose from {listed(names)}" if names else "there is none to choose from"
