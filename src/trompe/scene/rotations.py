"""The ways that users may give a rotation."""

from typing import Any

import numpy as np

from trompe.arguments import require
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize, quaternion_from_euler


def as_quaternions(name: str, rotations: Floats) -> Floats:
    """(..., 3) degrees about X, Y and Z, or (..., 4) quaternions, as unit quaternions."""
    if rotations.shape[-1] == 3:
        return quaternion_from_euler(rotations)
    quaternions: Any = rotations.reshape(-1, 4)
    require(name, quaternions, np.any(quaternions, axis=1), "not be a zero quaternion")
    return normalize(rotations)
