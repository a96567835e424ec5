"""A cart that rolls to and fro, and takes its lettering with it."""

from itertools import pairwise

import numpy as np

from trompe.app.demos.timber import log, plank
from trompe.app.demos.yard import pictures
from trompe.decals.decals import Decals
from trompe.models.model import Model
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

_LANE, _REACH, _SECONDS = 1.9, 2.2, 16.0
_HALF_LENGTH, _HALF_WIDTH, _WHEEL_RADIUS = 0.95, 0.42, 0.3
_GREEN, _IRON = (0.35, 0.8, 0.95), 0.3


class Cart:
    def __init__(self, scene: Scene) -> None:
        self._body, wheel = scene.add(Actor(_body())), _wheel()
        hubs = [(x * 0.6, _WHEEL_RADIUS, z * (_HALF_WIDTH + 0.09)) for x in (-1, 1) for z in (-1, 1)]
        self._wheels = [scene.add(Actor(wheel, hub, parent=self._body)) for hub in hubs]
        name = pictures.stencil("DECAL & CO", np.random.default_rng(2))
        scene.add(Decals(name, [(0, 0.82, _HALF_WIDTH)], (0, 0, -1), size=1.7, attach_to=self._body))

    def roll(self, time: float) -> None:
        x = _REACH * np.sin(2 * np.pi * time / _SECONDS)
        self._body.position = (x, 0, _LANE)
        for wheel in self._wheels:
            wheel.rotation = (0, 0, -np.degrees(x / _WHEEL_RADIUS))


def _body() -> Model:
    x, z = _HALF_LENGTH, _HALF_WIDTH
    parts = [
        plank((-x, 0.48, 0), (x, 0.48, 0), 2 * z, 0.08),
        plank((x, 0.5, 0), (x + 0.8, 0.85, 0), 0.05, 0.05),
    ]
    for side in (-1, 1):
        for y in (0.62, 0.81, 1.0):
            parts.append(plank((-x, y, side * z), (x, y, side * z), 0.04, 0.18, _GREEN))
            parts.append(plank((side * x, y, -z), (side * x, y, z), 0.04, 0.18, _GREEN))
        parts.append(
            log((side * 0.6, _WHEEL_RADIUS, -z - 0.1), (side * 0.6, _WHEEL_RADIUS, z + 0.1), 0.04, _IRON)
        )
        parts.append(plank((side * 0.6, 0.38, -z), (side * 0.6, 0.38, z), 0.1, 0.14, 0.6))
    return Model.merged(parts, name="cart")


def _wheel() -> Model:
    angles = np.linspace(0, 2 * np.pi, 17)
    rim = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * (_WHEEL_RADIUS - 0.025)
    tyre = [log(start, end, 0.028, _IRON) for start, end in pairwise(rim)]
    spokes = [log((0, 0, 0), end, 0.016) for end in rim[1::2]]
    return Model.merged([*tyre, *spokes, log((0, 0, -0.05), (0, 0, 0.05), 0.055)], name="wheel")
