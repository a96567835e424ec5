"""The options of `trompe info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import MODEL_FORMATS, Reading, reads_a_model


@reads_a_model
def info(
    reading: Reading,
    model: Annotated[Path, Argument(metavar="MODEL", help=f"{MODEL_FORMATS}.")],
    as_json: Annotated[bool, Option("--json", help="Print it as JSON, and nothing else.")] = False,
) -> None:
    """Show what is in a model, and what was left out or guessed."""
    from trompe.app.commands.info import describe_file

    describe_file(model, reading, as_json=as_json)
