"""The options of `trompe export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import Reading, option_names, reads_a_model
from trompe.errors import TrompeError


class Target(StrEnum):
    THREE = "three"
    ATLAS = "atlas"


@reads_a_model
def export(
    reading: Reading,
    impostor: Annotated[Path, Argument(metavar="IMPOSTOR", help="A file that `trompe bake` wrote.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Made if it is not there.")],
    to: Annotated[
        Target, Option(help="three: a static site that shows a forest of it. atlas: PNGs and JSON.")
    ] = Target.THREE,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="The model that was baked, for the nearest trees."),
    ] = None,
    cdn: Annotated[
        bool, Option("--cdn", help="Have the page get three.js from a CDN, not from npm now.")
    ] = False,
    serve: Annotated[bool, Option("--serve", help="Then show the site on localhost, until Ctrl+C.")] = False,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="For --serve. Default: any free one.")
    ] = None,
) -> None:
    """Take an impostor to the browser, or to another engine."""
    for option, is_given, needed, is_met in (
        ("--model", model, "--to three", to is Target.THREE),
        ("--cdn", cdn, "--to three", to is Target.THREE),
        ("--serve", serve, "--to three", to is Target.THREE),
        ("--port", port is not None, "--serve", serve),
        (option_names(reading), reading, "--model", model),
    ):
        if is_given and not is_met:
            raise TrompeError(f"{option} only goes with {needed}; use that, or leave {option} out")
    from trompe.app.commands.export import to_atlas, to_three

    if to is Target.ATLAS:
        to_atlas(impostor, output)
    else:
        to_three(impostor, output, model, reading=reading, cdn=cdn, port=(port or 0) if serve else None)
