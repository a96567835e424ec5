"""Structs and constants declared once, for NumPy and for WGSL. Shaders get them by `#include <Name>`."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DECLARATIONS: dict[str, str] = {}

_SCALARS = {"f": np.float32, "u": np.uint32, "i": np.int32}


class Record:
    """A struct, with fields given as name="WGSL type" and padded by WGSL's rules."""

    def __init__(self, name: str, /, **fields: str) -> None:
        formats, offsets, end, widest = [], [], 0, 4
        for wgsl_type in fields.values():
            format, alignment = _layout(wgsl_type)
            formats.append(format)
            offsets.append(_round_up(end, alignment))
            end, widest = offsets[-1] + format.itemsize, max(widest, alignment)
        self.size = _round_up(end, widest)
        self.dtype = np.dtype(
            {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": self.size}
        )
        members = ", ".join(f"{field}: {wgsl_type}" for field, wgsl_type in fields.items())
        _declare(name, f"struct {name} {{ {members} }}")

    def pack(self, count: int = 1, /, **fields: Any) -> NDArray[np.void]:
        """`count` records, zero where no field is given. WGSL reads a matrix's rows here as its columns."""
        records = np.zeros(count, self.dtype)
        for field, value in fields.items():
            records[field] = value
        return records


def share_constants(name: str, /, **values: float | tuple[float, ...]) -> None:
    """Declare integers to WGSL as u32 constants, floats as f32, and tuples as vectors of f32."""
    _declare(name, "\n".join(f"const {key} = {_literal(value)};" for key, value in values.items()))


def _literal(value: float | tuple[float, ...]) -> str:
    if isinstance(value, tuple):
        return f"vec{len(value)}f{value}"
    return f"{value}{'u' if isinstance(value, int) else 'f'}"


def pack_unorm8(values: NDArray[Any]) -> NDArray[np.uint32]:
    """(..., 4) from 0 to 1 -> (...), for WGSL's unpack4x8unorm."""
    return np.ascontiguousarray(np.rint(values * 255), np.uint8).view(np.uint32)[..., 0]


def split_steps(values: ArrayLike, step: float) -> tuple[NDArray[np.int32], NDArray[np.floating[Any]]]:
    """Large numbers in a form that shaders can subtract exactly: whole steps, and what is left.

    `step` is a power of two. The steps wrap round, so a difference is right below 2**31 of them.
    A pair of floats would not do: compilers with fast maths may add each pair up before they subtract.
    """
    steps = np.rint(np.divide(values, step))
    return (steps % 2**32).astype(np.uint32).view(np.int32), np.subtract(values, steps * step)


def _declare(name: str, code: str) -> None:
    if DECLARATIONS.setdefault(name, code) != code:
        raise ValueError(f"two different things are named {name}")


def _layout(wgsl_type: str) -> tuple[np.dtype[Any], int]:
    """A WGSL type's NumPy format and its alignment."""
    if array := re.fullmatch(r"array<(\w+), (\d+)>", wgsl_type):
        element, alignment = _layout(array[1])
        assert element.itemsize % alignment == 0, f"{wgsl_type} has gaps that NumPy cannot describe"
        return np.dtype((element.base, (int(array[2]), *element.shape))), alignment
    if matrix := re.fullmatch(r"mat(\d)x4f", wgsl_type):
        return np.dtype((np.float32, (int(matrix[1]), 4))), 16
    if vector := re.fullmatch(r"vec(\d)(\w)", wgsl_type):
        return np.dtype((_SCALARS[vector[2]], (int(vector[1]),))), 8 if vector[1] == "2" else 16
    return np.dtype(_SCALARS[wgsl_type[0]]), 4


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step
