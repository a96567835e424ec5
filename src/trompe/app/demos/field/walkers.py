"""Walkers round the fire. A health bar is an Actor that faces the camera, and follows its parent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trompe.app.demos.timber import grid_surface
from trompe.labels.labels import Labels
from trompe.models.from_arrays import chosen_material
from trompe.models.model import Model
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

_SKIN, _LEATHER, _TROUSERS = "#e8b490", "#5c3c24", "#4c4840"
_HIP, _SHOULDER, _HEAD = 0.78, 1.3, 1.56

Point = tuple[float, float, float]

_BAR_HEIGHT, _BAR_SIZE, _BAR_RIM = 2.08, (0.74, 0.075), 0.016
# Metres walked in two steps.
_STRIDE = 1.25


class Figure:
    """It faces +Z. Move it by its `feet`."""

    def __init__(self, scene: Scene, tunic: str, hat_color: str) -> None:
        self.feet = Actor(None)
        self._body = scene.add(Actor(_body(tunic, hat_color), parent=self.feet))
        leg, arm = _leg(), _arm(tunic)
        self._legs = [scene.add(Actor(leg, (x, _HIP, 0), parent=self._body)) for x in (-0.1, 0.1)]
        self._arms = [scene.add(Actor(arm, (x, _SHOULDER, 0), parent=self._body)) for x in (-0.21, 0.21)]

    def stride(self, strides: float) -> None:
        swing = 24 * math.sin(2 * math.pi * strides)
        self._body.position = 0, _HIP * (math.cos(math.radians(swing)) - 1), 0
        for side, leg, arm in zip((-1, 1), self._legs, self._arms, strict=True):
            leg.rotation, arm.rotation = (side * swing, 0, 0), (-side * swing, 0, side * 10)


def rounded_bar(width: float, height: float, color: str) -> Model:
    """Flat and unlit, about the origin, facing +Z."""
    angles = np.concatenate([np.linspace(-0.5, 0.5, 7), np.linspace(0.5, 1.5, 7)]) * np.pi
    ends = np.repeat([1, -1], 7) * (width - height) / 2
    outline = np.column_stack([ends + height / 2 * np.cos(angles), height / 2 * np.sin(angles), 0 * angles])
    fan = [(0, corner, corner + 1) for corner in range(1, len(outline) - 1)]
    return Model.from_arrays(outline, fan, color=color, unlit=True)


def _body(tunic: str, hat_color: str) -> Model:
    skirt = [
        (0, 0.6),
        (0.27, 0.56),
        (0.27, 0.58),
        (0.23, 0.8),
        (0.19, 0.97),
        (0.205, 1.2),
        (0.15, 1.38),
        (0, 1.42),
    ]
    cape = [(0, 1.2), (0.29, 1.17), (0.29, 1.2), (0.25, 1.33), (0.13, 1.43), (0, 1.45)]
    hat = [(0, 1.65), (0.31, 1.62), (0.31, 1.635), (0.16, 1.69), (0.13, 1.76), (0.06, 1.88), (0, 1.95)]
    return Model.merged(
        [
            _turned(skirt, tunic),
            _turned(cape, hat_color),
            _turned(hat, hat_color),
            _turned([(0.19, 0.92), (0.212, 0.93), (0.206, 0.99), (0.18, 1.0)], _LEATHER),
            _egg((0, _HEAD, 0.01), (0.15, 0.155, 0.15), _SKIN),
            _egg((0, _HEAD + 0.01, -0.035), (0.158, 0.15, 0.15), _LEATHER),
            _egg((0, _HEAD - 0.02, 0.16), (0.025, 0.025, 0.03), _SKIN),
            *(_egg((x, _HEAD + 0.015, 0.146), (0.017, 0.022, 0.012), "#201410") for x in (-0.055, 0.055)),
            _egg((0, 1.08, -0.27), (0.17, 0.21, 0.13), "#8c6438"),
        ]
    )


def _leg() -> Model:
    return Model.merged(
        [
            _turned([(0.06, -0.52), (0.075, -0.3), (0.09, 0)], _TROUSERS),
            _turned([(0.06, -0.75), (0.062, -0.62), (0.078, -0.48), (0.05, -0.47)], _LEATHER),
            _egg((0, -0.725, 0.045), (0.068, 0.055, 0.125), _LEATHER),
        ]
    )


def _arm(color: str) -> Model:
    sleeve = _turned([(0, -0.44), (0.066, -0.45), (0.06, -0.25), (0.062, -0.04), (0, 0.02)], color)
    return Model.merged([sleeve, _egg((0, -0.49, 0), (0.048, 0.06, 0.05), _SKIN)])


def _egg(centre: Point, radii: Point, color: str) -> Model:
    angles = np.linspace(0, np.pi, 9)
    matrix = np.diag([*radii, 1])
    matrix[:3, 3] = centre
    return _turned(np.column_stack([np.sin(angles), -np.cos(angles)]).tolist(), color).transformed(matrix)


def _turned(profile: Sequence[Sequence[float]], color: str) -> Model:
    """profile: (radius, height) from the bottom up."""
    radii, heights = np.maximum(profile, (1e-3, -np.inf)).T[..., None]
    around = np.linspace(-np.pi, np.pi, 19)
    points = np.stack(np.broadcast_arrays(radii * np.sin(around), heights, radii * np.cos(around)), axis=-1)
    return grid_surface(points, chosen_material(None, {"color": color, "roughness": 0.9}))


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
                # Its anchor is in the health bar, whose fill would hide it.
                depth_bias=0.05,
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
