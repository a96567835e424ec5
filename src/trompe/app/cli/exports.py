"""The options of `trompe export` and `trompe runtime`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import (
    LoadKeywords,
    option_names,
    reads_a_model,
)
from trompe.errors import TrompeError


class ExportTarget(StrEnum):
    THREE = "three"
    GODOT = "godot"
    ATLAS = "atlas"
    LEVELS = "levels"


@reads_a_model
def export(
    load_options: LoadKeywords,
    impostors: Annotated[
        list[Path],
        Argument(metavar="IMPOSTOR...", help="Files that `trompe bake` wrote, or folders of them."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Made if it is not there.")],
    to: Annotated[
        ExportTarget,
        Option(
            help="three: a static site that shows a forest of them. godot: a project that does, "
            "with the add-on. atlas: PNGs and JSON. levels: the models' levels of detail, as glTF."
        ),
    ] = ExportTarget.THREE,
    model: Annotated[
        list[Path] | None,
        Option(
            "--model",
            metavar="MODEL",
            help="The model that was baked, for the nearest trees. For more, repeat it or name a folder.",
        ),
    ] = None,
    page: Annotated[
        bool,
        Option(help="With --no-page, write only each species' folder, for your project.", show_default=False),
    ] = True,
    cdn: Annotated[
        bool, Option("--cdn", help="Have the page get three.js from a CDN, not from npm now.")
    ] = False,
    serve: Annotated[bool, Option("--serve", help="Then show the site on localhost, until Ctrl+C.")] = False,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="For --serve. Default: any free one.")
    ] = None,
) -> None:
    """Take impostors to the browser or to Godot, or write them as plain files."""
    for option, is_given, needed, is_met in (
        ("--model", model, "--to three, godot or levels", to is not ExportTarget.ATLAS),
        ("--to levels", to is ExportTarget.LEVELS, "--model", model),
        ("--cdn", cdn, "--to three", to is ExportTarget.THREE),
        ("--serve", serve, "--to three", to is ExportTarget.THREE),
        ("--no-page", not page, "--to three", to is ExportTarget.THREE),
        ("--cdn" if cdn else "--serve", cdn or serve, "--page", page),
        ("--port", port is not None, "--serve", serve),
        (option_names(load_options), load_options, "--model", model),
    ):
        if is_given and not is_met:
            raise TrompeError(f"{option} only goes with {needed}; use that, or leave {option} out")
    from trompe.app.commands.export import to_atlas, to_godot, to_levels, to_species_folders, to_three
    from trompe.app.library.selection import choose, read_species

    species = read_species(choose(impostors, model or []), load_options)
    if to is ExportTarget.ATLAS:
        to_atlas(species, output)
    elif to is ExportTarget.GODOT:
        to_godot(species, output)
    elif to is ExportTarget.LEVELS:
        to_levels(species, output)
    elif not page:
        to_species_folders(species, output)
    else:
        to_three(species, output, cdn=cdn, port=(port or 0) if serve else None)


def runtime() -> None:
    """Print the folder of the three.js runtime, an npm package.

    In your project: npm install --install-links "$(trompe runtime)"
    """
    from trompe.app.terminal import say
    from trompe.hosts.three import RUNTIME

    say(str(RUNTIME))
