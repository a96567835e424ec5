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
from trompe.render.camera import ALL_LAYERS
from trompe.render.scene import Scene
from trompe.render.solids import Found, find_others, find_solids

# A blended material that is clearer than this, as glass is, lets a picture through.
OCCLUDING_ALPHA = 0.5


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
    """Whatever is shown stands in the way, whether or not it is painted."""
    if isinstance(onto, Model):
        targets = list(_of_model(onto, np.flatnonzero(beams.occludes)))
    else:
        founds = find_solids(onto, lambda bvh: bvh.overlaps(*beams.volumes.bounds), ALL_LAYERS)
        targets = [
            each
            for found in founds
            for each in _of_found(found, np.flatnonzero(beams.occludes[found.queries]))
        ]
    for target in targets:
        material = target.mesh.material
        if material.alpha_mode != "blend" or material.base_color[3] >= OCCLUDING_ALPHA:
            yield target


def _of_model(model: Model, beams: Ints) -> Iterator[Target]:
    for mesh in model.meshes:
        yield Target(mesh, beams, np.zeros_like(beams), np.broadcast_to(np.eye(3, 4), (len(beams), 3, 4)))


def _of_found(found: Found, pairs: Ints) -> Iterator[Target]:
    for mesh in found.model.meshes if len(pairs) else ():
        yield Target(mesh, found.queries[pairs], found.objects[pairs], found.world_from_model[pairs])
