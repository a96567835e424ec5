"""Which way is up in a file."""

from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.mesh import Mesh

# The shortest turn that brings each axis to +Y.
Y_UP_FROM: dict[str, Floats] = {
    "x": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "y": np.eye(3),
    "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-x": np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
    "-y": np.diag([1.0, -1, -1]),
    "-z": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
}


class Reading(NamedTuple):
    """What a reader gives: tidied meshes, already turned so that the axis that the file calls `up` is +Y."""

    meshes: list[Mesh]
    up: str = "y"
    undrawn: Floats = np.zeros((0, 3))
