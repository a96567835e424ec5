"""Directions and the curves that limbs follow."""

import numpy as np

from trompe.geometry.arrays import Floats

UP = np.array([0.0, 1.0, 0.0])
# Turning by this between neighbours never lines two of them up, which is why plants do it.
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def spiral_directions(count: int, lowest: float = -1.0) -> Floats:
    """(count, 3) unit vectors spread evenly from straight up down to y = `lowest`."""
    y = 1 - (1 - lowest) * (np.arange(count) + 0.5) / count
    angle, radius = GOLDEN_ANGLE * np.arange(count), np.sqrt(1 - y**2)
    return np.column_stack([radius * np.cos(angle), y, radius * np.sin(angle)])


def bend(start: Floats, control: Floats, end: Floats, points: int) -> Floats:
    """(points, 3) along the quadratic Bézier curve that leaves `start` towards `control`."""
    t = np.linspace(0, 1, points)[:, None]
    return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)


def distances_along(path: Floats) -> Floats:
    """(k,) from the first of the (k, 3) points."""
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
