"""The node tree: where each node stands, and whether it is drawn."""

from functools import cache

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import compose
from trompe.models.animation.rig import Skeleton
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.primitives import declared_size
from trompe.models.gltf.schema import invalid, item
from trompe.models.selection import COARSER, HIDDEN, OTHER_SCENE, Node


def drawn_nodes(buffers: Buffers) -> list[bool]:
    """Whether each is part of the model. Find the world matrices first, which refuses cycles."""
    document, sources = buffers.document, buffers.sources
    parents = _parents(document.nodes).tolist()
    roots = set(
        item(document.scenes, document.scene, "scene").nodes if document.scenes else range(len(parents))
    )
    for root in roots if document.scenes else ():
        item(document.nodes, root, "node")
        parents[root] = -1
    coarser = {index for node in document.nodes for index in node.extensions.lods.ids}

    @cache
    def triangles(mesh: int) -> int:
        primitives = item(document.meshes, mesh, "mesh").primitives
        return sum(declared_size(primitive, buffers)[0] for primitive in primitives)

    nodes = []
    for index, node in enumerate(document.nodes):
        reason = "" if parents[index] >= 0 or index in roots else OTHER_SCENE
        reason = COARSER if index in coarser else reason if node.extensions.visibility.visible else HIDDEN
        name, count = node.name, 0
        if node.mesh is not None:
            count = triangles(node.mesh) * instance_count(node, buffers)
            name = name or document.meshes[node.mesh].name
        nodes.append(Node(str(name or f"node {index}"), parents[index], count, reason))
    return sources.select_nodes(nodes)


def read_skeleton(document: schema.Document) -> Skeleton:
    nodes = document.nodes
    return Skeleton(
        _parents(nodes),
        np.reshape([node.translation for node in nodes], (-1, 3)),
        np.reshape([node.rotation for node in nodes], (-1, 4)),
        np.reshape([node.scale for node in nodes], (-1, 3)),
        {
            index: np.vstack([np.reshape(node.matrix, (4, 4)).T[:3], (0, 0, 0, 1)])
            for index, node in enumerate(nodes)
            if node.matrix is not None
        },
    )


def instance_count(node: schema.Node, buffers: Buffers) -> int:
    if node.extensions.instancing is None:
        return 1
    counts = {buffers.accessor(index).count for index in node.extensions.instancing.attributes.values()}
    if len(counts) > 1:
        raise invalid("a node's instance attributes differ in length")
    return counts.pop()


def instance_matrices(node: schema.Node, buffers: Buffers) -> Floats:
    """(k, 4, 4), in the node's space: the identity alone, unless it has GPU instances."""
    if node.extensions.instancing is None:
        return np.eye(4)[None]
    attributes, count = node.extensions.instancing.attributes, instance_count(node, buffers)
    defaults = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}
    parts = (
        buffers.floats(attributes[name], len(default)) if name in attributes else np.tile(default, (count, 1))
        for name, default in defaults.items()
    )
    return compose(*parts)


def bind_matrices(skin: schema.Skin, buffers: Buffers) -> Floats:
    """(joints, 4, 4), from the mesh's space to each joint's."""
    item(buffers.document.nodes, max(skin.joints), "node")
    if skin.inverse_bind_matrices is None:
        return np.tile(np.eye(4), (len(skin.joints), 1, 1))
    joint_from_mesh = buffers.floats(skin.inverse_bind_matrices, 16).reshape(-1, 4, 4).mT
    if len(joint_from_mesh) < len(skin.joints):
        raise invalid("a skin has fewer inverse bind matrices than joints")
    return joint_from_mesh[: len(skin.joints)]


def _parents(nodes: tuple[schema.Node, ...]) -> Ints:
    parents = [-1] * len(nodes)
    for index, node in enumerate(nodes):
        for child in node.children:
            item(nodes, child, "node")
            if parents[child] not in (-1, index):
                raise invalid(f"node {child} has two parents, or is in a cycle")
            parents[child] = index
    return np.array(parents, np.int64)
