"""A slide projector on a tripod. Whatever passes before it takes the picture, and leaves a shadow in it."""

import numpy as np

from trompe.app.demos.timber import log, plank
from trompe.app.demos.yard import pictures
from trompe.decals.decals import Decals
from trompe.models.material import Material
from trompe.models.model import Model
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

_HEAD = np.array([-0.4, 0.95, 4.9])
_LENS = np.array([0, 0.03, -0.3])
_PAN_SECONDS, _SLIDE_SECONDS = 22.0, 9.0


class SlideProjector:
    def __init__(self, scene: Scene) -> None:
        feet = [(0.4 * np.sin(angle), -_HEAD[1], 0.4 * np.cos(angle)) for angle in (0.3, 2.4, 4.5)]
        scene.add(Actor(Model.merged([log((0, 0, 0), foot, 0.018) for foot in feet], name="tripod"), _HEAD))
        enamel = Material(base_color=(0.3, 0.33, 0.36, 1), roughness=0.35)
        case = plank((0, 0.03, -0.16), (0, 0.03, 0.16), 0.28, 0.15, material=enamel)
        self._head = scene.add(
            Actor(Model.merged([case, log((0, 0.03, 0), _LENS * 0.95, 0.05, 0.25)]), _HEAD)
        )
        self._images = pictures.slides()
        self._slide = scene.add(
            Decals(
                self._images,
                [_HEAD + _LENS],
                (0, 0, -1),
                fov=24,
                far=20,
                paint=0.75,
                emission=0.6,
                attach_to=self._head,
            )
        )

    def pan(self, time: float) -> None:
        self._head.rotation = (8, -10 - 14 * np.sin(2 * np.pi * time / _PAN_SECONDS), 0)
        self._slide.update(image_index=time // _SLIDE_SECONDS % len(self._images))
