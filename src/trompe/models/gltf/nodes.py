"""The node tree, flattened: where each node stands, and whether it is shown."""

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import compose
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.schema import invalid, item


def flatten(document: schema.Document) -> tuple[Floats, Bools]:
    """Each node's (n, 4, 4) world matrix, and (n,) whether it is visible in the default scene.

    Each round joins every node with the ancestor that it has reached, and so doubles its reach. A tree of
    any depth takes log n rounds, and a node that has not reached the top by then is in a cycle.
    """
    nodes = document.nodes
    top = len(nodes)  # One more node, above all the roots and its own parent.
    ancestors = _parents(nodes)
    matrices = _local_matrices((*nodes, schema.Node()))
    visible = np.array([node.extensions.visibility.visible for node in nodes] + [True])
    in_scene = np.full(top + 1, not document.scenes)
    if document.scenes:
        for root in item(document.scenes, document.scene, "scene").nodes:
            item(nodes, root, "node")
            in_scene[root] = True
    for _ in range(top.bit_length()):
        if (ancestors == top).all():
            break
        matrices = matrices[ancestors] @ matrices
        visible &= visible[ancestors]
        in_scene |= in_scene[ancestors]
        ancestors = ancestors[ancestors]
    if (ancestors != top).any():
        raise invalid(f"node {ancestors[ancestors != top][0]} is its own ancestor, in a cycle")
    return matrices[:top], (visible & in_scene)[:top]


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
    return compose(
        *(
            buffers.floats(attributes[name], len(default))
            if name in attributes
            else np.tile(default, (count, 1))
            for name, default in defaults.items()
        )
    )


def joint_matrices(skin: schema.Skin, world_from_node: Floats, buffers: Buffers) -> Floats:
    """(joints, 4, 4), from the mesh's space to the world."""
    item(buffers.document.nodes, max(skin.joints), "node")
    world_from_joint = world_from_node[list(skin.joints)]
    if skin.inverse_bind_matrices is None:
        return world_from_joint
    joint_from_mesh = buffers.floats(skin.inverse_bind_matrices, 16).reshape(-1, 4, 4).mT
    if len(joint_from_mesh) < len(skin.joints):
        raise invalid("a skin has fewer inverse bind matrices than joints")
    return world_from_joint @ joint_from_mesh[: len(skin.joints)]


def _parents(nodes: tuple[schema.Node, ...]) -> Ints:
    top = len(nodes)
    parents = [top] * (top + 1)
    for index, node in enumerate(nodes):
        for child in node.children:
            item(nodes, child, "node")
            if parents[child] not in (top, index):
                raise invalid(f"node {child} has two parents, or is in a cycle")
            parents[child] = index
    return np.array(parents)


def _local_matrices(nodes: tuple[schema.Node, ...]) -> Floats:
    matrices = compose(
        [node.translation for node in nodes],
        [node.rotation for node in nodes],
        [node.scale for node in nodes],
    )
    for matrix, node in zip(matrices, nodes, strict=True):
        if node.matrix is not None:
            matrix[:3] = np.reshape(node.matrix, (4, 4)).T[:3]
    return matrices
