"""Polygons cut into triangles, concave ones too.

A polygon with at most one inward corner is a fan from that corner, which covers every quad and is done for
all at once. The rest have their ears clipped one by one.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints, starts_of
from trompe.models.limits import check_geometry_size

# Clipping takes quadratic time. The outline of a letter or a floor plan has a few hundred corners.
MAX_CONCAVE_CORNERS = 5000


def triangulate(positions: Floats, corners: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """(m, 3) indices into `corners`, wound like their polygons, and (m,) the polygon that each is from.

    corners: (c,) valid indices into (n, 3) `positions`, polygon after polygon.
    sizes: (p,) how many corners each polygon has. Those with under three are skipped.
    """
    check_geometry_size(int(np.maximum(sizes - 2, 0).sum()), 0)
    firsts = starts_of(sizes)
    triangles, owners = [np.zeros((0, 3), np.intp)], [np.zeros(0, np.intp)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        polygons = np.flatnonzero(sizes == size)
        starts = firsts[polygons, None]
        within = np.arange(3) if size == 3 else _cut(positions[corners[starts + np.arange(size)]])
        triangles.append((starts[..., None] + within).reshape(-1, 3))
        owners.append(np.repeat(polygons, size - 2))
    return np.concatenate(triangles), np.concatenate(owners)


def _cut(points: Floats) -> Ints:
    """(p, k, 3) polygons -> (p, k - 2, 3) corner numbers."""
    size = points.shape[1]
    points = points - points[:, :1]
    following = np.roll(points, -1, axis=1)
    normals = np.cross(points, following).sum(axis=1)
    edges = following - points
    convexity = np.einsum("pki,pi->pk", np.cross(np.roll(edges, 1, axis=1), edges), normals)
    inward = convexity < -1e-9 * np.abs(convexity).max(axis=1, keepdims=True)
    step = np.arange(1, size - 1)
    fan = np.column_stack([np.zeros_like(step), step, step + 1])
    triangles: Ints = (fan + inward.argmax(axis=1)[:, None, None]) % size
    for polygon in np.flatnonzero(inward.sum(axis=1) > 1):
        if size > MAX_CONCAVE_CORNERS:
            raise TrompeError(
                f"a concave face has {size:,} corners, past the limit of {MAX_CONCAVE_CORNERS:,}; "
                "export it with triangulated faces"
            )
        axis = int(np.abs(normals[polygon]).argmax())
        x, y = points[polygon, :, (axis + 1) % 3], points[polygon, :, (axis + 2) % 3]
        triangles[polygon] = _clip_ears(x + 1j * y * np.sign(normals[polygon, axis]))
    return triangles


def _clip_ears(points: NDArray[np.complex128]) -> list[tuple[int, int, int]]:
    """An anticlockwise outline as triangles. One that crosses itself runs out of ears, and ends as a fan."""
    left = list(range(len(points)))
    triangles = []
    at = misses = 0
    while len(left) > 3 and misses < len(left):
        at %= len(left)
        ear = left[at - 1], left[at], left[(at + 1) % len(left)]
        if _is_ear(points, *points[list(ear)]):
            triangles.append(ear)
            del left[at]
            misses = 0
        else:
            at, misses = at + 1, misses + 1
    return triangles + [(left[0], b, c) for b, c in pairwise(left[1:])]


def _is_ear(points: NDArray[np.complex128], a: complex, b: complex, c: complex) -> bool:
    if ((b - a).conjugate() * (c - a)).imag < 0:
        return False
    inside = (points != a) & (points != b) & (points != c)
    for start, end in ((a, b), (b, c), (c, a)):
        inside &= ((end - start).conjugate() * (points - start)).imag >= 0
    return not inside.any()
