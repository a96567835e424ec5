"""Hearing which actors have moved, so that nobody has to look at them all."""

from typing import TYPE_CHECKING
from weakref import WeakSet

if TYPE_CHECKING:
    from trompe.render.actor import Actor
    from trompe.render.view import View


class Changes:
    """Actors add themselves to `actors` whenever they or their ancestors change."""

    def __init__(self) -> None:
        self.actors: set[Actor] = set()
        self._turning: WeakSet[Actor] = WeakSet()
        self._eye: bytes | None = None

    def watch(self, actor: "Actor") -> None:
        actor.watchers.add(self)
        self.actors.add(actor)

    def forget(self, actor: "Actor") -> None:
        for holder in (self.actors, self._turning):
            holder.discard(actor)
        actor.watchers.discard(self)

    def take(self, view: "View | None") -> list["Actor"]:
        """Those that have changed since the last call, or that face a camera which has."""
        taken, self.actors = self.actors, set()
        for actor in taken:
            if actor.turns:
                self._turning.add(actor)
            elif self._turning:
                self._turning.discard(actor)
        eye = view and b"".join((view.origin.tobytes(), view.axes.tobytes(), bytes([view.perspective])))
        if eye != self._eye:
            self._eye = eye
            taken.update(self._turning)
        return list(taken)
