"""Reading and validating an impostor file, which docs/format.md specifies."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from trompe.errors import TrompeError
from trompe.files import PathLike, as_path, parsing, read_file
from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.baking.framing import EDGE_NORMALS
from trompe.impostors.cells import Cells
from trompe.impostors.grid import MAX_CELLS, MAX_VIEWS, ViewGrid
from trompe.impostors.impostor import MAPS, Impostor, switches_late
from trompe.impostors.statistics import measure_statistics
from trompe.impostors.storage.extension import (
    NAME,
    Extension,
    damaged,
    find_extension,
    parse_extension,
    plain_fields,
)
from trompe.impostors.storage.png import SIGNATURE
from trompe.impostors.switch_size import estimate_switch_size
from trompe.models.glb import MAGIC, split_glb
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.images import OpenedImage
from trompe.models.sources import Sources
from trompe.spelling import quoted

# In radii. Frames and outlines fit the model tightly, so a larger one is not from a bake.
MAX_EXTENT = 8
# Deflate packs no tighter than this, so a smaller PNG cannot hold what its header declares.
MAX_DEFLATE_RATIO = 1032


def load_impostor(path: PathLike) -> Impostor:
    """Read a file that `Impostor.save` or `trompe bake` wrote. No other file is opened."""
    path = as_path(path)
    data = read_file(path)
    with parsing(path, if_too_large="bake it with a smaller budget"):
        return _decode(data, path)


def _decode(data: bytes, path: Path) -> Impostor:
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise TrompeError("not an impostor, nor any binary glTF file; make one with `trompe bake`")
    json_bytes, binary = split_glb(data, str(path))
    if (text := find_extension(json_bytes)) is None:
        raise TrompeError(f"a model, not an impostor, as it has no {NAME}; make one with `trompe bake`")
    extension, document = parse_extension(text), schema.parse(json_bytes)
    if extension.exported:
        raise TrompeError("this is an export's copy, for the browser; give the file that `trompe bake` wrote")
    if any(buffer.uri is not None for buffer in document.buffers):
        raise damaged("it keeps a buffer outside its binary chunk")
    buffers = Buffers(document, binary, Sources(path))

    grid = _grid(extension)
    cells = Cells(_cell_count(extension, len(grid)), extension.cell_size, extension.columns)
    frames = _view_points(buffers, extension.frames, (cells.count, 2), extension.radius, "frames")
    if (frames[:, 0] >= frames[:, 1]).any():
        raise damaged("a frame has no size")
    outline_shape = cells.count, len(EDGE_NORMALS)
    outlines = _view_points(buffers, extension.outlines, outline_shape, extension.radius, "outlines")
    bounds, maps = _bounds(extension), _maps(buffers, extension.maps, cells)
    impostor = Impostor(
        **plain_fields(extension),
        grid=grid,
        cells=cells,
        bounds=bounds,
        frames=frames,
        outlines=outlines,
        maps=maps,
        statistics=extension.statistics or measure_statistics(maps, cells, grid),
        sources=(path.absolute(),),
    )
    if switches_late(impostor) and not extension.keep_switch_size:
        return replace(impostor, switch_size=estimate_switch_size(impostor))
    return impostor


def _grid(extension: Extension) -> ViewGrid:
    grid = ViewGrid(extension.layout, extension.rows, *extension.elevation)
    if len(grid) > MAX_VIEWS:
        raise damaged(f"its {len(grid):,} views are past the limit of {MAX_VIEWS:,}")
    if not grid.is_valid:
        raise damaged(f"its rows and elevation make no {grid.layout}")
    return grid


def _cell_count(extension: Extension, views: int) -> int:
    poses = 0
    for clip in extension.clips:
        if clip.first != poses:
            raise damaged(f"its clip {quoted(clip.name)} starts at pose {clip.first}, and not at {poses}")
        poses += clip.count
    if len({clip.name for clip in extension.clips}) < len(extension.clips):
        raise damaged("two of its clips have the same name")
    if (count := views * max(poses, 1)) > MAX_CELLS:
        raise damaged(f"its {views} views of {poses:,} poses are past the limit of {MAX_CELLS:,} cells")
    return count


def _bounds(extension: Extension) -> Floats:
    bounds = np.array(extension.bounds, np.float64)
    half_size = (bounds[1] - bounds[0]) / 2
    if not (half_size.min() >= 0 and 1 / MAX_EXTENT <= half_size.max() / extension.radius <= MAX_EXTENT):
        raise damaged("its bounds do not agree with its radius")
    return bounds


def _view_points(buffers: Buffers, accessor: int, shape: tuple[int, int], radius: float, name: str) -> Floats:
    """(cells, points of each, 3)."""
    if (count := buffers.accessor(accessor).count) != shape[0] * shape[1]:
        raise damaged(f"its {name} hold {count:,} points, where {shape[0]} views need {shape[1]} each")
    points = buffers.floats(accessor, 3)
    if not (np.isfinite(points).all() and float(np.abs(points).max()) <= MAX_EXTENT * radius):
        raise damaged(f"its {name} are not finite, or lie far outside its radius")
    return points.reshape(*shape, 3)


def _maps(buffers: Buffers, images: dict[str, int], cells: Cells) -> dict[str, Bytes]:
    if "albedo" not in images:
        raise damaged("it has no albedo map")
    opened = {name: _open_map(buffers, images[name], name, cells) for name in MAPS if name in images}
    with ThreadPoolExecutor() as pool:
        maps = dict(zip(opened, pool.map(OpenedImage.decode, opened.values()), strict=True))
    for atlas in maps.values():
        atlas.flags.writeable = False
    return maps


def _open_map(buffers: Buffers, index: int, name: str, cells: Cells) -> OpenedImage:
    view = schema.item(buffers.document.images, index, "image").buffer_view
    if view is None or not (data := bytes(buffers.view(view))).startswith(SIGNATURE):
        raise damaged(f"its {name} map is not a PNG within the file")
    image = buffers.sources.open_image(data, f"its {name} map")
    width, height = cells.atlas_size
    if (image.width, image.height) != (width, height):
        raise damaged(
            f"its {name} map is {image.width}x{image.height}, where its cells need {width}x{height}"
        )
    if width * height > 8 * MAX_DEFLATE_RATIO * len(data):
        raise damaged(f"its {name} map is too short to hold {width}x{height} texels")
    return image
