"""What each billboard has of its own: the columns, and users' values checked and shaped for them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.arguments import finite_array, per_item, require
from trompe.billboards.options import HUGE
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.color import linear_colors

# As many as one dispatch has threads for.
MAX_BILLBOARDS = 4_000_000
# In place of a width: the one that keeps the picture's shape.
NATURAL_WIDTH = -1.0

COLUMNS = {
    "positions": "(3,)f8",
    "size": "(2,)f4",
    "pivot": "(2,)f4",
    "roll": "f4",
    "color": "(3,)f4",
    "opacity": "f4",
    "image_index": "u4",
    "born": "f8",
    "axis": "(3,)f4",
    "velocity": "(3,)f4",
}


def checked_traits(given: Mapping[str, Any], count: int, pictures: int) -> dict[str, NDArray[Any]]:
    """Each value that is not None, with `count` rows or a single one for all."""
    checks: dict[str, Callable[[str, Any], NDArray[Any]]] = {
        "positions": lambda name, value: _positions(_bounded(name, value), count),
        "size": lambda name, value: _sizes(value, count),
        "pivot": lambda name, value: per_item(name, _bounded(name, value), count, 2),
        "roll": lambda name, value: per_item(name, finite_array(name, value), count) % 360,
        "color": lambda name, value: per_item(name, linear_colors(name, value), count, 3),
        "opacity": lambda name, value: per_item(name, _bounded(name, value, 0, 1), count),
        "image_index": lambda name, value: per_item(name, _indices(name, value, pictures), count),
        "born": lambda name, value: per_item(name, _bounded(name, value), count),
        "axis": lambda name, value: _directions(name, per_item(name, _bounded(name, value), count, 3)),
        "velocity": lambda name, value: per_item(name, _bounded(name, value), count, 3),
    }
    if unknown := [name for name in given if name not in checks]:
        raise TrompeError(f"a billboard has no {unknown[0]} of its own; give any of {', '.join(checks)}")
    return {name: checks[name](name, value) for name, value in given.items() if value is not None}


def _bounded(name: str, value: Any, low: float = -HUGE, high: float = HUGE) -> Floats:
    array = finite_array(name, value)
    if array.size and not (low <= array.min() and array.max() <= high):
        require(name, array, (array >= low) & (array <= high), f"be from {low:g} to {high:g}")
    return array


def _positions(points: Floats, count: int) -> Floats:
    return per_item("positions", points.reshape(0, 3) if points.shape == (0,) else points, count, 3)


def _sizes(value: Any, count: int) -> Floats:
    """Two numbers for two items are a width and a height in a tuple, and a height each in an array."""
    sizes = _bounded("size", value, low=0)
    if sizes.shape == (2,) and isinstance(value, tuple):
        sizes = sizes[None]
    if sizes.shape == (2,) == (count,) and isinstance(value, list):
        first, second = sizes.tolist()
        raise TrompeError(
            f"size [{first:g}, {second:g}] for two items could be a width and a height, or a height each; "
            f"write [[{first:g}, {second:g}]] for the one, or [[{first:g}], [{second:g}]] for the other"
        )
    if sizes.shape[-1:] == (2,) and sizes.shape != (count,):
        return per_item("size", sizes, count, 2)
    heights = per_item("size", sizes[:, 0] if sizes.shape[1:] == (1,) else sizes, count)
    return np.column_stack([np.full(len(heights), NATURAL_WIDTH), heights])


def _indices(name: str, value: Any, pictures: int) -> Floats:
    indices = finite_array(name, value)
    is_known = (indices % 1 == 0) & (indices >= 0) & (indices < pictures)
    require(name, indices, is_known, f"be a whole number from 0 to {pictures - 1}, the last picture")
    return indices


def _directions(name: str, vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    require(name, vectors, lengths > 0, "have a length")
    return np.asarray(vectors / lengths)
