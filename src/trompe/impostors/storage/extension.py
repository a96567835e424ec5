"""The JSON of the `TROMPE_impostor` extension, with the range of each value. docs/format.md specifies it.

A field of `Impostor` that is a plain value needs only a line in `Plain` to be saved, loaded and checked.
Give it a default, and older files still load. Defaults are not written.
"""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from trompe.errors import TrompeError
from trompe.files import PathLike
from trompe.impostors.cells import CELL_STEP
from trompe.impostors.clips import Clip
from trompe.impostors.grid import MAX_CELLS, MAX_VIEWS, Layout
from trompe.impostors.statistics import AtlasStatistics, Share
from trompe.models.glb import CHUNK_HEADER, HEADER, JSON_CHUNK, MAGIC
from trompe.models.gltf.schema import Object, Whole
from trompe.models.limits import MAX_COORDINATE, MAX_IMAGE_SIDE

NAME = "TROMPE_impostor"
# The newest that is read. A file states the oldest version that holds it, and only clips need 2.
VERSION = 2
# Positions are float32 on the GPU, and shaders square them.
MIN_RADIUS, MAX_RADIUS = 1e-9, 1e9

Amount = Annotated[float, Meta(ge=0, le=3e38)]
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Count = Annotated[int, Meta(ge=1, le=MAX_VIEWS)]
CellSide = Annotated[int, Meta(ge=CELL_STEP, le=MAX_IMAGE_SIDE, multiple_of=CELL_STEP)]


class Plain(Object, frozen=True, omit_defaults=True):
    """The fields that an `Impostor` has under the same names, with the same values."""

    name: str
    radius: Annotated[float, Meta(ge=MIN_RADIUS, le=MAX_RADIUS)]
    material: tuple[Share, Share, Share, Share]
    emission_scale: Amount
    switch_size: Amount
    source_triangles: Whole
    cut_out_share: Share | None = None
    source_options: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    clips: tuple[Clip, ...] = ()


class Exported(Object, frozen=True):
    """Marks an export's copy, whose maps are in files beside it."""

    even_material: tuple[Share, Share, Share, Share] | None


class Extension(Plain, frozen=True, kw_only=True):
    """maps: images by name. frames, outlines: accessors."""

    version: int
    layout: Layout
    rows: Annotated[tuple[Count, ...], Meta(min_length=1, max_length=MAX_VIEWS)]
    elevation: tuple[float, float]
    cell_size: tuple[CellSide, CellSide]
    columns: Annotated[int, Meta(ge=1, le=MAX_CELLS)]
    bounds: tuple[Point, Point]
    maps: dict[str, Whole]
    frames: Whole
    outlines: Whole
    keep_switch_size: bool = False
    statistics: AtlasStatistics | None = None
    exported: Exported | None = None


class _Root(Object, frozen=True):
    extensions: dict[str, msgspec.Raw] = {}  # noqa: RUF012 (msgspec copies it)


class _Versioned(Object, frozen=True):
    version: Annotated[int, Meta(ge=1)]


def plain_fields(holder: object) -> dict[str, Any]:
    """From an `Impostor` or an `Extension`."""
    return {name: getattr(holder, name) for name in Plain.__struct_fields__}


def is_impostor_file(path: PathLike) -> bool:
    """Whether it claims to be an impostor, of any version. Only its JSON is read, and nothing is raised."""
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            magic, _, _ = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size))
            size, kind = CHUNK_HEADER.unpack(file.read(CHUNK_HEADER.size).ljust(CHUNK_HEADER.size))
            is_glb = (magic, kind) == (MAGIC, JSON_CHUNK) and size <= Path(path).stat().st_size
            return is_glb and find_extension(file.read(size)) is not None
    except (OSError, TrompeError):
        return False


def find_extension(json_bytes: bytes) -> msgspec.Raw | None:
    """The extension's own text, out of a whole glTF document's."""
    try:
        return msgspec.json.decode(json_bytes, type=_Root).extensions.get(NAME)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(f"its JSON cannot be read ({error})") from error


def parse_extension(text: msgspec.Raw) -> Extension:
    try:
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise TrompeError(
                f"its format is version {version}, and this trompe reads up to {VERSION}; upgrade trompe"
            )
        return msgspec.json.decode(text, type=Extension, strict=False)  # Some tools write 3.0 for 3.
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(f"{error}, in {NAME}") from error


def damaged(cause: str) -> TrompeError:
    return TrompeError(f"the impostor is damaged: {cause}; copy or bake it again")
