"""The options of `trompe view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from trompe.app.cli.options import DrawQuality, Scale, Size, Up, pair


def view(
    file: Annotated[Path, Argument(metavar="FILE", help="A model or an impostor.")],
    up: Up = None,
    scale: Scale = 1.0,
    quality: DrawQuality = None,
    size: Size = "1280x720",
) -> None:
    """Look at a model or an impostor in a window.

    Drag to orbit; drag with Shift, or the right or middle button, to pan; turn the wheel to zoom; Esc closes.
    """
    from trompe.app.commands.view import view_file

    view_file(file, up=up, scale=scale, quality=quality, size=pair("--size", size, "1280x720"))
