"""Options that several commands have."""

import re
from enum import StrEnum
from typing import Annotated

from typer import Option

from trompe.errors import TrompeError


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
Panel = Annotated[bool, Option(help="Whether the window starts with its panel open. H toggles it.")]


def pair(option: str, text: str, example: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", text)):
        raise TrompeError(f"{option} must be like {example}, not {text!r}")
    return int(match[1]), int(match[2])
