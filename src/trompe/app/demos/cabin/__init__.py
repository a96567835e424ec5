"""The weather demo: a log cabin in a spruce forest, in snow or in rain, and dry under its porch."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from trompe.app.demos.cabin.house import PORCH, footprints, lamplight, log_cabin, mud, smoke, snow_on_roof
from trompe.app.demos.painting import TILE_METRES, meadow_material
from trompe.app.demos.timber import boulder, log
from trompe.app.demos.trees import young
from trompe.app.viewer.state import ViewerContent
from trompe.geometry.arrays import Floats
from trompe.impostors.bake import bake
from trompe.impostors.scatter import Scatter
from trompe.models.model import Model
from trompe.models.painting import opaque, ramp, tileable_noise
from trompe.models.terrain import Terrain
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.scene import Scene
from trompe.weather.precipitation import Rain, Snow

_LAND, _SAMPLES = 240.0, 101
_CLEARING = 21.0
_TREES = 1100
# Those in the clearing: x, z, scale, and how deep it is sunk. A young spruce has boughs down to the ground.
_NEAR_TREES = (
    (-7.5, -2.5, 1.1, 0.2),
    (-4, -9.5, 1.3, 0.2),
    (6.5, -9, 0.95, 0.2),
    (-8.5, 5.5, 0.42, 0.7),
    (10.5, -4.5, 0.36, 0.6),
    (16, 11, 0.9, 0.2),
    (17.5, 7, 1.0, 0.2),
)
# x, z and radius.
_BOULDERS = ((-3.2, 9.6, 0.6), (-2.3, 10.3, 0.32), (7.6, 3.4, 0.7), (8.3, 4.5, 0.35))
# They multiply the meadow's greens.
_SUMMER_TINTS, _WINTER_TINTS = ("#b09cb8", "#d0b4e0", "#f0c0e0"), ("#d890d8", "#ffa8ff")
_FENCE = ((-9.5, 7.6), (-7.1, 8.0), (-4.7, 7.7), (-2.3, 7.9))


def build(rain: bool = False) -> ViewerContent:
    rng = np.random.default_rng(5)
    ground = _ground(_SUMMER_TINTS if rain else _WINTER_TINTS, rng)
    scene = _drizzly_air() if rain else _wintry_air()
    scene.add(Actor(ground.model, casts_shadow=False))
    scene.add(Actor(log_cabin(rng)))
    scene.add(Actor(Model.merged(_yard(ground, rng), name="yard")))
    for trees in _forest(ground, rng):
        scene.add(trees)

    if rain:
        wind = np.array([1.2, 0, -0.5])
        scene.add(Rain(density=7, wind=wind, wetness=1, puddles=0.1, seed=1, distance=18))
        scene.add(mud(_trail(), ground))
    else:
        wind = np.array([0.25, 0, -0.03])
        scene.add(Snow(density=2.5, wind=wind, cover=1, distance=26))
        scene.add(Actor(snow_on_roof()))
    scene.add(footprints(_trail(), ground, in_mud=rain))
    scene.add(lamplight(ground))
    plume, animate = smoke(wind, "#b4bcc4" if rain else "#e4e4ee")
    scene.add(plume)

    camera = Camera((8.6, 2.3, 15.2), (0.2, 2.5, 1.5), fov=40, near=0.3)
    title = f"a cabin in the {'rain' if rain else 'snow'}"
    return ViewerContent(scene, camera, title, animate=animate, start_time=4.0, ground=ground)


def _wintry_air() -> Scene:
    haze = "#c4cde2"
    return Scene(
        sun=Sun((9, 6.2, 1.0), "#ffdcb0", 1.8, shadows=True),
        sky=Sky("#bccdf2", "#b0b0c0", 2.5),
        fog=Fog(haze, near=0, far=115),
        background=Gradient("#8ea2cc", haze),
        exposure=1.25,
    )


def _drizzly_air() -> Scene:
    haze = "#93a3ac"
    return Scene(
        sun=Sun((-5, 8, -3), "#e8f0ff", 0.5),
        sky=Sky("#c4d4e4", "#707868", 2.3, occluded=True),
        fog=Fog(haze, near=0, far=100),
        background=Gradient("#74848f", haze),
        exposure=1.5,
    )


def _ground(tints: tuple[str, ...], rng: np.random.Generator) -> Terrain:
    """Level under the cabin, rolling in the clearing, and rising to hills beyond it."""
    steps = np.linspace(-_LAND / 2, _LAND / 2, _SAMPLES)
    metres = np.hypot(steps, steps[:, None])

    def noise(features: float) -> Floats:
        return tileable_noise(rng, _SAMPLES + 1, (features, features))[1:, 1:]

    heights = np.interp(metres, (6, 13, 30), (0, 0.1, 0.35)) * noise(26)
    heights += np.interp(metres, (18, 40, 120), (0, 2, 20)) * (1 + 0.2 * noise(5))
    tint = ramp(tints, 0.5 + 0.25 * noise(40))
    return Terrain(
        heights, _LAND, material=meadow_material(), texture_size=TILE_METRES / 2, tint=opaque(tint)
    )


def _forest(ground: Terrain, rng: np.random.Generator) -> Iterator[Scatter]:
    """The trees in the clearing, and the woods round it."""
    spruce = bake(_darkened(young("spruce")), views=85, resolution=200, samples=2)
    x, z, scales, sinks = np.transpose(_NEAR_TREES)
    yield Scatter(spruce, np.column_stack([x, ground.height_at(x, z) - sinks, z]), yaw=40 * x, scale=scales)

    steps = np.linspace(-_LAND / 2, _LAND / 2, 128)
    woods = np.interp(np.hypot(steps, steps[:, None]), (_CLEARING, _CLEARING + 2, 60, 105), (0, 1, 0.7, 0))
    yield Scatter(
        spruce,
        ground.scatter(woods, count=_TREES, spacing=2.6) - (0, 0.5, 0),
        yaw=rng.uniform(0, 360, _TREES),
        scale=rng.triangular(0.6, 1.1, 1.6, _TREES),
        tint=ramp(("#b0c0dc", "#e0e8f8"), rng.random(_TREES)) / 255,
    )


def _darkened(tree: Model) -> Model:
    """In its winter needles, which set the snow off."""
    trunk, needles = tree.meshes
    material = replace(needles.material, base_color=(0.5, 0.55, 0.8, 1))
    return replace(tree, meshes=(trunk, replace(needles, material=material)))


def _yard(ground: Terrain, rng: np.random.Generator) -> Iterator[Model]:
    for x, z, radius in _BOULDERS:
        yield boulder(
            (x, float(ground.height_at(x, z)) + 0.2 * radius, z), radius * np.array([1.2, 0.8, 1]), rng
        )
    feet = np.array([(x, ground.height_at(x, z), z) for x, z in _FENCE])
    for foot in feet:
        yield log(foot - (0, 0.2, 0), np.add(foot, (rng.normal(0, 0.04), 1.15, 0)), 0.085, 0.75)
    for start, end in pairwise(feet):
        for height in rng.normal((0.45, 0.9), 0.03):
            yield log(np.add(start, (-0.2, height, 0.1)), np.add(end, (0.2, height + 0.04, 0.1)), 0.06, 0.75)


def _trail() -> Floats:
    """(n, 2): from behind the camera to the steps."""
    share = np.linspace(1, 0, 60)
    return np.column_stack([8.2 * share - 0.7 * np.sin(8 * share), PORCH + 1.1 + 11.5 * share])
