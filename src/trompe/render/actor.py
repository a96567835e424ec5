"""One model, placed in a scene."""

from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, instance_of, require, vector
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compose
from trompe.models.model import Model
from trompe.render.actor_painter import ActorPainter
from trompe.render.rotations import as_quaternions
from trompe.render.scene import Drawable
from trompe.render.settings import Setting, optional_model, switch


def _rotation(name: str, value: Any) -> Floats:
    rotation = finite_array(name, value)
    if rotation.shape not in ((), (3,), (4,)):
        raise TrompeError(f"{name} must be a yaw, 3 angles or a quaternion, not of shape {rotation.shape}")
    rotation = np.array([0, rotation, 0]) if rotation.ndim == 0 else rotation
    as_quaternions(name, rotation)
    return vector(name, rotation, len(rotation))


def _scale(name: str, value: Any) -> Floats:
    scale = finite_array(name, value)
    require(name, scale, scale != 0, "not be zero")
    return vector(name, np.full(3, scale) if scale.ndim == 0 else scale)


class Actor(Drawable):
    """A model drawn as real geometry. Every argument can be set later.

    model: None makes a pivot, for others to have as their parent.
    rotation: degrees about X, Y and Z (applied Z, X, then Y), one number for a yaw,
        or a quaternion (x, y, z, w).
    scale: one number or three; a negative one mirrors.
    parent: an Actor that this one moves and hides with. It need not be in the scene.
    layers: a bit mask, matched against the camera's.
    """

    painter = ActorPainter

    model = Setting(optional_model)
    position = Setting(vector)
    rotation = Setting(_rotation)
    scale = Setting(_scale)
    casts_shadow = Setting(switch)

    def __init__(
        self,
        model: Model | None,
        position: ArrayLike = (0, 0, 0),
        *,
        rotation: ArrayLike = (0, 0, 0),
        scale: ArrayLike = 1.0,
        parent: "Actor | None" = None,
        visible: bool = True,
        layers: int = 1,
        casts_shadow: bool = True,
    ) -> None:
        self._children: WeakSet[Actor] = WeakSet()
        self._parent: Actor | None = None
        super().__init__(visible, layers)
        self.model, self.position, self.rotation, self.scale = model, position, rotation, scale
        self.casts_shadow = casts_shadow
        self.parent = parent

    @property
    def parent(self) -> "Actor | None":
        return self._parent

    @parent.setter
    def parent(self, parent: "Actor | None") -> None:
        if parent is not None:
            if self in instance_of("parent", parent, Actor).lineage():
                raise TrompeError("an actor cannot be its own ancestor; choose another parent")
            parent._children.add(self)
        if self._parent is not None and self._parent is not parent:
            self._parent._children.discard(self)
        self._parent = parent
        self._changed()

    def __repr__(self) -> str:
        return f"Actor({self.model and self.model.name!r}, position={self.position.tolist()})"

    def __copy__(self) -> "Actor":
        """Placed and set like this one, but in no scene and with no children."""
        settings = ("rotation", "scale", "parent", "visible", "layers", "casts_shadow")
        return Actor(self.model, self.position, **{name: getattr(self, name) for name in settings})

    def lineage(self) -> list["Actor"]:
        """This actor, its parent, and so on up."""
        lineage = [self]
        while parent := lineage[-1]._parent:
            lineage.append(parent)
        return lineage

    @property
    def world_from_model(self) -> Floats:
        """(4, 4), with its parents' transforms applied."""
        matrix: Floats = self.world_matrices([self])[0]
        return matrix

    @staticmethod
    def world_matrices(actors: list["Actor"]) -> Floats:
        """(n, 4, 4): every actor's `world_from_model`, worked out a generation at a time."""
        matrices = np.tile(np.eye(4), (len(actors), 1, 1))
        rows = np.arange(len(actors))
        while actors:
            quaternions = np.empty((len(actors), 4))
            widths = np.array([len(actor.rotation) for actor in actors])
            for width in set(widths.tolist()):
                rotations = np.array([actor.rotation for actor in actors if len(actor.rotation) == width])
                quaternions[widths == width] = as_quaternions("rotation", rotations)
            positions, scales = [actor.position for actor in actors], [actor.scale for actor in actors]
            matrices[rows] = compose(positions, quaternions, scales) @ matrices[rows]
            rows = rows[[actor._parent is not None for actor in actors]]
            actors = [actor._parent for actor in actors if actor._parent is not None]
        return matrices

    def _changed(self) -> None:
        pending = [self]
        while pending:
            actor = pending.pop()
            Drawable._changed(actor)
            if actor._children:
                pending += actor._children
