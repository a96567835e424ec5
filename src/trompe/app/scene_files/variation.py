"""Values that differ from item to item: a list of them, or `{ from = ..., to = ... }` for random ones."""

from typing import Any
from zlib import crc32

import numpy as np

from trompe.app.scene_files.document import Parameters, Section
from trompe.app.scene_files.placement import seed_of
from trompe.arguments import finite_array, require
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.color import linear_color, to_srgb
from trompe.models.limits import MAX_COORDINATE

_ENDS = ("from", "to")


def random_for(section: Section, key: str) -> np.random.Generator:
    """Each key has its own numbers, so that adding one changes no other."""
    return np.random.default_rng([seed_of(section), crc32(key.encode())])


def varied_arguments(section: Section, parameters: Parameters, count: int) -> dict[str, Any]:
    """As `Section.arguments`, but where an array may be given, a range becomes `count` random values."""
    ranges = [
        key
        for key, value in section.values.items()
        if isinstance(value, dict) and "_SupportsArray" in str(parameters.get(key))
    ]
    fixed = {key: annotation for key, annotation in parameters.items() if key not in ranges}
    return section.arguments(fixed) | {key: _random_values(section, key, count) for key in ranges}


def _random_values(section: Section, key: str, count: int) -> Floats:
    ends = section.child(key)
    ends.allow(_ENDS)
    with section.blaming(key):
        if len(ends.values) < 2:
            raise TrompeError(f"a range of {key} needs both ends, as in {{ from = 0.8, to = 1.2 }}")
        both = finite_array(key, [_end(key, ends.plain(end)) for end in _ENDS])
        require(key, both, np.abs(both) <= MAX_COORDINATE, f"be within {MAX_COORDINATE:g}")
        if both[0].size > 4:
            raise TrompeError(f"each end of a range of {key} must be one item's value")
    values: Floats = both[0] + np.multiply.outer(random_for(section, key).random(count), both[1] - both[0])
    return values


def _end(key: str, value: Any) -> Any:
    return np.clip(to_srgb(linear_color(key, value)), 0, 1) if isinstance(value, str) else value
