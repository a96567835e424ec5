"""The forest demo: six real trees in a sunny clearing, and impostors of the same trees all round it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trompe.app.demos.demo import Demo
from trompe.app.demos.landscape import Landscape
from trompe.app.demos.painting import ramp
from trompe.app.demos.trees import broadleaf, conifer
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.model import Model
from trompe.models.terrain import Terrain
from trompe.scene.actor import Actor
from trompe.scene.camera import Camera
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.scene import Scene

TREE_HEIGHT = 9.0
# A model that is wider than it is tall stays within this, or its copies would grow into each other.
_WIDEST_CROWN = 9.0
# Deep enough that no side of a trunk hangs in the air on a slope.
_SINK = 0.15

_HAZE = "#c6e0f6"
_TINTS = ("#a8c8d0", "#d4e0e0", "#ffffff", "#fff0d0", "#ffd0a0")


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
    return [broadleaf(), conifer()]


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


def plant_forest(species: Sequence[Species], *, trees: int, seed: int, show_cards: bool = False) -> Demo:
    """Six real trees and `trees` impostors. The camera can circle its target without meeting a tree."""
    land = Landscape(trees, seed)
    scene = Scene(
        sun=Sun((7, 7.5, 5.5), "#ffeccc", 3.8, shadows=True, shadow_distance=170),
        sky=Sky("#d0e2ff", "#8c9458", 1.6),
        fog=Fog(_HAZE, near=land.haze_start, far=land.visibility),
        background=Gradient("#247cd8", _HAZE),
    )
    # Slopes this gentle never shade each other.
    scene.add(Actor(land.terrain.model, casts_shadow=False))
    for tree in _NEAR_TREES:
        position = (tree.x, float(land.terrain.height_at(tree.x, tree.z)) - _SINK, tree.z)
        model = species[tree.species % len(species)].model
        scene.add(Actor(model, position, rotation=tree.yaw, scale=tree.scale))

    rng = np.random.default_rng(seed)
    positions = land.tree_positions() - (0, _SINK, 0)
    kinds = _kinds(positions, len(species), rng)
    for kind, (_, impostor) in enumerate(species):
        scene.add(_stand(impostor, positions[kinds == kind], rng)).show_cards = show_cards
    camera = _camera(land.terrain, far=4 * land.visibility)
    return Demo(scene, camera, f"six real trees, and {trees:,} impostors round them", ground=land.terrain)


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


def _camera(terrain: Terrain, far: float) -> Camera:
    ground = float(terrain.height_at(0, 0))
    return Camera((0, ground + 5.6, 30), (0, ground + 4.7, 0), fov=38, near=0.5, far=far)
