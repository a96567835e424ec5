"""Vectors, quaternions (x, y, z, w, as in glTF) and 4x4 matrices that act on column vectors."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trompe.geometry.arrays import Bools, Floats


def normalize(vectors: ArrayLike) -> Floats:
    """(..., k) scaled to unit length. Zero vectors stay zero."""
    vectors = np.asarray(vectors)
    lengths = np.sqrt(np.einsum("...k,...k", vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def quaternion_from_yaw(degrees: ArrayLike) -> Floats:
    """(...) degrees about +Y, anticlockwise from above -> (..., 4)."""
    half = np.radians(degrees) / 2
    zero = np.zeros_like(half)
    return np.stack([zero, np.sin(half), zero, np.cos(half)], axis=-1)


def yaw_of(quaternions: Floats) -> Floats:
    """(..., 4) -> (...): the degrees about Y that `quaternion_from_euler` or `quaternion_from_yaw` took."""
    x, y, z, w = np.moveaxis(quaternions.astype(np.float64), -1, 0)
    return np.asarray(np.fmod(np.degrees(np.arctan2(y + z, w - x) + np.arctan2(y - z, w + x)), 360))


def compass_direction(bearing: float, elevation: float) -> Floats:
    """A unit vector, from the degrees clockwise from north (-Z), and above the horizon."""
    around, up = math.radians(bearing), math.radians(elevation)
    return np.array([math.sin(around) * math.cos(up), math.sin(up), -math.cos(around) * math.cos(up)])


def compass_angles(direction: Floats) -> tuple[float, float]:
    """The bearing, from 0 to 360, and the elevation that `compass_direction` takes."""
    x, y, z = direction
    return math.degrees(math.atan2(x, -z)) % 360, math.degrees(math.atan2(y, math.hypot(x, z)))


def quaternion_from_euler(degrees: ArrayLike) -> Floats:
    """(..., 3) angles about X, Y and Z -> (..., 4). Roll (Z) comes first, then pitch (X), then yaw (Y)."""
    half = np.moveaxis(np.radians(degrees) / 2, -1, 0)
    (sx, sy, sz), (cx, cy, cz) = np.sin(half), np.cos(half)
    return np.stack(
        [
            sx * cy * cz + cx * sy * sz,
            cx * sy * cz - sx * cy * sz,
            cx * cy * sz - sx * sy * cz,
            cx * cy * cz + sx * sy * sz,
        ],
        axis=-1,
    )


def rotation_matrix(quaternions: ArrayLike) -> Floats:
    """(..., 4), of any length but zero -> (..., 3, 3)."""
    x, y, z, w = np.moveaxis(normalize(np.asarray(quaternions, np.float64)), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def compose(
    position: ArrayLike = (0, 0, 0), quaternion: ArrayLike = (0, 0, 0, 1), scale: ArrayLike = (1, 1, 1)
) -> Floats:
    """Scale, then rotate, then move: (..., 3), (..., 4), (..., 3) -> (..., 4, 4)."""
    position = np.asarray(position, np.float64)
    linear = rotation_matrix(quaternion) * np.asarray(scale, np.float64)[..., None, :]
    matrix = np.zeros((*np.broadcast_shapes(linear.shape[:-2], position.shape[:-1]), 4, 4))
    matrix[..., :3, :3] = linear
    matrix[..., :3, 3] = position
    matrix[..., 3, 3] = 1
    return matrix


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """An affine (..., 4, 4) applied to (n, 3) -> (..., n, 3)."""
    return np.asarray(points @ np.swapaxes(matrix[..., :3, :3], -1, -2) + matrix[..., None, :3, 3])


def transform_boxes(matrices: Floats, bounds: Floats) -> tuple[Floats, Floats]:
    """The centres and half sizes of the AABBs of (n, 2, 3) boxes under affine (n, 3 or 4, 4)."""
    linear, (low, high) = matrices[:, :3, :3], bounds.swapaxes(0, 1)
    centres = np.einsum("nij,nj->ni", linear, (low + high) / 2) + matrices[:, :3, 3]
    return centres, np.einsum("nij,nj->ni", np.abs(linear), (high - low) / 2)


def normal_matrix(matrix: Floats) -> Floats:
    """(..., 4, 4) -> the (..., 3, 3) that carries its normals, up to length. Defined for flattening too."""
    x, y, z = np.moveaxis(matrix[..., :3, :3], -1, 0)
    cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=-1)
    return np.where(mirrors(matrix)[..., None, None], -cofactors, cofactors)


def mirrors(matrix: Floats) -> Bools:
    """Whether each (..., 4, 4) turns triangles inside out."""
    return np.asarray(np.linalg.det(matrix[..., :3, :3]) < 0)


def look_along(back: Floats, up: ArrayLike = (0, 1, 0)) -> Floats:
    """The (3, 3) rows right, up and back of an eye that lies in the direction `back` from what it sees.

    Looking straight along `up`, the picture's top is towards -Z, as on a map.
    """
    # In plain floats, since every frame needs it and NumPy is slow on three numbers.
    length = math.hypot(*back)
    z = [float(value) / length for value in back]
    for hint in (normalize(np.asarray(up, np.float64)).tolist(), [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]):
        x = cross(hint, z)
        if (length := math.hypot(*x)) > 1e-9:
            break
    x = [value / length for value in x]
    return np.array([x, cross(z, x), z])


def cross(a: Any, b: Any) -> list[Any]:
    """Of three numbers each, or of three arrays. It is quicker than `np.cross` for both."""
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def rotate(quaternions: Floats, vectors: Floats) -> Floats:
    """(n, 3) rotated by (n, 4) unit quaternions. It is quickest on arrays that are stored by column."""
    *axis, w = quaternions.T
    twice_cross = 2 * np.array(cross(axis, vectors.T))
    return np.asarray(vectors.T + w * twice_cross + cross(axis, twice_cross)).T


def project(directions: Floats, columns: Floats) -> Floats:
    """(..., 3) @ (3, n), without BLAS, whose threads would then spin on cores that the frame needs."""
    return np.asarray(np.einsum("...k,kn->...n", directions, columns))
