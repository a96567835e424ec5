"""The forest demo: six real trees in a sunny clearing, and impostors of the same trees all round it.

The clearing is on a knoll, with a wooded valley round it, and then hills.
The land grows with the number of trees, so a million have the same skyline as a thousand.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trompe.app.demos.painting import TILE_METRES, meadow_material
from trompe.app.demos.trees import young
from trompe.app.viewer.state import ViewerContent
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.model import Model
from trompe.models.painting import opaque, ramp, tileable_noise
from trompe.models.terrain import Terrain
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.scene import Scene

_SMALLEST_CLEARING_RADIUS = 52.0
_SMALLEST_WOODS_RADIUS = 200.0
# Trees to a square metre, over groves and glades together, once the woods have to grow.
_DENSITY = 0.012
_SPACING = 3.6
# The land reaches this many times as far as the woods, so that its edge is lost in fog from any angle.
_LAND_OVER_WOODS = 3.2
_HEIGHT_SAMPLES = 160
_GROVE_SAMPLES = 512
# From the shade under a grove to dry grass in the open. They multiply the meadow's own greens.
_GROUND_TINTS = ("#88a0b0", "#c4d0e4", "#f4f0fc", "#fff0f0", "#ffe4c8")

TREE_HEIGHT = 9.0
# A model that is wider than it is tall stays within this, or its copies would grow into each other.
_WIDEST_CROWN = 9.0
# Deep enough that no side of a trunk hangs in the air on a slope.
_SINK = 0.15

_HAZE = "#c6e0f6"
_TINTS = ("#a8c8d0", "#d4e0e0", "#ffffff", "#fff0d0", "#ffd0a0")


class Landscape:
    """Ground with room for `trees` trees.

    clearing_radius, woods_radius: between which distances from the origin they stand.
    visibility: how far one can see before the land's edge would show.
    haze_start: where fog should begin. Behind the eye, it gives depth to woods too large to fade otherwise.
    """

    def __init__(self, trees: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._trees, self._seed = trees, seed
        self.woods_radius = max(_SMALLEST_WOODS_RADIUS, math.sqrt(trees / (math.pi * _DENSITY)))
        self._reach = _LAND_OVER_WOODS * self.woods_radius
        self.visibility = 0.85 * self._reach
        # From 0 for the smallest woods to 1 for a million trees or more.
        self._vastness = min(math.log(self.woods_radius / _SMALLEST_WOODS_RADIUS) / math.log(25), 1)
        self.haze_start = -0.06 * self._vastness * self.visibility
        self.clearing_radius = _SMALLEST_CLEARING_RADIUS + 85 * self._vastness**2
        self._groves = self._grove_map(rng)
        self.terrain = Terrain(
            self._heights(rng),
            2 * self._reach,
            material=meadow_material(),
            texture_size=TILE_METRES,
            tint=opaque(ramp(_GROUND_TINTS, self._ground_tones(rng))),
        )

    def tree_positions(self) -> Floats:
        """(trees, 3) on the ground, in random order."""
        positions = self.terrain.scatter(
            self._groves, count=self._trees, spacing=self._spacing, seed=self._seed
        )
        # Large woods have a map too coarse to hold the clearing, so its trees move out to the rim.
        x, z = positions[:, 0], positions[:, 2]
        strays = np.flatnonzero(x * x + z * z < self.clearing_radius**2)
        distances = np.hypot(x[strays], z[strays])
        positions[strays] *= (np.hypot(distances, self.clearing_radius) / distances)[:, None]
        positions[strays, 1] = self.terrain.height_at(x[strays], z[strays])
        return positions

    @property
    def _spacing(self) -> float:
        """Keeping trees apart takes seconds for each million, and in so large a forest nobody can tell."""
        return _SPACING if self._trees <= 100_000 else 0.0

    def _distances(self, samples: int) -> Floats:
        """(samples, samples): metres from the origin, over the whole land."""
        steps = np.linspace(-self._reach, self._reach, samples)
        return np.hypot(steps, steps[:, None])

    def _heights(self, rng: np.random.Generator) -> Floats:
        metres = self._distances(_HEIGHT_SAMPLES)
        outward = metres / self.woods_radius
        ridges = tileable_noise(rng, _HEIGHT_SAMPLES, (7, 7))
        swells = tileable_noise(rng, _HEIGHT_SAMPLES, (20, 20))
        hills = (
            _ease(0.2, 1.15, outward) * (0.115 + 0.014 * ridges) + _ease(0.08, 0.6, outward) * 0.006 * swells
        )
        hills += (
            self._vastness
            * _ease(0.05, 0.3, outward)
            * 0.009
            * tileable_noise(rng, _HEIGHT_SAMPLES, (32, 32))
        )
        hills += _ease(1.2, 1.9, outward) * (0.13 + 0.03 * ridges)
        hills *= self.woods_radius * _ease(_LAND_OVER_WOODS, 2, outward)
        # Larger woods get a higher knoll, to see over the nearest crowns.
        knoll_height, knoll_radius = 7 + 38 * self._vastness, 90 + 130 * self._vastness
        return np.asarray(hills - knoll_height * _ease(14, knoll_radius, metres))

    def _grove_map(self, rng: np.random.Generator) -> Floats:
        """From 0 in glades to 1 in groves."""
        metres = self._distances(_GROVE_SAMPLES)
        count = min(self._reach / 16, _GROVE_SAMPLES / 4)
        groves = 0.12 + 0.88 * _ease(-0.6, 0.5, tileable_noise(rng, _GROVE_SAMPLES, (count, count)))
        rim = _ease(1.1, 0.7, metres / self.woods_radius)
        return np.asarray(groves * rim * _ease(self.clearing_radius, self.clearing_radius + 12, metres))

    def _ground_tones(self, rng: np.random.Generator) -> Floats:
        """Lusher and darker under groves than in the open."""
        patches = tileable_noise(rng, _GROVE_SAMPLES, (90, 90))
        wild = _ease(0, self.clearing_radius + 0.04 * self._reach, self._distances(_GROVE_SAMPLES)) ** 2
        return np.asarray(0.68 + (0.1 + 0.15 * wild) * patches - 0.5 * wild * self._groves)


def _ease(start: float, end: float, values: Floats) -> Floats:
    """0 at `start` and 1 at `end`, with level ends. `start` may be the larger."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


class _NearTree(NamedTuple):
    species: int
    x: float
    z: float
    yaw: float
    scale: float


# Close to the middle, so that the camera passes 10 m or more from every crown.
_NEAR_TREES = (
    _NearTree(species=0, x=-8.5, z=10.0, yaw=20, scale=1.2),
    _NearTree(species=1, x=-6.5, z=-8.0, yaw=0, scale=1.15),
    _NearTree(species=0, x=-0.5, z=-13.5, yaw=140, scale=0.6),
    _NearTree(species=1, x=9.8, z=6.5, yaw=70, scale=1.0),
    _NearTree(species=1, x=13.4, z=5.0, yaw=200, scale=0.62),
    _NearTree(species=0, x=9.0, z=-7.5, yaw=250, scale=0.9),
)


class Species(NamedTuple):
    model: Model
    impostor: Impostor


def grow_trees() -> list[Model]:
    return [young("oak"), young("spruce")]


def as_tree(model: Model) -> Model:
    """`model` at a tree's size, with the middle of its underside at the origin."""
    points = np.concatenate([mesh.positions for mesh in model.meshes]).astype(np.float64)
    low, high = points.min(axis=0), points.max(axis=0)
    oversize = ((high - low) / (_WIDEST_CROWN, TREE_HEIGHT, _WIDEST_CROWN)).max()
    if oversize == 0:
        raise TrompeError(f"{model.name}: all its corners are at one point; export it again")
    foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    tree_from_model = np.diag([*[1 / oversize] * 3, 1])
    tree_from_model[:3, 3] = -foot / oversize
    return model.transformed(tree_from_model)


def plant_forest(
    species: Sequence[Species], *, trees: int, seed: int, show_cards: bool = False
) -> ViewerContent:
    """Six real trees and `trees` impostors. The camera can circle its target without meeting a tree."""
    land = Landscape(trees, seed)
    scene = Scene(
        sun=Sun((7, 7.5, 5.5), "#ffeccc", 3.8, shadows=True),
        sky=Sky("#d0e2ff", "#8c9458", 1.6),
        fog=Fog(_HAZE, near=land.haze_start, far=land.visibility),
        background=Gradient("#247cd8", _HAZE),
        exposure=1.2,
    )
    scene.add(Actor(land.terrain.model))
    for tree in _NEAR_TREES:
        position = (tree.x, float(land.terrain.height_at(tree.x, tree.z)) - _SINK, tree.z)
        model = species[tree.species % len(species)].model
        scene.add(Actor(model, position, rotation=tree.yaw, scale=tree.scale))

    rng = np.random.default_rng(seed)
    positions = land.tree_positions() - (0, _SINK, 0)
    kinds = _kinds(positions, len(species), rng)
    for kind, (_, impostor) in enumerate(species):
        scene.add(_stand(impostor, positions[kinds == kind], rng)).show_cards = show_cards
    camera = _camera(land.terrain)
    return ViewerContent(
        scene, camera, f"six real trees, and {trees:,} impostors round them", ground=land.terrain
    )


def _kinds(positions: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each tree's species. They grow in drifts that mingle at the edges, as in a real wood."""
    x, z = positions[:, 0], positions[:, 2]
    drift = 0.5 + 0.3 * np.sin(x / 23 + 1) * np.sin(z / 31 + 2) + rng.uniform(-0.25, 0.25, len(positions))
    return np.clip(drift * count, 0, count - 1).astype(np.int64)


def _stand(impostor: Impostor, positions: Floats, rng: np.random.Generator) -> Scatter:
    count = len(positions)
    return Scatter(
        impostor,
        positions,
        yaw=rng.uniform(0, 360, count),
        scale=rng.triangular(0.6, 1.05, 1.45, count),
        tint=ramp(_TINTS, rng.beta(1.3, 1.5, count)).astype(np.uint8),
    )


def _camera(terrain: Terrain) -> Camera:
    ground = float(terrain.height_at(0, 0))
    return Camera((0, ground + 5.6, 30), (0, ground + 4.7, 0), fov=38, near=0.5)
