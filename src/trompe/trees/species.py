"""The species, and `tree`, which grows one of them."""

from dataclasses import replace

import numpy as np

from trompe.arguments import one_of, whole_number
from trompe.models.model import Model
from trompe.trees.oak import broadleaf
from trompe.trees.spruce import conifer

SPECIES = {
    "oak": (broadleaf, 1.0),
    "spruce": (conifer, 2.0),
    "pine": (conifer, 1.8),
    "birch": (broadleaf, 1.8),
    "bush": (broadleaf, 0.3),
}


def tree(name: str, *, seed: int = 0, leaves: bool = True) -> Model:
    """A tree in metres, with the foot of its trunk at the origin. Each seed gives another."""
    name = one_of("tree", name, SPECIES)
    grow, scale = SPECIES[name]
    model = grow(whole_number("seed", seed)).transformed(np.diag([scale, scale, scale, 1]))
    return replace(model, name=name, meshes=model.meshes if leaves else model.meshes[:1])
