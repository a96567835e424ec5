"""Decals that move with an actor.

A decal's options are stored as they were when it was attached. The column `rests` is the inverse of the
actor's pose at that moment, and `moves` is the actor's present pose times that.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import normalize
from trompe.scene.actor import Actor, ActorChanges
from trompe.scene.items import Items
from trompe.scene.view import View

IDENTITY = np.eye(4)[None, :3]
# The options that move with the actor.
POSE = {"positions", "directions", "up"}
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
        """Attach those rows, where they are now, to one actor or one each. None detaches them."""
        items = self._items
        for name in POSE:
            items[name][rows] = _moved(items["moves"][rows], name, items[name][rows])
        distinct = list({actor: None for actor in actors if actor is not None})
        rests = np.concatenate(
            [_inverted(Actor.world_matrices(distinct)[:, :3]) if distinct else IDENTITY, IDENTITY]
        )
        indices = {actor: index for index, actor in enumerate(distinct)}
        values = {
            "anchors": self._watch(actors),
            "rests": rests[[indices.get(actor, -1) for actor in actors]],
            "moves": IDENTITY,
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
        """Convert new options from the world as it is now to the form that is stored for those rows."""
        if not values.keys() & POSE or not self._items["anchors"][rows].any():
            return values
        back = _inverted(self._items["moves"][rows])
        return values | {name: _moved(back, name, values[name]) for name in values.keys() & POSE}

    def in_world(self, name: str, rows: Ints | slice) -> Floats:
        """One of the options in `POSE`, as it is now."""
        self.follow()
        return _moved(self._items["moves"][rows], name, self._items[name][rows])

    def _watch(self, actors: NDArray[Any]) -> Ints:
        """Returns their anchors."""
        for actor in set(actors) - {None}:
            self._changes.watch(actor)
        return np.array([0 if actor is None else id(actor) for actor in actors], np.int64)


def _moved(matrices: Floats, name: str, values: Floats) -> Floats:
    vectors = (matrices[..., :3] @ values[..., None])[..., 0]
    return vectors + matrices[..., 3] if name == "positions" else normalize(vectors)


def _inverted(matrices: Floats) -> Floats:
    linear = np.linalg.inv(matrices[..., :3])
    return np.concatenate([linear, -linear @ matrices[..., 3:]], axis=-1)
