"""What every object in a scene has."""

import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.models.model import Model
from trompe.scene.camera import layer_mask
from trompe.scene.settings import Setting, switch
from trompe.scene.view import View

# A query of a BVH, by rays or boxes. It returns the pairs (query, item) that it finds.
Search = Callable[[Bvh], tuple[Ints, Ints]]

NO_BOXES = np.zeros((0, 2, 3))


class Copies(NamedTuple):
    """Places where a model stands. items: (n,), their ids. world_from_model: (n, 3, 4)."""

    model: Model
    items: Ints
    world_from_model: Floats


class DepthRegions(NamedTuple):
    """Where a drawable shows in depth maps: (n, 2, 3) AABBs, each with the revision of what is in it.

    settings: a value that changes with whatever affects them all.
    """

    settings: object
    boxes: Floats
    revisions: Ints


class Drawable:
    """Something that a scene can hold."""

    # The class that draws every one of its kind, as "module:Class". Only a renderer imports it.
    painter: ClassVar[str]
    # Whether decals may land on it, though it is no actor.
    takes_decals: ClassVar[bool] = False

    visible = Setting(switch)
    layers = Setting(layer_mask)

    def __init__(self, visible: bool, layers: int) -> None:
        self.settings_revision = 0
        self.visible, self.layers = visible, layers

    @property
    def is_animated(self) -> bool:
        """Whether its picture depends on the time."""
        return False

    @property
    def sways(self) -> bool:
        """Whether the scene's wind bends it."""
        return False

    def joined(self, scene: Any) -> None:
        """Called when it is added to a `Scene`."""

    def left(self, scene: Any) -> None:
        """Called when it is removed from a `Scene`."""

    def depth_state(self, view: View, time: float) -> object:
        """A value that changes whenever its painter's `draw_depth` would draw something different."""
        return None

    def depth_regions(self, view: View, time: float) -> DepthRegions | None:
        """Asked for when `depth_state` has changed, to find out where. None is everywhere."""
        return None

    def moment_in(self, view: View, time: float) -> float | None:
        """The time at which a shadow map shows it, or None if it stands still there.

        A map is drawn again where this has changed, so a coarse one's should change seldom.
        """
        return None

    def solid_state(self) -> object:
        """A value that changes whenever `solid_boxes` does."""
        return None

    def solid_boxes(self) -> Floats:
        """(n, 2, 3) AABBs round the models that it draws. One that is inside out holds nothing."""
        return NO_BOXES

    def shadowed_boxes(self, camera: View) -> Floats:
        """As `solid_boxes`, round whatever else of it shadows can fall on."""
        return NO_BOXES

    def farthest(self, view: View) -> float:
        """A view distance beyond which it draws nothing."""
        return math.inf

    def copies_near(self, search: Search, time: float) -> Iterable[Copies]:
        """The copies of its model that rays can hit. It has all that `search` finds, and perhaps more."""
        return ()

    def _changed(self) -> None:
        self.settings_revision += 1
