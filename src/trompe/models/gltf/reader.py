"""A glTF's default scene as meshes in world space.

1. Flatten the nodes, pick those that are drawn, and group those that show the same mesh in the same pose.
2. Add up what they declare, and refuse too much.
3. Read the materials that are used.
4. Decode each primitive once, and place all its copies in one step.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import transform_points
from trompe.models.glb import MAGIC, split_glb
from trompe.models.gltf import schema
from trompe.models.gltf.animations import Rigger
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.finishing import finished_meshes
from trompe.models.gltf.materials import Glass, read_materials
from trompe.models.gltf.nodes import (
    bind_matrices,
    drawn_nodes,
    instance_count,
    instance_matrices,
    read_skeleton,
)
from trompe.models.gltf.primitives import box_corners, declared_size, is_points_or_lines, read_primitive
from trompe.models.gltf.schema import item
from trompe.models.limits import check_geometry_size, check_part_count
from trompe.models.mesh import Mesh, check_positions, placed
from trompe.models.sources import ReadResult, Sources


class Pose(NamedTuple):
    mesh: int
    morph_weights: tuple[float, ...]
    skin: int | None


class Draw(NamedTuple):
    primitive: schema.Primitive
    pose: Pose
    nodes: list[int]


class Drawn(NamedTuple):
    """mesh: in the world, where its (k, 4, 4) `copies` or else its (j, 4, 4) `joints` have put it.
    uv_sets: the attributes that its `uvs` came from.
    """

    draw: Draw
    mesh: Mesh
    copies: Floats
    joints: Floats | None
    uv_sets: tuple[str, ...]
    glass: Glass


def split_gltf(data: bytes, path: Path) -> tuple[bytes, bytes]:
    """The JSON and the binary chunk of either form, since downloads often have the wrong extension."""
    is_binary = data.startswith(MAGIC) or (
        path.suffix.lower() == ".glb" and data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] != b"{"
    )
    return split_glb(data, str(path)) if is_binary else (data, b"")


def read_gltf(data: bytes, sources: Sources) -> ReadResult:
    json_bytes, binary = split_gltf(data, sources.path)
    buffers = Buffers(schema.parse(json_bytes), binary, sources)
    rigger = Rigger(json_bytes, buffers)
    surfaces, undrawn = read_drawn(buffers, may_skip=True, rigger=rigger if rigger.animations else None)
    meshes = finished_meshes([(surface.mesh, surface.glass) for surface in surfaces], buffers)
    return ReadResult(meshes, undrawn=undrawn, rig=rigger.rig())


def read_drawn(
    buffers: Buffers, *, may_skip: bool = False, rigger: Rigger | None = None
) -> tuple[list[Drawn], Floats]:
    """The primitives that have triangles, and (k, 3) corners round the others.

    may_skip: leave out a few triangles with NaN positions. The rest then lose the file's numbering.
    rigger: is given each primitive.
    """
    document = buffers.document
    world_from_node = read_skeleton(document).world_matrices()
    draws = _draws(drawn_nodes(buffers), buffers)
    surfaces = (draw.primitive for draw in draws if not is_points_or_lines(draw.primitive))
    materials = read_materials((primitive.material for primitive in surfaces), buffers)
    drawn = []
    triangle_total = vertex_total = 0
    undrawn: list[Floats] = [np.zeros((0, 3))]
    for draw in draws:
        primitive, pose, nodes = draw
        copies = _copies(nodes, world_from_node, buffers)
        if is_points_or_lines(primitive):
            undrawn.append(transform_points(copies, box_corners(primitive, buffers)).reshape(-1, 3))
            check_positions(undrawn[-1], f"mesh {pose.mesh}")
            continue
        joints = None
        if pose.skin is not None and "JOINTS_0" in primitive.attributes:
            skin = item(document.skins, pose.skin, "skin")
            joint_from_mesh = bind_matrices(skin, buffers)
            joints = world_from_node[list(skin.joints)] @ joint_from_mesh
        material = materials[primitive.material]
        mesh = read_primitive(
            primitive,
            buffers,
            material,
            pose.morph_weights,
            joints,
            f"mesh {pose.mesh}",
            may_skip,
            bool(rigger),
        )
        # Draco may hold more than the JSON declared.
        triangle_total += len(copies) * len(mesh.indices)
        vertex_total += len(copies) * len(mesh.positions)
        check_geometry_size(triangle_total, vertex_total)
        origins = rigger.add(mesh, primitive, nodes) if rigger else None
        # A skinned mesh goes where its joints are, wherever its own node is.
        mesh = replace(placed(mesh, copies) if joints is None else mesh, origins=origins)
        drawn.append(Drawn(draw, mesh, copies, joints, material.uv_sets, material.glass))
    return drawn, np.concatenate(undrawn)


def _draws(shown: list[bool], buffers: Buffers) -> list[Draw]:
    document = buffers.document
    groups = defaultdict(list)
    for index in np.flatnonzero(shown).tolist():
        node = document.nodes[index]
        if node.mesh is not None and instance_count(node, buffers) > 0:
            weights = node.weights or item(document.meshes, node.mesh, "mesh").weights
            groups[Pose(node.mesh, weights, node.skin)].append(index)

    check_part_count(sum(len(item(document.meshes, pose.mesh, "mesh").primitives) for pose in groups))
    draws = []
    triangle_total = vertex_total = 0
    for pose, nodes in groups.items():
        copies = sum(instance_count(document.nodes[index], buffers) for index in nodes)
        for primitive in item(document.meshes, pose.mesh, "mesh").primitives:
            triangles, vertices = declared_size(primitive, buffers)
            if triangles or vertices:
                draws.append(Draw(primitive, pose, nodes))
                triangle_total += copies * triangles
                vertex_total += copies * vertices
    check_geometry_size(triangle_total, vertex_total)
    return draws


def _copies(nodes: list[int], world_from_node: Floats, buffers: Buffers) -> Floats:
    """(k, 4, 4): where each copy of these nodes' mesh stands."""
    document = buffers.document
    return np.concatenate([world_from_node[i] @ instance_matrices(document.nodes[i], buffers) for i in nodes])
