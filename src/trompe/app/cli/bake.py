"""The options of `trompe bake`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trompe.app.cli.options import MODEL_FORMATS, Reading, pair, reads_a_model


class Layout(StrEnum):
    HEMISPHERE = "hemisphere"
    SPHERE = "sphere"
    RING = "ring"


@reads_a_model
def bake(
    reading: Reading,
    models: Annotated[
        list[Path],
        Argument(metavar="MODEL...", help=f"{MODEL_FORMATS}; or a folder of them."),
    ],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE_OR_FOLDER", help="Default: beside each model.")
    ] = None,
    layout: Annotated[
        Layout | None, Option(help="Where the views are taken from. Default: hemisphere.")
    ] = None,
    views: Annotated[
        int | None,
        Option(
            "--views", "--sides", metavar="N", help="At most this many. Default: 181; sphere 258; ring 8."
        ),
    ] = None,
    resolution: Annotated[
        str | None,
        Option(metavar="N|WxH", help="A view's texels. Default: what fits in 22 MB; ring 128x256."),
    ] = None,
    elevation: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The degrees above the horizon that it will be seen from."),
    ] = None,
    budget: Annotated[
        str | None, Option(metavar="SIZE", help="Find the best impostor within this much GPU memory, as 4MB.")
    ] = None,
    max_error: Annotated[
        float | None, Option(metavar="FLIP", help="Find the smallest impostor within this error, as 0.1.")
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="A texel's samples along each side. Default: 3.")
    ] = None,
    bake_lighting: Annotated[
        bool | None,
        Option(help="Bake the default sun and sky in, for runtimes without lights.", show_default=False),
    ] = None,
    force: Annotated[bool, Option("--force", help="In a folder, bake even what is up to date.")] = False,
    check: Annotated[
        bool,
        Option(
            help="In a folder, measure each impostor's error for the report. Default: on.", show_default=False
        ),
    ] = True,
    jobs: Annotated[
        int, Option("--jobs", "-j", metavar="N", min=1, max=64, help="Bake this many models at a time.")
    ] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Bake on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Bake models into impostors: oak.glb -> oak.impostor.glb.

    A folder keeps its structure, skips what is up to date, and gets a report in bake-report.html.
    A model keeps its own settings in a file beside it, such as oak.glb.toml. Options here override those.
    """
    texels = None if resolution is None else _resolution(resolution)
    from trompe.app.commands.bake import bake_files
    from trompe.app.library.job import Order

    options = {
        "layout": layout and layout.value,
        "views": views,
        "resolution": texels,
        "elevation": elevation,
        "budget": budget,
        "max_error": max_error,
        "samples": samples,
        "bake_lighting": bake_lighting,
    }
    order = Order(
        reading, {name: value for name, value in options.items() if value is not None}, checked=check
    )
    raise typer.Exit(bake_files(models, output, order, force=force, jobs=jobs, scheduler=scheduler))


def _resolution(text: str) -> int | tuple[int, int]:
    return int(text) if re.fullmatch(r"\d{1,9}", text) else pair("--resolution", text, "128 or 128x256")
