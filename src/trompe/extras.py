"""Packages that only some users need. One that is missing fails at first use, and names its extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from trompe.errors import TrompeError

# The module that each extra brings.
EXTRAS = {
    "dask": "distributed",
    "mp4": "imageio_ffmpeg",
    "notebook": "anywidget",
    "pygfx": "pygfx",
    "trimesh": "trimesh",
}


def missing_extras() -> list[str]:
    return [extra for extra, module in EXTRAS.items() if find_spec(module) is None]


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Put the imports of an optional package within."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrompeError(f"{purpose} needs {error.name}; run `pip install 'trompe[{extra}]'`") from error
