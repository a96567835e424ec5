"""A scene: what is drawn, and the light that it stands in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from trompe.arguments import instance_of, number, positive, whole_number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.color import linear_color
from trompe.scene.actor import Actor
from trompe.scene.actor_table import ActorTable
from trompe.scene.camera import ALL_LAYERS, layer_mask
from trompe.scene.drawable import Drawable, Search
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.raycasting import Found, RayHits, cast_rays, checked_rays, find_actors, find_others
from trompe.scene.settings import Setting, optional
from trompe.scene.wind import Wind

T = TypeVar("T")
D = TypeVar("D", bound=Drawable)

DEFAULT_SUN, DEFAULT_SKY = Sun(), Sky()


def _optional(kind: type[T]) -> Setting[T | None]:
    return optional(lambda name, value: instance_of(name, value, kind))


class Scene:
    """Drawables under one sun and one sky. Every argument can be set later; None switches a light off.

    background: None is transparent; or a colour, a `Gradient`, or the colours of one from the top down.
    exposure: multiplies the light that lit surfaces give off; 2 is one stop brighter. The background, the
        fog and unlit things keep their colours.
    wind: bends trees and grass, and carries snow and rain. None is still air.
    """

    sun = _optional(Sun)
    sky = _optional(Sky)
    fog = _optional(Fog)
    wind = _optional(Wind)
    exposure = Setting(positive)

    def __init__(
        self,
        *,
        sun: Sun | None = DEFAULT_SUN,
        sky: Sky | None = DEFAULT_SKY,
        fog: Fog | None = None,
        background: ArrayLike | Gradient | None = None,
        exposure: float = 1.0,
        wind: Wind | None = None,
    ) -> None:
        self.sun, self.sky, self.fog, self.background = sun, sky, fog, background
        self.exposure, self.wind = exposure, wind
        self._ids: dict[Drawable, int] = {}
        self._drawables: dict[int, Drawable] = {}
        self._next_id = 0
        # Counts additions and removals.
        self.revision = 0
        self.actors = ActorTable()
        # Every drawable with its id, under the name of the class that draws it.
        self.by_painter: dict[str, dict[Drawable, int]] = {}

    @property
    def background(self) -> ArrayLike | Gradient | None:
        return self._background

    @background.setter
    def background(self, value: Any) -> None:
        is_list_of_colors = isinstance(value, tuple | list) and len(value) in (2, 3)
        if is_list_of_colors and all(hasattr(color, "__len__") for color in value):
            value = Gradient(*value)
        is_plain = value is not None and not isinstance(value, Gradient)
        self.plain_background: Floats | None = linear_color("background", value) if is_plain else None
        self._background: ArrayLike | Gradient | None = value

    def add(self, drawable: D) -> D:
        """Add an Actor, a Scatter or any other drawable, and return it."""
        if not isinstance(drawable, Drawable):
            raise TrompeError(
                f"a scene cannot hold a {type(drawable).__name__}; "
                "wrap a model in an Actor, and an impostor in a Scatter"
            )
        if drawable not in self._ids:
            self._ids[drawable], self._drawables[self._next_id] = self._next_id, drawable
            self.by_painter.setdefault(drawable.painter, {})[drawable] = self._next_id
            if isinstance(drawable, Actor):
                self.actors.add(drawable, self._next_id)
            drawable.joined(self)
            self._next_id += 1
            self.revision += 1
        return drawable

    def remove(self, drawable: Drawable) -> None:
        del self._drawables[self.id_of(drawable)], self._ids[drawable]
        del self.by_painter[drawable.painter][drawable]
        if not self.by_painter[drawable.painter]:
            del self.by_painter[drawable.painter]
        if isinstance(drawable, Actor):
            self.actors.remove(drawable)
        drawable.left(self)
        self.revision += 1

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        max_distance: ArrayLike | None = None,
        layers: int = ALL_LAYERS,
        back_faces: bool = True,
        time: float = 0.0,
    ) -> RayHits:
        """The first thing that each ray meets, among actors and the `near` models of scatters.

        Rays pass through what is hidden, and through the holes of cut-outs.

        origins, directions: (n, 3), or one for all rays. Directions may have any length but zero.
        max_distance: metres, one for all rays or one each.
        layers: a bit mask; rays meet only what shares a bit with it.
        back_faces: False passes through the backs of one-sided materials, as the eye does.
        time: that of a crowd's poses. Rays meet trees as they stand in still air.
        """
        find = partial(self.find_solids, layers=layer_mask("layers", layers), time=number("time", time))
        return cast_rays(checked_rays(origins, directions, max_distance), find, bool(back_faces))

    def find_solids(self, search: Search, layers: int, time: float = 0.0) -> Iterator[Found]:
        """What `search` finds among all the models that are shown on `layers`."""
        yield from find_actors(self.actors.refreshed(), search, layers)
        yield from find_others(self.others(), search, layers, time)

    @property
    def is_animated(self) -> bool:
        """Whether its picture depends on the time."""
        has_gusts = self.wind and self.wind.speed and self.wind.gustiness
        return any(
            each.visible and (each.is_animated or (has_gusts and each.sways)) for each in self.others()
        )

    def others(self) -> dict[Drawable, int]:
        """The drawables that are not actors, with their ids."""
        kinds = (each for each in self.by_painter.values() if next(iter(each)) not in self.actors)
        return {drawable: id for kind in kinds for drawable, id in kind.items()}

    def shared_receivers(self) -> dict[int, int]:
        """To decals, all scatters with the same layers are one receiver. This is its id, by layers."""
        others = reversed(self.others().items())
        return {each.layers: id for each, id in others if each.takes_decals and each.visible}

    def id_of(self, drawable: Drawable) -> int:
        """Its number in `Frame.ids`: 0 for the first thing added, and never used again once removed."""
        if drawable not in self._ids:
            raise TrompeError(f"this {type(drawable).__name__} is not in the scene")
        return self._ids[drawable]

    def __getstate__(self) -> tuple[dict[str, Any], dict[int, Drawable], int]:
        """A copy keeps the ids, and makes its own tables."""
        names = "sun", "sky", "fog", "background", "exposure", "wind"
        settings = {name: getattr(self, name) for name in names}
        return settings, self._drawables, self._next_id

    def __setstate__(self, state: tuple[dict[str, Any], dict[int, Drawable], int]) -> None:
        settings, drawables, next_id = state
        Scene.__init__(self, **settings)
        for id, drawable in drawables.items():
            self._next_id = id
            self.add(drawable)
        self._next_id = next_id

    def __getitem__(self, id: int) -> Drawable:
        if whole_number("id", id, -1) not in self._drawables:
            raise TrompeError(f"the scene has no object with the id {id}")
        return self._drawables[id]

    def __iter__(self) -> Iterator[Drawable]:
        return iter(self._ids)

    def __repr__(self) -> str:
        return f"Scene({len(self):,} objects)"

    def __len__(self) -> int:
        return len(self._ids)
