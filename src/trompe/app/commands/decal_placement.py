"""Where each decal of `trompe decal` goes.

`read_decal_specs` parses the options, which say from which side and how far along. `DecalPlacer` then casts
rays at the model, to find the box or the projector that gives this.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trompe.arguments import number, positive
from trompe.decals.options import OPTIONS
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compass_direction, look_along, normalize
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
# The surface under a picture is probed with a square grid of rays, this many on a side.
PROBE_RAYS = 49
# The box's margin before the nearest hit and behind the farthest, as a share of the picture's width.
DEPTH_MARGIN = 0.1
FADE_ENDS = OPTIONS["fade_ends"].default
# A position is beside a surface within this share of the model's diagonal.
NEARBY = 0.05

MOVE_IT = "choose another --from, --at or --position"

# Pairs of options that say the same thing in two ways.
ALTERNATIVES = (("--at", "--position"), ("--from", "--direction"))
PLAIN_NUMBERS = ("--opacity", "--roughness", "--metalness", "--emission")


class Length(NamedTuple):
    """Metres, or a share of the model's extent."""

    value: float
    is_share: bool

    def within(self, extent: float) -> float:
        return self.value * extent if self.is_share else self.value


@dataclass(frozen=True)
class Placement:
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
    """The view direction from these angles, in degrees. Azimuth 0 is the front."""
    # An azimuth starts from +Z, and a bearing from -Z.
    return -np.round(compass_direction(azimuth, elevation) * (1, 1, -1), 15)


class DecalPlacer:
    """Converts placements on one model to the options of `Decals.add`."""

    def __init__(self, model: Model) -> None:
        self._model, self._scene = model, Scene()
        self._scene.add(Actor(model))
        self._diagonal = float(np.linalg.norm(np.ptp(model.bounds, axis=0)))

    def options(self, placement: Placement, aspect: float) -> dict[str, Any]:
        """aspect: the image's width over its height."""
        direction = self._direction(placement)
        axes = look_along(-direction)
        seen = np.concatenate([mesh.positions @ axes.T for mesh in self._model.meshes])
        low, high = seen.min(axis=0), seen.max(axis=0)
        width, height = _size(placement, high - low, aspect)
        options = {"directions": direction, "up": axes[1], "roll": placement.roll}

        depths: Floats = np.zeros(1)
        if placement.position is not None and (placement.fov or placement.depth):
            centre = placement.position
        elif placement.position is not None:
            centre, depths = self._probe(
                placement, placement.position - direction * width / 2, axes, width, height
            )
        else:
            start = (
                low + (high - low) * (placement.at[0], 1 - placement.at[1], 1)
            ) @ axes - direction * width
            centre, depths = self._probe(placement, start, axes, width, height)

        if placement.fov:
            back = (
                0
                if placement.position is not None
                else height / 2 / math.tan(math.radians(placement.fov) / 2)
            )
            eye = centre - direction * back
            far = placement.depth or max(eye @ axes[2] - low[2], width) / (1 - 2 * FADE_ENDS)
            return options | {
                "positions": eye,
                "fov": placement.fov,
                "aspect": width / height,
                "near": far / 1000,
                "far": far,
            }
        if placement.depth:
            return options | {"positions": centre, "size": (width, height, placement.depth)}
        depth = (np.ptp(depths) + 2 * DEPTH_MARGIN * width) / (1 - 2 * FADE_ENDS)
        return options | {
            "positions": centre + direction * (depths.min() + depths.max()) / 2,
            "size": (width, height, depth),
        }

    def _direction(self, placement: Placement) -> Floats:
        """By default, into the surface beside a position, or else from there to the model's middle."""
        if placement.direction is not None:
            return normalize(placement.direction)
        if placement.position is None:
            return direction_from(*SIDES["front"])
        directions, radius = (
            normalize(np.random.default_rng(0).normal(size=(256, 3))),
            NEARBY * self._diagonal,
        )
        hits = self._scene.raycast(
            placement.position - directions * radius, directions, max_distance=2 * radius, back_faces=False
        )
        if hits.hit.any() and not placement.fov:
            return np.asarray(-hits.normals[np.argmin(np.abs(hits.distances - radius))])
        if not (inwards := self._model.bounds.mean(axis=0) - placement.position).any():
            raise TrompeError("its position is the model's very middle; give --direction too")
        return normalize(inwards)

    def _probe(
        self, placement: Placement, start: Floats, axes: Floats, width: float, height: float
    ) -> tuple[Floats, Floats]:
        """The picture's middle on the surface, and how much deeper than that other points under it lie."""
        steps = np.linspace(-0.5, 0.5, PROBE_RAYS)
        grid = (width * steps[:, None] + 1j * height * steps).ravel()
        offsets = grid * np.exp(1j * math.radians(placement.roll))
        origins = start + np.column_stack([offsets.real, offsets.imag]) @ axes[:2]
        hits = self._scene.raycast(origins, -axes[2], back_faces=False)
        if not hits.hit.any():
            raise TrompeError(f"it misses the model; {MOVE_IT}")
        distances = hits.distances[hits.hit]
        middle = distances[np.argmin(np.abs(offsets[hits.hit]))]
        # Like a sticker, it does not leap to what is far in front or behind.
        depths = distances[np.abs(distances - middle) <= max(width, height)] - middle
        return start - axes[2] * middle, depths


def _size(placement: Placement, extents: Floats, aspect: float) -> tuple[float, float]:
    lengths = [length.within(extent) for length, extent in zip(placement.size, extents, strict=False)]
    width = lengths[0] if lengths else USUAL_SHARE * min(extents[0], extents[1] * aspect)
    height = lengths[1] if len(lengths) > 1 else width / aspect
    if not min(width, height) > 0:
        raise TrompeError(f"the model is edge on from there; {MOVE_IT}")
    return width, height


class DecalSpec(NamedTuple):
    """image: which of the images. appearance: options of `Decals.add`."""

    image: int
    placement: Placement
    appearance: dict[str, Any]


def read_decal_specs(images: list[Path], each: Mapping[str, list[str]]) -> list[DecalSpec]:
    """each: the texts of the options that are given once for all the decals, or once for each."""
    given = {"IMAGE": list(map(str, images)), **each}
    most = max(given, key=lambda name: len(given[name]))
    count = len(given[most])
    for name, texts in given.items():
        if len(texts) not in (1, count):
            raise TrompeError(
                f"{name} is given {len(texts)} times, and {most} {count} times; "
                "give it once for all the decals, or once for each"
            )
    specs = (
        {name: texts[index % len(texts)].strip() for name, texts in each.items()} for index in range(count)
    )
    chosen = ({name: text for name, text in texts.items() if text != "-"} for texts in specs)
    return [
        DecalSpec(index % len(images), _placement(texts), _appearance(texts))
        for index, texts in enumerate(chosen)
    ]


def _appearance(texts: Mapping[str, str]) -> dict[str, Any]:
    appearance: dict[str, Any] = {
        name[2:]: _numbers(name, texts[name], 1)[0] for name in PLAIN_NUMBERS if name in texts
    }
    angles = _numbers("--fade-angles", texts["--fade-angles"], 2) if "--fade-angles" in texts else None
    return appearance | {"color": texts.get("--color"), "fade_angles": angles}


def _placement(texts: Mapping[str, str]) -> Placement:
    for pair in ALTERNATIVES:
        if texts.keys() >= set(pair):
            raise TrompeError(
                f"{' and '.join(pair)} both aim one decal; give one of them, and - for the other"
            )
    if texts.keys() >= {"--position", "--fov", "--size"}:
        raise TrompeError("--position and --fov settle a projected picture's size; leave out --size")
    placement: dict[str, Any] = {}
    for name, text in texts.items():
        if name == "--from":
            placement["direction"] = _side(text)
        elif name == "--at":
            placement["at"] = _shares(text)
        elif name == "--size":
            placement["size"] = _lengths(text)
        elif name in ("--position", "--direction"):
            placement[name[2:]] = np.array(_numbers(name, text, 3))
        elif name in ("--roll", "--depth", "--fov"):
            (placement[name[2:]],) = _numbers(name, text, 1)
    if "direction" in placement and not placement["direction"].any():
        raise TrompeError("--direction must not be zero; 0,0,-1 throws the picture at the model's front")
    positive("--depth", placement.get("depth", 1))
    number("--fov", placement.get("fov", 1), 0.001, 179)
    return Placement(**placement)


def _numbers(name: str, text: str, count: int, example: str = "") -> list[float]:
    try:
        values = [float(word) for word in text.split(",")]
    except ValueError:
        values = []
    if len(values) != count or not all(map(math.isfinite, values)):
        wanted = example or ("a number" if count == 1 else f"{count} numbers with commas between")
        raise TrompeError(f"{name} must be {wanted}, not {text!r}")
    return values


def _side(text: str) -> Floats:
    example = f"{', '.join(SIDES)}, or degrees round and up such as 30,15"
    return direction_from(*SIDES.get(text.lower()) or _numbers("--from", text, 2, example))


def _shares(text: str) -> tuple[float, float]:
    if text.count("%") != 2:
        raise TrompeError(
            f"--at must be two percentages such as 30%,60%, not {text!r}; --position takes metres"
        )
    across, down = _numbers("--at", text.replace("%", ""), 2)
    return across / 100, down / 100


def _lengths(text: str) -> tuple[Length, ...]:
    words = [word.strip() for word in text.split(",")]
    example = "a width, or a width and a height, such as 0.5 or 30% or 2,1"
    values = _numbers("--size", text.replace("%", ""), min(len(words), 2), example)
    return tuple(
        Length(positive("--size", value) / (100 if "%" in word else 1), "%" in word)
        for word, value in zip(words, values, strict=True)
    )
