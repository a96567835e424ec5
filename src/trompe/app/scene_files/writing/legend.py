"""One number for each item of a scene, and a JSON file that leads from it back to files and rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from trompe.app.scene_files.stage import Part
from trompe.errors import printable
from trompe.files import relative_name, write_file
from trompe.geometry.arrays import Floats, Ints
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.view import View

LEGEND_VERSION = 1


class Instance(msgspec.Struct, gc=False):
    """An item that shows. Its box is (left, top, width, height) in pixels, as COCO has it."""

    id: int
    object: int
    item: int
    row: int | None
    position: list[float]
    pixels: int
    box: list[int]


class Legend:
    """Ids start at 1 and run through each part's items in turn, so they are the same in every frame."""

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
            instances += map(
                Instance, shown[own].tolist(), [index] * len(items), *columns, boxes[own].tolist()
            )
        return instances


def camera_record(camera: Camera, size: tuple[int, int]) -> dict[str, Any]:
    """In OpenCV's terms: X right, Y down and Z ahead, with pixels' centres at whole numbers."""
    focal_length = View.of_camera(camera, size).focal_length
    world_from_camera = np.eye(4)
    world_from_camera[:3] = np.column_stack([camera.axes.T * (1, -1, -1), camera.position])
    return {
        "projection": "perspective" if camera.height is None else "orthographic",
        "intrinsics": [[focal_length, 0, (size[0] - 1) / 2], [0, focal_length, (size[1] - 1) / 2], [0, 0, 1]],
        "world_from_camera": world_from_camera.tolist(),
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


def _named(path: Path | None, part: Part) -> str | None:
    """As the scene file has it."""
    return printable(relative_name(path, part.section.document.path.parent)) if path else None


def _extents(ids: NDArray[np.int32]) -> tuple[Ints, Ints, Ints]:
    """The ids that show, rising, with each one's count of pixels and box."""
    places = np.flatnonzero(ids)
    places = places[np.argsort(ids.ravel()[places], kind="stable")]
    shown, starts, pixels = np.unique(ids.ravel()[places], return_index=True, return_counts=True)
    points = np.column_stack(np.divmod(places, ids.shape[1])[::-1])
    lows, highs = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    return shown.astype(np.int64), pixels, np.hstack([lows, highs - lows + 1])
