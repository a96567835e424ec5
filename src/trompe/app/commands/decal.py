"""`trompe decal`: read what is asked of each decal, aim it at the model, and write them both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trompe.app.commands.decal_placement import MOVE_IT, DecalPlacer, read_decal_specs
from trompe.app.inputs import refuse_impostor
from trompe.app.outputs import is_signed, require_writable
from trompe.app.terminal import byte_size, say, warn
from trompe.decals.decals import Decals
from trompe.decals.export.export import GLTF_SUFFIXES, ModelFile, Outcome, can_patch, check_output
from trompe.errors import TrompeError, prefixed
from trompe.files import read_file, refuse_to_overwrite
from trompe.geometry.arrays import Floats
from trompe.models.images import load_image
from trompe.models.load import load_model, read_model
from trompe.models.options import checked_options
from trompe.models.sidecar import sidecar_path
from trompe.render.picture_files import picture_format
from trompe.render.renderer import Renderer
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.scene import Scene

PREVIEW_SIZE = (1024, 768)


class Request(NamedTuple):
    """each: as `read_decal_specs` takes it."""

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
    load_options: Mapping[str, Any],
    export_options: Mapping[str, Any],
) -> None:
    """load_options: keywords of `load_model`. export_options: those of `export_decals`."""
    inputs = [request.model, *request.images, *request.normal_maps]
    check_output(output, inputs)
    require_writable(output, inputs, replaces=is_signed)
    if preview:
        picture_format(preview)
        require_writable(preview, inputs, replaces=is_signed)
    if export_options["texture_size"] is not None and not export_options["into_texture"]:
        raise TrompeError(
            "--texture-size is the size that --into-texture paints at; add that, or leave it out"
        )
    specs = read_decal_specs(request.images, request.each)
    images = [load_image(path) for path in request.images]
    decals = Decals(images, normal_map=request.normal_maps or None, occlusion=not request.through)

    source = _open(request.model, load_options)
    for path in filter(None, (output, preview)):
        refuse_to_overwrite(path, source.sources)
    placer, names = DecalPlacer(source.model), []
    for index, (image, placement, appearance) in enumerate(specs):
        names.append(f"decal {index + 1} ({request.images[image]})")
        with prefixed(names[-1]):
            height, width, _ = images[image].shape
            decals.add(**placer.options(placement, width / height), **appearance, image_index=image)

    for pixels, path in zip(decals.images, request.images, strict=True):
        source.keep_encoding(pixels, read_file(path))
    outcome = source.add(decals, **export_options)
    for index in outcome.missed[:1]:
        raise TrompeError(
            f"{names[index]}: it meets no surface that faces it; "
            f"{MOVE_IT}, more --depth or wider --fade-angles"
        )
    if not (outcome.triangles or outcome.textures):
        raise TrompeError("nothing would show at an --opacity of 0; give more")
    source.save(output)
    _summarise(request.model, output, len(decals), outcome)
    if preview:
        _draw(output, preview, -decals.items["directions"][0])


def _open(path: Path, load_options: Mapping[str, Any]) -> ModelFile:
    """A glTF is patched, which keeps everything in it, unless options change how it is read."""
    refuse_impostor(path)
    if not load_options and can_patch(path):
        return ModelFile(path)
    if path.suffix.lower() in GLTF_SUFFIXES:
        fix = "give no options that read a model" if load_options else f"move {sidecar_path(path).name} away"
        warn(f"{path}: it is written as it was read, without its nodes and animations; to keep those, {fix}")
    return ModelFile(load_model(path, **load_options))


def _summarise(model: Path, output: Path, count: int, outcome: Outcome) -> None:
    counts = {"triangles added": outcome.triangles, "textures painted": outcome.textures}
    done = ", ".join(f"{what}: {number:,}" for what, number in counts.items() if number)
    say(f"{model} -> {output}")
    say(f"  decals: {count}, {done}; {byte_size(output.stat().st_size)} file")
    for note in outcome.notes:
        warn(note)


def _draw(model: Path, picture: Path, side: Floats) -> None:
    """What was written, read back as any viewer would."""
    scene, written = Scene(background="#d8dce0"), read_model(model, checked_options())
    scene.add(Actor(written))
    Renderer(PREVIEW_SIZE).render(scene, Camera.framing(written.bounds, direction=side)).save(picture)
    say(f"  preview: {picture}")
