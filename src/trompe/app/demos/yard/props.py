"""What stands still in the yard. The back wall's face is the plane z = 0."""

from itertools import product

import numpy as np

from trompe.app.demos.painting import normal_map, opaque, ramp, tileable_noise
from trompe.app.demos.timber import plank, stone
from trompe.geometry.arrays import Floats
from trompe.models.material import Material, Texture
from trompe.models.model import Model
from trompe.scene.actor import Actor

WALL_HEIGHT, LEFT, RIGHT, FRONT = 3.6, -14.0, 6.0, 14.0
CRATE_SIDE = 1.0
# Where each crate's foot is, and its yaw.
_CRATES = (((-4.3, 0, 0.8), 4), ((-3.2, 0, 0.95), -9), ((-3.8, 1, 0.85), 14), ((4.3, 0, 1.0), -24))
_TEXELS = 512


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
