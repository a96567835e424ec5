"""What users may say of each item of a collection: how it is checked, stored and read back."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trompe.arguments import finite_array, per_item, require, rows
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize, quaternion_from_euler
from trompe.models.color import linear_colors, to_srgb
from trompe.models.limits import MAX_COORDINATE

# Stands for a default that depends on something else.
UNSET = np.nan
# Far beyond any camera or clock, and small enough for a shader to multiply.
HUGE = 1e12

# Given an option's name, its value and the number of items, it returns a row for each, or one for all.
Check = Callable[[str, Any, int], NDArray[Any]]
Columns = dict[str, NDArray[Any]]


class Option(NamedTuple):
    """default: as it is stored, so a colour is linear. read: turns stored rows back into users' values."""

    dtype: str
    default: Any
    check: Check
    read: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray


class Options:
    """All those of one kind of item, such as "decal"."""

    def __init__(self, kind: str, /, **options: Option) -> None:
        self._kind, self._options = kind, options
        self.dtypes = {name: option.dtype for name, option in options.items()}
        self.defaults = {name: np.array([option.default]) for name, option in options.items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._options)

    def __getitem__(self, name: str) -> Option:
        if name not in self._options:
            raise TrompeError(f"a {self._kind} has no option {name!r}; choose from {', '.join(self)}")
        return self._options[name]

    def checked(self, given: Mapping[str, Any], count: int) -> Columns:
        """Users' values as columns for `count` items. None is the default."""
        options = {name: self[name] for name in given}
        return {
            name: self.defaults[name] if value is None else options[name].check(name, value, count)
            for name, value in given.items()
        }


def within(low: float, high: float, *width: int, whole: bool = False, meaning: str = "") -> Check:
    """A check for a number, or `width` numbers, for each item. meaning: a hint for the message."""

    def check(name: str, value: Any, count: int) -> Floats:
        values = finite_array(name, value)
        shaped = per_item(name, values.reshape(0, *width) if values.shape == (0,) else values, count, *width)
        blamed = shaped if width else values
        if values.size and not low <= values.min() <= values.max() <= high:
            rule = f"be from {low:.12g} to {high:.12g}{meaning and ', '}{meaning}"
            require(name, blamed, (blamed >= low) & (blamed <= high), rule)
        if whole:
            require(name, blamed, blamed % 1 == 0, "be whole numbers")
        return shaped

    return check


def points(name: str, value: Any, count: int) -> Floats:
    return within(-MAX_COORDINATE, MAX_COORDINATE, 3)(name, rows(name, value, 3), count)


def directions(name: str, value: Any, count: int) -> Floats:
    """Of unit length."""
    vectors = points(name, value, count)
    units = normalize(vectors)
    require(name, vectors, np.einsum("nk,nk->n", units, units) > 0.5, "not be zero")
    return units


def as_quaternions(name: str, rotations: Floats) -> Floats:
    """(..., 3) degrees about X, Y and Z, or (..., 4) quaternions, as unit quaternions."""
    if rotations.shape[-1] == 3:
        return quaternion_from_euler(rotations)
    quaternions: Any = rotations.reshape(-1, 4)
    require(name, quaternions, np.any(quaternions, axis=1), "not be a zero quaternion")
    return normalize(rotations)


def sides(name: str, value: Any, count: int, most: int) -> Floats:
    """(1 or count, from 1 to `most`): the sizes of items that are given by as many of their sides.

    Two numbers for two items could be the sides of both, or one for each. So that the reading never changes
    with the count, a tuple is always sides, and a flat array always has a number for each item. A flat list
    is whichever fits, and is refused if both do.
    """
    sizes = finite_array(name, value)
    if sizes.ndim == 1 and len(sizes) != 1:
        may_be_sides = 1 < len(sizes) <= most and isinstance(value, list | tuple)
        may_be_each = len(sizes) == count and not isinstance(value, tuple)
        if may_be_sides == may_be_each:
            raise TrompeError(
                f"{name} has {len(sizes):,} numbers for {count:,} items; give up to {most} sides for all as "
                "a tuple or as [[a, b]], or a size for each as an array or as [[a], [b]]"
            )
        sizes = sizes[None] if may_be_sides else sizes
    sizes = sizes.reshape(-1, 1) if sizes.ndim < 2 else sizes
    return per_item(name, sizes, count, min(max(sizes.shape[-1], 1), most))


def require_images(values: Columns, count: int) -> None:
    """Refuse an `image_index` that is past the last of `count` pictures."""
    if (indices := values.get("image_index")) is not None:
        require("image_index", indices, indices < count, f"be below {count}, the number of pictures")


def _colors(name: str, value: Any, count: int) -> Floats:
    is_empty = isinstance(value, list | tuple) and not value
    return per_item(name, linear_colors(name, np.zeros((0, 3)) if is_empty else value), count, 3)


def _angles(name: str, value: Any, count: int) -> Floats:
    """From -360 to 360, since float32 would round the angle of a spin that has gone on for days."""
    return per_item(name, np.fmod(finite_array(name, value), 360), count)


POSITIONS = Option("(3,)f8", (0, 0, 0), points)
COLOR = Option("(3,)f4", (1, 1, 1), _colors, lambda linear: to_srgb(linear).clip(0, 1))
OPACITY = Option("f4", 1, within(0, 1))
ROLL = Option("f4", 0, _angles)
IMAGE_INDEX = Option("u2", 0, within(0, 2**16 - 1, whole=True))
