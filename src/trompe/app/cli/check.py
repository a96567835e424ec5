"""The options of `trompe check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trompe.app.cli.options import Reading, reads_a_model


@reads_a_model
def check(
    reading: Reading,
    impostor: Annotated[Path, Argument(metavar="IMPOSTOR", help="A file that `trompe bake` wrote.")],
    model: Annotated[Path, Argument(metavar="MODEL", help="The model that it was baked from.")],
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON, and nothing else.")] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="SHEET.png", help="Write mesh, impostor and error pictures."),
    ] = None,
    max_error: Annotated[
        float | None, Option(metavar="FLIP", help="Exit with 3 if the error is more.")
    ] = None,
) -> None:
    """Measure how closely an impostor matches its model."""
    from trompe.app.commands.check import check_files

    raise typer.Exit(
        check_files(impostor, model, reading=reading, as_json=as_json, sheet=output, max_error=max_error)
    )
