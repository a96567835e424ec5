"""The options of `trompe bake` and `trompe check`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trompe.app.cli.options import (
    MODEL_FORMATS,
    LoadKeywords,
    pair,
    reads_a_model,
)


class Layout(StrEnum):
    HEMISPHERE = "hemisphere"
    SPHERE = "sphere"
    RING = "ring"


class Compression(StrEnum):
    BC7 = "bc7"
    ASTC = "astc"


@reads_a_model
def bake(
    load_options: LoadKeywords,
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
        Option(metavar="N|WxH", help="One view's size in texels. Default: what fits in 22 MB; ring 128x256."),
    ] = None,
    elevation: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The degrees above the horizon that it will be seen from."),
    ] = None,
    budget: Annotated[
        str | None, Option(metavar="SIZE", help="Find the best impostor within this much GPU memory, as 4MB.")
    ] = None,
    total_budget: Annotated[
        str | None,
        Option(metavar="SIZE", help="Share this much GPU memory among the models, by their measured error."),
    ] = None,
    max_error: Annotated[
        float | None, Option(metavar="FLIP", help="Find the smallest impostor within this error, as 0.1.")
    ] = None,
    compression: Annotated[
        Compression | None,
        Option(help="Measure budgets and errors as an export ships them. The file stays lossless."),
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="Each texel averages N x N samples. Default: 3.")
    ] = None,
    bake_lighting: Annotated[
        bool | None,
        Option(help="Bake the default sun and sky in, for runtimes without lights.", show_default=False),
    ] = None,
    once: Annotated[
        list[str] | None, Option("--once", metavar="CLIP", help="Bake this clip too, to play once.")
    ] = None,
    loop: Annotated[
        list[str] | None,
        Option("--loop", metavar="CLIP", help="Bake this clip too, to loop even if it ends in another pose."),
    ] = None,
    poses: Annotated[
        int | None,
        Option(metavar="N", help="Bake this many moments of each clip. Default: by measured error."),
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
    from trompe.app.library.job import BakeRequest

    loops = dict.fromkeys(loop or (), True) | dict.fromkeys(once or (), False)
    # With a time, the clip is only there to pose a still.
    named = [] if "time" in load_options else load_options.pop("animation", [])
    options = {
        "animations": [*([named] if isinstance(named, str) else named), *loops] or None,
        "loop": loops or None,
        "poses": poses,
        "layout": layout and layout.value,
        "views": views,
        "resolution": texels,
        "elevation": elevation,
        "budget": budget,
        "max_error": max_error,
        "compression": compression and compression.value,
        "samples": samples,
        "bake_lighting": bake_lighting,
    }
    request = BakeRequest(
        load_options, {name: value for name, value in options.items() if value is not None}, checked=check
    )
    raise typer.Exit(
        bake_files(
            models, output, request, force=force, jobs=jobs, scheduler=scheduler, total_budget=total_budget
        )
    )


def _resolution(text: str) -> int | tuple[int, int]:
    return int(text) if re.fullmatch(r"\d{1,9}", text) else pair("--resolution", text, "128 or 128x256")


@reads_a_model
def check(
    load_options: LoadKeywords,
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
    compression: Annotated[
        Compression | None, Option(help="Measure it as an export ships it. Default: lossless.")
    ] = None,
) -> None:
    """Measure how closely an impostor matches its model."""
    from trompe.app.commands.check import check_files

    raise typer.Exit(
        check_files(
            impostor,
            model,
            load_options=load_options,
            as_json=as_json,
            sheet=output,
            max_error=max_error,
            compression=compression and compression.value,
        )
    )
