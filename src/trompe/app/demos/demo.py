"""What a demo's `build` returns."""

from collections.abc import Callable
from dataclasses import dataclass

from trompe.models.terrain import Terrain
from trompe.scene.camera import Camera
from trompe.scene.scene import Scene


@dataclass
class Demo:
    """title: a phrase, such as "a cabin in the snow".

    animate: puts the scene in its state for a time in seconds, whatever came before.
    still_time: the moment that a single picture shows.
    ground: a terrain that the window's camera stays above.
    """

    scene: Scene
    camera: Camera
    title: str
    animate: Callable[[float], None] | None = None
    still_time: float = 0.0
    ground: Terrain | None = None
