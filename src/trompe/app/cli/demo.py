"""The options of `trompe demo`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import DrawQuality, Scale, Size, Up, pair


class Demo(StrEnum):
    FOREST = "forest"


def demo(
    name: Annotated[Demo, Argument(metavar="[forest]", help="Which demo.")] = Demo.FOREST,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PICTURE.png", help="Write a picture, and open no window."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Plant this model in the trees' place.")
    ] = None,
    up: Up = None,
    scale: Scale = 1.0,
    trees: Annotated[int, Option(metavar="N", help="How many impostors. Millions are fine.")] = 900,
    quality: DrawQuality = None,
    size: Size = "1280x720",
    show_cards: Annotated[bool, Option("--show-cards", help="Reveal the impostors' cards, in pink.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Each gives other hills and woods.")] = 3,
) -> None:
    """Show six real trees in a forest of impostors.

    With no display, it writes forest.png.
    """
    from trompe.app.commands.demo import run_forest

    run_forest(
        output,
        model_path=model,
        up=up,
        scale=scale,
        trees=trees,
        quality=quality,
        size=pair("--size", size, "1280x720"),
        show_cards=show_cards,
        seed=seed,
    )
