"""A glTF's default scene as meshes in world space.

1. Flatten the nodes, pick those that are drawn, and group those that show the same mesh in the same pose.
2. Add up what they declare, and refuse too much.
3. Read the materials that are used.
4. Decode each primitive once, and place all its copies in one step.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import transform_points
from trompe.models.glb import MAGIC, split_glb
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.finishing import finished_meshes
from trompe.models.gltf.materials import Glass, read_materials
from trompe.models.gltf.nodes import drawn_nodes, flatten, instance_count, instance_matrices, joint_matrices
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
    surfaces, undrawn = read_drawn(buffers, may_skip=True)
    with suppress(TrompeError, msgspec.ValidationError, TypeError, ValueError, LookupError):
        sources.report.animations += _animations(json_bytes, buffers)
    meshes = finished_meshes([(surface.mesh, surface.glass) for surface in surfaces], buffers)
    return ReadResult(meshes, undrawn=undrawn)


def _animations(json_bytes: bytes, buffers: Buffers) -> Iterator[tuple[str, float]]:
    clips = msgspec.json.decode(schema.json_text(json_bytes), type=schema.Animations, strict=False).animations
    for index, clip in enumerate(clips):
        ends = (buffers.accessor(sampler.input).max or [0] for sampler in clip.samplers)
        yield str(clip.name or f"animation {index}"), max((float(end[0]) for end in ends), default=0.0)


def read_drawn(buffers: Buffers, *, may_skip: bool = False) -> tuple[list[Drawn], Floats]:
    """The primitives that have triangles, and (k, 3) corners round the others.

    may_skip: leave out a few triangles with NaN positions. The rest then lose the file's numbering.
    """
    document = buffers.document
    world_from_node = flatten(document)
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
            joints = joint_matrices(item(document.skins, pose.skin, "skin"), world_from_node, buffers)
        material = materials[primitive.material]
        mesh = read_primitive(
            primitive, buffers, material, pose.morph_weights, joints, f"mesh {pose.mesh}", may_skip
        )
        # Draco may hold more than the JSON declared.
        triangle_total += len(copies) * len(mesh.indices)
        vertex_total += len(copies) * len(mesh.positions)
        check_geometry_size(triangle_total, vertex_total)
        # A skinned mesh goes where its joints are, wherever its own node is.
        mesh = placed(mesh, copies) if joints is None else mesh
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
