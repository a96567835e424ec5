"""Depth, normals and ids in lossless files, and the JSON legend that leads from an id to its file and row."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trompe.app.outputs import is_signed
from trompe.app.scene_files.context import Part
from trompe.errors import TrompeError, printable
from trompe.files import relative_name, write_file
from trompe.geometry.arrays import Floats, Ints
from trompe.impostors.scatter import Scatter
from trompe.models.standing import height_of
from trompe.render.picture_files import signed_exif
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera

MAP_SUFFIXES = (".npy", ".tif", ".tiff", ".png")
NORMAL_SUFFIXES = (".npy", ".png")

# The greatest of a 16-bit grey, and of an 8-bit colour.
MAX_PNG_DEPTH, MAX_PNG_ID = 2**16 - 1, 2**24 - 1

# That of every picture-shaped array.
_NPY_HEADER_BYTES = 128

LEGEND_VERSION = 1


def is_earlier_map(path: Path) -> bool:
    if path.suffix.lower() != ".npy":
        return is_signed(path)
    with path.open("rb") as file:
        header = file.read(_NPY_HEADER_BYTES)
    return header.startswith(np.lib.format.MAGIC_PREFIX) and header.endswith(b" }\n")


def check_map_path(path: Path, suffixes: Sequence[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise TrompeError(
            f"{path}: this kind of file would change the values; end it in {', '.join(suffixes)}"
        )


def write_depth(path: Path, depth: NDArray[np.float32], metres_a_step: float) -> None:
    """Metres, infinite where nothing is. A PNG has 16-bit steps, and 0 where nothing is."""
    if path.suffix.lower() != ".png":
        return _write(path, depth)
    steps = np.clip(np.rint(depth / metres_a_step), 1, MAX_PNG_DEPTH)
    return _write(path, np.where(np.isfinite(depth), steps, 0).astype(np.uint16))


def depth_step(farthest: float) -> float:
    """The metres in one step of a PNG: a millimetre, or the least power of ten that reaches `farthest`."""
    exponent = -3
    while MAX_PNG_DEPTH * 10.0**exponent < farthest:
        exponent += 1
    return float(10.0**exponent)


def write_normals(path: Path, normals: NDArray[np.float32]) -> None:
    """A PNG has 127.5 x (normal + 1), and is black where nothing is."""
    if path.suffix.lower() != ".png":
        return _write(path, normals)
    return _write(
        path, (np.rint(127.5 * (normals + 1)) * normals.any(axis=-1, keepdims=True)).astype(np.uint8)
    )


def write_ids(path: Path, ids: NDArray[np.int32]) -> None:
    """A PNG has red + 256 x green + 65536 x blue, as COCO's panoptic maps do."""
    if path.suffix.lower() != ".png":
        return _write(path, ids)
    return _write(path, np.ascontiguousarray(ids.astype("<u4")[..., None].view(np.uint8)[..., :3]))


def _write(path: Path, values: NDArray[Any]) -> None:
    file = io.BytesIO()
    match path.suffix.lower():
        case ".npy":
            np.save(file, values)
            # A .npy has no place for metadata. Its mark is a header that is padded inside the braces.
            header = file.getbuffer()[: _NPY_HEADER_BYTES - 1]
            header[:] = bytes(header).rstrip(b" }").ljust(len(header) - 1) + b"}"
        case ".png":
            Image.fromarray(values).save(file, "PNG", exif=signed_exif())
        case _:
            Image.fromarray(values).save(file, "TIFF", compression="tiff_adobe_deflate", exif=signed_exif())
    write_file(path, file.getvalue())


class Instance(msgspec.Struct, gc=False):
    """An item that shows. Its box is (left, top, width, height) in pixels, as COCO has it."""

    id: int
    object: int
    item: int
    row: int | None
    position: list[float]
    pixels: int
    box: list[int]
    height: float | None
    yaw: float | None


class Legend:
    """Ids start at 1 and run through each part's items in order, so they are the same in every frame."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self._positions = [_positions_of(part) for part in parts]
        self._firsts = np.cumsum([1, *map(len, self._positions)])

    @property
    def last_id(self) -> int:
        return int(self._firsts[-1]) - 1

    def instance_ids(self, frame_ids: NDArray[np.int32]) -> NDArray[np.int32]:
        """`Frame.ids` as (h, w), with 0 where nothing is."""
        objects, items = frame_ids[..., 0], frame_ids[..., 1]
        counted = (objects >= 0) & (items < np.diff(self._firsts, append=0)[objects])
        return np.where(counted, self._firsts[objects] + items, 0).astype(np.int32)

    def objects(self) -> list[dict[str, Any]]:
        return [
            {
                "kind": part.kind,
                "name": part.name,
                "line": part.section.line,
                "model": _named(part.model, part),
                "species": part.species,
                "table": _named(part.table, part),
                "first_id": int(first),
                "count": len(positions),
            }
            for part, first, positions in zip(self._parts, self._firsts, self._positions, strict=False)
        ]

    def instances(self, ids: NDArray[np.int32]) -> list[Instance]:
        shown, pixels, boxes = _extents(ids)
        instances: list[Instance] = []
        starts = np.searchsorted(shown, self._firsts)
        for index, part in enumerate(self._parts):
            own = slice(starts[index], starts[index + 1])
            items = shown[own] - self._firsts[index]
            rows = [None] * len(items) if part.rows is None else part.rows[items].tolist()
            columns = items.tolist(), rows, self._positions[index][items].tolist(), pixels[own].tolist()
            ends = boxes[own].tolist(), *_heights_and_yaws(part, items)
            instances += map(Instance, shown[own].tolist(), [index] * len(items), *columns, *ends)
        return instances


def camera_record(camera: Camera, size: tuple[int, int]) -> dict[str, Any]:
    """In OpenCV's terms: X right, Y down and Z ahead, with pixels' centres at whole numbers."""
    return {
        "projection": "perspective" if camera.height is None else "orthographic",
        "intrinsics": camera.intrinsics(size).tolist(),
        "world_from_camera": camera.pose.tolist(),
    }


def write_legend(path: Path, entries: dict[str, Any]) -> None:
    write_file(path, msgspec.json.encode({"version": LEGEND_VERSION, **entries}))


def is_legend(path: Path) -> bool:
    start = f'{{"version":{LEGEND_VERSION},"time":'.encode()
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _positions_of(part: Part) -> Floats:
    if isinstance(part.drawable, Actor):
        return part.drawable.world_from_model[None, :3, 3]
    return getattr(part.drawable, "positions", np.zeros((0, 3)))


def _heights_and_yaws(part: Part, items: Ints) -> list[list[float | None]]:
    """Metres from foot to top, and degrees from 0 to 360. Only models and scatters have them."""
    drawable = part.drawable
    if isinstance(drawable, Scatter):
        values = np.array([drawable.get("height", items), drawable.get("yaw", items)], np.float64)
    elif isinstance(drawable, Actor) and drawable.model and part.kind == "model":
        _, up, front = drawable.world_from_model[:3, :3].T
        height = height_of(drawable.model.bounds) * np.linalg.norm(up)
        values = np.array([[height], [np.degrees(np.arctan2(front[0], front[2]))]]).repeat(len(items), axis=1)
    else:
        return [[None] * len(items)] * 2
    # Scatters keep them in float32, whose noise would otherwise show as 18.499999.
    heights, yaws = values[0].round(4), (values[1] % 360).round(3) % 360
    return [heights.tolist(), yaws.tolist()]


def _named(path: Path | None, part: Part) -> str | None:
    """As the scene file has it."""
    return printable(relative_name(path, part.section.document.path.parent)) if path else None


def _extents(ids: NDArray[np.int32]) -> tuple[Ints, Ints, Ints]:
    """The ids that show, rising, with each one's count of pixels and box."""
    indices = np.flatnonzero(ids)
    indices = indices[np.argsort(ids.ravel()[indices], kind="stable")]
    shown, starts, pixels = np.unique(ids.ravel()[indices], return_index=True, return_counts=True)
    points = np.column_stack(np.divmod(indices, ids.shape[1])[::-1])
    lows, highs = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    return shown.astype(np.int64), pixels, np.hstack([lows, highs - lows + 1])
