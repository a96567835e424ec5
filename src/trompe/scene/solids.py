"""Finding the models of a scene that lie in the way of rays or volumes."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.bvh import Bvh
from trompe.geometry.transforms import transform_boxes
from trompe.models.model import Model

if TYPE_CHECKING:
    from trompe.scene.scene import Scene

# Every (query, item) of a BVH that is of interest.
Search = Callable[[Bvh], tuple[Ints, Ints]]


class Copies(NamedTuple):
    """Places where a model stands. items: (n,), their ids. world_from_model: (n, 3, 4)."""

    model: Model
    items: Ints
    world_from_model: Floats


class Found(NamedTuple):
    """Pairs of a query and a copy of `model`. Each array has a row for each pair."""

    model: Model
    queries: Ints
    objects: Ints
    items: Ints
    world_from_model: Floats


def find_solids(scene: "Scene", search: Search, layers: int) -> Iterator[Found]:
    """What `search` finds among all that is shown on `layers`."""
    table = scene.actors.refreshed()
    queries, rows = search(table.bvh)
    shown = np.flatnonzero(table.rows["layers"][rows] & layers)
    # No two models share a kind of mesh.
    kinds = table.parts["kind"][table.rows["first_part"][rows[shown]]]
    order = np.argsort(kinds, kind="stable")
    for pairs in np.split(shown[order], np.flatnonzero(np.diff(kinds[order], prepend=-1)))[1:]:
        alike = rows[pairs]
        objects, matrices = table.rows["object_id"][alike], table.rows["world_from_model"].take(alike, axis=0)
        yield Found(table.rows["model"][alike[0]], queries[pairs], objects, np.zeros_like(objects), matrices)
    yield from find_others(scene, search, layers)


def find_others(scene: "Scene", search: Search, layers: int) -> Iterator[Found]:
    """As `find_solids`, without the actors."""
    for drawable, object_id in scene.others().items():
        if not (drawable.visible and drawable.layers & layers and (copies := drawable.copies_near(search))):
            continue
        model, items, matrices = copies
        centres, half_sizes = transform_boxes(matrices, model.bounds[None])
        queries, found = search(Bvh(centres - half_sizes, centres + half_sizes))
        if len(found):
            yield Found(model, queries, np.full(len(found), object_id), items[found], matrices[found])
