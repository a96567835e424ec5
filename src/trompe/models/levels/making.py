"""Making a model's levels, and finding the size on screen at which each may be drawn.

1. Cut the leaves to triangles or halve them, and fit their growth so that the coverage stays the same.
2. Measure the size at which those leaves pass for the model's.
3. Simplify everything else as far as cannot be seen at that size.
4. Keep the level if it saves enough, and its measured coverage and brightness are the model's.

Sizes are the diameter of the sphere round the model, in pixels.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from trompe.arguments import instance_of
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.levels.measuring import Difference, Gauge
from trompe.models.levels.pieces import first_equal, snapped
from trompe.models.levels.pruning import Foliage
from trompe.models.levels.simplifying import Simplifier
from trompe.models.levels.trimming import as_triangles, trimmed
from trompe.models.material import Material
from trompe.models.mesh import Mesh, aabb_of, tidied
from trompe.models.model import Model

# With the model itself.
MAX_LEVELS = 8
# Each level costs draws of its own, which outweigh anything that a small model can save.
LEAST_TRIANGLES = 1000
# So many take half a minute and a few GB.
MAX_TRIANGLES = 1_000_000
# A level has at most this share of the triangles of the one before, and this share of its switch size.
MAX_TRIANGLE_SHARE, MAX_SIZE_SHARE = 0.65, 0.8
# How often leaves are halved at most.
MAX_HALVINGS = 4
# The range of switch sizes. A model without leaves gets a level for each halving of its size.
MAX_SIZE, LEAST_SIZE = 1280.0, 64.0
# How far a level's coverage and brightness may be from the model's.
RATIO_TOLERANCE = 0.04
# How much darker the colour of pruned leaves may be made.
MAX_DARKENING = 0.1
# Pixels by which a simplified surface may move.
MAX_SHIFT = 0.6
# Twigs are mostly hidden, and may move this many times further. They are what shares a cell with a leaf, in a
# grid whose spacing is this share of the model's radius.
CROWN_FREEDOM, CROWN_CELL = 4.0, 1 / 8
# The eye cannot tell which leaves are which, but it sees a crown's clumps and gaps. So leaves may move, as
# long as tiles of this many pixels keep their coverage and light to within this error.
TILE, TILE_ERROR = 40, 0.07
# The own levels of a model without leaves are held to smaller tiles.
SOLID_TILE = 12
# Where the fit of the leaves' growth starts, and its limits.
FIRST_POWER, POWERS = 0.4, (0.0, 0.55)


class Level(NamedTuple):
    """A cheaper model that is drawn up to `switch_size` pixels across."""

    model: Model
    switch_size: float


def checked_levels(name: str, value: Any) -> Model | tuple[Model, ...]:
    """A user's model, or list of levels."""
    is_list = isinstance(value, list | tuple)
    if is_list and not 1 <= len(value) <= MAX_LEVELS:
        raise TrompeError(f"{name} must hold from 1 to {MAX_LEVELS} levels, not {len(value)}")
    models = {f"{name}[{index}]": each for index, each in enumerate(value)} if is_list else {name: value}
    for label, model in models.items():
        if not instance_of(label, model, Model).triangle_count:
            raise TrompeError(f"{label} has no triangles; give a model that has some")
    for (_, finer), (label, model) in pairwise(models.items()):
        if model.triangle_count > finer.triangle_count:
            raise TrompeError(
                f"{label} has {model.triangle_count:,} triangles, more than the {finer.triangle_count:,} "
                "before it; list the levels from the finest to the coarsest"
            )
    checked: Model | tuple[Model, ...] = tuple(value) if is_list else value
    return checked


def sphere_of(model: Model) -> tuple[Floats, float]:
    """The middle of its box, and the distance from there to its furthest vertex."""
    centre = aabb_of(model.meshes).mean(axis=0)
    return centre, max(float(np.linalg.norm(mesh.positions - centre, axis=1).max()) for mesh in model.meshes)


# For each model, by its own coarser levels, or by None.
_made: WeakKeyDictionary[Model, dict[tuple[Model, ...] | None, tuple[Level, ...]]] = WeakKeyDictionary()


def levels_of(near: Model | Sequence[Model], moves: Floats | None = None) -> tuple[Level, ...]:
    """The levels below a model, or below the first of a list. They are made only once.

    moves: a row for each of the meshes' `origins`: how an animation moves that vertex, which they preserve.
    """
    model, own = (near, None) if isinstance(near, Model) else (near[0], tuple(near[1:]))
    if own not in (made := _made.setdefault(model, {})):
        made[own] = _automatic_levels(model, moves) if own is None else _measured_levels(model, own)
    return made[own]


def _automatic_levels(model: Model, moves: Floats | None) -> tuple[Level, ...]:
    """From the finest to the coarsest, without the model itself. There are none if nothing can be saved."""
    if not LEAST_TRIANGLES <= model.triangle_count <= MAX_TRIANGLES or not np.ptp(model.bounds, axis=0).any():
        return ()
    maker = _Maker(model, moves)
    levels = [Level(model, math.inf)]
    for halvings, size in maker.steps():
        level = maker.level(halvings, size)
        if 0 < level.triangle_count <= MAX_TRIANGLE_SHARE * levels[-1].model.triangle_count:
            levels.append(Level(replace(level, name=f"{model.name}_LOD{len(levels)}"), size))
    return tuple(levels[1:MAX_LEVELS])


def _measured_levels(model: Model, coarser: Sequence[Model]) -> tuple[Level, ...]:
    """A model's own levels, with their switch sizes."""
    if not coarser or not np.ptp(model.bounds, axis=0).any():
        return ()
    centre, radius = sphere_of(model)
    gauge, levels, size = Gauge(model.meshes, centre, radius), [], MAX_SIZE / MAX_SIZE_SHARE
    tile = TILE if any(Foliage(mesh, centre, radius).triangles.any() for mesh in model.meshes) else SOLID_TILE
    for each in coarser:
        size = min(tile / gauge.compare(each.meshes).tile_for(TILE_ERROR), MAX_SIZE_SHARE * size)
        levels.append(Level(each, size))
    return tuple(levels)


class _Maker:
    def __init__(self, model: Model, moves: Floats | None) -> None:
        centre, self._radius = sphere_of(model)
        self._gauge = Gauge(model.meshes, centre, self._radius)
        meshes = [as_triangles(mesh) for mesh in model.meshes]
        if not _holds(difference := self._gauge.compare(meshes)):
            meshes = [trimmed(mesh) for mesh in model.meshes]
            difference = self._gauge.compare(meshes)
        self._meshes, self._first_size = meshes, min(TILE / difference.tile_for(TILE_ERROR), MAX_SIZE)
        self._foliage = [Foliage(mesh, centre, self._radius) for mesh in meshes]
        # The triangles that are not leaves, as far as they have been simplified without showing.
        self._solids = [
            mesh.indices[~each.triangles] for mesh, each in zip(meshes, self._foliage, strict=True)
        ]
        leaves = (np.vstack([each.centres for each in self._foliage]) - centre) / self._radius
        self._simplifiers = [
            Simplifier(
                mesh, solid, _freedom((mesh.positions - centre) / self._radius, leaves) * ~shared, moves
            )
            for mesh, solid, shared in zip(meshes, self._solids, _shared_vertices(meshes), strict=True)
        ]
        self._powers = [FIRST_POWER]

    def steps(self) -> Iterator[tuple[int, float]]:
        """How often to halve the leaves, and the size from which that passes. The sizes fall."""
        size, halvings = self._first_size, 0
        has_leaves = any(each.triangles.any() for each in self._foliage)
        while size >= LEAST_SIZE and not self._gauge.is_blank:
            yield halvings, size
            if has_leaves and halvings < MAX_HALVINGS and (passing := self._fit_leaves(halvings + 1)):
                halvings, size = halvings + 1, min(passing, MAX_SIZE_SHARE * size)
            else:
                has_leaves, size = False, size / 2

    def _fit_leaves(self, halvings: int) -> float | None:
        """Returns the size at which they pass, or None if no growth keeps both coverage and brightness."""
        power, tried = self._powers[-1], []
        for _ in range(4):
            difference = self._gauge.compare(self._assemble(self._solids, halvings, power))
            tried.append((power, error := math.log(difference.coverage)))
            if abs(error) < RATIO_TOLERANCE / 4:
                break
            # A crown's coverage grows about as its leaves' side does, since they overlap.
            slope = halvings * math.log(2) * 0.7
            if len(tried) > 1 and power != tried[-2][0]:
                slope = max((error - tried[-2][1]) / (power - tried[-2][0]), slope / 10)
            power = float(np.clip(power - error / slope, *POWERS))
        if not _holds(difference, halvings):
            return None
        self._powers.append(tried[-1][0])
        return TILE / difference.tile_for(TILE_ERROR)

    def level(self, halvings: int, size: float) -> Model:
        # Twigs that are thinner than the shift vanish, which may show in the coverage. So go in two steps.
        tolerance, power = MAX_SHIFT * 2 * self._radius / size, self._powers[halvings]
        steps = [[each.within(share * tolerance) for each in self._simplifiers] for share in (0.5, 1)]
        for solids in reversed(steps):
            if _holds(difference := self._gauge.compare(self._assemble(solids, halvings, power)), halvings):
                self._solids = solids
                break
        else:
            difference = self._gauge.compare(self._assemble(self._solids, halvings, power))
        return Model(self._assemble(self._solids, halvings, power, _gain(difference, halvings)))

    def _assemble(
        self, solids: Sequence[Ints], halvings: int, power: float, gain: float = 1
    ) -> tuple[Mesh, ...]:
        meshes = []
        for mesh, foliage, solid in zip(self._meshes, self._foliage, solids, strict=True):
            leaves, positions = foliage.pruned(halvings, power)
            if len(triangles := np.vstack([solid, mesh.indices[leaves]])):
                material = _darkened(mesh.material, gain) if leaves.any() and gain != 1 else mesh.material
                level = replace(mesh, positions=positions, indices=triangles, material=material)
                meshes.append(tidied(level, "a level"))
        return tuple(meshes)


def _gain(difference: Difference, halvings: int) -> float:
    """Fewer leaves shade each other less. Their colour makes up for half, as shadows may be off."""
    mean = (difference.brightness + difference.shadowed) / 2
    return float(np.clip(1 / mean, 1 - MAX_DARKENING, 1)) if halvings else 1.0


def _holds(difference: Difference, halvings: int = 0) -> bool:
    gain = _gain(difference, halvings)
    ratios = difference.coverage, gain * difference.brightness, gain * difference.shadowed
    return all(abs(ratio - 1) <= RATIO_TOLERANCE for ratio in ratios)


def _darkened(material: Material, gain: float) -> Material:
    red, green, blue, alpha = material.base_color
    return replace(material, base_color=(red * gain, green * gain, blue * gain, alpha))


def _freedom(points: Floats, leaves: Floats) -> Floats:
    """How many times further than usual each point may move. Both are (n, 3), within 1 of the origin."""
    cells, leafy = (
        np.rint(each / CROWN_CELL).astype(int) @ (1 << 20, 1 << 10, 1) for each in (points, leaves)
    )
    return np.where(np.isin(cells, leafy), CROWN_FREEDOM, 1.0)


def _shared_vertices(meshes: Sequence[Mesh]) -> list[Bools]:
    """For each mesh, the vertices where it meets another. Moving them would open a crack."""
    counts = [len(mesh.positions) for mesh in meshes]
    owners = np.repeat(np.arange(len(meshes)), counts)
    same = first_equal(snapped(np.vstack([mesh.positions for mesh in meshes])))
    is_shared = np.bincount(same, owners != owners[same], len(same))[same] > 0
    return np.split(is_shared, np.cumsum(counts)[:-1])
