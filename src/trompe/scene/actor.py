"""One model, placed in a scene."""

from collections import defaultdict
from typing import Any
from weakref import WeakSet, ref

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, instance_of, one_of, require, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compose
from trompe.models.model import Model
from trompe.scene.changes import Changes
from trompe.scene.drawable import Drawable
from trompe.scene.facing import FACINGS, turned
from trompe.scene.rotations import as_quaternions
from trompe.scene.scene import Scene
from trompe.scene.settings import Setting, optional, optional_model, switch
from trompe.scene.view import View


def _rotation(name: str, value: Any) -> Floats:
    rotation = finite_array(name, value)
    if rotation.shape not in ((), (3,), (4,)):
        raise TrompeError(f"{name} must be a yaw, 3 angles or a quaternion, not of shape {rotation.shape}")
    if rotation.size == 4:
        as_quaternions(name, rotation)
        return vector(name, rotation, 4)
    return vector(name, (0, float(rotation), 0) if rotation.ndim == 0 else rotation)


def _scale(name: str, value: Any) -> Floats:
    scale = finite_array(name, value)
    require(name, scale, scale != 0, "not be zero")
    return vector(name, scale.repeat(3) if scale.ndim == 0 else scale)


# Checking is most of the cost of making an actor, and these need none.
_UNTURNED, _UNSCALED = _rotation("rotation", 0), _scale("scale", 1)


class Actor(Drawable):
    """A model drawn as real geometry. Every argument can be set later.

    model: None makes a pivot, for others to have as their parent.
    rotation: degrees about X, Y and Z (applied Z, X, then Y), one number for a yaw,
        or a quaternion (x, y, z, w).
    scale: one number or three; a negative one mirrors.
    parent: an Actor that this one moves and hides with. It need not be in the scene.
    facing: turns its +Z to the camera, in the place of its rotation: "eye" to the camera's position, "view"
        square to the picture, "upright" only about its own Y. Its children turn with it.
    layers: a bit mask, matched against the camera's.
    """

    painter = "trompe.render.meshes.painter:ActorPainter"

    # Most actors have no children and one watcher, so they are spared the making of two sets.
    watchers: tuple[ref[Changes], ...] = ()
    _children: "WeakSet[Actor] | None" = None
    _parent: "Actor | None" = None
    # The camera that it last faced.
    _faced: View | None = None

    model = Setting(optional_model)
    position = Setting(vector)
    rotation = Setting(lambda name, value: _UNTURNED if value is _UNTURNED else _rotation(name, value))
    scale = Setting(lambda name, value: _UNSCALED if value is _UNSCALED else _scale(name, value))
    casts_shadow = Setting(switch)
    facing = optional(lambda name, value: one_of(name, value, FACINGS))

    def __init__(
        self,
        model: Model | None,
        position: ArrayLike = (0, 0, 0),
        *,
        rotation: ArrayLike = _UNTURNED,
        scale: ArrayLike = _UNSCALED,
        parent: "Actor | None" = None,
        facing: str | None = None,
        visible: bool = True,
        layers: int = 1,
        casts_shadow: bool = True,
    ) -> None:
        super().__init__(visible, layers)
        self.model, self.position, self.rotation, self.scale = model, position, rotation, scale
        self.casts_shadow, self.facing = casts_shadow, facing
        self.parent = parent

    @property
    def parent(self) -> "Actor | None":
        return self._parent

    @parent.setter
    def parent(self, parent: "Actor | None") -> None:
        if parent is not None:
            if self in instance_of("parent", parent, Actor).lineage():
                raise TrompeError("an actor cannot be its own ancestor; choose another parent")
            parent._children = parent._children or WeakSet()
            parent._children.add(self)
        if self._parent and self._parent._children and self._parent is not parent:
            self._parent._children.discard(self)
        self._parent = parent
        self._changed()

    def __repr__(self) -> str:
        return f"Actor({self.model and self.model.name!r}, position={self.position.tolist()})"

    def __getstate__(self) -> dict[str, Any]:
        """A copy is placed and set like this one, but is in no scene and has no children."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("watchers", "_children", "_faced")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, "parent" if name == "_parent" else name, value)

    def lineage(self) -> list["Actor"]:
        """This actor, its parent, and so on up."""
        lineage = [self]
        while parent := lineage[-1]._parent:
            lineage.append(parent)
        return lineage

    @property
    def turns(self) -> bool:
        """Whether it or an ancestor faces the camera."""
        return any(each.facing for each in self.lineage()) if self._parent else bool(self.facing)

    @property
    def is_shown(self) -> bool:
        """Whether it and all its ancestors are visible."""
        return all(each.visible for each in self.lineage()) if self._parent else self.visible

    @property
    def world_from_model(self) -> Floats:
        """(4, 4), with its parents' transforms applied. One that faces the camera is as it was last drawn."""
        matrix: Floats = self.world_matrices([self])[0]
        return matrix

    @staticmethod
    def world_matrices(actors: list["Actor"], view: View | None = None) -> Floats:
        """(n, 4, 4): every actor's `world_from_model`, worked out a generation at a time.

        view: the camera that those with a `facing` turn to. By default each faces the last that it was given.
        """
        generations = [actors]
        while parents := list({each._parent: None for each in generations[-1] if each._parent is not None}):
            generations.append(parents)
        matrices, places = np.eye(4)[None], dict[Actor | None, int]()
        for generation in reversed(generations):
            above = matrices[[places.get(actor._parent, -1) for actor in generation]]
            matrices = np.concatenate([above @ _local_matrices(generation), np.eye(4)[None]])
            by_view: dict[View, dict[int, str]] = defaultdict(dict)
            for place, actor in enumerate(generation):
                if actor.facing and (faced := view or actor._faced):
                    actor._faced, by_view[faced][place] = faced, actor.facing
            for faced, facings in by_view.items():
                matrices[list(facings)] = turned(matrices[list(facings)], list(facings.values()), faced)
            places = {actor: place for place, actor in enumerate(generation)}
        return matrices[:-1]

    def joined(self, scene: Scene, id: int) -> None:
        scene.actors.add(self, id)

    def left(self, scene: Scene) -> None:
        scene.actors.remove(self)

    def _changed(self) -> None:
        pending = [self] if self.watchers or self._children else None
        while pending:
            actor = pending.pop()
            for watcher in actor.watchers:
                if changes := watcher():
                    changes.actors.add(actor)
            if actor._children:
                pending += actor._children


def _local_matrices(actors: list[Actor]) -> Floats:
    quaternions = np.empty((len(actors), 4))
    widths = np.array([len(actor.rotation) for actor in actors])
    for width in set(widths.tolist()):
        rotations = np.array([actor.rotation for actor in actors if len(actor.rotation) == width])
        quaternions[widths == width] = as_quaternions("rotation", rotations)
    return compose([actor.position for actor in actors], quaternions, [actor.scale for actor in actors])
