"""Drawing many small collections as a few larger ones, since each costs a fixed time in every frame."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from trompe.geometry.arrays import Ints, starts_of
from trompe.render.targets import HitIds
from trompe.scene.items import Collection

C = TypeVar("C", bound=Collection)

# An edit to one member has its whole group joined again, so groups stay this small.
MAX_MEMBERS, MAX_ROWS = 256, 4096
# A collection is small up to this many rows. Fewer alike than this are left as they are.
SMALL_ROWS, LEAST_ALIKE = 256, 8


@dataclass(eq=False)
class Group(Generic[C]):
    """whole: a collection with every member's items, or the only member itself.

    first_ids: what is added to each member's item ids in `whole`.
    """

    whole: C
    members: list[C]
    first_ids: Ints

    @classmethod
    def of(cls, members: list[C]) -> "Group[C]":
        first_ids = starts_of(np.array([each.items.next_id for each in members]))
        if len(members) == 1:
            return cls(members[0], members, first_ids)
        whole = object.__new__(type(members[0]))
        items = members[0].items.joined([each.items for each in members], first_ids)
        vars(whole).update(vars(members[0]), items=items)
        return cls(whole, members, first_ids)

    def claim_hits(self, hit_ids: HitIds, object_ids: dict[C, int]) -> int:
        """Returns the first hit id, to which the ids of `whole` are added."""
        owners = np.array([object_ids[each] for each in self.members])[:, None]
        return min(
            hit_ids.claim(id, each.items.next_id) for id, each in zip(owners, self.members, strict=True)
        )


class Joiner(Generic[C]):
    """Keeps the groups of one painter between frames."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, Group[C]] = {}

    def groups(self, collections: Iterable[C], settings: Callable[[C], Hashable | None]) -> list[Group[C]]:
        """In the order of their first members. A group is the same object until any of it changes.

        settings: equal for collections that can be drawn as one, or None for one that cannot.
        """
        keys = {each: settings(each) if each.items.rows_used <= SMALL_ROWS else None for each in collections}
        alike = Counter(keys.values())
        lists: list[list[C]] = []
        filling: dict[Hashable, tuple[list[C], int]] = {}
        for each, key in keys.items():
            members, rows = filling.get(key, ([], 0))
            is_joinable = key is not None and alike[key] >= LEAST_ALIKE
            if not (is_joinable and 0 < len(members) < MAX_MEMBERS and rows < MAX_ROWS):
                members, rows = [], 0
                lists.append(members)
            members.append(each)
            filling[key] = members, rows + each.items.rows_used

        kept, self._groups = self._groups, {}
        for members in lists:
            state: Hashable = members[0]
            if len(members) > 1:
                state = keys[members[0]], *((each, each.items.revision) for each in members)
            self._groups[state] = kept.get(state) or Group.of(members)
        return list(self._groups.values())
