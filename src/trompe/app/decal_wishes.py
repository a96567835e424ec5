"""What the options of `trompe decal` ask of each decal."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trompe.app.aiming import SIDES, Aim, Length, direction_from
from trompe.arguments import number, positive
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats

# Pairs of options that say the same thing in two ways.
RIVALS = (("--at", "--position"), ("--from", "--direction"))
PLAIN_NUMBERS = ("--opacity", "--roughness", "--metalness", "--emission")


class Wish(NamedTuple):
    """image: which of the images. look: options of `Decals.add`."""

    image: int
    aim: Aim
    look: dict[str, Any]


def read_wishes(images: list[Path], each: Mapping[str, list[str]]) -> list[Wish]:
    """each: the texts of the options that are given once for all the decals, or once for each."""
    given = {"IMAGE": list(map(str, images)), **each}
    most = max(given, key=lambda name: len(given[name]))
    count = len(given[most])
    for name, texts in given.items():
        if len(texts) not in (1, count):
            raise TrompeError(
                f"{name} is given {len(texts)} times, and {most} {count} times; "
                "give it once for all the decals, or once for each"
            )
    wishes = (
        {name: texts[index % len(texts)].strip() for name, texts in each.items()} for index in range(count)
    )
    chosen = ({name: text for name, text in texts.items() if text != "-"} for texts in wishes)
    return [Wish(index % len(images), _aim(texts), _look(texts)) for index, texts in enumerate(chosen)]


def _look(texts: Mapping[str, str]) -> dict[str, Any]:
    look: dict[str, Any] = {
        name[2:]: _numbers(name, texts[name], 1)[0] for name in PLAIN_NUMBERS if name in texts
    }
    angles = _numbers("--fade-angles", texts["--fade-angles"], 2) if "--fade-angles" in texts else None
    return look | {"color": texts.get("--color"), "fade_angles": angles}


def _aim(texts: Mapping[str, str]) -> Aim:
    for pair in RIVALS:
        if texts.keys() >= set(pair):
            raise TrompeError(
                f"{' and '.join(pair)} both aim one decal; give one of them, and - for the other"
            )
    if texts.keys() >= {"--position", "--fov", "--size"}:
        raise TrompeError("--position and --fov settle a projected picture's size; leave out --size")
    aim: dict[str, Any] = {}
    for name, text in texts.items():
        if name == "--from":
            aim["direction"] = _side(text)
        elif name == "--at":
            aim["at"] = _shares(text)
        elif name == "--size":
            aim["size"] = _lengths(text)
        elif name in ("--position", "--direction"):
            aim[name[2:]] = np.array(_numbers(name, text, 3))
        elif name in ("--roll", "--depth", "--fov"):
            (aim[name[2:]],) = _numbers(name, text, 1)
    if "direction" in aim and not aim["direction"].any():
        raise TrompeError("--direction must not be zero; 0,0,-1 throws the picture at the model's front")
    positive("--depth", aim.get("depth", 1))
    number("--fov", aim.get("fov", 1), 0.001, 179)
    return Aim(**aim)


def _numbers(name: str, text: str, count: int, example: str = "") -> list[float]:
    try:
        values = [float(word) for word in text.split(",")]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        wanted = example or ("a number" if count == 1 else f"{count} numbers with commas between")
        raise TrompeError(f"{name} must be {wanted}, not {text!r}")
    return values


def _side(text: str) -> Floats:
    example = f"{', '.join(SIDES)}, or degrees round and up such as 30,15"
    return direction_from(*SIDES.get(text.lower()) or _numbers("--from", text, 2, example))


def _shares(text: str) -> tuple[float, float]:
    if text.count("%") != 2:
        raise TrompeError(
            f"--at must be two percentages such as 30%,60%, not {text!r}; --position takes metres"
        )
    across, down = _numbers("--at", text.replace("%", ""), 2)
    return across / 100, down / 100


def _lengths(text: str) -> tuple[Length, ...]:
    words = [word.strip() for word in text.split(",")]
    example = "a width, or a width and a height, such as 0.5 or 30% or 2,1"
    values = _numbers("--size", text.replace("%", ""), min(len(words), 2), example)
    return tuple(
        Length(positive("--size", value) / (100 if "%" in word else 1), "%" in word)
        for word, value in zip(words, values, strict=True)
    )
