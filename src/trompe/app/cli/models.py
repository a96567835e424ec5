"""The options of `trompe tree` and `trompe info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import (
    MODEL_FORMATS,
    LoadKeywords,
    reads_a_model,
)


def tree(
    name: Annotated[str, Argument(metavar="NAME", help="oak, spruce, pine, birch or bush.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE_OR_FOLDER", help="Default: NAME.glb.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Each seed gives another tree.")] = 0,
    leaves: Annotated[bool, Option(help="Without them it has bare twigs.")] = True,
) -> None:
    """Grow a tree to start with, as a model in metres."""
    from trompe.app.commands.tree import write_tree

    write_tree(name, output, seed=seed, leaves=leaves)


@reads_a_model
def info(
    load_options: LoadKeywords,
    model: Annotated[Path, Argument(metavar="MODEL", help=f"{MODEL_FORMATS}.")],
    as_json: Annotated[bool, Option("--json", help="Print it as JSON, and nothing else.")] = False,
) -> None:
    """Show what is in a model, and what was left out or guessed."""
    from trompe.app.commands.info import describe_file

    describe_file(model, load_options, as_json=as_json)
