"""Whether boxes touch a unit box or frustum, by separating axes (Gottschalk, Lin and Manocha, 1996).

Two convex solids are apart exactly if their projections are apart on a face normal of either, or on the cross
product of an edge of each: 15 axes for two boxes, and 26 for a box and a frustum. Callers first carry the box
into the other solid's own space, which may shear it; the test holds for any parallelepiped, flat ones too.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from trompe.geometry.arrays import Bools, Floats
from trompe.geometry.transforms import cross

# An axis from nearly parallel edges is all rounding, and must not separate what touches.
TOLERANCE = 1e-9

_X, _Y, _Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
_FRUSTUM_FACES = [_Z, (1, 0, -1), (1, 0, 1), (0, 1, -1), (0, 1, 1)]
_FRUSTUM_EDGES = [_X, _Y, *product((-1, 1), (-1, 1), (1,))]


def touch_unit_box(centres: Floats, half_edges: Floats) -> Bools:
    """The box is |x|, |y| <= 1 and 0 <= z <= 1.

    centres: (n, 3). half_edges: (n, 3, 3), whose columns go from a centre to the middles of three faces.
    """
    return _touch(centres, half_edges, [_X, _Y, _Z], [_X, _Y, _Z], start=0, start_width=1)


def touch_unit_frustum(centres: Floats, half_edges: Floats, starts: Floats) -> Bools:
    """As `touch_unit_box`, for the frustums |x|, |y| <= z and starts <= z <= 1."""
    return _touch(centres, half_edges, _FRUSTUM_FACES, _FRUSTUM_EDGES, start=starts, start_width=starts)


def _touch(
    centres: Floats, half_edges: Floats, faces: list[Any], edges: list[Any], start: Any, start_width: Any
) -> Bools:
    centre = tuple(np.ascontiguousarray(centres.T))
    own_edges = [tuple(edge) for edge in np.ascontiguousarray(half_edges.T)]
    slack = TOLERANCE * (1 + sum(np.abs(value) for vector in (centre, *own_edges) for value in vector))
    apart = np.zeros(len(centres), bool)
    for axis in _axes(faces, edges, own_edges):
        width = np.abs(axis[0]) + np.abs(axis[1])
        middle = _dot(axis, centre)
        radius = sum(np.abs(_dot(axis, edge)) for edge in own_edges) + slack * (width + np.abs(axis[2]))
        at_start, start_radius = axis[2] * start, width * start_width
        apart |= middle - radius > np.maximum(at_start + start_radius, axis[2] + width)
        apart |= middle + radius < np.minimum(at_start - start_radius, axis[2] - width)
    return ~apart


def _axes(faces: list[Any], edges: list[Any], own_edges: list[Any]) -> Iterator[Any]:
    yield from faces
    for index in range(3):
        yield cross(own_edges[index - 1], own_edges[index])
    for edge, own_edge in product(edges, own_edges):
        yield cross(edge, own_edge)


def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
