"""The keys of `[camera]` that computer vision uses: `intrinsics`, and `poses` as matrices or in a file."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from trompe.app.scene_files.document import Section
from trompe.arguments import finite_array
from trompe.errors import TrompeError
from trompe.files import parsing, read_file
from trompe.geometry.arrays import Floats
from trompe.models.limits import coordinates
from trompe.scene.camera import Camera
from trompe.scene.pinhole import pose_settings
from trompe.text import decode_text

# As many as an animation has frames.
MAX_POSES = 100_000
_MAX_FILE_BYTES = 64 * 2**20

Settings = dict[str, Any]


def read_lens(section: Section, size: tuple[int, int] | None) -> Settings:
    """A camera's settings for `intrinsics`, if any. size: the picture's, as the file gives it."""
    if "intrinsics" not in section:
        return {}
    for key in ("fov", "height", "shift", "pixel_aspect"):
        section.exclusive("intrinsics", key, because="what the lens is")
    if size is None:
        raise section.error("intrinsics", "intrinsics are in pixels; add size = [width, height] to [output]")
    with section.blaming("intrinsics"):
        camera = Camera.from_intrinsics(section.plain("intrinsics"), np.eye(4), size)
    return {key: getattr(camera, key) for key in ("fov", "shift", "pixel_aspect")}


def read_matrices(section: Section) -> list[Settings]:
    """A camera's settings for each of `poses`, which is a matrix, a list of them, or a file's name."""
    with section.blaming("poses"):
        is_file = isinstance(section.values["poses"], str)
        poses = _read(section.file("poses")) if is_file else finite_array("poses", section.plain("poses"))
        if poses.ndim > 2 and len(poses) > MAX_POSES:
            raise TrompeError(f"{len(poses):,} poses are past the limit of {MAX_POSES:,}; give fewer")
        settings = pose_settings(poses, section.text("convention") or "opencv")
        coordinates("poses", settings["position"])
    return [dict(zip(settings, values, strict=True)) for values in zip(*settings.values(), strict=True)]


def _read(path: Path) -> Floats:
    """An array saved by NumPy, or text with a matrix or a row of one on each line, as KITTI's poses are."""
    data = read_file(path, limit=_MAX_FILE_BYTES, if_too_large="give fewer poses")
    with parsing(path, if_too_large="give fewer poses"):
        try:
            if data.startswith(np.lib.format.MAGIC_PREFIX):
                values = np.load(io.BytesIO(data))
            else:
                values = np.loadtxt(re.sub("[,;]", " ", decode_text(data)).splitlines(), ndmin=2)
            if values.ndim == 2 and values.shape[1] in (12, 16):
                values = values.reshape(len(values), -1, 4)
            elif values.ndim == 2 and values.shape != (3, 4):
                if values.shape[1] != 4 or len(values) % 4:
                    raise ValueError(f"it has {len(values):,} rows of {values.shape[1]} numbers")
                values = values.reshape(-1, 4, 4)
        except (ValueError, EOFError) as error:
            raise TrompeError(
                f"cannot read poses from it ({error}); save a .npy of 4x4 matrices, "
                "or text with the 12 or 16 numbers of one on each line"
            ) from error
        return finite_array("poses", values)
