"""What a viewer is asked to show."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from trompe.impostors.impostor import Impostor
from trompe.models.terrain import Terrain
from trompe.scene.camera import ALL_LAYERS, Camera
from trompe.scene.scene import Scene

Animate = Callable[[float], object]
CameraPath = Callable[[float], Camera]
OnFrame = Callable[[Camera, float], bool | None]


class Pane(NamedTuple):
    """One of the pictures that stand side by side. They share a camera, and each shows its own layers."""

    caption: str = ""
    layers: int = ALL_LAYERS


@dataclass
class Exhibit:
    """`show` describes most of these.

    start_time: in seconds.
    impostor: one whose atlas the panel shows.
    replant: makes the same exhibit with another number of trees.
    spraying: whether a click sprays from the start.
    """

    scene: Scene
    camera: Camera | None
    title: str
    _: KW_ONLY
    camera_path: CameraPath | None = None
    spin: float = 0.0
    animate: Animate | None = None
    on_frame: OnFrame | None = None
    ground: Terrain | None = None
    adaptive: bool = True
    start_time: float = 0.0
    panes: tuple[Pane, ...] = (Pane(),)
    impostor: Impostor | None = None
    replant: Callable[[int], "Exhibit"] | None = None
    spraying: bool = False
