"""Options that several commands have."""

import os
import re
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from trompe.errors import TrompeError


class Quality(StrEnum):
    HIGH = "high"
    FAST = "fast"


# The keywords of `load_model` that a command was given.
LoadKeywords = dict[str, Any]

MODEL_FORMATS = "glTF, GLB, OBJ, FBX, DAE, PLY or STL, or a zip of one"

Size = Annotated[str, Option(metavar="WxH", help="The size of the window or picture.")]
DrawQuality = Annotated[Quality | None, Option(help="Default: high, but fast in a window without a GPU.")]
Panel = Annotated[bool, Option(help="Whether the window starts with its panel open. H toggles it.")]


def reads_a_model(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `_load_options`, in the place of its own argument `load_options`."""
    shared = signature(_load_options).parameters
    own = [each for each in signature(command).parameters.values() if each.name != "load_options"]

    @wraps(command)
    def with_options(**values: Any) -> None:
        load_options = _load_options(**{name: values.pop(name) for name in shared})
        command(load_options=load_options, **values)

    # Typer reads both.
    with_options.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    with_options.__annotations__ = command.__annotations__ | _load_options.__annotations__
    return with_options


def _load_options(
    up: Annotated[
        str | None,
        Option(
            metavar="AXIS", help="The model's up axis: x, y, z, -x, -y or -z. Default: the file's own, or y."
        ),
    ] = None,
    scale: Annotated[
        float | None, Option(metavar="FACTOR", help="Multiply the model's size: 0.001 for millimetres.")
    ] = None,
    nodes: Annotated[
        list[str] | None,
        Option(
            "--node",
            "--nodes",
            metavar="NAME",
            help="Read only this node, or those like 'Oak*'. '!NAME' leaves one out. Repeat it for more.",
        ),
    ] = None,
    textures: Annotated[
        list[str] | None,
        Option(
            "--texture",
            "--textures",
            metavar="MATERIAL[:SLOT]=FILE",
            help="Give a material a map: color (the default), opacity, normal, roughness, metallic, emissive "
            "or occlusion. A FILE alone colours every material. Repeat it for more.",
        ),
    ] = None,
    alpha: Annotated[
        list[str] | None,
        Option(metavar="[MATERIAL=]MODE", help="opaque, mask or blend, for a material or for all."),
    ] = None,
    vertex_colors: Annotated[
        bool | None,
        Option(
            "--vertex-colors/--no-vertex-colors",
            help="Default: drawn, unless they seem to be an engine's data.",
            show_default=False,
        ),
    ] = None,
    diffuse_transmission: Annotated[
        float | None, Option(metavar="SHARE", help="Let this share of light through cut-out leaves: 0 to 1.")
    ] = None,
    animation: Annotated[
        list[str] | None,
        Option(
            "--animation",
            "--animations",
            metavar="CLIP",
            help="Pose the model by this clip. With no --time, bake takes the whole clip, or several.",
        ),
    ] = None,
    time: Annotated[
        float | None, Option(metavar="SECONDS", help="The moment of --animation to pose it at. Default: 0.")
    ] = None,
) -> LoadKeywords:
    modes = (text.rpartition("=") for text in alpha or ())
    options = {
        "up": up,
        "scale": scale,
        "nodes": nodes or None,
        "textures": _textures(textures) if textures else None,
        "alpha": {material or "*": mode for material, _, mode in modes} or None,
        "vertex_colors": vertex_colors,
        "diffuse_transmission": diffuse_transmission,
        "animation": animation[0] if animation and len(animation) == 1 else animation or None,
        "time": time,
    }
    return {name: value for name, value in options.items() if value is not None}


def _textures(texts: list[str]) -> dict[str, dict[str, str]]:
    from trompe.models.options import SLOTS

    textures: dict[str, dict[str, str]] = {}
    for text in texts:
        target, file = ("*", text) if "=" not in text or os.path.isfile(text) else text.split("=", 1)  # noqa: PTH113
        # A material's own name may have a colon, as Maya's namespaces do.
        material, colon, slot = target.rpartition(":")
        if not colon or slot.lower() not in SLOTS:
            material, slot = target, "color"
        # A worker on a cluster has another current folder.
        path = Path(file).absolute().as_posix() if os.path.isfile(file) else file  # noqa: PTH113
        textures.setdefault(material or "*", {})[slot.lower()] = path
    return textures


def option_names(load_options: LoadKeywords) -> str:
    """As they are spelt on the command line."""
    return ", ".join(f"--{name.replace('_', '-')}" for name in load_options)


def pair(option: str, text: str, example: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)):
        raise TrompeError(f"{option} must be like {example}, not {text!r}")
    return int(match[1]), int(match[2])
