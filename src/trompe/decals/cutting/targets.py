"""The meshes that decals paint, and those that stand in their way."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trompe.decals.cutting.beams import Beams
from trompe.decals.decals import Decals
from trompe.decals.receivers import ANY_ACTOR, find_receivers
from trompe.geometry.arrays import Floats, Ints
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.scene.camera import ALL_LAYERS
from trompe.scene.scene import Scene
from trompe.scene.solids import Found, find_others, find_solids


class Target(NamedTuple):
    """Pairs of a beam and a copy of `mesh`. Each array has a row for each pair."""

    mesh: Mesh
    beams: Ints
    objects: Ints
    world_from_model: Floats


def receivers(onto: Scene | Model, decals: Decals, beams: Beams) -> Iterator[Target]:
    if isinstance(onto, Model):
        yield from _of_model(onto, np.arange(len(beams.rows)))
        return
    table, seekers = onto.actors.refreshed(), decals.seekers(beams.rows, onto)
    seeking, parts, _ = find_receivers(table, seekers)
    for kind in np.unique(kinds := table.parts["kind"][parts]):
        alike = parts[kinds == kind]
        rows = table.parts["row"][alike]
        mesh = table.rows["model"][rows[0]].meshes[table.parts["index"][alike[0]]]
        matrices = table.rows["world_from_model"][rows]
        yield Target(mesh, seeking[kinds == kind], table.rows["object_id"][rows], matrices)

    masks = seekers.masks * (seekers.only == ANY_ACTOR)
    for found in find_others(onto, lambda bvh: bvh.overlaps(*beams.volumes.bounds), ALL_LAYERS):
        yield from _of_found(found, np.flatnonzero(masks[found.queries] & onto[found.objects[0]].layers))


def occluders(onto: Scene | Model, beams: Beams) -> Iterator[Target]:
    """Whatever is shown stands in the way, painted or not, unless it turns to face the camera."""
    if isinstance(onto, Model):
        yield from _of_model(onto, np.flatnonzero(beams.occludes))
        return
    table = onto.actors.refreshed()
    turning = table.rows["object_id"][table.rows["turns"]]
    for found in find_solids(onto, lambda bvh: bvh.overlaps(*beams.volumes.bounds), ALL_LAYERS):
        blocks = beams.occludes[found.queries] & ~np.isin(found.objects, turning)
        yield from _of_found(found, np.flatnonzero(blocks))


def _of_model(model: Model, beams: Ints) -> Iterator[Target]:
    for mesh in model.meshes:
        yield Target(mesh, beams, np.zeros_like(beams), np.broadcast_to(np.eye(3, 4), (len(beams), 3, 4)))


def _of_found(found: Found, pairs: Ints) -> Iterator[Target]:
    for mesh in found.model.meshes if len(pairs) else ():
        yield Target(mesh, found.queries[pairs], found.objects[pairs], found.world_from_model[pairs])
