"""`load_model`: unpack a zip, add the model's own settings, pick the reader, then rotate and scale.

A format is known by its first bytes where possible, since downloads are often misnamed or still compressed.
"""

from __future__ import annotations

import hashlib
import os
import pkgutil
import re
import warnings
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trompe.errors import TrompeError, printable
from trompe.files import MAX_FILE_BYTES, PathLike, as_path, parsing, read_file
from trompe.models import archive
from trompe.models.maps import note_bare_materials
from trompe.models.mesh import merged
from trompe.models.model import Model
from trompe.models.options import (
    Y_UP_FROM,
    AlphaLike,
    FactorsLike,
    LoadOptions,
    NodesLike,
    TexturesLike,
    checked_options,
)
from trompe.models.report import ModelWarning
from trompe.models.sidecar import Sidecar, misnamed_sidecars, read_sidecar, sidecar_path
from trompe.models.sources import ReadResult, Sources
from trompe.spelling import listed, quoted_names

# By name, so that only the one that is needed is imported. Those that keep most of a model come first.
READERS = {
    ".glb": "trompe.models.gltf.reader:read_gltf",
    ".gltf": "trompe.models.gltf.reader:read_gltf",
    ".fbx": "trompe.models.formats.fbx:read_fbx",
    ".obj": "trompe.models.formats.obj:read_obj",
    ".dae": "trompe.models.formats.dae:read_dae",
    ".ply": "trompe.models.formats.ply:read_ply",
    ".stl": "trompe.models.formats.stl:read_stl",
}
SUFFIXES = (*READERS, archive.SUFFIX)

GZIP_MAGIC = b"\x1f\x8b\x08"

# Models shrink to a tenth at best, but a small one may be mostly padding.
MAX_GZIP_RATIO, GZIP_ALLOWANCE = 100, 2**24

SIGNATURES = {
    ".glb": rb"glTF",
    ".gltf": rb'\s*\{\s*"',
    ".fbx": rb"Kaydara FBX Binary|; FBX \d",
    ".dae": rb"\s*(<[?!][^<]*)*<COLLADA",
    ".ply": rb"ply\s+(format|comment)",
}
# These could be chance, so they count only where the name tells nothing.
WEAK_SIGNATURES = {
    ".stl": rb"\s*solid\b.*\s+facet",
    ".obj": rb"(\s*(#|(mtllib|usemtl|[og])\s).*\n)*+\s*v\s+[-+.\d]",
}


def load_model(
    path: PathLike,
    *,
    up: str | None = None,
    scale: float | None = None,
    nodes: NodesLike = None,
    textures: TexturesLike = None,
    alpha: AlphaLike = None,
    vertex_colors: bool | None = None,
    diffuse_transmission: FactorsLike | None = None,
    animation: str | None = None,
    time: float | None = None,
) -> Model:
    """Read a glTF, GLB, OBJ, FBX, DAE, PLY or STL file, with the files that it names; or a zip of one.

    Whatever is left out or guessed comes as a `ModelWarning`, and is in the model's `report`. Nodes and
    materials are given by name, or by patterns such as "Oak*". An option that is not given is taken from
    the model's TOML file, if it has one: oak.fbx.toml for oak.fbx.

    up: the axis that points up in the file: "x", "y", "z", "-x", "-y" or "-z". By default it is the one
        that the file states, or else "y".
    scale: multiplies the size, after any unit that the file states. 0.001 turns millimetres into metres.
    nodes: the nodes to read, with all below them. "!Ground" leaves one out. By default, all are read but
        coarser levels of detail, collision shapes and hidden nodes.
    textures: {material: {slot: path}}, or {material: path} for the colour map, or one path for all. The
        slots are color, opacity, normal, roughness, metallic, emissive and occlusion. "" takes a map away.
    alpha: "opaque", "mask" or "blend", for all materials or as {material: mode}.
    vertex_colors: whether to draw them. By default they are drawn unless they seem to be an engine's data.
    diffuse_transmission: the share of light that leaves let through: see `Model.with_diffuse_transmission`.
    animation, time: the clip to take a pose from, and the seconds into it: see `Model.posed`.
    """
    path = as_path(path)
    options = checked_options(
        up, scale, nodes, textures, alpha, vertex_colors, diffuse_transmission, animation, time
    )
    model = read_model(path, options)
    for note in model.report.notes:
        warnings.warn(printable(f"{path}: {note}"), ModelWarning, stacklevel=2)
    return model


def read_model(path: Path, options: LoadOptions) -> Model:
    """As `load_model`, but its notes are only in its report."""
    sidecar = read_sidecar(path)
    try:
        model = (_read_archive if archive.is_archive(path) else _read_file)(path, options, sidecar)
    except TrompeError as error:
        if sidecar is None:
            raise
        # The cause may be a name that the user wrote there long ago.
        raise TrompeError(printable(f"{error} (read with the settings in {sidecar.path.name})")) from error
    for stray in () if sidecar else misnamed_sidecars(path):
        model.report.note(f"the settings in {stray.name} are not read; rename it {sidecar_path(path).name}")
    return model


def _read_file(
    path: Path, options: LoadOptions, sidecar: Sidecar | None, folders: Sequence[Path] = ()
) -> Model:
    """folders: more places to search for the files that it names."""
    options = options.over(sidecar.load_options) if sidecar else options
    sources = Sources(path, options, also=folders)
    data = sources.read(path)
    if sidecar:
        sources.report.digests[sidecar.path.absolute()] = sidecar.digest
    # NaN is looked for where it matters.
    with parsing(path, if_too_large="simplify the model"), np.errstate(all="ignore"):
        result = _read(data, sources)
        rotation = Y_UP_FROM[options.up or result.up] @ Y_UP_FROM[result.up].T
        model_from_file = np.eye(4)
        model_from_file[:3, :3] = (options.scale or 1) * rotation
        model = Model(
            merged(result.meshes),
            path.stem,
            tuple(sources.report.digests),
            result.undrawn,
            sources.report,
            bake_options=sidecar.bake_options if sidecar else {},
        )
        model = model.with_rig(result.rig).transformed(model_from_file)
        if options.animation is not None:
            model = model.posed(options.animation, options.time or 0)
        elif options.time is not None:
            clips = f"one of {listed(model.animations)}" if model.animations else "but it has none"
            raise TrompeError(f"time is a moment of an animation; name that too, {clips}")
        factors = options.diffuse_transmission
        return model if factors is None else model.with_diffuse_transmission(factors)


def _read_archive(path: Path, options: LoadOptions, sidecar: Sidecar | None) -> Model:
    """The zip stands for all the files in it, in the model's sources and in every message."""
    data = read_file(path, if_too_large="unpack it")
    with parsing(path, if_too_large="unpack it"), archive.unpacked(data, tuple(READERS)) as files:
        root = f"{files.root}{os.sep}"
        try:
            model = _read_file(files.model, options, sidecar or read_sidecar(files.model), files.folders)
        except TrompeError as error:
            raise TrompeError(str(error).replace(root, "")) from error

    def in_zip(file: Path | None) -> Path | None:
        if file and file.is_relative_to(files.root):
            return path / os.path.relpath(file, files.root)
        return file

    outside = {file: digest for file, digest in model.report.digests.items() if in_zip(file) == file}
    report = replace(
        model.report,
        textures=[entry._replace(path=in_zip(entry.path)) for entry in model.report.textures],
        notes=[note.replace(root, "") for note in model.report.notes],
        digests={path.absolute(): hashlib.sha256(data).hexdigest(), **outside},
        searches=[],
    )
    if files.passed_over:
        chosen = files.model.relative_to(files.root).as_posix()
        report.note(
            f"read '{chosen}', and not {quoted_names(files.passed_over)}; unpack the zip to use another"
        )
    return replace(model, name=path.stem, sources=tuple(report.digests), report=report)


def _read(data: bytes, sources: Sources) -> ReadResult:
    data = _without_gzip(data)
    suffix = _format_of(data, sources.path)
    if suffix is None:
        raise TrompeError(f"not a kind of model that trompe reads; export it as one of {', '.join(READERS)}")
    result: ReadResult = pkgutil.resolve_name(READERS[suffix])(data, sources)
    if not result.meshes:
        raise TrompeError("it has no triangles, and points and lines are not drawn; export it with faces")
    if sources.report.animations and not (result.rig or sources.report.why_still):
        sources.report.why_still = f"trompe does not read those of {suffix} files; convert it to glTF"
    note_bare_materials(result.meshes, sources)
    return result


def _without_gzip(data: bytes) -> bytes:
    """Web servers keep models in gzip, and some downloads stay so."""
    if not data.startswith(GZIP_MAGIC):
        return data
    limit, stream = min(GZIP_ALLOWANCE + MAX_GZIP_RATIO * len(data), MAX_FILE_BYTES), zlib.decompressobj(31)
    try:
        content = stream.decompress(data, limit)
    except zlib.error as error:
        raise TrompeError(f"its gzip wrapping is damaged ({error}); copy it again") from error
    if not stream.eof or not content:
        cause = f"unpacks to over {limit // 2**20:,} MiB" if len(content) == limit else "is cut short"
        raise TrompeError(f"its gzip wrapping {cause}; unpack it yourself, or copy it again")
    return content


def _format_of(data: bytes, path: Path) -> str | None:
    """A key of `READERS`. The suffix need not come last: oak.obj.txt is an OBJ."""
    head = data[:4096].removeprefix(b"\xef\xbb\xbf")
    strong, weak = (
        [key for key, rule in each.items() if re.match(rule, head)] for each in (SIGNATURES, WEAK_SIGNATURES)
    )
    named = [suffix.lower() for suffix in reversed(path.suffixes) if suffix.lower() in READERS]
    return next(iter(strong + named + weak), None)
