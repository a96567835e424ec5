"""The options of `trompe view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import (
    DrawQuality,
    Panel,
    Reading,
    Size,
    pair,
    reads_a_model,
)


@reads_a_model
def view(
    reading: Reading,
    file: Annotated[Path, Argument(metavar="FILE", help="A model, an impostor or a scene file (.toml).")],
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="The mesh to show beside an impostor. Default: the one of its name."),
    ] = None,
    quality: DrawQuality = None,
    size: Size = "1280x720",
    panel: Panel = True,
) -> None:
    """Look at a model, an impostor or a scene file in a window.

    Drag to orbit, right-drag to pan, turn the wheel to zoom, and fly with W, A, S and D. Esc closes.
    """
    from trompe.app.commands.view import view_file

    window_size = pair("--size", size, "1280x720")
    view_file(file, model_path=model, reading=reading, quality=quality, size=window_size, panel=panel)
