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
    except (TypeError, ValueError) as error:
        raise TrompeError(f"{name} must be numbers in a regular array: {error}") from error
    if array.ndim == 0 and not np.isfinite(array):
        raise TrompeError(f"{name} must be a finite number, not {value!r}")
    require(name, array, np.isfinite(array), "be finite")
    return array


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


def vector(name: str, value: Any, length: int = 3) -> NDArray[np.float64]:
    """A read-only copy, so that a change has to go through whatever validates it."""
    array = finite_array(name, value).copy()
    if array.shape != (length,):
        raise TrompeError(f"{name} must be {length} numbers, not an array of shape {array.shape}")
    array.flags.writeable = False
    return array


def number(name: str, value: Any, low: float = -np.inf, high: float = np.inf) -> float:
    array = finite_array(name, value)
    if array.ndim != 0:
        raise TrompeError(f"{name} must be one number, not an array of shape {array.shape}")
    if not low <= array <= high:
        limits = f"at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
        raise TrompeError(f"{name} must be {limits}, not {array:g}")
    return float(array)


def positive(name: str, value: Any) -> float:
    if (result := number(name, value)) <= 0:
        raise TrompeError(f"{name} must be more than 0, not {result:g}")
    return result


def whole_number(name: str, value: Any, low: float = 0, high: float = np.inf) -> int:
    if not (result := number(name, value, low, high)).is_integer():
        raise TrompeError(f"{name} must be a whole number, not {result:g}")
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
