"""The demos' trees: trompe's own, at the size of young ones, which suits a cabin or a glade."""

import numpy as np

from trompe.models.model import Model
from trompe.models.standing import height_of
from trompe.trees.species import tree

_HEIGHTS = {"oak": 8.5, "spruce": 11.5}
# A young tree is wider for its height.
_WIDTHS = {"oak": 1.1, "spruce": 1.25}


def young(name: str) -> Model:
    model = tree(name)
    scale, width = _HEIGHTS[name] / height_of(model.bounds), _WIDTHS[name]
    return model.transformed(np.diag([scale * width, scale, scale * width, 1]))
