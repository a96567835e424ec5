"""Decals that move with an actor.

A decal's options stay as they were given: in the world, as it stood when the decal was attached. The column
`rests` undoes the actor's pose of that moment, and `moves` is its present pose after that.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.scene.actor import Actor, ActorChanges
from trompe.scene.items import Items
from trompe.scene.view import View

STILL = np.eye(4)[None, :3]
# `anchors` holds each actor's `id`, or 0, so that its decals are found without a loop.
COLUMNS = {"anchors": "i8", "rests": "(3,4)f8", "moves": "(3,4)f8", "hidden": "?"}


class Attachments:
    def __init__(self, items: Items) -> None:
        self._items = items
        self._changes = ActorChanges()
        # A copy of a collection comes with its actors, or with copies of those.
        rows = np.flatnonzero(items["anchors"])
        items["anchors"][rows] = self._watch(items["attach_to"][rows])

    def attach(self, rows: Ints, actors: NDArray[Any]) -> None:
        """Attach those rows, where they are now, to one actor or one each. None lets them go."""
        items = self._items
        for name, value in _carried(
            items["moves"][rows], {name: items[name][rows] for name in _PLACE}
        ).items():
            items[name][rows] = value
        distinct = list({actor: None for actor in actors if actor is not None})
        rests = np.concatenate(
            [_inverted(Actor.world_matrices(distinct)[:, :3]) if distinct else STILL, STILL]
        )
        places = {actor: place for place, actor in enumerate(distinct)}
        values = {
            "anchors": self._watch(actors),
            "rests": rests[[places.get(actor, -1) for actor in actors]],
            "moves": STILL,
            "hidden": np.array([False]),
        }
        items.update(rows, values)

    def follow(self, view: View | None = None) -> None:
        """Move the decals of whichever actors have moved."""
        if not (actors := sorted(self._changes.take(view), key=id)):
            return
        items, anchors = self._items, np.array([id(actor) for actor in actors])
        rows = np.flatnonzero(np.isin(items["anchors"], anchors) & items.alive)
        which = np.searchsorted(anchors, items["anchors"][rows])
        poses = Actor.world_matrices(actors, view)[which, :3]
        moves = poses[..., :3] @ items["rests"][rows]
        moves[..., 3] += poses[..., 3]
        hidden = np.array([not actor.is_shown for actor in actors])[which]
        differs = (moves != items["moves"][rows]).any(axis=(1, 2)) | (hidden != items["hidden"][rows])
        items.update(rows[differs], {"moves": moves[differs], "hidden": hidden[differs]})

    def at_rest(self, rows: Ints | slice, values: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """New options, given in the world as it stands, as they are stored for those rows."""
        if not values.keys() & _PLACE or not self._items["anchors"][rows].any():
            return values
        return values | _carried(_inverted(self._items["moves"][rows]), values)

    def positions(self) -> Floats:
        return _carried(self._items.live("moves"), {"positions": self._items.live("positions")})["positions"]

    def _watch(self, actors: NDArray[Any]) -> Ints:
        """Returns their anchors."""
        for actor in set(actors) - {None}:
            self._changes.watch(actor)
        return np.array([0 if actor is None else id(actor) for actor in actors], np.int64)


_PLACE = {"positions", "directions", "up"}


def _carried(matrices: Floats, values: dict[str, NDArray[Any]]) -> dict[str, Floats]:
    turned = {name: (matrices[..., :3] @ values[name][..., None])[..., 0] for name in values.keys() & _PLACE}
    return {
        name: each + matrices[..., 3] if name == "positions" else normalize(each)
        for name, each in turned.items()
    }


def _inverted(matrices: Floats) -> Floats:
    linear = np.linalg.inv(matrices[..., :3])
    return np.concatenate([linear, -linear @ matrices[..., 3:]], axis=-1)
