"""A scene's actors as arrays, kept up to date one changed actor at a time."""

from typing import TYPE_CHECKING, cast

import numpy as np

from trompe.geometry.arrays import Ints
from trompe.geometry.transforms import mirrors
from trompe.models.model import Model
from trompe.render.gpu_model import GpuMesh, on_gpu
from trompe.render.scene import Changes

if TYPE_CHECKING:
    from trompe.render.actor import Actor


class ActorTable:
    """A row for each actor, and a *part* for each mesh of each actor. Parts are what is culled and drawn.

    world_from_model: (rows, 3, 4), from the centred vertices on the GPU.
    layers: each row's mask, or 0 if it is hidden.
    part_rows, part_meshes: each part's row, and its index in `meshes`. An actor's parts are consecutive.
    centres, half_sizes: (3, parts), the upright box round each.
    """

    def __init__(self, actors: dict["Actor", int]) -> None:
        self._actors = actors
        self._rows = {actor: row for row, actor in enumerate(actors)}
        self._changes = Changes()
        for actor in actors:
            actor.watch(self._changes)
        self.object_ids = np.array(list(actors.values()), np.int64)
        self._lay_out()

    def refresh(self) -> None:
        changed = cast("list[Actor]", list(self._changes.take()))
        if any(actor.model is not self._models[self._rows[actor]] for actor in changed):
            self._lay_out()
        elif changed:
            self._read(changed)

    def _lay_out(self) -> None:
        self._models = [actor.model for actor in self._actors]
        self.meshes: list[GpuMesh] = []
        meshes_of: dict[Model | None, range] = {None: range(0)}
        for model in self._models:
            if model is not None and model not in meshes_of:
                meshes_of[model] = range(len(self.meshes), len(self.meshes) + len(model.meshes))
                self.meshes += on_gpu(model).meshes
        self.part_meshes = np.array([mesh for model in self._models for mesh in meshes_of[model]], np.int64)
        self._part_counts = np.array([len(meshes_of[model]) for model in self._models], np.int64)
        self._first_parts = np.cumsum(self._part_counts) - self._part_counts
        self.part_rows = np.repeat(np.arange(len(self._models)), self._part_counts)
        self._mesh_bounds = np.array([mesh.bounds for mesh in self.meshes]).reshape(-1, 2, 3)
        self.blended = np.array([mesh.mesh.material.alpha_mode == "blend" for mesh in self.meshes], bool)
        self.triangle_counts = np.array([len(mesh.mesh.indices) for mesh in self.meshes], np.int64)

        rows, parts = len(self._models), len(self.part_rows)
        self.world_from_model = np.zeros((rows, 3, 4))
        self.layers = np.zeros(rows, np.int64)
        self.casts_shadow, self.mirrored = np.zeros((2, rows), bool)
        self.centres, self.half_sizes = np.zeros((2, 3, parts))
        self._read(list(self._actors))

    def _read(self, actors: list["Actor"]) -> None:
        rows = np.array([self._rows[actor] for actor in actors])
        matrices = actors[0].world_matrices(actors)[:, :3]
        centres = np.array([on_gpu(actor.model).centre if actor.model else np.zeros(3) for actor in actors])
        matrices[..., 3] += np.einsum("nij,nj->ni", matrices[..., :3], centres)
        self.world_from_model[rows] = matrices
        self.mirrored[rows] = mirrors(matrices)
        self.casts_shadow[rows] = [actor.casts_shadow for actor in actors]
        self.layers[rows] = [actor.layers * all(each.visible for each in actor.lineage()) for actor in actors]

        parts = self._parts_of(rows)
        matrices = self.world_from_model[self.part_rows[parts]]
        low, high = self._mesh_bounds[self.part_meshes[parts]].swapaxes(0, 1)
        linear, offset = matrices[..., :3], matrices[..., 3]
        self.centres[:, parts] = np.einsum("nij,nj->in", linear, (low + high) / 2) + offset.T
        self.half_sizes[:, parts] = np.einsum("nij,nj->in", np.abs(linear), (high - low) / 2)

    def _parts_of(self, rows: Ints) -> Ints:
        counts = self._part_counts[rows]
        starts = self._first_parts[rows] - (np.cumsum(counts) - counts)
        return np.asarray(np.repeat(starts, counts) + np.arange(counts.sum()))
