"""Walkers round the fire. A health bar is an Actor that faces the camera, and follows its parent."""

import math
from typing import NamedTuple

import numpy as np

from trompe.app.demos.field.figure import Figure, rounded_bar
from trompe.labels.labels import Labels
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

_BAR_HEIGHT, _BAR_SIZE, _BAR_RIM = 2.08, (0.74, 0.075), 0.016
# Metres walked in two steps.
_STRIDE = 1.25


class _Walker(NamedTuple):
    """radius: of its circle round the fire. speed: metres a second, anticlockwise. start: in degrees."""

    name: str
    tunic: str
    hat: str
    radius: float
    speed: float
    start: float
    health: float


_WALKERS = (
    _Walker("Rowan", "#b8402c", "#e8d8b0", 3.1, 0.8, -112, 0.9),
    _Walker("Wren", "#3468b0", "#e8b040", 4.4, -0.9, 92, 0.5),
    _Walker("Bramble", "#7a4a9c", "#4c8c7c", 3.1, 0.8, 88, 0.2),
    _Walker("Sorrel", "#e0a030", "#8c4428", 4.4, -0.9, -42, 0.72),
    _Walker("Juniper", "#2c8c84", "#d85c3c", 4.4, -0.9, 243, 0.85),
)


class Walkers:
    def __init__(self, scene: Scene) -> None:
        self._figures = [Figure(scene, walker.tunic, walker.hat) for walker in _WALKERS]
        self._bars = [_HealthBar(scene, figure.feet) for figure in self._figures]
        names = [walker.name for walker in _WALKERS]
        self._plates = scene.add(
            Labels(
                names,
                np.zeros((len(names), 3)),
                size=0.21,
                units="m",
                pivot=(0.5, -0.2),
                bold=True,
                outline_color="#201810",
            )
        )

    def __len__(self) -> int:
        return len(_WALKERS)

    def walk(self, time: float) -> None:
        for walker, figure, bar in zip(_WALKERS, self._figures, self._bars, strict=True):
            angle = math.radians(walker.start) + walker.speed * time / walker.radius
            figure.feet.position = walker.radius * math.sin(angle), 0, walker.radius * math.cos(angle)
            figure.feet.rotation = math.degrees(angle) + math.copysign(90, walker.speed)
            figure.stride(walker.speed * time / _STRIDE + walker.health * 7)
            bar.show(walker.health + 0.1 * math.sin(0.6 * time + walker.start))
        self._plates.update(
            positions=[np.add(figure.feet.position, (0, _BAR_HEIGHT, 0)) for figure in self._figures]
        )


class _HealthBar:
    def __init__(self, scene: Scene, parent: Actor) -> None:
        width, height = _BAR_SIZE
        frame = rounded_bar(width + 2 * _BAR_RIM, height + 2 * _BAR_RIM, "#201810")
        plate = Actor(frame, (0, _BAR_HEIGHT, 0), parent=parent, facing="view", casts_shadow=False)
        self._fills = [rounded_bar(width, height, color) for color in ("#f04830", "#f8c030", "#68dc48")]
        self._fill = Actor(self._fills[0], parent=scene.add(plate), casts_shadow=False)
        scene.add(self._fill)

    def show(self, health: float) -> None:
        """health: more than 0, and up to 1."""
        self._fill.model = self._fills[min(int(3 * health), 2)]
        self._fill.scale, self._fill.position = (health, 1, 1), ((health - 1) * _BAR_SIZE[0] / 2, 0, 0.01)
