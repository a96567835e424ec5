"""A model: triangles and materials in one space, with every node transform already applied."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from trompe.geometry.arrays import Floats, Ints
from trompe.models.material import Material


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles of one material, anticlockwise from the front.

    positions: (n, 3) float64.
    indices: (m, 3) uint32.
    normals: (n, 3) float32, unit length. None shades each triangle flat.
    tangents: (n, 4) float32, as in glTF. None derives them from the UVs.
    uvs: up to two sets of (n, 2) float32, with v running down the image.
    colors: (n, 4) float32, linear; multiplies the base colour.
    """

    positions: Floats
    indices: Ints
    material: Material = field(default_factory=Material)
    normals: Floats | None = None
    tangents: Floats | None = None
    uvs: tuple[Floats, ...] = ()
    colors: Floats | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """Meshes in metres, Y up. Read one with `load_model`, or build one with `Model.from_arrays`.

    sources: every file that it was read from, so that none is written over.
    """

    meshes: tuple[Mesh, ...]
    name: str = "model"
    sources: tuple[Path, ...] = ()

    @property
    def triangle_count(self) -> int:
        return sum(len(mesh.indices) for mesh in self.meshes)

    @cached_property
    def bounds(self) -> Floats:
        """(2, 3): the lowest and the highest corner."""
        corners = [reduce(mesh.positions, axis=0) for mesh in self.meshes for reduce in (np.min, np.max)]
        return np.array([np.min(corners, axis=0), np.max(corners, axis=0)])
