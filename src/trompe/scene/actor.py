"""One model, placed in a scene."""

from __future__ import annotations

from collections import defaultdict
from typing import Any
from weakref import WeakSet, ref

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, instance_of, one_of, require, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compose, mirrors, normalize
from trompe.models.model import Model
from trompe.scene.drawable import Drawable
from trompe.scene.options import as_quaternions
from trompe.scene.settings import Setting, optional, optional_model, switch
from trompe.scene.view import View

FACINGS = ("eye", "view", "upright")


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
_NO_ROTATION, _NO_SCALE = _rotation("rotation", 0), _scale("scale", 1)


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

    # Most actors have no children and one watcher, so they do not get two sets of their own.
    watchers: tuple[ref[ActorChanges], ...] = ()
    _children: WeakSet[Actor] | None = None
    _parent: Actor | None = None
    # The camera that it last faced.
    _faced: View | None = None

    model = Setting(optional_model)
    position = Setting(vector)
    rotation = Setting(lambda name, value: _NO_ROTATION if value is _NO_ROTATION else _rotation(name, value))
    scale = Setting(lambda name, value: _NO_SCALE if value is _NO_SCALE else _scale(name, value))
    casts_shadow = Setting(switch)
    facing = optional(lambda name, value: one_of(name, value, FACINGS))

    def __init__(
        self,
        model: Model | None,
        position: ArrayLike = (0, 0, 0),
        *,
        rotation: ArrayLike = _NO_ROTATION,
        scale: ArrayLike = _NO_SCALE,
        parent: Actor | None = None,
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
    def parent(self) -> Actor | None:
        return self._parent

    @parent.setter
    def parent(self, parent: Actor | None) -> None:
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

    def lineage(self) -> list[Actor]:
        """This actor, its parent, and so on up."""
        lineage = [self]
        while parent := lineage[-1]._parent:
            lineage.append(parent)
        return lineage

    @property
    def faces_camera(self) -> bool:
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
    def world_matrices(actors: list[Actor], view: View | None = None) -> Floats:
        """(n, 4, 4): every actor's `world_from_model`, computed one level of the hierarchy at a time.

        view: the camera that those with a `facing` turn to. By default each faces the last that it was given.
        """
        levels = [actors]
        while parents := list({each._parent: None for each in levels[-1] if each._parent is not None}):
            levels.append(parents)
        matrices, indices = np.eye(4)[None], dict[Actor | None, int]()
        for level in reversed(levels):
            above = matrices[[indices.get(actor._parent, -1) for actor in level]]
            matrices = np.concatenate([above @ _local_matrices(level), np.eye(4)[None]])
            by_view: dict[View, dict[int, str]] = defaultdict(dict)
            for index, actor in enumerate(level):
                if actor.facing and (faced := view or actor._faced):
                    actor._faced, by_view[faced][index] = faced, actor.facing
            for faced, facings in by_view.items():
                matrices[list(facings)] = _facing_camera(
                    matrices[list(facings)], list(facings.values()), faced
                )
            indices = {actor: index for index, actor in enumerate(level)}
        return matrices[:-1]

    def _changed(self) -> None:
        pending = [self] if self.watchers or self._children else None
        while pending:
            actor = pending.pop()
            for watcher in actor.watchers:
                if changes := watcher():
                    changes.actors.add(actor)
            if actor._children:
                pending += actor._children


class ActorChanges:
    """Which of the watched actors have changed. They report it themselves, so nobody has to check all."""

    def __init__(self) -> None:
        self.actors: set[Actor] = set()
        self._facing_camera: WeakSet[Actor] = WeakSet()
        self._camera: object = None

    def watch(self, actor: Actor) -> None:
        actor.watchers = (*self._other_watchers(actor), ref(self))
        self.actors.add(actor)

    def forget(self, actor: Actor) -> None:
        self.actors.discard(actor)
        self._facing_camera.discard(actor)
        actor.watchers = self._other_watchers(actor)

    def take(self, view: View | None) -> list[Actor]:
        """The actors that have changed since the last call, or that face a camera that has moved."""
        taken, self.actors = self.actors, set()
        for actor in taken:
            if actor.faces_camera:
                self._facing_camera.add(actor)
            elif self._facing_camera:
                self._facing_camera.discard(actor)
        camera = (view.origin.tobytes(), view.axes.tobytes(), view.perspective) if view else None
        if camera != self._camera:
            self._camera = camera
            taken.update(self._facing_camera)
        return list(taken)

    def _other_watchers(self, actor: Actor) -> tuple[ref[ActorChanges], ...]:
        return actor.watchers and tuple(each for each in actor.watchers if each() not in (self, None))


def _local_matrices(actors: list[Actor]) -> Floats:
    quaternions = np.empty((len(actors), 4))
    widths = np.array([len(actor.rotation) for actor in actors])
    for width in set(widths.tolist()):
        rotations = np.array([actor.rotation for actor in actors if len(actor.rotation) == width])
        quaternions[widths == width] = as_quaternions("rotation", rotations)
    return compose([actor.position for actor in actors], quaternions, [actor.scale for actor in actors])


def _facing_camera(matrices: Floats, facings: list[str], view: View) -> Floats:
    """(n, 4, 4) with their positions and scales kept, and their +Z towards the camera."""
    kinds = np.array(facings)[:, None]
    right, up, back = view.axes
    to_eye = view.origin + view.position - matrices[:, :3, 3] if view.perspective else back
    fronts = _unit_or(np.where(kinds == "view", back, to_eye), back)
    # One that faces the eye stands as the world does, so it does not swing when the camera only turns.
    poles = np.where(
        kinds == "upright", normalize(matrices[:, :3, 1]), np.where(kinds == "eye", (0, 1, 0), up)
    )
    sides = _unit_or(np.cross(poles, fronts), _unit_or(np.cross(np.cross(poles, right), poles), up))
    fronts = np.where(kinds == "upright", np.cross(sides, poles), fronts)

    scales = np.linalg.norm(matrices[:, :3, :3], axis=1)
    scales[mirrors(matrices), 0] *= -1
    result = matrices.copy()
    result[:, :3, :3] = np.stack([sides, np.cross(fronts, sides), fronts], axis=-1) * scales[:, None]
    return result


def _unit_or(vectors: Floats, fallback: Floats) -> Floats:
    """Unit vectors, with `fallback` in the place of any that has no direction."""
    return normalize(np.where(np.abs(vectors).max(axis=-1, keepdims=True) > 1e-9, vectors, fallback))
