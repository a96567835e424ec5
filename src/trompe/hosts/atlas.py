"""An impostor as PNGs and one JSON file, for engines that have no runtime yet.

The JSON spells out each view, and says in words how to draw with them, so it can travel without the manual.
"""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import instance_of
from trompe.files import PathLike, as_path
from trompe.hosts.folder import file_stem, write_folder
from trompe.impostors.impostor import Impostor
from trompe.impostors.storage.png import encode_maps

# As in the impostor's own file, only clips need version 2.
FORMAT, VERSION = "trompe-atlas", 2

CHANNELS = {
    "albedo": {"rgb": "base colour, sRGB, not premultiplied", "a": "coverage"},
    "normal": {
        "rgb": "mean normal in the model's space, linear: 2 * rgb - 1; short where the surfaces disagree",
        "a": "depth: 0 at frame.min[2], 1 at frame.max[2], which is nearer the view's camera",
    },
    "material": {"rgb": "roughness, metalness and occlusion, linear", "a": "1 if lit, 0 if shown as it is"},
    "emission": {"rgb": "emission, sRGB; multiply it by emissionScale once it is linear", "a": "unused"},
    "transmission": {"rgb": "the colour of light from behind, times a; sRGB", "a": "the share that passes"},
}

SPACE = (
    "Space is the model's own: right-handed, Y up, in metres. Frames and outlines are measured from `centre`."
)
SPREAD_VIEWS = (
    "The views are NOT an N x N octahedral grid, so the usual octahedral lookup does not apply. They are the "
    "vertices of a subdivided octahedron: rows of different lengths (`rows`, from the top), evenly spaced in "
    "elevation. Cells are packed in that order, and a cell's place says nothing of its direction.",
    "Let d be the unit vector from the centre to the eye. Draw the view whose `direction` is nearest to d. "
    "Or blend three: for each of `triangles`, solve d = w0 * direction0 + w1 * direction1 + w2 * direction2; "
    "take the triangle whose least weight is greatest, raise negative weights to 0 and scale their sum to 1.",
    "Draw a square of side 2 * radius through the centre, facing the eye.",
)
RING_VIEWS = (
    "The views stand evenly round the horizon, from +Z towards +X.",
    "Let d be the level direction from the centre to the eye, and t = atan2(d.x, d.z) / 360 degrees * the "
    "number of views. Blend view floor(t), wrapped, with the next by fract(t).",
    "Draw an upright square of side 2 * radius through the centre, facing along d, and cast rays along d.",
)
SAMPLING = (
    "Views are orthographic. For each pixel and view, let p be where the pixel's ray meets the plane through "
    "the centre that faces the view's `direction`, and x = dot(p - centre, right), y = dot(p - centre, up).",
    "u = (x - frame.min[0]) / (frame.max[0] - frame.min[0]) and v = (frame.max[1] - y) / (frame.max[1] - "
    "frame.min[1]). Outside 0 to 1 there is nothing. Otherwise sample the maps at (cell.x + u * cell.width, "
    "cell.y + v * cell.height), in texels from their top left corner.",
    "Add up weight * coverage for the pixel's alpha. Weigh every other value by the same, and divide by it.",
    "For parallax and true depth, move p along the ray until dot(p - centre, direction) is the depth that "
    "the normal map holds there, and sample again.",
    "Alpha is data in every map: import them with no premultiplying and no bleeding of colour. Use at most "
    "`mipLevels` levels, averaged by coverage, and keep samples half a texel inside their cell.",
    "Optional: `outline` holds the distances from the centre, in x and y, of the edges of an octagon round "
    "the view. Edge k faces (cos 45k, sin 45k) degrees.",
)
CLIPS = (
    "It is animated: `views` holds one pose after another. Choose views among the first `viewsPerPose`, and "
    "then add pose * viewsPerPose to each index.",
    "For one of `clips`, let t be the time over its `seconds`. If it `loops`, pose = first + round(fract(t) "
    "* count) mod count. If not, pose = first + round(clamp(t, 0, 1) * (count - 1)).",
    "The clip plays on the spot. Move it at its `velocity`, in metres a second, and no foot slides.",
)


def export_atlas(impostor: Impostor, folder: PathLike, *, name: str | None = None) -> list[Path]:
    """Write NAME.impostor.MAP.png for each map and then NAME.impostor.json, and return their paths.

    name: by default, the model's.
    Only the files of an earlier export are replaced, and only if nobody has changed them.
    """
    instance_of("impostor", impostor, Impostor)
    stem = file_stem(name or impostor.name)
    images = {each: f"{stem}.impostor.{each}.png" for each in impostor.maps}
    description = msgspec.json.format(msgspec.json.encode(_describe(impostor, images)))
    files = {images[each]: png for each, png in encode_maps(impostor.maps).items()}
    files[f"{stem}.impostor.json"] = description + b"\n"
    return write_folder(as_path(folder), files, impostor.sources, stem)


def _describe(impostor: Impostor, images: dict[str, str]) -> dict[str, Any]:
    grid, cells = impostor.grid, impostor.cells
    return {
        "format": FORMAT,
        "version": VERSION if impostor.clips else 1,
        "name": impostor.name.encode(errors="replace").decode(),
        "howToDraw": [
            SPACE,
            *(RING_VIEWS if grid.layout == "ring" else SPREAD_VIEWS),
            *SAMPLING,
            *(CLIPS if impostor.clips else ()),
        ],
        "layout": grid.layout,
        "rows": grid.counts,
        "elevation": _numbers([grid.low, grid.high]),
        "centre": impostor.centre.tolist(),
        "radius": float(impostor.radius),
        "bounds": impostor.bounds.tolist(),
        "atlasSize": cells.atlas_size,
        "mipLevels": cells.levels,
        "maps": {name: {"file": file, **CHANNELS[name]} for name, file in images.items()},
        "material": dict(
            zip(("roughness", "metalness", "occlusion", "lit"), _numbers(impostor.material), strict=True)
        ),
        "emissionScale": float(impostor.emission_scale),
        "switchSize": float(impostor.switch_size),
        "views": [_describe_view(impostor, index) for index in range(cells.count)],
        "triangles": grid.triangles,
        **({"viewsPerPose": impostor.views, "clips": impostor.clips} if impostor.clips else {}),
    }


def _describe_view(impostor: Impostor, index: int) -> dict[str, Any]:
    right, up, back = _numbers(impostor.grid.axes[index % impostor.views].round(9))
    low, high = _numbers(impostor.frames[index])
    (x, y), (width, height) = impostor.cells.corners(index), impostor.cells.size
    return {
        "direction": back,
        "right": right,
        "up": up,
        "cell": {"x": x, "y": y, "width": width, "height": height},
        "frame": {"min": low, "max": high},
        "outline": _numbers(impostor.outlines[index, :, 0]),
    }


def _numbers(values: ArrayLike) -> Any:
    """Nested lists, with only the digits that a float32 has, and no -0."""
    return (np.asarray(values, np.float32).astype(str).astype(float) + 0).tolist()
