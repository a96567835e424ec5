"""Packages that only some users need. One that is missing fails at first use, and names its extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from trompe.errors import TrompeError

# The module that each extra brings.
EXTRAS = {
    "dask": "distributed",
    "ktx2": "opengl_basisu",
    "mp4": "imageio_ffmpeg",
    "notebook": "anywidget",
    "panel": "imgui_bundle",
    "pygfx": "pygfx",
    "trimesh": "trimesh",
}


def install_command(*extras: str) -> str:
    # Every shell takes double quotes away. cmd.exe would pass single ones on.
    return f'pip install "trompe[{",".join(extras)}]"'


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Put the imports of an optional package within."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TrompeError(f"{purpose} needs {error.name}; run `{install_command(extra)}`") from error
    except ImportError as error:
        cause = f"{EXTRAS[extra]}, which is installed but does not load ({error})"
        raise TrompeError(f"{purpose} needs {cause}; run `trompe doctor`") from error
