"""The options of `trompe render`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import Quality, pair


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

    outputs = Outputs(output or scene.parent / f"{scene.stem}.png", depth, ids)
    render_file(scene, outputs, size=pixels, quality=quality, time=time, duration=duration, fps=fps)
