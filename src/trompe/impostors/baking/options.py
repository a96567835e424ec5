"""The options of a bake, and their validation."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from trompe.arguments import finite_array, number, one_of, positive, vector, whole_number
from trompe.errors import TrompeError
from trompe.impostors.cells import CELL_STEP, COMPRESSIONS, Compression
from trompe.impostors.grid import LAYOUTS, MAX_CELLS, MAX_VIEWS, Band, Layout
from trompe.spelling import quoted

T = TypeVar("T")

# Called with the work done and the work in all.
Progress = Callable[[int, int], None]


@dataclass(frozen=True, kw_only=True)
class BakeOptions:
    """The arguments of `bake`. Whatever is None is left to a default, or to the search."""

    layout: Layout | None = None
    views: int | None = None
    resolution: int | tuple[int, int] | None = None
    elevation: Band | None = None
    samples: int = 3
    budget: float | None = None
    max_error: float | None = None
    animations: tuple[str, ...] = ()
    loop: bool | Mapping[str, bool] | None = None
    poses: int | Mapping[str, int] | None = None
    compression: Compression | None = None

    @classmethod
    def checked(
        cls,
        layout: Any,
        views: Any,
        resolution: Any,
        elevation: Any,
        budget: Any,
        max_error: Any,
        samples: Any,
        animations: Any = None,
        loop: Any = None,
        poses: Any = None,
        compression: Any = None,
    ) -> "BakeOptions":
        """Refuses whatever is wrong for any model."""
        layout = None if layout is None else one_of("layout", layout, LAYOUTS)
        return cls(
            layout=layout,
            views=None if views is None else whole_number("views", views, 2, MAX_VIEWS),
            resolution=None if resolution is None else _resolution(resolution),
            elevation=None if elevation is None else _elevation(elevation, layout),
            samples=whole_number("samples", samples, 1, 8),
            budget=None if budget is None else byte_count("budget", budget),
            max_error=None if max_error is None else number("max_error", max_error, 0, 1),
            animations=() if animations is None else _animations(animations),
            loop=_for_each_clip(loop, _loop),
            poses=_for_each_clip(poses, lambda count: whole_number("poses", count, 1, MAX_CELLS)),
            compression=checked_compression(compression),
        )


def checked_compression(value: Any) -> Compression | None:
    return None if value is None else one_of("compression", value, COMPRESSIONS)


def _animations(animations: Any) -> tuple[str, ...]:
    is_several = isinstance(animations, Iterable) and not isinstance(animations, str)
    names = tuple(animations) if is_several else (animations,)
    if not all(isinstance(name, str) for name in names):
        raise TrompeError(f'animations must be names of clips, or "*" for all, not {quoted(animations)}')
    return names


def _for_each_clip(value: Any, check: Callable[[Any], T]) -> T | dict[str, T] | None:
    if isinstance(value, Mapping):
        return {str(name): check(each) for name, each in value.items()}
    return None if value is None else check(value)


def _loop(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TrompeError(f"loop must be true or false, or a table of those by clip, not {quoted(value)}")
    return bool(value)


def byte_count(name: str, value: Any) -> float:
    """A number of bytes, or text such as "4MB", "1.5 MiB" or "300k"."""
    if not isinstance(value, str):
        return positive(name, value)
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([kmg]?)(i?)b?\s*", value.lower())
    if not match:
        raise TrompeError(f"{name} must be a size such as 4MB, 1.5MiB or 300kB, not {value!r}")
    return positive(name, float(match[1]) * (1024 if match[3] else 1000) ** " kmg".index(match[2] or " "))


def _resolution(resolution: Any) -> int | tuple[int, int]:
    if finite_array("resolution", resolution).ndim == 0:
        return whole_number("resolution", resolution, CELL_STEP)
    width, height = (
        whole_number("resolution", side, CELL_STEP) for side in vector("resolution", resolution, 2)
    )
    if width % CELL_STEP or height % CELL_STEP:
        raise TrompeError(f"resolution must be multiples of {CELL_STEP}, for the mips, not {width}x{height}")
    return width, height


def _elevation(elevation: Any, layout: str | None) -> Band:
    low, high = (number("elevation", angle, -90, 90) for angle in vector("elevation", elevation, 2))
    if low >= high:
        raise TrompeError(f"elevation must be a low angle and then a higher one, not {low:g} and {high:g}")
    if layout == "ring":
        raise TrompeError("a ring is baked from the horizon only; leave out the elevation, or the layout")
    return low, high
