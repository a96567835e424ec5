"""Hearing which actors have moved, so that nobody has to look at them all."""

from typing import TYPE_CHECKING
from weakref import WeakSet, ref

if TYPE_CHECKING:
    from trompe.scene.actor import Actor
    from trompe.scene.view import View


class Changes:
    """Actors add themselves to `actors` whenever they or their ancestors change."""

    def __init__(self) -> None:
        self.actors: set[Actor] = set()
        self._turning: WeakSet[Actor] = WeakSet()
        self._eye: object = None

    def watch(self, actor: "Actor") -> None:
        actor.watchers = (*self._other_watchers(actor), ref(self))
        self.actors.add(actor)

    def forget(self, actor: "Actor") -> None:
        for holder in (self.actors, self._turning):
            holder.discard(actor)
        actor.watchers = self._other_watchers(actor)

    def take(self, view: "View | None") -> list["Actor"]:
        """Those that have changed since the last call, or that face a camera which has."""
        taken, self.actors = self.actors, set()
        for actor in taken:
            if actor.turns:
                self._turning.add(actor)
            elif self._turning:
                self._turning.discard(actor)
        eye = (view.origin.tobytes(), view.axes.tobytes(), view.perspective) if view else None
        if eye != self._eye:
            self._eye = eye
            taken.update(self._turning)
        return list(taken)

    def _other_watchers(self, actor: "Actor") -> tuple[ref["Changes"], ...]:
        return actor.watchers and tuple(each for each in actor.watchers if each() not in (self, None))
