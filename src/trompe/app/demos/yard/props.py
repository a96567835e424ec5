"""The yard's walls, crates, cart and slide projector. The back wall's face is the plane z = 0."""

from itertools import pairwise, product

import numpy as np

from trompe.app.demos.painting import normal_map
from trompe.app.demos.timber import log, plank, stone
from trompe.app.demos.yard import pictures
from trompe.decals.decals import Decals
from trompe.geometry.arrays import Floats
from trompe.models.material import Material, Texture
from trompe.models.model import Model
from trompe.models.painting import opaque, ramp, tileable_noise
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

WALL_HEIGHT, LEFT, RIGHT, FRONT = 3.6, -14.0, 6.0, 14.0
CRATE_SIDE = 1.0
# Where each crate's foot is, and its yaw.
_CRATES = (((-4.3, 0, 0.8), 4), ((-3.2, 0, 0.95), -9), ((-3.8, 1, 0.85), 14), ((4.3, 0, 1.0), -24))
_TEXELS = 512

_LANE, _TRAVEL, _CART_SECONDS = 1.9, 2.2, 16.0
_HALF_LENGTH, _HALF_WIDTH, _WHEEL_RADIUS = 0.95, 0.42, 0.3
_GREEN, _IRON = (0.35, 0.8, 0.95), 0.3

_HEAD = np.array([-0.4, 0.95, 4.9])
_LENS = np.array([0, 0.03, -0.3])
_PAN_SECONDS, _SLIDE_SECONDS = 22.0, 9.0


def paving(rng: np.random.Generator) -> Model:
    y, x = np.indices((_TEXELS, _TEXELS))
    joints = np.clip(1.6 - np.minimum(np.minimum(x % 256, -x % 256), np.minimum(y % 256, -y % 256)), 0, 1)
    tones = (
        0.55 + 0.05 * tileable_noise(rng, _TEXELS, (4, 4)) + 0.05 * tileable_noise(rng, _TEXELS, (200, 200))
    )
    material = Material(
        base_color_texture=Texture(opaque(ramp(("#3c3a3a", "#b0aaa2"), tones - 0.4 * joints)))
    )
    return _panel(np.array([(-60, 0, 60), (60, 0, 60), (60, 0, -60), (-60, 0, -60)]), 4, material)


def walls(rng: np.random.Generator) -> Model:
    bricks, parts, up = _bricks(rng), [], np.array([0, WALL_HEIGHT, 0])
    for start, end in np.array([[(LEFT, 0, 0), (RIGHT, 0, 0)], [(RIGHT, 0, 0), (RIGHT, 0, FRONT)]]):
        parts.append(_panel(np.array([start, end, end + up, start + up]), 1.8, bricks))
        parts.append(plank(start + up, end + up, 0.24, 0.12, material=stone()))
    return Model.merged(parts, name="walls")


def crates() -> list[Actor]:
    half, parts = CRATE_SIDE / 2 - 0.04, []
    for board, height in enumerate(np.linspace(0.1, 0.9, 5) * CRATE_SIDE):
        tone = 0.86 + 0.1 * np.sin(2.4 * board)
        parts.append(plank((-half, height, 0), (half, height, 0), 2 * half, 0.19 * CRATE_SIDE, tone))
    for x, z in product((-half, half), repeat=2):
        parts.append(plank((x, 0, z), (x, CRATE_SIDE, z), 0.1, 0.1, 0.7))
        for y in (0.05, CRATE_SIDE - 0.05):
            parts.append(plank((x, y, z), (-z, y, x), 0.08, 0.09, 0.76))
    model = Model.merged(parts, name="crate")
    return [Actor(model, position, rotation=yaw) for position, yaw in _CRATES]


def _bricks(rng: np.random.Generator) -> Material:
    courses, along = 16, 6
    y, x = (np.indices((_TEXELS, _TEXELS)) + 0.5) / _TEXELS
    course, up = np.divmod(y * courses, 1)
    brick, across = np.divmod((x * along + course / 2) % along, 1)
    from_joint = (
        np.minimum(np.minimum(up, 1 - up) / courses, np.minimum(across, 1 - across) / along) * _TEXELS
    )
    grit = tileable_noise(rng, _TEXELS, (120, 120))
    face = np.clip(from_joint - 1.2 + 0.3 * grit, 0, 1.5) / 1.5
    tones = rng.normal(0.5, 0.16, (courses, along))[course.astype(int), brick.astype(int)] + 0.06 * grit
    colors = ramp(("#7c4434", "#b06c50", "#cc9a78"), tones)
    colors += (ramp(["#b8aca0"], 0) - colors) * (1 - face[..., None])
    return Material(
        base_color_texture=Texture(opaque(colors)), normal_texture=Texture(normal_map(face + 0.1 * grit))
    )


def _panel(corners: Floats, tile_size: float, material: Material) -> Model:
    """A rectangle, anticlockwise from its bottom left. Its texture repeats every `tile_size` metres."""
    width, height = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1) / tile_size
    uvs = [(0, height), (width, height), (width, 0), (0, 0)]
    return Model.from_arrays(corners, [0, 1, 2, 0, 2, 3], uvs=uvs, material=material)


class Cart:
    """It rolls to and fro, and takes its lettering with it."""

    def __init__(self, scene: Scene) -> None:
        self._body, wheel = scene.add(Actor(_body())), _wheel()
        hubs = [(x * 0.6, _WHEEL_RADIUS, z * (_HALF_WIDTH + 0.09)) for x in (-1, 1) for z in (-1, 1)]
        self._wheels = [scene.add(Actor(wheel, hub, parent=self._body)) for hub in hubs]
        name = pictures.stencil("DECAL & CO", np.random.default_rng(2))
        scene.add(Decals(name, [(0, 0.82, _HALF_WIDTH)], (0, 0, -1), size=1.7, attach_to=self._body))

    def roll(self, time: float) -> None:
        x = _TRAVEL * np.sin(2 * np.pi * time / _CART_SECONDS)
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


class SlideProjector:
    """Whatever passes in front of it gets the picture, and casts a shadow in it."""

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
