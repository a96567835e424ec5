"""Whether two six-sided solids meet, with no separating axes: one must hold part of an edge of the other."""

from itertools import product

import numpy as np

SIGNS = np.array(list(product((-1.0, 1.0), repeat=3)))
EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
FACES = [np.flatnonzero(SIGNS[:, axis] == side) for axis in range(3) for side in (-1, 1)]


def unit_corners(start):
    """Of the unit box if `start` is 0, or else of the unit frustum."""
    z = np.where(SIGNS[:, 2] > 0, 1, start)
    return np.column_stack([SIGNS[:, :2] * (z[:, None] if start else 1), z])


def meet(first, second):
    """Each is 8 corners in the order of SIGNS."""
    return _holds_an_edge(first, second) or _holds_an_edge(second, first)


def _holds_an_edge(solid, other):
    starts, ends = other[np.transpose(EDGES)]
    enter, leave = np.zeros(12), np.ones(12)
    for face in FACES:
        a, b, c, _ = solid[face]
        normal = np.cross(b - a, c - a)
        normal *= np.sign(normal @ (a - solid.mean(axis=0)))
        outside, change = (starts - a) @ normal, (ends - starts) @ normal
        crossing = -outside / np.where(change == 0, 1, change)
        enter = np.where(change < 0, np.maximum(enter, crossing), enter)
        leave = np.where(change > 0, np.minimum(leave, crossing), leave)
        leave[(change == 0) & (outside > 0)] = -1
    return bool((enter <= leave).any())
