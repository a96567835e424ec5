"""What every object in a scene has."""

import math
from typing import TYPE_CHECKING, ClassVar

from trompe.scene.camera import layer_mask
from trompe.scene.settings import Setting, switch
from trompe.scene.solids import Copies, Search

if TYPE_CHECKING:
    from trompe.scene.scene import Scene
    from trompe.scene.view import View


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

    def joined(self, scene: "Scene", id: int) -> None:
        """Called when a scene takes it."""

    def left(self, scene: "Scene") -> None:
        """Called when a scene lets it go."""

    def depth_state(self, view: "View", time: float) -> object:
        """Something that compares equal for as long as its painter's `draw_depth` would draw the same."""
        return None

    def farthest(self, view: "View") -> float:
        """A view distance beyond which it draws nothing."""
        return math.inf

    def copies_near(self, search: Search) -> Copies | None:
        """Where it has a model that rays may meet: at least in all the boxes that `search` finds."""
        return None

    def _changed(self) -> None:
        self.settings_revision += 1
