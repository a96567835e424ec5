"""Pinhole cameras as computer vision describes them: a matrix of intrinsics, and a pose."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, one_of, require
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats


def pinhole_lenses(intrinsics: ArrayLike, poses: ArrayLike, sizes: Floats, convention: str) -> dict[str, Any]:
    """Arrays of positions, directions, up, fov, aspect and shift, as projectors and cameras take them.

    sizes: (n or 1, 2), the pictures' widths and heights in pixels.
    """
    matrices, poses = (
        _matrices("intrinsics", intrinsics, [(3, 3)]),
        _matrices("poses", poses, [(4, 4), (3, 4)]),
    )
    for name, length in (("intrinsics", len(matrices)), ("images", len(sizes))):
        if length not in (1, len(poses)):
            raise TrompeError(f"there are {length} {name} for {len(poses)} poses; give one, or one for each")
    focal_lengths, centres = matrices[:, [0, 1], [0, 1]], matrices[:, :2, 2]
    is_pinhole = np.abs(matrices[:, [0, 1, 2, 2, 2], [1, 0, 0, 1, 2]] - (0, 0, 0, 0, 1)) < 1e-6
    form = "be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy positive"
    require("intrinsics", matrices, is_pinhole.all(axis=1) & (focal_lengths > 0).all(axis=1), form)
    rotations = poses[:, :3, :3]
    is_rigid = np.abs(rotations @ rotations.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) < 1e-3
    require(
        "poses",
        poses,
        is_rigid & (np.linalg.det(rotations) > 0),
        "only turn and move, with no scale or mirror",
    )
    ending = "end with the row (0, 0, 0, 1); transpose a matrix that was made for row vectors"
    require("poses", poses, np.abs(poses[:, 3:] - (0, 0, 0, 1)) < 1e-6, ending)

    forward = {"opencv": 1, "opengl": -1}[one_of("convention", convention, ("opencv", "opengl"))]
    tangents = sizes / 2 / focal_lengths
    return {
        "positions": poses[:, :3, 3],
        "directions": rotations[..., 2] * forward,
        "up": rotations[..., 1] * -forward,
        "fov": np.degrees(2 * np.arctan(tangents[:, 1])),
        "aspect": tangents[:, 0] / tangents[:, 1],
        # Pixels' centres are at whole numbers, and rows run down.
        "shift": (1 - 2 * (centres + 0.5) / sizes) * (1, -1),
    }


def _matrices(name: str, value: ArrayLike, shapes: Sequence[tuple[int, int]]) -> Floats:
    matrices = finite_array(name, value)
    if matrices.shape[-2:] not in shapes or matrices.ndim > 3 or not matrices.size:
        raise TrompeError(f"{name} must have shape {shapes[0]}, or be a stack of such, not {matrices.shape}")
    return matrices.reshape(-1, *matrices.shape[-2:])
