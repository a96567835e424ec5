"""Each command's options and help. Its work is in `app/commands/`, and is imported only when it runs."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trompe.app.cli.options import (
    MODEL_FORMATS,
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

# Given once for all the decals, or once for each.
Each = list[str] | None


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
    once: Annotated[Each, Option("--once", metavar="CLIP", help="Bake this clip too, to play once.")] = None,
    loop: Annotated[
        Each,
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


@reads_a_model
def decal(
    load_options: LoadKeywords,
    model: Annotated[Path, Argument(metavar="MODEL", help=f"{MODEL_FORMATS}.")],
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Later ones lie on top.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE.glb", help="Default: MODEL.decals.glb, beside it."),
    ] = None,
    side: Annotated[
        Each,
        Option(
            "--from",
            metavar="SIDE",
            help="front (the default), back, left, right, top, bottom, or azimuth,elevation: 30,15.",
        ),
    ] = None,
    at: Annotated[
        Each,
        Option(
            "--at", metavar="X%,Y%", help="Across and down the model, seen from that side. Default: 50%,50%."
        ),
    ] = None,
    size: Annotated[
        Each,
        Option(
            "--size",
            metavar="W[,H]",
            help="Metres, or a share of the model's width such as 30%. Default: a third of it.",
        ),
    ] = None,
    roll: Annotated[Each, Option("--roll", metavar="DEGREES", help="Turn the picture anticlockwise.")] = None,
    position: Annotated[
        Each,
        Option(
            "--position",
            metavar="X,Y,Z",
            help="Instead of --at: the picture's centre, or with --fov the projector's eye.",
        ),
    ] = None,
    direction: Annotated[
        Each,
        Option("--direction", metavar="X,Y,Z", help="Instead of --from: the direction of projection."),
    ] = None,
    depth: Annotated[
        Each,
        Option(
            "--depth",
            metavar="METRES",
            help="The box's depth, or a projector's range. Default: what the surface needs.",
        ),
    ] = None,
    fov: Annotated[
        Each,
        Option("--fov", metavar="DEGREES", help="Project it from a point, with this vertical field of view."),
    ] = None,
    fade_angles: Annotated[
        Each,
        Option(
            "--fade-angles",
            metavar="FROM,TO",
            help="Degrees from the normal. Default: 65,85; with --fov 86,90.",
        ),
    ] = None,
    color: Annotated[
        Each, Option("--color", metavar="COLOR", help="A tint, such as red or '#ff8000'.")
    ] = None,
    opacity: Annotated[Each, Option("--opacity", metavar="0..1", help="Default: 1.")] = None,
    roughness: Annotated[
        Each, Option("--roughness", metavar="0..1", help="Default: the surface's own.")
    ] = None,
    metalness: Annotated[
        Each, Option("--metalness", metavar="0..1", help="Default: the surface's own.")
    ] = None,
    emission: Annotated[Each, Option("--emission", metavar="STRENGTH", help="Make the picture glow.")] = None,
    normal_map: Annotated[
        list[Path] | None, Option(metavar="IMAGE", help="Bumps for the picture; one for each IMAGE.")
    ] = None,
    through: Annotated[
        bool, Option("--through", help="Paint what lies behind the first surface too, within the depth.")
    ] = False,
    into_texture: Annotated[
        bool, Option("--into-texture", help="Paint the model's own textures, rather than add triangles.")
    ] = False,
    texture_size: Annotated[
        int | None,
        Option(metavar="N", help="Enlarge painted textures to this. Default: as they are; new ones 2048."),
    ] = None,
    lift: Annotated[
        float | None,
        Option(
            metavar="METRES", help="How far triangles are above the surface. Default: 0.1% of their width."
        ),
    ] = None,
    preview: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the result from the first decal's side.")
    ] = None,
) -> None:
    """Put pictures on a model, and save it as glTF.

    For several decals, name several images, or repeat the options from --from to --emission. An option
    that is given once applies to all; otherwise give it once for each decal, with - for its default.
    """
    from trompe.app.commands.decal import Request, put_decals

    each = {
        "--from": side,
        "--at": at,
        "--size": size,
        "--roll": roll,
        "--position": position,
        "--direction": direction,
        "--depth": depth,
        "--fov": fov,
        "--fade-angles": fade_angles,
        "--color": color,
        "--opacity": opacity,
        "--roughness": roughness,
        "--metalness": metalness,
        "--emission": emission,
    }
    put_decals(
        Request(
            model, images, normal_map or [], {name: texts for name, texts in each.items() if texts}, through
        ),
        output or model.with_name(f"{model.stem}.decals.glb"),
        preview,
        load_options=load_options,
        export_options={"into_texture": into_texture, "texture_size": texture_size, "lift": lift},
    )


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


def doctor() -> None:
    """Test this machine, and say what to install if need be."""
    from trompe.app.commands.doctor import examine

    examine()
