"""The options of `trompe view`, `trompe render` and `trompe demo`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import (
    DrawQuality,
    LoadKeywords,
    Panel,
    Quality,
    Size,
    option_names,
    pair,
    reads_a_model,
)
from trompe.errors import TrompeError


@reads_a_model
def view(
    load_options: LoadKeywords,
    file: Annotated[Path, Argument(metavar="FILE", help="A model, an impostor or a scene file (.toml).")],
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="The mesh to show beside an impostor. Default: the one of its name."),
    ] = None,
    quality: DrawQuality = None,
    size: Size = "1280x720",
    panel: Panel = True,
) -> None:
    """Look at a model, an impostor or a scene file in a window.

    Drag to orbit, right-drag to pan, turn the wheel to zoom, and fly with W, A, S and D. Esc closes.
    """
    from trompe.app.commands.view import view_file

    window_size = pair("--size", size, "1280x720")
    view_file(
        file, model_path=model, load_options=load_options, quality=quality, size=window_size, panel=panel
    )


def render(
    scene: Annotated[Path, Argument(metavar="SCENE.toml", help="A scene file.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A picture (.png, .jpg, .tif), an animation (.webp, .gif, .mp4) or numbered frames, "
            "as 'frames/####.png'. Default: SCENE.png.",
        ),
    ] = None,
    depth: Annotated[
        Path | None, Option(metavar="FILE", help="Write each pixel's depth too: .npy, .tif or .png.")
    ] = None,
    ids: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each pixel's instance id too, likewise, with a legend in .json."),
    ] = None,
    normals: Annotated[
        Path | None, Option(metavar="FILE", help="Write each pixel's normal too: .npy or .png.")
    ] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Default: the file's, or 1280x720.")] = None,
    quality: Annotated[Quality | None, Option(help="Default: the file's, or high.")] = None,
    time: Annotated[float | None, Option(metavar="SECONDS", help="Draw this one moment.")] = None,
    duration: Annotated[
        float | None, Option(metavar="SECONDS", help="An animation's length. Default: the file's.")
    ] = None,
    fps: Annotated[
        float | None, Option(metavar="N", help="Frames a second. Default: the file's, or 25.")
    ] = None,
) -> None:
    """Draw a scene file as a picture or an animation.

    Its models are baked the first time, and kept in the user's cache folder, or in TROMPE_CACHE.
    """
    pixels = None if size is None else pair("--size", size, "1280x720")
    from trompe.app.commands.render import render_file
    from trompe.app.scene_files.writing.plan import Outputs

    outputs = Outputs(output or scene.parent / f"{scene.stem}.png", depth, ids, normals)
    render_file(scene, outputs, size=pixels, quality=quality, time=time, duration=duration, fps=fps)


class DemoName(StrEnum):
    FOREST = "forest"
    DECALS = "decals"
    BILLBOARDS = "billboards"
    SNOW = "snow"
    CROWD = "crowd"


@reads_a_model
def demo(
    load_options: LoadKeywords,
    name: Annotated[DemoName, Argument(metavar="NAME", help="Which demo.")] = DemoName.FOREST,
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
        int | None, Option(metavar="N", help="Forest: the seed for its hills and woods. Default: 3.")
    ] = None,
    rain: Annotated[bool, Option("--rain", help="Snow: make it rain instead.")] = False,
) -> None:
    """Show a forest of impostors, or a crowd, decals, billboards or snow.

    With no display, it writes NAME.png.
    """
    given = {
        DemoName.FOREST: {
            "--model": model is not None,
            option_names(load_options): bool(load_options),
            "--trees": trees is not None,
            "--show-cards": show_cards,
            "--seed": seed is not None,
        },
        DemoName.SNOW: {"--rain": rain},
    }
    for owner, options in given.items():
        if owner != name and any(options.values()):
            option = next(option for option, is_given in options.items() if is_given)
            raise TrompeError(f"{option} is for `trompe demo {owner}`, not {name}; leave it out")
    from trompe.app.commands.demo import Viewing, run_demo, run_forest

    viewing = Viewing(output, pair("--size", size, "1280x720"), quality, panel)
    if name != DemoName.FOREST:
        run_demo(name.value, viewing, rain=rain)
        return
    run_forest(
        viewing,
        model_path=model,
        load_options=load_options,
        trees=900 if trees is None else trees,
        show_cards=show_cards,
        seed=3 if seed is None else seed,
    )
