"""The field's ground, which rolls up from the fire to far hills, and the trees and clouds beyond it."""

import numpy as np

from trompe.app.demos.painting import TILE_METRES, fractal_noise, meadow_material, with_alpha
from trompe.app.demos.trees import young
from trompe.billboards.billboards import Billboards
from trompe.geometry.arrays import Bytes, Floats
from trompe.models.model import Model
from trompe.models.painting import opaque, ramp, tileable_noise
from trompe.models.terrain import Terrain
from trompe.render.renderer import Renderer
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Sky, Sun
from trompe.scene.scene import Scene

HALF_SIZE = 330.0
# Walkers have trodden the grass down within this of the fire.
CAMP_RADIUS = 5.2
_SAMPLES = 132
# From under the grass to ripe on the hills. They multiply the meadow's own greens.
_TINTS = ("#d8cca8", "#ece0b0", "#fff0b0", "#ffe090")

# Each photograph covers this many metres, from the ground up.
_FRAME = 12.0
_TREE_TINTS = ("#b8d0c8", "#ffffff", "#ffe8b8")
_CLOUD_COLORS = ("#b4b4cc", "#e4d8dc", "#fff2e0", "#fffdf6")


def rolling_land(rng: np.random.Generator) -> Terrain:
    steps = np.linspace(-HALF_SIZE, HALF_SIZE, _SAMPLES)
    metres = np.hypot(steps, steps[:, None])
    swells, hills = (tileable_noise(rng, _SAMPLES, (count, count)) for count in (13, 5))
    heights = rise(metres, 14, 70) * (0.6 + 0.9 * swells) + rise(metres, 60, 300) * (15 + 5.5 * hills)
    tones = rise(metres, 5, 70) * (0.7 + 0.2 * tileable_noise(rng, _SAMPLES, (24, 24)))
    tint = opaque(ramp(_TINTS, tones))
    return Terrain(heights, 2 * HALF_SIZE, material=meadow_material(), texture_size=TILE_METRES, tint=tint)


def spread(land: Terrain, radii: Floats, rng: np.random.Generator) -> Floats:
    """(n, 3) on the ground, at these distances from the fire and in any direction."""
    angles = rng.uniform(0, 2 * np.pi, len(radii))
    x, z = radii * np.sin(angles), radii * np.cos(angles)
    return np.column_stack([x, land.height_at(x, z), z])


def patches(positions: Floats, metres: float, rng: np.random.Generator) -> Floats:
    """Smooth noise of about deviation 1 at each position, with patches about `metres` across."""
    waves = np.sin(positions[:, ::2] @ rng.normal(0, 2.2 / metres, (2, 8)) + rng.uniform(0, 2 * np.pi, 8))
    return np.asarray(waves.sum(axis=1) / 2)


def rise(values: Floats, start: float, end: float) -> Floats:
    """0 up to `start` and 1 from `end`, with level ends."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def trees(land: Terrain, sun: Sun, sky: Sky, rng: np.random.Generator) -> Billboards:
    radii = np.sqrt(rng.uniform(62**2, (0.97 * HALF_SIZE) ** 2, 9000))
    positions = spread(land, radii, rng)
    positions = positions[patches(positions, 55, rng) + radii / 350 + rng.normal(0, 0.3, len(radii)) > 1.3]
    return Billboards(
        [_photograph(model, sun, sky) for model in (young("oak"), young("spruce"))],
        positions,
        size=_FRAME * rng.uniform(0.6, 1.1, len(positions)),
        image_index=patches(positions, 40, rng) + rng.normal(0, 0.5, len(positions)) > 0.7,
        color=ramp(_TREE_TINTS, rng.random(len(positions))) / 255,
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


def cloud(rng: np.random.Generator) -> Bytes:
    """A heap with a flat base, lit from the upper left."""
    billows = fractal_noise(rng, 384, 7)[:160]
    up, across = np.linspace(1, 0, 160)[:, None], np.linspace(-1, 1, 384)
    heaps = np.column_stack(
        [np.linspace(-0.62, 0.62, 7) + rng.normal(0, 0.05, 7), rng.uniform(0.22, 0.37, 7)]
    )
    humps = [np.hypot(across - x, (up - 0.25) / (1.9 - 2.2 * abs(x))) / wide for x, wide in heaps]
    body = 1 - np.min(humps, axis=0)
    depth = np.minimum(body + 0.085 * billows, 2.2 * (up - 0.1) + 0.04 * billows)
    shading = depth - np.roll(depth, (7, 7), axis=(0, 1))
    tones = 0.25 + 1.1 * up + 1.1 * shading
    return with_alpha(ramp(_CLOUD_COLORS, tones), rise(depth, 0.02, 0.36) * rise(1 - np.abs(across), 0, 0.1))
