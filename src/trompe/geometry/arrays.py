"""Names for the array types used throughout. Shapes are given in docstrings."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


class Area(NamedTuple):
    """In pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int
