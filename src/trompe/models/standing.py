"""How a model stands on the ground: where its foot is, and how tall it is from there."""

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats

# Up to this share of its height, the part of a model below its origin is taken to be roots.
_DEEPEST_ROOTS = 0.2


def foot_of(bounds: Floats) -> Floats:
    """The point of a model that meets the ground: its origin, unless that is not where a trunk could be."""
    low, high = bounds
    is_over_origin = bool(((low <= 0) & (high >= 0))[::2].all())
    x, _, z = (0, 0, 0) if is_over_origin else (low + high) / 2
    return np.array([x, 0 if 0 <= -low[1] <= _DEEPEST_ROOTS * (high[1] - low[1]) else low[1], z])


def height_of(bounds: Floats) -> float:
    """From the foot to the top, so roots do not count."""
    return float(bounds[1, 1] - foot_of(bounds)[1])


def scales_for(heights: Floats, bounds: Floats, name: str) -> Floats:
    """The factors that make a model so tall. A height that is NaN gives 1."""
    own = height_of(bounds)
    if own < 1e-9 and not np.isnan(heights).all():
        raise TrompeError(f'{name} is flat, so it can have no height; turn it, by reading it with up = "z"')
    return np.nan_to_num(heights / max(own, 1e-9), nan=1)
