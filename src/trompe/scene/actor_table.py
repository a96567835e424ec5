"""A scene's actors as arrays, kept up to date one changed actor at a time. It needs no GPU."""

from collections.abc import Iterable, Sequence
from itertools import count, repeat
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints, starts_of, unroll
from trompe.geometry.bvh import Bvh
from trompe.geometry.transforms import mirrors, transform_boxes
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.mesh import Mesh, aabb_of
from trompe.models.model import Model
from trompe.scene.actor import Actor, ActorChanges
from trompe.scene.items import Items
from trompe.scene.view import View

# What every copy of a mesh has in common. `kind` tells meshes apart, and `index` is its index in its model.
_MESH_COLUMNS = {
    "kind": "i8",
    "index": "i8",
    "bounds": "(2,3)f8",
    "triangles": "i8",
    "blended": "?",
    "opaque": "?",
    "terrain": "?",
}
_MESH = np.dtype(list(_MESH_COLUMNS.items()))
NOWHERE = np.array([[np.inf] * 3, [-np.inf] * 3])
MAX_ROWS = 2**31


class ActorTable:
    """A row for each actor, and a *part* for each mesh of each actor. Parts are what is culled and drawn.

    rows: has the columns
        actor, model, object_id;
        world_from_model (3, 4), mirrored, and centre, where the middle of the model's box lies;
        bounds (2, 3), the AABB in the world, and `NOWHERE` for a pivot or a removed actor;
        layers, which is 0 if it is hidden or removed; casts_shadow; faces_camera;
        first_part and part_count, since an actor's parts are consecutive.
    parts: has row; centre and half_size, of its AABB in the world; and those of its mesh:
        kind, index, bounds (in the model), triangles, blended, opaque, terrain.
    """

    def __init__(self) -> None:
        self.rows = Items(
            MAX_ROWS,
            actor=object,
            model=object,
            object_id="i8",
            world_from_model="(3,4)f8",
            mirrored="?",
            centre="(3,)f8",
            bounds="(2,3)f8",
            layers="i8",
            casts_shadow="?",
            faces_camera="?",
            first_part="i8",
            part_count="i8",
        )
        self.parts = _no_parts()
        self._ids: dict[Actor, int] = {}
        self._added: dict[Actor, int] = {}
        self._removed: list[int] = []
        self._changes = ActorChanges()
        self._bvh = Bvh(np.zeros((0, 3)), np.zeros((0, 3)))
        self._bvh_revision = 0

    def add(self, actor: Actor, object_id: int) -> None:
        """Ids must rise."""
        self._ids[actor] = self._added[actor] = object_id
        self._changes.watch(actor)

    def remove(self, actor: Actor) -> None:
        self._changes.forget(actor)
        object_id = self._ids.pop(actor)
        if self._added.pop(actor, None) is None:
            self._removed.append(object_id)

    def __contains__(self, actor: object) -> bool:
        return actor in self._ids

    def refreshed(self, view: View | None = None) -> "ActorTable":
        """Brought up to date. Without a view, actors that face the camera keep their last rotation."""
        if self._removed:
            self._remove_rows()
        if self._added:
            self._add_rows()
        if changed := self._changes.take(view):
            self._read(changed, view)
        return self

    def rows_of(self, object_ids: Ints) -> Ints:
        return np.searchsorted(self.rows["object_id"], object_ids)

    def parts_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """For all the parts of those rows: the index of each one's row in `rows`, and the part."""
        owners, indices = unroll(self.rows["part_count"][rows])
        return owners, self.rows["first_part"][rows][owners] + indices

    def parts_meet(self, parts: Ints, lows: Floats, highs: Floats) -> Bools:
        """Whether each of those parts' AABBs meets one box, or the one beside it."""
        centres, half_sizes = self.parts["centre"][parts], self.parts["half_size"][parts]
        return np.asarray(((centres - half_sizes <= highs) & (centres + half_sizes >= lows)).all(axis=1))

    @property
    def bvh(self) -> Bvh:
        """Over the rows' bounds, hidden actors included. It is refitted only when asked for."""
        if self._bvh_revision < self.rows.renumbered:
            self._bvh = Bvh(*self.rows["bounds"].swapaxes(0, 1))
        elif len(moved := self.rows.changed_since(self._bvh_revision)):
            self._bvh.refit(moved, *self.rows["bounds"][moved].swapaxes(0, 1))
        self._bvh_revision = self.rows.revision
        return self._bvh

    def _remove_rows(self) -> None:
        rows, self._removed = self.rows_of(np.array(self._removed)), []
        nothing = np.array([None])
        self.rows.update(rows, {"actor": nothing, "model": nothing, "layers": np.zeros(1), "bounds": NOWHERE})
        self.rows.remove(rows)
        if self.rows.renumbered == self.rows.revision:
            self._rebuild_parts()

    def _add_rows(self) -> None:
        actors, first = list(self._added), self.rows.rows_used
        values = {
            "actor": np.fromiter(actors, object),
            "model": np.fromiter((actor.model for actor in actors), object),
            "object_id": np.fromiter(self._added.values(), np.int64),
        }
        self.rows.add(len(actors), values)
        self._added = {}
        self._add_parts(np.arange(first, self.rows.rows_used))

    def _rebuild_parts(self) -> None:
        self.parts = _no_parts()
        self._add_parts(rows := np.arange(self.rows.rows_used))
        self._place_parts(rows)

    def _add_parts(self, rows: Ints) -> None:
        models, which = _distinct(self.rows["model"][rows])
        meshes = [np.zeros(0, _MESH) if model is None else _meshes_of(model) for model in models]
        lengths = np.array([len(each) for each in meshes], np.int64)
        counts = self.rows["part_count"][rows] = lengths[which]
        self.rows["first_part"][rows] = self.parts.rows_used + starts_of(counts)
        owners, indices = unroll(counts)
        parts = np.concatenate([np.zeros(0, _MESH), *meshes])[starts_of(lengths)[which][owners] + indices]
        self.parts.add(len(parts), {"row": rows[owners], **{name: parts[name] for name in _MESH_COLUMNS}})

    def _read(self, actors: list[Actor], view: View | None) -> None:
        rows = self.rows_of(np.array([self._ids[actor] for actor in actors]))
        new_models = np.fromiter((actor.model for actor in actors), object)
        has_swapped = (new_models != self.rows["model"][rows]).any()
        models, which = _distinct(new_models)
        boxes = np.array([np.zeros((2, 3)) if model is None else model.bounds for model in models])[which]
        matrices = actors[0].world_matrices(actors, view)[:, :3]
        centres, half_sizes = transform_boxes(matrices, boxes)
        bounds: Floats = np.stack([centres - half_sizes, centres + half_sizes], axis=1)
        if (skirts := np.array([_skirt_of(model) for model in models])).any():
            drops = matrices[:, None, :, 1] * -skirts[which, None, None]
            bounds += np.concatenate([drops.clip(max=0), drops.clip(min=0)], axis=1)
        bounds[np.array([model is None for model in models])[which]] = NOWHERE
        values = {
            "model": new_models,
            "world_from_model": matrices,
            "mirrored": mirrors(matrices),
            "centre": centres,
            "bounds": bounds,
            "layers": np.array([actor.layers * actor.is_shown for actor in actors]),
            "faces_camera": np.array([actor.faces_camera for actor in actors]),
            "casts_shadow": np.array([actor.casts_shadow for actor in actors]),
        }
        self.rows.update(rows, values)
        if has_swapped:
            self._rebuild_parts()
        else:
            self._place_parts(rows)

    def _place_parts(self, rows: Ints) -> None:
        owners, parts = self.parts_of(rows)
        matrices = self.rows["world_from_model"][rows[owners]]
        centres, half_sizes = transform_boxes(matrices, self.parts["bounds"][parts])
        self.parts.update(parts, {"centre": centres, "half_size": half_sizes})


def _no_parts() -> Items:
    return Items(MAX_ROWS, row="i8", centre="(3,)f8", half_size="(3,)f8", **_MESH_COLUMNS)


def _distinct(models: NDArray[np.object_]) -> tuple[list[Model | None], Ints]:
    """The different models, and each one's index among them."""
    indices: dict[Model | None, int] = {}
    which = np.array([indices.setdefault(model, len(indices)) for model in models], np.int64)
    return list(indices), which


def _skirt_of(model: Model | None) -> float:
    """How far what is drawn hangs below the model's bounds."""
    return model.meshes.finish.skirt if model and isinstance(model.meshes, TerrainTiles) else 0


_kinds = count()
_meshes: WeakKeyDictionary[Model, NDArray[np.void]] = WeakKeyDictionary()


def _meshes_of(model: Model) -> NDArray[np.void]:
    if model not in _meshes:
        is_terrain = isinstance(model.meshes, TerrainTiles)
        rows = [
            (next(_kinds), index, box, triangles, mode == "blend", mode == "opaque", is_terrain)
            for index, (box, triangles, mode) in enumerate(_summaries(model.meshes))
        ]
        _meshes[model] = np.array(rows, _MESH)
    return _meshes[model]


def _summaries(meshes: Sequence[Mesh]) -> Iterable[tuple[Floats, int, str]]:
    """Each mesh's AABB, triangle count and alpha mode, without building a terrain's tiles."""
    if isinstance(meshes, TerrainTiles):
        boxes = meshes.tile_bounds.copy()
        if meshes.finish.skirt:
            boxes[:, 0, 1] = meshes.foot
        return zip(boxes, meshes.triangle_counts, repeat(meshes.material.alpha_mode))
    return ((aabb_of([mesh]), len(mesh.indices), mesh.material.alpha_mode) for mesh in meshes)
