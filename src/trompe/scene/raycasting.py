"""What rays meet first in a scene. It needs no GPU.

1. The scene's BVH pairs each ray with the copies of models that it passes.
2. Each ray is carried into those copies' own space, and down the BVH of each mesh's triangles.
   A terrain's triangles come from its grid instead.
3. Copies are tried near to far, in growing waves, so that a hit saves the work on all that is behind it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import per_item, require, rows
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints, unroll
from trompe.geometry.bvh import Bvh
from trompe.geometry.rays import Rays, through_boxes, through_triangles
from trompe.geometry.transforms import normalize, transform_boxes
from trompe.models.heightfield.rays import triangles_near
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.models.triangles import is_solid, triangle_bvh
from trompe.scene.actor_table import ActorTable
from trompe.scene.drawable import Drawable, Search

# To bound the memory that their pairs with boxes and triangles take.
RAYS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class RayHits:
    """A row for each ray.

    points: (n, 3) in the world; NaN for a miss.
    normals: (n, 3) unit, of the triangle, on the side that the ray came from; NaN for a miss.
    distances: (n,) metres from the origin; infinite for a miss.
    objects, items: (n,) as in `Frame.ids`, so `scene[id]` is the object; -1 for a miss.
    """

    points: Floats
    normals: Floats
    distances: Floats
    objects: Ints
    items: Ints

    @property
    def hit(self) -> Bools:
        """(n,): which rays met something."""
        return self.objects >= 0

    def __len__(self) -> int:
        return len(self.objects)


class Found(NamedTuple):
    """Pairs of a query and a copy of `model`. Each array has a row for each pair."""

    model: Model
    queries: Ints
    objects: Ints
    items: Ints
    world_from_model: Floats


def find_actors(table: ActorTable, search: Search, layers: int) -> Iterator[Found]:
    """What `search` finds among the actors that are shown on `layers`."""
    queries, rows = search(table.bvh)
    shown = np.flatnonzero(table.rows["layers"][rows] & layers)
    # No two models share a kind of mesh.
    kinds = table.parts["kind"][table.rows["first_part"][rows[shown]]]
    order = np.argsort(kinds, kind="stable")
    for pairs in np.split(shown[order], np.flatnonzero(np.diff(kinds[order], prepend=-1)))[1:]:
        alike = rows[pairs]
        objects, matrices = table.rows["object_id"][alike], table.rows["world_from_model"].take(alike, axis=0)
        yield Found(table.rows["model"][alike[0]], queries[pairs], objects, np.zeros_like(objects), matrices)


def find_others(
    others: dict[Drawable, int], search: Search, layers: int, time: float = 0.0
) -> Iterator[Found]:
    """As `find_actors`, among other drawables, which are given with their ids."""
    for drawable, object_id in others.items():
        is_shown = drawable.visible and drawable.layers & layers
        for model, items, matrices in drawable.copies_near(search, time) if is_shown else ():
            centres, half_sizes = transform_boxes(matrices, model.bounds[None])
            queries, found = search(Bvh(centres - half_sizes, centres + half_sizes))
            if len(found):
                yield Found(model, queries, np.full(len(found), object_id), items[found], matrices[found])


def cast_rays(rays: Rays, find: Callable[[Search], Iterator[Found]], back_faces: bool) -> RayHits:
    """find: searches the scene. The rays' limits are shortened to their hits."""
    count = len(rays.origins)
    normals, (objects, items) = np.full((count, 3), np.nan), np.full((2, count), -1)
    for start in range(0, count, RAYS_AT_ONCE):
        some = rays.take(slice(start, start + RAYS_AT_ONCE))
        for found in find(partial(through_boxes, some)):
            for wave in _waves(some, found):
                for mesh in _surfaces(found.model):
                    pairs, distances, faces = _first_hits(some, found, wave, mesh, back_faces)
                    met = start + found.queries[pairs]
                    rays.limits[met], normals[met] = distances, faces
                    objects[met], items[met] = found.objects[pairs], found.items[pairs]
    distances = np.where(objects < 0, np.nan, rays.limits)
    points = rays.origins + distances[:, None] * rays.directions
    return RayHits(points, normals, np.nan_to_num(distances, nan=np.inf), objects, items)


def checked_rays(origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike | None) -> Rays:
    starts, ways = rows("origins", origins, 3), rows("directions", directions, 3)
    require("directions", ways, np.asarray(ways.any(axis=1)), "not be zero")
    count = len(ways) if len(starts) == 1 else len(starts)
    units = normalize(per_item("directions", ways, count, 3) / np.abs(ways).max(axis=1, keepdims=True))
    try:
        limits = np.asarray(np.inf if max_distance is None else max_distance, np.float64)
    except (TypeError, ValueError) as error:
        raise TrompeError(f"max_distance must be numbers: {error}") from error
    require("max_distance", limits, limits >= 0, "be at least 0")
    limits = np.broadcast_to(per_item("max_distance", limits, count), count).copy()
    return Rays(np.broadcast_to(starts, (count, 3)), np.broadcast_to(units, (count, 3)), limits)


def _waves(rays: Rays, found: Found) -> list[Ints]:
    """Pairs of `found`: each ray's nearest copy, its next three, its next twelve, and so on."""
    centres = found.world_from_model @ np.append(found.model.bounds.mean(axis=0), 1)
    ahead = np.vecdot(centres - rays.origins[found.queries], rays.directions[found.queries])
    order = np.lexsort((ahead, found.queries))
    _, ranks = unroll(np.bincount(found.queries))
    waves = np.ceil(np.log2(ranks + 1) / 2)
    return [order[waves == wave] for wave in np.unique(waves)]


def _surfaces(model: Model) -> Sequence[Mesh | TerrainTiles]:
    """Only meshes can say where a material has holes."""
    meshes = model.meshes
    return [meshes] if isinstance(meshes, TerrainTiles) and meshes.material.alpha_mode == "opaque" else meshes


def _first_hits(
    rays: Rays, found: Found, wave: Ints, mesh: Mesh | TerrainTiles, back_faces: bool
) -> tuple[Ints, Floats, Floats]:
    """For each ray that meets `mesh` within its limit: the pair, the distance and the normal."""
    origins, directions, limits = rays.take(found.queries[wave])
    matrices = found.world_from_model[wave]
    model_from_world = np.linalg.inv(matrices[..., :3])
    origins = np.einsum("nij,nj->ni", model_from_world, origins - matrices[..., 3])
    rays = Rays(origins, np.einsum("nij,nj->ni", model_from_world, directions), limits)

    if isinstance(mesh, Mesh):
        pairs, triangles = through_boxes(rays, triangle_bvh(mesh))
        corners = mesh.positions.take(mesh.indices[triangles], axis=0)
    else:
        pairs, corners = triangles_near(rays, mesh)
    met, distances, weights = through_triangles(rays.take(pairs), corners)
    pairs, (a, b, c) = pairs[met], corners[met].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    is_front = np.vecdot(normals, rays.directions[pairs]) < 0
    counts = is_front | back_faces | mesh.material.double_sided
    if isinstance(mesh, Mesh):
        counts &= is_solid(mesh, triangles[met], weights)

    by_distance = np.flatnonzero(counts)[np.argsort(distances[counts], kind="stable")]
    first = by_distance[np.unique(found.queries[wave[pairs[by_distance]]], return_index=True)[1]]
    normals = np.einsum("nji,nj->ni", model_from_world[pairs[first]], normals[first])
    return (
        wave[pairs[first]],
        distances[first],
        normalize(normals) * np.where(is_front[first], 1, -1)[:, None],
    )
