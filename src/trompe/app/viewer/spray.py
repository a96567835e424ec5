"""Click-to-spray: a splash of paint, as a decal, wherever the user points."""

import numpy as np

from trompe.decals.decals import Decals
from trompe.geometry.arrays import Bytes
from trompe.render.picking import Pick
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

_TEXELS = 192
_DROPLETS = 46
# A splash's depth, as a share of its width: enough to wrap round a corner.
_DEPTH = 0.6


class SprayCan:
    """color: sRGB, from 0 to 1.

    width: in logical pixels, so that it suits a scene of any scale.
    decals: made, and added to the scene, by the first spray.
    """

    def __init__(self, scene: Scene, *, is_on: bool) -> None:
        self._scene, self.is_on = scene, is_on
        self.color, self.width = [0.95, 0.15, 0.45], 100.0
        self.decals: Decals | None = None
        self._rng = np.random.default_rng(0)

    def spray(self, pick: Pick, metres_a_pixel: float) -> None:
        if self.decals is None:
            self.decals = Decals(_splash())
        self._scene.add(self.decals).add(
            [pick.point],
            [-pick.normal],
            size=[self.width * metres_a_pixel * np.array([1, 1, _DEPTH])],
            color=[self.color],
            roll=self._rng.uniform(0, 360),
            attach_to=pick.object if isinstance(pick.object, Actor) else None,
            paints_others=True,
        )

    def undo(self) -> None:
        if self.decals:
            self.decals.remove(self.decals.ids[-1:])

    def wipe(self) -> None:
        if self.decals:
            self.decals.clear()


def _splash() -> Bytes:
    """White, so that any colour can tint it: a blot of merged drops, with smaller ones thrown further."""
    rng = np.random.default_rng(4)
    distance = np.linspace(0, 1, _DROPLETS)
    centres = (0.38 + 0.54 * distance**1.3) * np.exp(2j * np.pi * rng.random(_DROPLETS))
    radii = 0.016 + 0.11 * (1 - distance) ** 2.5 * rng.uniform(0.5, 1, _DROPLETS)
    steps = np.linspace(-1, 1, _TEXELS)
    distances = np.abs((steps + 1j * steps[:, None])[..., None] - np.append(centres, 0))
    # Fields that add up make neighbouring drops flow together.
    field = ((np.append(radii, 0.42) / (distances + 1e-6)) ** 3).sum(axis=-1)
    inside = (field - 1) / (np.hypot(*np.gradient(np.minimum(field, 3))) + 1e-6)
    pixels = np.full((_TEXELS, _TEXELS, 4), 255, np.uint8)
    pixels[..., 3] = np.rint(255 * np.clip(inside + 0.5, 0, 1))
    return pixels
