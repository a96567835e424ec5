"""A lighter model to draw in an animated bake, where thousands of views are each a few dozen texels wide."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trompe.impostors.clips import Clip
from trompe.models.levels.making import MAX_TRIANGLES
from trompe.models.levels.simplifying import Simplifier
from trompe.models.mesh import Mesh
from trompe.models.model import Model

# Texels by which the surface may move.
MAX_SHIFT = 0.1
# Simplifying a smaller mesh takes longer than it saves.
LEAST_TRIANGLES = 4000
# So many moments show which vertices the joints need.
MOMENTS = 6


class StandIns:
    """They have the model's own vertices, so they are posed as it is."""

    def __init__(self, model: Model, clips: Sequence[Clip]) -> None:
        self._model, self._clips = model, clips
        self._made: dict[int, Model] = {}

    def for_cells(self, size: tuple[int, int]) -> Model:
        if not any(map(_is_worth_it, self._model.meshes)):
            return self._model
        # Cells of about one size share one.
        side = 2 ** math.ceil(math.log2(max(size)))
        if side not in self._made:
            self._made[side] = self._simplified(side)
        return self._made[side]

    def _simplified(self, side: int) -> Model:
        # Golden steps fall evenly on clips of any number and length.
        steps = np.arange(MOMENTS) * 0.618 % 1 * len(self._clips)
        poses = [self._clips[int(step)].posed(self._model, step % 1) for step in steps.tolist()]
        tolerance = MAX_SHIFT * min(np.ptp(pose.bounds, axis=0).max() for pose in poses) / side
        meshes = list(self._model.meshes)
        for index, mesh in enumerate(meshes):
            if _is_worth_it(mesh):
                count = len(mesh.positions)
                first, *others = (pose.meshes[index] for pose in poses)
                moves = np.hstack([each.positions - first.positions for each in others]) / len(others) ** 0.5
                first = replace(first, origins=np.arange(count))
                triangles = Simplifier(first, mesh.indices, np.ones(count), moves).within(tolerance)
                meshes[index] = replace(mesh, indices=triangles) if len(triangles) else mesh
        return replace(self._model, meshes=tuple(meshes))


def _is_worth_it(mesh: Mesh) -> bool:
    """Cards of hair or feathers would lose their coverage."""
    return LEAST_TRIANGLES <= len(mesh.indices) <= MAX_TRIANGLES and mesh.material.alpha_mode == "opaque"
