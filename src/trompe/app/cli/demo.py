"""The options of `trompe demo`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import (
    DrawQuality,
    Panel,
    Reading,
    Size,
    option_names,
    pair,
    reads_a_model,
)
from trompe.errors import TrompeError


class Name(StrEnum):
    FOREST = "forest"
    DECALS = "decals"
    BILLBOARDS = "billboards"
    SNOW = "snow"


@reads_a_model
def demo(
    reading: Reading,
    name: Annotated[Name, Argument(metavar="NAME", help="Which demo.")] = Name.FOREST,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PICTURE.png", help="Write a picture, and open no window."),
    ] = None,
    quality: DrawQuality = None,
    size: Size = "1280x720",
    panel: Panel = True,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Forest: plant this model in the trees' place.")
    ] = None,
    trees: Annotated[
        int | None, Option(metavar="N", help="Forest: how many impostors. Millions are fine. Default: 900.")
    ] = None,
    show_cards: Annotated[
        bool, Option("--show-cards", help="Forest: reveal the impostors' cards, in pink.")
    ] = False,
    seed: Annotated[
        int | None, Option(metavar="N", help="Forest: each gives other hills and woods. Default: 3.")
    ] = None,
    rain: Annotated[bool, Option("--rain", help="Snow: make it rain instead.")] = False,
) -> None:
    """Show a forest of impostors, or decals, billboards or snow.

    With no display, it writes NAME.png.
    """
    given = {
        Name.FOREST: {
            "--model": model is not None,
            option_names(reading): bool(reading),
            "--trees": trees is not None,
            "--show-cards": show_cards,
            "--seed": seed is not None,
        },
        Name.SNOW: {"--rain": rain},
    }
    for owner, options in given.items():
        if owner != name and any(options.values()):
            option = next(option for option, is_given in options.items() if is_given)
            raise TrompeError(f"{option} is for `trompe demo {owner}`, not {name}; leave it out")
    from trompe.app.commands.demo import Viewing, run_demo, run_forest

    viewing = Viewing(output, pair("--size", size, "1280x720"), quality, panel)
    if name != Name.FOREST:
        run_demo(name.value, viewing, rain=rain)
        return
    run_forest(
        viewing,
        model_path=model,
        reading=reading,
        trees=900 if trees is None else trees,
        show_cards=show_cards,
        seed=3 if seed is None else seed,
    )
