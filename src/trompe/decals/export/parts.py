"""The primitives of a glTF's default scene in the world, with the way back to their own vertices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.geometry.transforms import mirrors
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.nodes import instance_count
from trompe.models.gltf.primitives import Vertices, skin_matrices
from trompe.models.gltf.reader import Drawn, read_drawn
from trompe.models.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Part:
    """One primitive. `mesh` holds each of its copies in turn, with their triangles in the file's order."""

    drawn: Drawn
    buffers: Buffers

    @property
    def mesh(self) -> Mesh:
        return self.drawn.mesh

    @property
    def primitive(self) -> schema.Primitive:
        return self.drawn.draw.primitive

    @cached_property
    def place(self) -> tuple[int, int]:
        """Which of the file's meshes it is in, and which of that one's primitives it is."""
        mesh = self.drawn.draw.pose.mesh
        return mesh, [each is self.primitive for each in self.buffers.document.meshes[mesh].primitives].index(
            True
        )

    @property
    def name(self) -> str:
        material = self.mesh.material.name
        return f"mesh {self.place[0]}" + (f" (material '{material}')" if material else "")

    @property
    def is_glossy(self) -> bool:
        """Whether the file gives its material by specular and glossiness, and `mesh` has a conversion."""
        index = self.primitive.material
        return index is not None and self.buffers.document.materials[index].extensions.glossy is not None

    @cached_property
    def vertices(self) -> Vertices:
        """As stored, before any morph."""
        return Vertices(self.primitive, self.buffers, (), self.name)

    @cached_property
    def copies(self) -> list[tuple[int, int]]:
        """The node of each, and which of that node's instances it is."""
        nodes = self.buffers.document.nodes
        return [
            (node, each)
            for node in self.drawn.draw.nodes
            for each in range(instance_count(nodes[node], self.buffers))
        ]

    def copies_of(self, triangles: Ints) -> Ints:
        return triangles // len(self._triangles)

    def corners_of(self, triangles: Ints) -> Ints:
        """(n, 3) of `vertices`, in the order that `mesh` has them."""
        corners = self._triangles[triangles % len(self._triangles)]
        mirrored = mirrors(self.world_from_vertex(triangles, corners[:, 0]))
        return np.where(mirrored[:, None], corners[:, [0, 2, 1]], corners)

    def world_from_vertex(self, triangles: Ints, vertices: Ints) -> Floats:
        """(n, 4, 4), for a vertex of each of those triangles."""
        return self.drawn.copies[self.copies_of(triangles)] if self._skin is None else self._skin[vertices]

    @cached_property
    def _triangles(self) -> Ints:
        return self.vertices.triangles()

    @cached_property
    def _skin(self) -> Floats | None:
        return None if self.drawn.joints is None else skin_matrices(self.vertices, self.drawn.joints)


def read_parts(buffers: Buffers) -> list[Part]:
    return [Part(drawn, buffers) for drawn in read_drawn(buffers)[0]]
