"""The one exception that users need to catch."""

from collections.abc import Iterator
from contextlib import contextmanager


class TrompeError(Exception):
    """A fault that the user can mend. One line: the file or argument, the cause and the way out."""


def printable(text: str) -> str:
    """Names of files, and names in them, may hold line breaks and terminal codes. This escapes them."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


@contextmanager
def prefixed(label: str) -> Iterator[None]:
    """A TrompeError raised within gets `label` at the start of its message."""
    try:
        yield
    except TrompeError as error:
        raise TrompeError(f"{label}: {error}") from error
