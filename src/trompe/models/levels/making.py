"""Making a model's levels, and finding the size on screen at which each may be drawn.

1. Halve the leaves, and fit their growth so that the coverage stays the same.
2. Measure the size at which those leaves pass for the model's.
3. Simplify everything else as far as cannot be seen at that size.
4. Keep the level if it saves enough, and its measured coverage and brightness are the model's.

Sizes are the diameter of the sphere round the model, in pixels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.levels.measuring import Difference, Gauge
from trompe.models.levels.pieces import first_equal
from trompe.models.levels.pruning import Foliage
from trompe.models.levels.simplifying import Simplifier
from trompe.models.mesh import Mesh, _map_vertices, aabb_of
from trompe.models.model import Model

# Each level costs draws of its own, which outweigh anything that a small model can save.
LEAST_TRIANGLES = 1000
# A level has at most this share of the triangles of the one before, and this share of its switch size.
MAX_TRIANGLE_SHARE, MAX_SIZE_SHARE = 0.65, 0.8
# How often leaves are halved at most, and the switch sizes of a model that has none.
MAX_HALVINGS = 4
SOLID_SIZES = (1280.0, 640.0, 320.0, 160.0)
LEAST_SIZE = 64.0
# Two neighbouring levels may each be this far from the model's coverage and brightness.
RATIO_TOLERANCE = 0.025
# Pixels by which a simplified surface may move.
MAX_SHIFT = 0.6
# The eye cannot tell which leaves are which, but it sees a crown's clumps and gaps. So leaves may move, as long
# as tiles of this many pixels keep their coverage and light to within this error.
TILE, TILE_ERROR = 24, 0.07
# A model's own level may have moved anything, so it is held to smaller tiles.
OWN_TILE = 12
# Where the fit of the leaves' growth starts, and its limits.
FIRST_POWER, POWERS = 0.4, (0.0, 0.55)


@dataclass(frozen=True, eq=False)
class Level:
    """A cheaper model that is drawn up to `switch_size` pixels across.

    vertices: for each mesh of a level that was made here, the model's mesh and its vertices that it came from.
    """

    model: Model
    switch_size: float
    vertices: tuple[tuple[int, Ints], ...] = ()


def sphere_of(model: Model) -> tuple[Floats, float]:
    """The middle of its box, and the distance from there to its furthest vertex."""
    centre = aabb_of(model.meshes).mean(axis=0)
    return centre, max(float(np.linalg.norm(mesh.positions - centre, axis=1).max()) for mesh in model.meshes)


def automatic_levels(model: Model) -> tuple[Level, ...]:
    """From the finest to the coarsest, without the model itself. There are none if nothing can be saved."""
    if model.triangle_count < LEAST_TRIANGLES or not np.ptp(model.bounds, axis=0).any():
        return ()
    maker = _Maker(model)
    levels = [Level(model, math.inf)]
    halvings, size = 0, math.inf
    for step in range(MAX_HALVINGS):
        pruned_size = maker.fit_leaves(step + 1) if maker.has_leaves and halvings == step else None
        if pruned_size is None:
            size = min(SOLID_SIZES[step], size / 2)
        else:
            halvings, size = step + 1, min(pruned_size, MAX_SIZE_SHARE * size, SOLID_SIZES[0])
        if size < LEAST_SIZE:
            break
        level = maker.level(halvings, size)
        if level and level.model.triangle_count <= MAX_TRIANGLE_SHARE * levels[-1].model.triangle_count:
            levels.append(replace(level, model=replace(level.model, name=f"{model.name}_LOD{len(levels)}")))
    return tuple(levels[1:])


def measured_levels(model: Model, coarser: Sequence[Model]) -> tuple[Level, ...]:
    """A model's own levels, with their switch sizes."""
    gauge, levels, size = Gauge(model.meshes, *sphere_of(model)), [], SOLID_SIZES[0] / MAX_SIZE_SHARE
    for each in coarser:
        size = min(OWN_TILE / gauge.compare(each.meshes).tile_for(TILE_ERROR), MAX_SIZE_SHARE * size)
        levels.append(Level(each, size))
    return tuple(levels)


class _Maker:
    def __init__(self, model: Model) -> None:
        self._meshes = meshes = model.meshes
        centre, self._radius = sphere_of(model)
        self._gauge = Gauge(meshes, centre, self._radius)
        self._foliage = [Foliage(mesh, self._radius) for mesh in meshes]
        self.has_leaves = any(each.triangles.any() for each in self._foliage)
        # The triangles that are not leaves, as far as they have been simplified without showing.
        self._solids = [mesh.indices[~each.triangles] for mesh, each in zip(meshes, self._foliage, strict=True)]
        self._simplifiers = list(map(Simplifier, meshes, self._solids, _shared_vertices(meshes)))
        self._powers = [FIRST_POWER]

    def fit_leaves(self, halvings: int) -> float | None:
        """Returns the size at which they pass, or None if no growth keeps both coverage and brightness."""
        power, tried = self._powers[-1], []
        for _ in range(4):
            difference = self._gauge.compare(self._assemble(self._solids, halvings, power).model.meshes)
            tried.append((power, error := math.log(difference.coverage)))
            if abs(error) < RATIO_TOLERANCE / 3:
                break
            # A crown's coverage grows about as its leaves' side does, since they overlap.
            slope = halvings * math.log(2) * 0.7
            if len(tried) > 1 and power != tried[-2][0]:
                slope = max((error - tried[-2][1]) / (power - tried[-2][0]), slope / 10)
            power = float(np.clip(power - error / slope, *POWERS))
        if not _holds(difference):
            return None
        self._powers.append(tried[-1][0])
        return TILE / difference.tile_for(TILE_ERROR)

    def level(self, halvings: int, size: float) -> Level | None:
        # Twigs that are thinner than the shift vanish, which may show in the coverage. So go in two steps.
        tolerance, power = MAX_SHIFT * 2 * self._radius / size, self._powers[halvings]
        steps = [[each.within(share * tolerance) for each in self._simplifiers] for share in (0.5, 1)]
        for solids in reversed(steps):
            level = self._assemble(solids, halvings, power)
            if level.model.meshes and _holds(self._gauge.compare(level.model.meshes)):
                self._solids = solids
                break
        else:
            level = self._assemble(self._solids, halvings, power)
        return replace(level, switch_size=size)

    def _assemble(self, solids: Sequence[Ints], halvings: int, power: float) -> Level:
        meshes, vertices = [], []
        for index, (mesh, foliage, solid) in enumerate(zip(self._meshes, self._foliage, solids, strict=True)):
            leaves, positions = foliage.pruned(halvings, power)
            used, triangles = np.unique(np.vstack([solid, mesh.indices[leaves]]), return_inverse=True)
            if len(used):
                meshes.append(_with_vertices(replace(mesh, positions=positions), used, triangles))
                vertices.append((index, used))
        return Level(Model(tuple(meshes)), 0, tuple(vertices))


def _with_vertices(mesh: Mesh, used: Ints, triangles: Ints) -> Mesh:
    return _map_vertices(mesh, lambda values: values[used], triangles.reshape(-1, 3).astype(np.uint32))


def _holds(difference: Difference) -> bool:
    return max(abs(difference.coverage - 1), abs(difference.brightness - 1)) <= RATIO_TOLERANCE


def _shared_vertices(meshes: Sequence[Mesh]) -> list[Bools]:
    """For each mesh, the vertices where it meets another. Moving them would open a crack."""
    counts = [len(mesh.positions) for mesh in meshes]
    owners = np.repeat(np.arange(len(meshes)), counts)
    same = first_equal(np.vstack([mesh.positions for mesh in meshes]))
    is_shared = np.bincount(same, owners != owners[same], len(same))[same] > 0
    return np.split(is_shared, np.cumsum(counts)[:-1])
