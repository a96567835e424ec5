"""A script that has Assimp read one file, and writes what it found as MessagePack.

Usage: assimp_worker.py MODEL OUTPUT. It imports nothing of trompe, so that it starts in a moment.
"""

import os
import sys
from pathlib import Path
from typing import Any

import assimp_py
import msgspec

# Assimp believes the sizes that a file declares, so it gets memory by the file's true size.
BASE_BYTES, BYTES_PER_FILE_BYTE = 2**29, 1000
# A model at trompe's limits needs about half of this.
MAX_MEMORY_BYTES = 32 * 2**30

# Not GlobalScale: it shrinks polygons before they are triangulated, and small ones are then lost.
STEPS = (
    assimp_py.Process_ValidateDataStructure
    | assimp_py.Process_Triangulate
    | assimp_py.Process_JoinIdenticalVertices
)


def describe(scene: Any) -> dict[str, Any]:
    """The fields of `assimp.Scene`."""
    nodes = [(scene.root_node, -1)]
    for index, (node, _) in enumerate(nodes):
        nodes += [(child, index) for child in node.children]
    meshes = [
        {
            "positions": mesh.vertices,
            "indices": mesh.indices,
            "normals": mesh.normals,
            "uvs": mesh.texcoords or [],
            "colors": mesh.colors[0] if mesh.colors else None,
            "material": scene.materials[mesh.material_index].get("NAME", ""),
        }
        for mesh in scene.meshes
    ]
    return {
        "nodes": [(node.name, parent, node.transformation, node.mesh_indices) for node, parent in nodes],
        "meshes": meshes,
    }


def limit_memory(file_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY:
            allowed = min(BASE_BYTES + BYTES_PER_FILE_BYTE * file_bytes, MAX_MEMORY_BYTES)
            resource.setrlimit(resource.RLIMIT_AS, (allowed, hard))


if __name__ == "__main__":
    model, output = (Path(argument).absolute() for argument in sys.argv[1:])
    limit_memory(model.stat().st_size)
    # On Windows, assimp-py opens only ASCII paths, and the temporary folder has the user's name in it.
    os.chdir(model.parent)
    scene = assimp_py.import_file(model.name, STEPS)  # Held here, because its arrays are freed with it.
    output.write_bytes(msgspec.msgpack.encode(describe(scene)))
