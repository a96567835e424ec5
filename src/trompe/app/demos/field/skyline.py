"""What lies beyond the field: trees that are photographs of the forest demo's, and clouds."""

import numpy as np

from trompe.app.demos.field.land import REACH, patches, spread
from trompe.app.demos.field.puffs import cloud
from trompe.app.demos.painting import ramp
from trompe.app.demos.trees import broadleaf, conifer
from trompe.billboards.billboards import Billboards
from trompe.geometry.arrays import Bytes
from trompe.models.model import Model
from trompe.models.terrain import Terrain
from trompe.render.renderer import Renderer
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Sky, Sun
from trompe.scene.scene import Scene

# Each photograph covers this many metres, from the ground up.
_FRAME = 12.0
_TINTS = ("#b8d0c8", "#ffffff", "#ffe8b8")


def trees(land: Terrain, sun: Sun, sky: Sky, rng: np.random.Generator) -> Billboards:
    radii = np.sqrt(rng.uniform(62**2, (0.97 * REACH) ** 2, 9000))
    positions = spread(land, radii, rng)
    positions = positions[patches(positions, 55, rng) + radii / 350 + rng.normal(0, 0.3, len(radii)) > 1.3]
    return Billboards(
        [_photograph(model, sun, sky) for model in (broadleaf(), conifer())],
        positions,
        size=_FRAME * rng.uniform(0.6, 1.1, len(positions)),
        image_index=patches(positions, 40, rng) + rng.normal(0, 0.5, len(positions)) > 0.7,
        color=ramp(_TINTS, rng.random(len(positions))) / 255,
        pivot=(0.5, 0.03),
        facing="upright",
    )


def clouds(rng: np.random.Generator) -> Billboards:
    count = 46
    angles = 2 * np.pi * (np.arange(count) + rng.random(count)) / count
    radii, heights = rng.uniform(900, 1500, count), 110 + 330 * rng.random(count) ** 1.5
    return Billboards(
        [cloud(rng) for _ in range(4)],
        np.column_stack([radii * np.sin(angles), heights, radii * np.cos(angles)]),
        size=(40 + 0.33 * heights) * rng.uniform(0.7, 1.2, count),
        image_index=rng.integers(0, 4, count),
        opacity=np.interp(heights / radii, (0.07, 0.2), (0.5, 0.95)),
        facing="upright",
        alpha="blend",
        fog=False,
    )


def _photograph(tree: Model, sun: Sun, sky: Sky) -> Bytes:
    scene = Scene(sun=Sun(sun.direction, sun.color, 0.75 * sun.intensity), sky=sky)
    scene.add(Actor(tree))
    camera = Camera.orthographic((0, _FRAME / 2, 20), (0, _FRAME / 2, 0), height=_FRAME, far=40)
    return Renderer((256, 256)).render(scene, camera).rgba
