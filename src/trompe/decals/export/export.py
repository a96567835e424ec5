"""A model's file with decals on it, as standard glTF."""

from __future__ import annotations

import warnings
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trompe.arguments import instance_of, number, whole_number
from trompe.decals.cutting.cut import cut, showing
from trompe.decals.decals import Decals
from trompe.decals.export.overlay import OverlayMeshes, lift_of
from trompe.decals.export.overlay_vertices import Corners, corners_over
from trompe.decals.export.painted_image import obstacle
from trompe.decals.export.painting import PaintedParts, TexturePainter
from trompe.decals.export.patch import JPEG, Patch, buffer_files, read_parts
from trompe.errors import TrompeError
from trompe.files import PathLike, as_path, parsing, read_file, refuse_to_overwrite, write_file
from trompe.geometry.arrays import Bytes, Floats, Ints
from trompe.models.glb import GlbWriter
from trompe.models.images import open_image
from trompe.models.load import load_model
from trompe.models.model import Model
from trompe.models.options import checked_options
from trompe.models.sidecar import read_sidecar, sidecar_path
from trompe.models.sources import Sources

GLTF_SUFFIXES = (".glb", ".gltf")
# Painting all of a texture this large takes several gigabytes.
MAX_TEXTURE_SIDE = 8192


class Outcome(NamedTuple):
    """triangles, textures: how many were added, and painted. missed: the ids of decals that met nothing."""

    triangles: int
    textures: int
    missed: list[int]
    notes: list[str]


def export_decals(
    decals: Decals,
    model: Model | PathLike,
    path: PathLike,
    *,
    into_texture: bool = False,
    texture_size: int | None = None,
    lift: float | None = None,
    time: float | None = None,
) -> None:
    """Write a model with decals on it as a .glb. Anything imperfect in the result comes as a warning.

    model: a Model, or a model's file. A glTF file is patched, so it keeps everything that it has.
    into_texture: paint the model's own textures, rather than lay triangles over it.
    texture_size: the minimum for a painted texture's longer side. New ones have 2048 by default.
    lift, time: as in `clip_decals`.
    """
    path, source = as_path(path), ModelFile(model)
    check_output(path, source.sources)
    outcome = source.add(decals, into_texture=into_texture, texture_size=texture_size, lift=lift, time=time)
    if not (outcome.triangles or outcome.textures):
        raise TrompeError("no decal lands on the model; check their positions, directions and depths")
    source.save(path)
    notes, file = outcome.notes, None if isinstance(model, Model) else Path(model)
    if file and file.suffix.lower() in GLTF_SUFFIXES and not can_patch(file):
        settings = sidecar_path(file).name
        notes.append(f"{model} is written as {settings} has it read, without its nodes and animations")
    if missed := outcome.missed:
        notes.append(f"{len(missed):,} decals land on nothing; the first has id {missed[0]}")
    for note in notes:
        warnings.warn(note, stacklevel=2)


def check_output(path: Path, sources: list[Path]) -> None:
    if path.suffix.lower() != ".glb":
        raise TrompeError(f"{path}: decals are saved as binary glTF; end the name with .glb")
    refuse_to_overwrite(path, sources)


def can_patch(path: Path) -> bool:
    """Whether it is a glTF that `load_model` reads as it is, with no settings file that changes it."""
    if path.suffix.lower() not in GLTF_SUFFIXES:
        return False
    sidecar = read_sidecar(path)
    return sidecar is None or sidecar.load_options == checked_options()


class ModelFile:
    """A model on its way to a .glb. `model` is what it shows, and `sources` the files that it came from."""

    def __init__(self, source: Model | PathLike) -> None:
        if not isinstance(source, Model) and not can_patch(as_path(source)):
            source = load_model(source)
        if isinstance(source, Model):
            writer = GlbWriter()
            writer.add_meshes(source.meshes, source.name)
            data, self._path = writer.to_bytes(), next(iter(source.sources), Path(source.name))
        else:
            data, self._path = read_file(Path(source)), Path(source)
        sources = Sources(self._path)
        with parsing(self._path, if_too_large="simplify the model"), np.errstate(all="ignore"):
            self._patch = Patch(data, sources)
            lifts = {part: lift_of(self._patch, part) for part in read_parts(self._patch.buffers)}
            # Decals from an earlier export are not receivers, or new ones would be cut to their outlines.
            self._earlier = {part.mesh: lift for part, lift in lifts.items() if lift is not None}
            self._parts = {part.mesh: part for part, lift in lifts.items() if lift is None}
            if not self._parts:
                raise TrompeError("it has no triangles for a decal to land on; export it with faces")
        read = list(source.sources if isinstance(source, Model) else sources.files)
        gltfs = [path for path in read if path.suffix.lower() in GLTF_SUFFIXES]
        self.sources = read + [buffer for path in gltfs for buffer in buffer_files(path)]
        self.model = Model(tuple(self._parts), self._path.stem)

    def add(
        self,
        decals: Decals,
        *,
        into_texture: bool = False,
        texture_size: int | None = None,
        lift: float | None = None,
        time: float | None = None,
    ) -> Outcome:
        """The arguments are those of `export_decals`. Call it once."""
        rows, opacities = showing(instance_of("decals", decals, Decals), time)
        if texture_size is not None:
            texture_size = whole_number("texture_size", texture_size, 1, MAX_TEXTURE_SIDE)
        lift = None if lift is None else number("lift", lift, 0)
        if len(rows) and not (into_texture or decals.items["paint"][rows].any()):
            raise TrompeError("triangles cannot show decals whose paint is 0; give into_texture=True")
        painted_parts: PaintedParts = defaultdict(list)
        for batch, painted in cut(decals, rows, self.model):
            for clipped in (each.facing(batch) for each in painted):
                if not clipped.is_empty:
                    painted_parts[self._parts[clipped.mesh]].append((batch, clipped))

        painter, textures = TexturePainter(decals, opacities, texture_size), 0
        if into_texture:
            paintable = self._paintable(painted_parts, texture_size, painter.notes)
            for image in painter.images(list(self._parts.values()), paintable):
                image.store(self._patch)
                textures += 1
            painted_parts = {
                part: batches for part, batches in painted_parts.items() if part not in paintable
            }
            if self._floors(decals)[list(painter.landed)].any():
                painter.notes.append("the model's earlier decals are triangles, and may hide the new paint")
        overlaid = self._overlay(decals, opacities, painted_parts, lift)
        missed = np.setdiff1d(rows, np.concatenate([overlaid, np.array(list(painter.landed), int)]))
        return Outcome(len(overlaid), textures, decals.items["id"][missed].tolist(), painter.notes)

    def keep_encoding(self, pixels: Bytes, file: bytes) -> None:
        """Store one of the decals' images as `file`, if that is a JPEG of it. A PNG would be far larger."""
        if file.startswith(JPEG) and np.array_equal(open_image(file, "image").decode(), pixels):
            self._patch.encodings[id(pixels)] = file, "image/jpeg"

    def save(self, path: Path) -> None:
        write_file(path, self._patch.to_bytes())

    def _paintable(self, painted_parts: PaintedParts, side: int | None, notes: list[str]) -> PaintedParts:
        obstacles = {
            part: obstacle(part, [clipped for _, clipped in batches], side)
            for part, batches in painted_parts.items()
        }
        reasons = list(dict.fromkeys(f"{part.name} {reason}" for part, reason in obstacles.items() if reason))
        if reasons and all(obstacles.values()):
            raise TrompeError(
                f"{self._path}: there is no texture to paint into, since {reasons[0]}; "
                "lay the decals over it as triangles, as is the default, or unwrap it"
            )
        notes += [f"{reason}, so its share lies over it as triangles" for reason in reasons]
        return {part: batches for part, batches in painted_parts.items() if not obstacles[part]}

    def _overlay(
        self, decals: Decals, opacities: Floats, painted_parts: PaintedParts, lift: float | None
    ) -> Ints:
        """Returns the row of the decal of each triangle that it adds."""
        meshes, floors = OverlayMeshes(self._patch, decals, opacities), self._floors(decals)
        rows: list[Ints] = [np.zeros(0, np.int64)]
        for part, batches in painted_parts.items():
            with parsing(self._path, if_too_large="use fewer decals"):
                corners = Corners.joined([corners_over(part, *each, lift, floors) for each in batches])
                corners = corners.take(np.flatnonzero(decals.items["paint"][corners.rows[::3]] > 0))
                if len(corners.rows):
                    meshes.add(part, corners)
            rows.append(corners.rows[::3])
        return np.concatenate(rows)

    def _floors(self, decals: Decals) -> Floats:
        """For each of their rows, the greatest lift of the earlier decals that it may meet."""
        lows, highs = decals.volumes(slice(None)).bounds
        floors = np.zeros(len(lows))
        for mesh, lift in self._earlier.items():
            meets = ((lows <= mesh.positions.max(axis=0)) & (highs >= mesh.positions.min(axis=0))).all(axis=1)
            floors[meets] = np.maximum(floors[meets], lift)
        return floors
