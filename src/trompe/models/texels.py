"""Finding a texture's texels on the host, as a GPU would."""

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.models.material import Texture, Wrap


def texture_uvs(texture: Texture, uvs: Floats) -> Floats:
    """A mesh's (..., 2) UVs, moved by the texture's transform."""
    transform = np.array(texture.transform, np.float64)
    return np.asarray(uvs @ transform[:, :2].T + transform[:, 2])


def texel_indices(texture: Texture, columns: Ints, rows: Ints) -> Ints:
    """Places in `texture.pixels.reshape(-1, 4)`, for columns and rows that may lie beyond its edges."""
    height, width, _ = texture.pixels.shape
    across, down = texture.wrap
    return np.asarray(_wrapped(rows, height, down) * width + _wrapped(columns, width, across))


def _wrapped(places: Ints, size: int, wrap: Wrap) -> Ints:
    if wrap == "clamp":
        return np.clip(places, 0, size - 1)
    if wrap == "mirror":
        return np.asarray(np.minimum(places % (2 * size), ~places % (2 * size)))
    return places % size
