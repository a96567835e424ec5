"""What FBX and DAE share: Assimp reads a copy of the file in another process.

There it can crash, hang or print without harm. It gives only the geometry, since its binding drops most of
what a material says. The readers describe nodes and materials, and rename them in the copy with `label`.
"""

import re
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen, TimeoutExpired
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import psutil

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.models.back_faces import with_twins_one_sided
from trompe.models.color import to_linear
from trompe.models.formats.legacy_materials import LegacyMaterial, flip_v, with_materials
from trompe.models.limits import check_geometry_size
from trompe.models.maps import Map
from trompe.models.mesh import Mesh, placed, tidied
from trompe.models.selection import Node
from trompe.models.sources import Sources

# Assimp reads tens of megabytes a second, so only a hang comes near this much processor time.
BASE_SECONDS, SECONDS_PER_MEGABYTE = 30, 2

# Assimp names the nodes that it adds for an FBX's pivots after their owner, and then with "$AssimpFbx$".
LABEL = re.compile(r"@(\d+)[^$]*")

WORKER = Path(__file__).with_name("assimp_worker.py")
WAY_OUT = "export it again, or as glTF"

SECONDS_BETWEEN_CHECKS = 0.25


class Part(msgspec.Struct):
    """One mesh, as flat arrays of float32 and uint32."""

    positions: bytes
    indices: bytes
    normals: bytes | None
    uvs: list[bytes | None]
    colors: bytes | None
    material: str


class Scene(msgspec.Struct):
    """nodes: name, parent (-1 for the root), 4x4 matrix and meshes. Parents come before their children."""

    nodes: list[tuple[str, int, list[list[float]], list[int]]]
    meshes: list[Part]


@dataclass
class StatedNode:
    """materials: by number, in the order of the file. uv_sets: the place of each of its meshes' sets."""

    node: Node
    materials: list[int] = field(default_factory=list)
    uv_sets: dict[str, int] = field(default_factory=dict)


@dataclass
class StatedMaterial:
    """uv_sets: the names that a `uv_set` of 0 and 1 stand for in its maps."""

    legacy: LegacyMaterial
    uv_sets: list[str] = field(default_factory=list)

    def add_map(self, slot: str, stated: Map, uv_set: str) -> None:
        """The first for each slot counts. A third UV set is taken to be the first."""
        if slot not in self.legacy.maps:
            if uv_set not in self.uv_sets and len(self.uv_sets) < 2:
                self.uv_sets.append(uv_set)
            like = replace(stated.like, uv_set=int(self.uv_sets[1:] == [uv_set]))
            self.legacy.maps[slot] = stated._replace(like=like)


def label(number: int) -> str:
    return f"@{number}"


def read_with_assimp(
    data: bytes,
    suffix: str,
    nodes: list[StatedNode],
    materials: list[StatedMaterial],
    sources: Sources,
    metres_per_unit: float | None = None,
) -> list[Mesh]:
    """In metres, and Y up by what the file states. `metres_per_unit` replaces the scale of Assimp's root."""
    scene = _run_worker(data, suffix)
    stated, drawn = _select(scene, nodes, sources)
    material_index = {
        index: node.materials.index(number)
        for node, (*_, meshes) in zip(stated, scene.nodes, strict=True)
        for index in meshes
        if (number := _number(scene.meshes[index].material)) in node.materials
    }
    plain = StatedMaterial(LegacyMaterial())
    world_from_node: list[Floats] = []
    copies = defaultdict(list)
    for node, is_drawn, (_, parent, matrix, meshes) in zip(stated, drawn, scene.nodes, strict=True):
        world_from_node.append(world_from_node[parent] @ matrix if parent >= 0 else np.array(matrix))
        if parent < 0 and metres_per_unit is not None:
            world_from_node[0][:3, :3] = metres_per_unit * normalize(world_from_node[0][:3, :3])
        for index in meshes if is_drawn else ():
            number = _number(scene.meshes[index].material)
            # Assimp gives every instance of an FBX's mesh the materials of one of them.
            if number not in node.materials and material_index.get(index, len(node.materials)) < len(
                node.materials
            ):
                number = node.materials[material_index[index]]
            material = materials[number] if 0 <= number < len(materials) else plain
            uv_sets = tuple(node.uv_sets.get(name, 0) for name in material.uv_sets) or (0,)
            if scene.meshes[index].indices:
                copies[index, material.legacy, uv_sets].append(world_from_node[-1])
    check_geometry_size(
        sum(len(scene.meshes[key[0]].indices) // 12 * len(matrices) for key, matrices in copies.items()),
        sum(len(scene.meshes[key[0]].positions) // 12 * len(matrices) for key, matrices in copies.items()),
    )
    parts = (
        (placed(_mesh(scene.meshes[index], uv_sets, sources), np.array(matrices)), legacy)
        for (index, legacy, uv_sets), matrices in copies.items()
    )
    return with_twins_one_sided(with_materials(parts, sources, (each.legacy.name for each in materials)))


def _select(scene: Scene, nodes: list[StatedNode], sources: Sources) -> tuple[list[StatedNode], list[bool]]:
    """What the file states of each of Assimp's nodes, and whether it is drawn."""
    stated: list[StatedNode] = []
    tree: list[Node] = []
    indices: list[int] = []  # In `tree`. A node that Assimp added stands for its parent.
    for name, parent, _, meshes in scene.nodes:
        number, above = _number(name), indices[parent] if parent >= 0 else -1
        is_stated = 0 <= number < len(nodes)
        stated.append(nodes[number] if is_stated else StatedNode(Node(sources.path.stem)))
        indices.append(len(tree) if is_stated or meshes else above)
        if is_stated or meshes:
            triangles = sum(len(scene.meshes[index].indices) // 12 for index in meshes)
            tree.append(stated[-1].node._replace(parent=above, triangles=triangles))
    drawn = [*sources.select_nodes(tree), False]
    return stated, [drawn[index] for index in indices]


def _number(name: str) -> int:
    match = LABEL.fullmatch(name)
    return int(match[1]) if match else -1


def _run_worker(data: bytes, suffix: str) -> Scene:
    seconds = BASE_SECONDS + SECONDS_PER_MEGABYTE * len(data) // 2**20
    try:
        with TemporaryDirectory(prefix="trompe-") as folder:
            model, output = Path(folder, f"model{suffix}"), Path(folder, "scene")
            model.write_bytes(data)
            command = [sys.executable, "-P", str(WORKER), str(model), str(output)]
            result = run_watched(command, seconds)
            if result.returncode == 0:
                return msgspec.msgpack.decode(output.read_bytes(), type=Scene)
    except subprocess.TimeoutExpired as error:
        raise TrompeError(f"Assimp had not read it after {seconds} s; {WAY_OUT}") from error
    except OSError as error:
        raise TrompeError(f"cannot hand it to Assimp: {error}; check the temporary folder") from error
    last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    cause = last_line.replace(model.name, "the file").removeprefix("RuntimeError: ")[:200] or "it crashed"
    raise TrompeError(f"damaged or cut short, as Assimp cannot read it ({cause}); {WAY_OUT}")


def _mesh(part: Part, uv_sets: tuple[int, ...], sources: Sources) -> Mesh:
    positions = np.frombuffer(part.positions, np.float32).reshape(-1, 3)

    def per_vertex(values: bytes) -> Floats:
        return np.frombuffer(values, np.float32).reshape(len(positions), -1)

    uvs = [flip_v(per_vertex(each)) for each in part.uvs if each and len(each) >= 8 * len(positions)]
    mesh = Mesh(
        positions,
        np.frombuffer(part.indices, np.uint32).reshape(-1, 3),
        normals=per_vertex(part.normals) if part.normals else None,
        uvs=tuple(uvs[index if index < len(uvs) else 0] for index in uv_sets) if uvs else (),
        colors=to_linear(per_vertex(part.colors)[:, :3]) if part.colors else None,
    )
    return tidied(mesh, "a mesh", sources.report)


def run_watched(command: list[str], seconds: float) -> CompletedProcess[bytes]:
    """Raises TimeoutExpired after `seconds` of processor time, or as long with none."""
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE) as process:
        worked = idled = 0.0
        try:
            while max(worked, idled) < seconds:
                with suppress(TimeoutExpired):
                    out, errors = process.communicate(timeout=SECONDS_BETWEEN_CHECKS)
                    return CompletedProcess(command, process.returncode, out, errors)
                before, worked = worked, _processor_seconds(process.pid)
                idled = 0 if worked > before else idled + SECONDS_BETWEEN_CHECKS
            raise TimeoutExpired(command, seconds)
        finally:
            process.kill()


def _processor_seconds(pid: int) -> float:
    """0 if it has ended, or if a sandbox hides it. The limit is then on the time that passes."""
    with suppress(psutil.Error):
        # On Windows, a virtual environment's python.exe only starts the real one.
        parent = psutil.Process(pid)
        return float(sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children())))
    return 0.0
