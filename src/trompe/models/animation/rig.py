"""A rig: what it takes to put a model's meshes into any pose of its animations.

Readers split, merge and drop vertices on the way to a `Model`. So a rig keeps the vertices as the file gave
them, in parts, and each vertex of the model knows which of those it came from.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import compose, normalize
from trompe.models.animation.skinning import Influences, skinned, world_matrices
from trompe.models.animation.tracks import Animation
from trompe.models.mesh import Mesh, check_positions
from trompe.models.options import matches
from trompe.spelling import folded, listed, quoted

# The fields of a mesh that a pose changes.
POSED_FIELDS = {"positions": 3, "normals": 3, "tangents": 4}


class Skeleton(NamedTuple):
    """The nodes at rest.

    parents: (n,), with -1 for a root. translation, scale: (n, 3). rotation: (n, 4).
    matrices: the (4, 4) of nodes that state one instead, which holds unless a track moves the node.
    """

    parents: Ints
    translation: Floats
    rotation: Floats
    scale: Floats
    matrices: Mapping[int, Floats]

    def world_matrices(self) -> Floats:
        local = compose(self.translation, self.rotation, self.scale)
        for node, matrix in self.matrices.items():
            local[node] = matrix
        return world_matrices(self.parents, local)


class Morphs(NamedTuple):
    """node: whose "weights" channel drives them. offsets: for each target, (n, 3) by field of the mesh."""

    node: int
    rest_weights: Sequence[float]
    offsets: Sequence[Mapping[str, Floats]]


class Part(NamedTuple):
    """A mesh in its own space, and the joints that carry it.

    nodes, node_from_mesh: (j,) and (j, 4, 4), for each joint.
    influences: how a skin shares its vertices among the joints. With none, each joint carries a whole copy.
    """

    mesh: Mesh
    nodes: Ints
    node_from_mesh: Floats
    influences: Influences | None = None
    morphs: Morphs | None = None

    @property
    def vertex_count(self) -> int:
        return len(self.mesh.positions) * (1 if self.influences else len(self.nodes))

    def posed(self, world_from_node: Floats, weights: Mapping[int, Floats]) -> Floats:
        """(vertex_count, 10): the `POSED_FIELDS` side by side, with zeros for those that it lacks."""
        mesh, joints = self._morphed(weights), world_from_node[self.nodes] @ self.node_from_mesh
        all_matrices = [self.influences.matrices(joints)] if self.influences else joints[:, None]
        return np.concatenate([_side_by_side(skinned(mesh, matrices)) for matrices in all_matrices])

    def _morphed(self, weights: Mapping[int, Floats]) -> Mesh:
        if self.morphs is None:
            return self.mesh
        node, rest_weights, offsets = self.morphs
        fields = {name: getattr(self.mesh, name) for name in POSED_FIELDS}
        fields = {name: values.copy() for name, values in fields.items() if values is not None}
        for weight, target in zip(weights.get(node, rest_weights), offsets, strict=False):
            for name in fields.keys() & target.keys() if weight else ():
                fields[name][:, :3] += weight * target[name]
        return replace(self.mesh, **fields)


@dataclass(frozen=True, eq=False)
class Rig:
    """origins: for each mesh of the model, its `Mesh.origins`.
    model_from_world: whatever the model has been transformed by since it was read.
    is_posed: whether the model's meshes are in a pose, and not at rest.
    """

    skeleton: Skeleton
    parts: Sequence[Part]
    animations: Mapping[str, Animation]
    origins: Sequence[Ints | None] = ()
    model_from_world: Floats = field(default_factory=lambda: np.eye(4))
    is_posed: bool = False

    def posed(self, meshes: Sequence[Mesh], animation: str, time: float) -> tuple[Mesh, ...]:
        """The model's meshes, with new positions, normals and tangents, and all else as it was."""
        rest, weights, time = self.skeleton, {}, min(time, self.animations[animation].seconds)
        channels = {name: getattr(rest, name).astype(float) for name in ("translation", "rotation", "scale")}
        matrices = dict(rest.matrices)
        for track in self.animations[animation].tracks:
            if track.channel == "weights":
                weights[track.node] = track.at(time)
            else:
                channels[track.channel][track.node] = track.at(time)
                matrices.pop(track.node, None)
        nodes = self.model_from_world @ rest._replace(matrices=matrices, **channels).world_matrices()
        with np.errstate(all="ignore"):
            vertices = np.concatenate(
                [np.zeros((0, 10)), *(part.posed(nodes, weights) for part in self.parts)]
            )
            return tuple(_moved(*each, vertices) for each in zip(meshes, self.origins, strict=True))


def _side_by_side(mesh: Mesh) -> Floats:
    fields = ((getattr(mesh, name), width) for name, width in POSED_FIELDS.items())
    return np.hstack([np.zeros((len(mesh.positions), n)) if each is None else each for each, n in fields])


def _moved(mesh: Mesh, origins: Ints | None, vertices: Floats) -> Mesh:
    if origins is None or not (moves := origins[:, None] >= 0).any():
        return mesh
    own = vertices[origins]
    mesh = replace(mesh, positions=np.where(moves, own[:, :3], mesh.positions))
    check_positions(mesh.positions, "once posed, the model")

    def directions(posed: Floats, rest: Floats) -> Floats:
        """Animations hide things by scaling them to nothing. Those keep the directions that they had."""
        lengths = np.linalg.norm(posed[:, :3], axis=1, keepdims=True)
        unit = np.hstack([normalize(posed[:, :3]), np.where(posed[:, 3:] < 0, -1, 1)])
        return np.where(moves & (lengths > 0) & np.isfinite(lengths), unit, rest).astype(np.float32)

    return replace(
        mesh,
        normals=None if mesh.normals is None else directions(own[:, 3:6], mesh.normals),
        tangents=None if mesh.tangents is None else directions(own[:, 6:], mesh.tangents),
    )


def clips_matching(patterns: Iterable[str], names: Collection[str], owner: str) -> list[str]:
    """Each once, in the order asked for. A pattern such as "Walk*" may match several."""
    found = []
    for pattern in patterns:
        matching = [name for name in names if matches(name, pattern) and pattern not in names]
        found += matching or [clip_named(pattern, names, owner)]
    return list(dict.fromkeys(found))


def clip_named(name: object, names: Collection[str], owner: str) -> str:
    """One of `names`. Letter case may differ, and the "Armature|" that Blender puts first may be left out."""
    if isinstance(name, str):
        if name in names:
            return name
        for spelling in (folded, lambda each: folded(each.rpartition("|")[2])):
            if len(found := [each for each in names if spelling(each) == folded(name)]) == 1:
                return found[0]
    choices = f"choose from {listed(names)}" if names else "it has none at all"
    raise TrompeError(f"{owner} has no animation {quoted(name)}; {choices}")
