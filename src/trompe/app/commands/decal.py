"""`trompe decal`: read what is asked of each decal, aim it at the model, and write them both."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trompe.app.aiming import OTHER_AIM, SIDES, Aim, Length, Sights, direction_from
from trompe.app.inputs import refuse_impostor
from trompe.app.outputs import require_writable
from trompe.app.terminal import byte_size, complain, say
from trompe.arguments import number, positive
from trompe.decals.decals import Decals
from trompe.decals.export.export import GLTF_SUFFIXES, ModelFile, Outcome, check_output
from trompe.errors import TrompeError
from trompe.files import read_file
from trompe.geometry.arrays import Floats
from trompe.models.images import load_image
from trompe.models.load import load_model
from trompe.render.actor import Actor
from trompe.render.camera import Camera
from trompe.render.frame import picture_format
from trompe.render.renderer import Renderer
from trompe.render.scene import Scene

# Pairs of options that say the same thing in two ways.
RIVALS = (("--at", "--position"), ("--from", "--direction"))
PLAIN_NUMBERS = ("--opacity", "--roughness", "--metalness", "--emission")
PREVIEW_SIZE = (1024, 768)


class Request(NamedTuple):
    """each: the texts of the options that are given once for all the decals, or once for each."""

    model: Path
    images: list[Path]
    normal_maps: list[Path]
    each: Mapping[str, list[str]]
    through: bool


def put_decals(
    request: Request,
    output: Path,
    preview: Path | None,
    *,
    reading: Mapping[str, Any],
    writing: Mapping[str, Any],
) -> None:
    """reading: the options of `load_model`. writing: those of `export_decals`."""
    inputs = [request.model, *request.images, *request.normal_maps]
    check_output(output, inputs)
    require_writable(output, inputs)
    if preview:
        picture_format(preview)
        require_writable(preview, inputs)
    if writing["texture_size"] is not None and not writing["into_texture"]:
        raise TrompeError(
            "--texture-size is the size that --into-texture paints at; add that, or leave it out"
        )
    wishes = _wishes(request)
    aims = [_aim(texts) for texts in wishes]
    images = [load_image(path) for path in request.images]
    decals = Decals(images, normal_map=request.normal_maps or None, occlusion=not request.through)

    source = _open(request.model, reading)
    for path in filter(None, (output, preview)):
        require_writable(path, source.sources)
    sights, names = Sights(source.model), []
    for index, (texts, aim) in enumerate(zip(wishes, aims, strict=True)):
        image = index % len(images)
        names.append(f"decal {index + 1} ({request.images[image]})")
        with _blaming(names[-1]):
            place = sights.options(aim, images[image].shape[1] / images[image].shape[0])
            finish = {name[2:]: _numbers(name, texts[name], 1)[0] for name in PLAIN_NUMBERS if name in texts}
            decals.add(**place, **finish, image_index=image, color=texts.get("--color"))

    for pixels, path in zip(decals.images, request.images, strict=True):
        source.keep_encoding(pixels, read_file(path))
    outcome = source.add(decals, **writing)
    for index in outcome.missed[:1]:
        raise TrompeError(f"{names[index]}: it meets no surface that faces it; {OTHER_AIM}, or more --depth")
    source.save(output)
    _summarise(request.model, output, len(decals), outcome)
    if preview:
        _draw(output, preview, -decals.items["directions"][0])


def _wishes(request: Request) -> list[dict[str, str]]:
    """For each decal, the options that it has."""
    given = {"IMAGE": list(map(str, request.images)), **request.each}
    most = max(given, key=lambda name: len(given[name]))
    count = len(given[most])
    for name, texts in given.items():
        if len(texts) not in (1, count):
            raise TrompeError(
                f"{name} is given {len(texts)} times, and {most} {count} times; "
                "give it once for all the decals, or once for each"
            )
    wishes = (
        {name: texts[index % len(texts)].strip() for name, texts in request.each.items()}
        for index in range(count)
    )
    return [{name: text for name, text in texts.items() if text != "-"} for texts in wishes]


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


def _open(path: Path, reading: Mapping[str, Any]) -> ModelFile:
    refuse_impostor(path)
    if path.suffix.lower() not in GLTF_SUFFIXES:
        return ModelFile(load_model(path, **reading))
    if reading != {"up": None, "scale": 1}:
        raise TrompeError(
            f"{path}: a glTF is patched as it stands; leave out --up and --scale, and use --roll"
        )
    return ModelFile(path)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except TrompeError as error:
        raise TrompeError(f"{name}: {error}") from error


def _summarise(model: Path, output: Path, count: int, outcome: Outcome) -> None:
    counts = {"triangles added": outcome.triangles, "textures painted": outcome.textures}
    done = ", ".join(f"{what}: {number:,}" for what, number in counts.items() if number)
    say(f"{model} -> {output}")
    say(f"  decals: {count}, {done}; {byte_size(output.stat().st_size)} file")
    for note in outcome.notes:
        complain(f"warning: {note}")


def _draw(model: Path, picture: Path, side: Floats) -> None:
    """What was written, read back as any viewer would."""
    scene, written = Scene(background="#d8dce0"), load_model(model)
    scene.add(Actor(written))
    Renderer(PREVIEW_SIZE).render(scene, Camera.framing(written.bounds, direction=side)).save(picture)
    say(f"  preview: {picture}")
