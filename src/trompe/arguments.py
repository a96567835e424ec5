"""Turning what users pass into arrays and numbers, or into an error that names the argument."""

from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError

T = TypeVar("T")


def finite_array(name: str, value: Any) -> NDArray[np.float64]:
    """`value` as float64, which may share its memory. The first NaN or infinity is refused by index."""
    try:
        array = np.asarray(value, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TrompeError(f"{name} must be numbers in a regular array: {error}") from error
    if array.ndim == 0 and not np.isfinite(array):
        raise TrompeError(f"{name} must be a finite number, not {value!r}")
    require(name, array, np.isfinite(array), "be finite")
    return array


def regular_array(name: str, value: Any) -> NDArray[Any]:
    """`value` in its own dtype. Rows of different lengths are refused."""
    try:
        return np.asarray(value)
    except ValueError as error:
        raise TrompeError(f"{name} must be a regular array: {error}") from error


def require(name: str, array: NDArray[Any], holds: NDArray[np.bool_], rule: str) -> None:
    """Raise for the first item of `array` (along axis 0) where `holds` is false anywhere."""
    if holds.all():
        return
    if array.ndim == 0:
        raise TrompeError(f"{name} must {rule}, not {array.tolist()}")
    item = np.unravel_index(np.argmin(holds), holds.shape)[0]
    raise TrompeError(f"{name} must {rule}; item {item} is {array[item].tolist()}")


def rows(name: str, value: Any, width: int) -> NDArray[np.float64]:
    """(n, width) finite numbers. One row alone, or an empty list, is taken too."""
    array = finite_array(name, value)
    if array.shape in ((0,), (width,)):
        return array.reshape(-1, width)
    if array.ndim != 2 or array.shape[1] != width:
        raise TrompeError(f"{name} must have shape (n, {width}), not {array.shape}")
    return array


def per_item(name: str, values: NDArray[Any], count: int, *width: int) -> NDArray[Any]:
    """`values` with a row for each of `count` items, or with a single row that serves for all."""
    if values.shape not in (width, (1, *width), (count, *width)):
        raise TrompeError(
            f"{name} has shape {values.shape}, but there are {count:,} items; "
            f"give one value for all, or shape {(count, *width)}"
        )
    return values.reshape(-1, *width)


def item_ids(ids: Any) -> NDArray[np.int64]:
    array = finite_array("ids", ids).ravel()
    if np.asarray(ids).dtype == bool:
        raise TrompeError("ids must be whole numbers, not a mask; use its .ids[mask]")
    require("ids", array, (array % 1 == 0) & (np.abs(array) < 2**53), "be whole numbers")
    return array.astype(np.int64)


class _Vector(np.ndarray[Any, np.dtype[np.float64]]):
    """A read-only array whose `+=` makes a new one, so that `actor.position += step` calls the setter."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    __iadd__, __isub__ = np.ndarray.__add__, np.ndarray.__sub__  # type: ignore[assignment]
    __imul__, __itruediv__ = np.ndarray.__mul__, np.ndarray.__truediv__  # type: ignore[assignment]


def vector(name: str, value: Any, length: int = 3) -> NDArray[np.float64]:
    """A read-only copy, so that a change has to go through whatever validates it."""
    array = finite_array(name, value).copy().view(_Vector)
    if array.shape != (length,):
        raise TrompeError(f"{name} must be {length} numbers, not an array of shape {array.shape}")
    array.flags.writeable = False
    return array


def number(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    array = finite_array(name, value)
    if array.ndim != 0:
        raise TrompeError(f"{name} must be one number, not an array of shape {array.shape}")
    if not low <= array <= high:
        limits = f"at least {low:.12g}" if high == np.inf else f"from {low:.12g} to {high:.12g}"
        raise TrompeError(f"{name} must be {limits}, not {array:.12g}")
    return float(array)


def positive(name: str, value: Any) -> float:
    if (result := number(name, value)) <= 0:
        raise TrompeError(f"{name} must be more than 0, not {result:.12g}")
    return result


def whole_number(name: str, value: Any, low: float = 0, high: float = np.inf) -> int:
    if not (result := number(name, value, low, high)).is_integer():
        raise TrompeError(f"{name} must be a whole number, not {result:.12g}")
    return int(result)


def one_of(name: str, value: Any, choices: Collection[T]) -> T:
    """The choice that `value` names, in any letter case."""
    for choice in choices:
        if str(choice) == str(value).lower():
            return choice
    raise TrompeError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def instance_of(name: str, value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TrompeError(f"{name} must be a trompe.{kind.__name__}, not {type(value).__name__}")
    return value
