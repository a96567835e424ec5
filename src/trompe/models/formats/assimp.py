"""What FBX and DAE share: Assimp reads a copy of the file in another process.

There it can crash, hang or print without harm. It gives only the names of images; `Sources` finds them.
"""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes, Floats
from trompe.geometry.transforms import normalize
from trompe.models.color import to_linear
from trompe.models.formats.surfaces import CLAY, Surface, flip_v, roughness_from_shininess
from trompe.models.formats.watchdog import run_watched
from trompe.models.limits import check_geometry_size
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh, placed, tidied

# Assimp reads tens of megabytes a second, so only a hang comes near this much processor time.
BASE_SECONDS, SECONDS_PER_MEGABYTE = 30, 2

# Assimp's aiTextureType.
DIFFUSE, EMISSIVE, HEIGHT, NORMALS, OPACITY = 1, 4, 5, 6, 8
BASE_COLOR, NORMAL_CAMERA, EMISSION_COLOR, METALNESS, ROUGHNESS = range(12, 17)

WORKER = Path(__file__).with_name("assimp_worker.py")
WAY_OUT = "export it again, or as glTF"


class Part(msgspec.Struct):
    """One mesh, as flat arrays of float32 and uint32."""

    positions: bytes
    indices: bytes
    normals: bytes | None
    uvs: bytes | None
    colors: bytes | None
    material: int


class Scene(msgspec.Struct):
    """nodes: parent (-1 for the root), 4x4 matrix and meshes. Parents come before their children."""

    nodes: list[tuple[int, list[list[float]], list[int]]]
    meshes: list[Part]
    materials: list[dict[str, Any]]


def read_with_assimp(
    data: bytes, suffix: str, read_image: Callable[[str], Bytes], metres_per_unit: float | None = None
) -> list[Mesh]:
    """In metres, and Y up by what the file states. `metres_per_unit` replaces the scale of Assimp's root."""
    scene = _run_worker(data, suffix)
    world_from_node: list[Floats] = []
    copies = defaultdict(list)
    for parent, matrix, meshes in scene.nodes:
        world_from_node.append(world_from_node[parent] @ matrix if parent >= 0 else np.array(matrix))
        if parent < 0 and metres_per_unit is not None:
            world_from_node[0][:3, :3] = metres_per_unit * normalize(world_from_node[0][:3, :3])
        for index in meshes:
            copies[index].append(world_from_node[-1])
    parts = [
        (scene.meshes[index], matrices) for index, matrices in copies.items() if scene.meshes[index].indices
    ]
    check_geometry_size(
        sum(len(part.indices) // 12 * len(matrices) for part, matrices in parts),
        sum(len(part.positions) // 12 * len(matrices) for part, matrices in parts),
    )
    used = dict.fromkeys(part.material for part, _ in parts)
    materials = {index: _surface(scene.materials[index], read_image).material() for index in used}
    return [placed(_mesh(part, materials[part.material]), np.array(matrices)) for part, matrices in parts]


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


def _mesh(part: Part, material: Material) -> Mesh:
    positions = np.frombuffer(part.positions, np.float32).reshape(-1, 3)

    def per_vertex(values: bytes) -> Floats:
        return np.frombuffer(values, np.float32).reshape(len(positions), -1)

    mesh = Mesh(
        positions,
        np.frombuffer(part.indices, np.uint32).reshape(-1, 3),
        material,
        normals=per_vertex(part.normals) if part.normals else None,
        uvs=(flip_v(per_vertex(part.uvs)),) if part.uvs and len(part.uvs) >= 8 * len(positions) else (),
        # Beside a texture, vertex colours are mostly an engine's data, such as how far the wind bends a leaf.
        colors=to_linear(per_vertex(part.colors)[:, :3])
        if part.colors and not material.base_color_texture
        else None,
    )
    return tidied(mesh, "a mesh")


def _surface(stated: dict[str, Any], read_image: Callable[[str], Bytes]) -> Surface:
    def texture(*kinds: int) -> Texture | None:
        names = [name for kind in kinds for name in stated["TEXTURES"].get(kind, [])]
        return Texture(read_image(names[0])) if names else None

    return Surface(
        name=stated.get("NAME", ""),
        color=tuple(stated.get("COLOR_DIFFUSE", CLAY)[:3]),
        opacity=stated.get("OPACITY", 1),
        roughness=roughness_from_shininess(stated.get("SHININESS", 0), 100),
        emissive=tuple(stated.get("COLOR_EMISSIVE", (0, 0, 0))[:3]),
        color_map=texture(BASE_COLOR, DIFFUSE),
        opacity_map=texture(OPACITY),
        roughness_map=texture(ROUGHNESS),
        metallic_map=texture(METALNESS),
        emissive_map=texture(EMISSION_COLOR, EMISSIVE),
        bump_map=texture(NORMALS, NORMAL_CAMERA, HEIGHT),
    )
