"""The `trompe` command's options and help. Each command imports its work only when run, so help is quick."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trompe.app.terminal import ExitCode, complain, say
from trompe.errors import TrompeError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    # Rich's help takes longer to import than all the rest takes to run.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Demo(StrEnum):
    FOREST = "forest"


class Layout(StrEnum):
    HEMISPHERE = "hemisphere"
    SPHERE = "sphere"
    RING = "ring"


class Quality(StrEnum):
    HIGH = "high"
    FAST = "fast"


Up = Annotated[
    str | None,
    Option(metavar="AXIS", help="The model's up axis: x, y, z, -x, -y or -z. Default: the file's own, or y."),
]
Scale = Annotated[float, Option(metavar="FACTOR", help="Multiply the model's size: 0.001 for millimetres.")]
Size = Annotated[str, Option(metavar="WxH", help="The size of the window or picture.")]
DrawQuality = Annotated[Quality | None, Option(help="Default: high, but fast in a window without a GPU.")]


def main() -> None:
    try:
        app(prog_name="trompe")
    except TrompeError as error:
        complain(error)
        sys.exit(ExitCode.FAILED)
    except MemoryError:
        complain("out of memory; use a smaller model, picture or forest")
        sys.exit(ExitCode.FAILED)
    except KeyboardInterrupt:
        sys.exit(ExitCode.INTERRUPTED)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"trompe {version('trompe')}")
        raise typer.Exit


@app.callback()
def trompe(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Flat pictures that pass for geometry. Start with `trompe demo`."""


@app.command()
def bake(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="glTF, GLB, OBJ, FBX, DAE, PLY or STL.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE_OR_FOLDER", help="Default: beside each model.")
    ] = None,
    up: Up = None,
    scale: Scale = 1.0,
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
    samples: Annotated[int, Option(metavar="N", help="A texel's samples along each side.")] = 3,
    bake_lighting: Annotated[
        bool, Option("--bake-lighting", help="Bake the default sun and sky in, for runtimes without lights.")
    ] = False,
) -> None:
    """Bake models into impostors: oak.glb -> oak.impostor.glb."""
    texels = None if resolution is None else _resolution(resolution)
    from trompe.app.commands.bake import bake_files

    options = {
        "layout": layout,
        "views": views,
        "resolution": texels,
        "elevation": elevation,
        "budget": budget,
        "max_error": max_error,
        "samples": samples,
        "bake_lighting": bake_lighting,
    }
    raise typer.Exit(bake_files(models, output, up=up, scale=scale, options=options))


@app.command()
def check(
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
    up: Up = None,
    scale: Scale = 1.0,
) -> None:
    """Measure how closely an impostor matches its model."""
    from trompe.app.commands.check import check_files

    raise typer.Exit(
        check_files(impostor, model, up=up, scale=scale, as_json=as_json, sheet=output, max_error=max_error)
    )


@app.command()
def view(
    file: Annotated[Path, Argument(metavar="FILE", help="A model or an impostor.")],
    up: Up = None,
    scale: Scale = 1.0,
    quality: DrawQuality = None,
    size: Size = "1280x720",
) -> None:
    """Look at a model or an impostor in a window.

    Drag to orbit; drag with Shift, or the right or middle button, to pan; turn the wheel to zoom; Esc closes.
    """
    from trompe.app.commands.view import view_file

    view_file(file, up=up, scale=scale, quality=quality, size=_pair("--size", size, "1280x720"))


@app.command()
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
        size=_pair("--size", size, "1280x720"),
        show_cards=show_cards,
        seed=seed,
    )


@app.command()
def doctor() -> None:
    """Test this machine, and say what to install if need be."""
    from trompe.app.commands.doctor import examine

    examine()


def _resolution(text: str) -> int | tuple[int, int]:
    return int(text) if re.fullmatch(r"\d{1,9}", text) else _pair("--resolution", text, "128 or 128x256")


def _pair(option: str, text: str, example: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)):
        raise TrompeError(f"{option} must be like {example}, not {text!r}")
    return int(match[1]), int(match[2])
