"""Hit ids: one 32-bit number for each item of each object in a frame, and the way back."""

from collections.abc import Set

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.geometry.arrays import Ints

# `Frame.ids` is signed.
MAX_IDS = 2**31 - 1


class HitIds:
    def __init__(self) -> None:
        self._next = 1  # 0 is nothing
        self._claims: list[tuple[int, Ints, int]] = []

    def claim(self, object_ids: Ints, items_each: int) -> int:
        """Reserve consecutive ids for the items of each object, and return the first."""
        first = self._next
        self._claims.append((first, object_ids, items_each))
        self._next += len(object_ids) * items_each
        if self._next > MAX_IDS:
            raise TrompeError(
                f"the scene's collections have given out more than {MAX_IDS:,} ids; make them anew, "
                "and move items with update rather than removing and adding them"
            )
        return first

    def span_of(self, object_ids: Set[int]) -> tuple[int, int]:
        """Where the ids of some objects start and end. Those of one painter have no others among them."""
        claims = [claim for claim in self._claims if len(claim[1]) and claim[1][0] in object_ids]
        return (claims[0][0], claims[-1][0] + len(claims[-1][1]) * claims[-1][2]) if claims else (0, 0)

    def decode(self, hit_ids: Ints) -> NDArray[np.int32]:
        """(...) -> (..., 2): object and item, or -1 for both."""
        decoded = np.full((*hit_ids.shape, 2), -1, np.int32)
        for first, object_ids, items_each in self._claims:
            inside = (hit_ids >= first) & (hit_ids < first + len(object_ids) * items_each)
            which, items = np.divmod(hit_ids[inside] - first, max(items_each, 1))
            decoded[inside] = np.column_stack([object_ids[which], items])
        return decoded
