"""Where a decal goes, from what someone looking at the model would say: which side, and how far along."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trompe.decals.options import OPTIONS
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import look_along, normalize
from trompe.models.model import Model
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

# Degrees round from +Z towards +X, and up. Left and right are those of someone who faces the model's front.
SIDES = {
    "front": (0, 0),
    "right": (90, 0),
    "back": (180, 0),
    "left": (-90, 0),
    "top": (0, 90),
    "bottom": (0, -90),
}
# With no size given, the picture takes this share of the model's width or height, whichever is tighter.
USUAL_SHARE = 1 / 3
# The surface under a picture is felt with this many rays each way.
FEELERS = 49
# A box reaches this many of the picture's widths past the nearest and furthest surface that they find.
DEPTH_MARGIN = 0.1
FADE_ENDS = OPTIONS["fade_ends"].default
# A position is beside a surface within this share of the model's diagonal.
NEARBY = 0.05

OTHER_AIM = "choose another --from, --at or --position"


class Length(NamedTuple):
    """Metres, or a share of the model's extent."""

    value: float
    is_share: bool

    def within(self, extent: float) -> float:
        return self.value * extent if self.is_share else self.value


@dataclass(frozen=True)
class Aim:
    """direction: the way that the picture is thrown.
    at: shares of the model's width and height, from its top left.
    size: a width and maybe a height. position, depth, fov, roll: as on the command line.
    """

    direction: Floats | None = None
    at: tuple[float, float] = (0.5, 0.5)
    size: tuple[Length, ...] = ()
    position: Floats | None = None
    depth: float | None = None
    fov: float | None = None
    roll: float = 0.0


def direction_from(azimuth: float, elevation: float) -> Floats:
    """The way that someone looks who stands that many degrees round the model, and up."""
    azimuth, elevation = math.radians(azimuth), math.radians(elevation)
    level = math.cos(elevation)
    return -np.round([math.sin(azimuth) * level, math.sin(elevation), math.cos(azimuth) * level], 15)


class Sights:
    """Turns aims at one model into the options of `Decals.add`."""

    def __init__(self, model: Model) -> None:
        self._model, self._scene = model, Scene()
        self._scene.add(Actor(model))
        self._diagonal = float(np.linalg.norm(np.ptp(model.bounds, axis=0)))

    def options(self, aim: Aim, aspect: float) -> dict[str, Any]:
        """aspect: the image's width over its height."""
        direction = self._direction(aim)
        axes = look_along(-direction)
        seen = np.concatenate([mesh.positions @ axes.T for mesh in self._model.meshes])
        low, high = seen.min(axis=0), seen.max(axis=0)
        width, height = _size(aim, high - low, aspect)
        options = {"directions": direction, "up": axes[1], "roll": aim.roll}

        depths: Floats = np.zeros(1)
        if aim.position is not None and (aim.fov or aim.depth):
            centre = aim.position
        elif aim.position is not None:
            centre, depths = self._feel(aim, aim.position - direction * width / 2, axes, width, height)
        else:
            start = (low + (high - low) * (aim.at[0], 1 - aim.at[1], 1)) @ axes - direction * width
            centre, depths = self._feel(aim, start, axes, width, height)

        if aim.fov:
            back = 0 if aim.position is not None else height / 2 / math.tan(math.radians(aim.fov) / 2)
            eye = centre - direction * back
            far = aim.depth or max(eye @ axes[2] - low[2], width) / (1 - 2 * FADE_ENDS)
            return options | {
                "positions": eye,
                "fov": aim.fov,
                "aspect": width / height,
                "near": far / 1000,
                "far": far,
            }
        if aim.depth:
            return options | {"positions": centre, "size": (width, height, aim.depth)}
        depth = (np.ptp(depths) + 2 * DEPTH_MARGIN * width) / (1 - 2 * FADE_ENDS)
        return options | {
            "positions": centre + direction * (depths.min() + depths.max()) / 2,
            "size": (width, height, depth),
        }

    def _direction(self, aim: Aim) -> Floats:
        """By default, into the surface beside a position, or else from there to the model's middle."""
        if aim.direction is not None:
            return normalize(aim.direction)
        if aim.position is None:
            return direction_from(*SIDES["front"])
        ways, reach = normalize(np.random.default_rng(0).normal(size=(256, 3))), NEARBY * self._diagonal
        hits = self._scene.raycast(
            aim.position - ways * reach, ways, max_distance=2 * reach, back_faces=False
        )
        if hits.hit.any() and not aim.fov:
            return np.asarray(-hits.normals[np.argmin(np.abs(hits.distances - reach))])
        if not (inwards := self._model.bounds.mean(axis=0) - aim.position).any():
            raise TrompeError("its position is the model's very middle; give --direction too")
        return normalize(inwards)

    def _feel(
        self, aim: Aim, start: Floats, axes: Floats, width: float, height: float
    ) -> tuple[Floats, Floats]:
        """The picture's middle on the surface, and how much deeper than that other points under it lie."""
        x, y = np.linspace(-0.5, 0.5, FEELERS)[np.indices((FEELERS, FEELERS)).reshape(2, -1)] * [
            [width],
            [height],
        ]
        turned = (x + 1j * y) * np.exp(1j * math.radians(aim.roll))
        origins = start + np.column_stack([turned.real, turned.imag]) @ axes[:2]
        hits = self._scene.raycast(origins, -axes[2], back_faces=False)
        if not hits.hit.any():
            raise TrompeError(f"it misses the model; {OTHER_AIM}")
        distances = hits.distances[hits.hit]
        middle = distances[np.argmin(np.abs(turned[hits.hit]))]
        # Like a sticker, it does not leap to what is far in front or behind.
        depths = distances[np.abs(distances - middle) <= max(width, height)] - middle
        return start - axes[2] * middle, depths


def _size(aim: Aim, extents: Floats, aspect: float) -> tuple[float, float]:
    lengths = [length.within(extent) for length, extent in zip(aim.size, extents, strict=False)]
    width = lengths[0] if lengths else USUAL_SHARE * min(extents[0], extents[1] * aspect)
    height = lengths[1] if len(lengths) > 1 else width / aspect
    if not min(width, height) > 0:
        raise TrompeError(f"the model is edge on from there; {OTHER_AIM}")
    return width, height
