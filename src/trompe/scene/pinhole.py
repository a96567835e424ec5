"""Pinhole cameras as computer vision describes them: a matrix of intrinsics, and a pose."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, one_of, require
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats

# Metres. A pose has no target, and a viewer needs one to orbit round.
_TARGET_DISTANCE = 10.0


def pose_settings(poses: ArrayLike, convention: str) -> dict[str, Floats]:
    """The (n, 3) `position`, `target` and `up` of cameras, from one pose or a stack of them."""
    positions, directions, up = _axes(poses, convention)
    return {"position": positions, "target": positions + _TARGET_DISTANCE * directions, "up": up}


def pinhole_lenses(intrinsics: ArrayLike, poses: ArrayLike, sizes: Floats, convention: str) -> dict[str, Any]:
    """The options of projectors. sizes: (n or 1, 2), the pictures' widths and heights in pixels."""
    matrices = _matrices("intrinsics", intrinsics, [(3, 3)])
    positions, directions, up = _axes(poses, convention)
    for name, length in (("intrinsics", len(matrices)), ("images", len(sizes))):
        if length not in (1, len(up)):
            raise TrompeError(f"there are {length} {name} for {len(up)} poses; give one, or one for each")
    focal_lengths, centres = matrices[:, [0, 1], [0, 1]], matrices[:, :2, 2]
    is_pinhole = np.abs(matrices[:, [0, 1, 2, 2, 2], [1, 0, 0, 1, 2]] - (0, 0, 0, 0, 1)) < 1e-6
    form = "be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy positive"
    require("intrinsics", matrices, is_pinhole.all(axis=1) & (focal_lengths > 0).all(axis=1), form)
    tangents = sizes / 2 / focal_lengths
    return {
        "positions": positions,
        "directions": directions,
        "up": up,
        "fov": np.degrees(2 * np.arctan(tangents[:, 1])),
        "aspect": tangents[:, 0] / tangents[:, 1],
        # Pixels' centres are at whole numbers, and rows run down.
        "shift": (1 - 2 * (centres + 0.5) / sizes) * (1, -1),
    }


def _axes(value: ArrayLike, convention: str) -> tuple[Floats, Floats, Floats]:
    """Each (n, 3): where the cameras are, the way that they look, and their up."""
    poses = _matrices("poses", value, [(4, 4), (3, 4)])
    rotations = poses[:, :3, :3]
    is_rigid = np.abs(rotations @ rotations.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) < 1e-3
    rule = "only turn and move, with no scale or mirror"
    require("poses", poses, is_rigid & (np.linalg.det(rotations) > 0), rule)
    rule = "end with the row (0, 0, 0, 1); transpose a matrix that was made for row vectors"
    require("poses", poses, np.abs(poses[:, 3:] - (0, 0, 0, 1)) < 1e-6, rule)
    forward = {"opencv": 1, "opengl": -1}[one_of("convention", convention, ("opencv", "opengl"))]
    return poses[:, :3, 3], rotations[..., 2] * forward, rotations[..., 1] * -forward


def _matrices(name: str, value: ArrayLike, shapes: Sequence[tuple[int, int]]) -> Floats:
    matrices = finite_array(name, value)
    if matrices.shape[-2:] not in shapes or matrices.ndim > 3 or not matrices.size:
        raise TrompeError(f"{name} must have shape {shapes[0]}, or be a stack of such, not {matrices.shape}")
    return matrices.reshape(-1, *matrices.shape[-2:])
