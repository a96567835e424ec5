"""Large numbers that shaders subtract without losing precision."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def split_steps(values: ArrayLike, step: float) -> tuple[NDArray[np.int32], NDArray[np.floating[Any]]]:
    """The nearest whole number of steps, and what is left. `step` is a power of two.

    The steps wrap round, so a difference is right while it is under 2**31 of them. A pair of floats would not
    do: compilers with fast maths may add each pair up before they subtract.
    """
    steps = np.rint(np.divide(values, step))
    return (steps % 2**32).astype(np.uint32).view(np.int32), np.subtract(values, steps * step)
