"""The options of `trompe decal`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trompe.app.cli.options import (
    MODEL_FORMATS,
    LoadKeywords,
    reads_a_model,
)

# Given once for all the decals, or once for each.
Each = list[str] | None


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
