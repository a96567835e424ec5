"""Packages that only some users need. One that is missing fails at first use, and names its extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from trompe.errors import TrompeError


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Put the imports of an optional package within."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrompeError(f"{purpose} needs {error.name}; run `pip install 'trompe[{extra}]'`") from error
