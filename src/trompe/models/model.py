"""A model: triangles and materials in one space, with every node transform already applied."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from trompe.arguments import finite_array, instance_of, number
from trompe.errors import TrompeError
from trompe.files import PathLike, refuse_to_overwrite, write_file
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import transform_points
from trompe.models.animation.rig import Rig, clip_named
from trompe.models.from_arrays import MaterialOptions, chosen_material, mesh_from_arrays, transmitted_color
from trompe.models.glb import GlbWriter
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.limits import check_geometry_size
from trompe.models.material import Material
from trompe.models.mesh import Mesh, aabb_of, merged, placed
from trompe.models.options import FactorsLike, transmission_by_material
from trompe.models.report import ModelReport
from trompe.models.roots import roots_of
from trompe.models.standing import foot_of

if TYPE_CHECKING:
    import trimesh


@dataclass(frozen=True, eq=False)
class Model:
    """Meshes in metres, Y up. Read one with `load_model`, or build one with `Model.from_arrays`.

    sources: every file that it was read from, so that none is written over.
    undrawn: (k, 3) corners round a glTF's points and lines. They count in `bounds`, as in other viewers.
    report: what `load_model` found in the file, left out and guessed.
    bake_options: the `[bake]` table of the TOML file beside it.
    rig: what moves its meshes, if it is animated.
    """

    meshes: Sequence[Mesh]
    name: str = "model"
    sources: tuple[Path, ...] = ()
    undrawn: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    report: ModelReport = field(default_factory=ModelReport, repr=False)
    bake_options: Mapping[str, Any] = field(default_factory=dict)
    rig: Rig | None = field(default=None, repr=False)

    @classmethod
    def from_arrays(
        cls,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        material: Material | None = None,
        name: str = "model",
        **options: Unpack[MaterialOptions],
    ) -> Model:
        """A model of one mesh. The arrays are copied, and vertices that no triangle uses are dropped.

        positions: (n, 3).
        indices: (m, 3) or flat, anticlockwise from the front. None takes the positions three at a time.
            Polygons that each start with their count of corners, as PyVista's `faces` do, are taken too.
        normals: (n, 3). None shades each triangle flat.
        uvs: (n, 2), with v running down the image.
        colors: (n, 3) or (n, 4) sRGB, from 0 to 1 or uint8; or n CSS strings.
        material: a whole `Material`. Otherwise one is made from `options`: see `MaterialOptions`.
        """
        material = chosen_material(material, options)
        return cls((mesh_from_arrays(positions, indices, normals, uvs, colors, material),), str(name))

    @classmethod
    def from_trimesh(
        cls, geometry: trimesh.Trimesh | trimesh.Scene, *, smooth: bool | None = None, name: str = "model"
    ) -> Model:
        """A copy, with its colours or materials, and with a scene's transforms applied.

        smooth: whether to shade by trimesh's vertex normals, or flat. By default, what has a material is
            smooth, and bare or coloured geometry is flat.
        """
        from trompe.models.trimesh_bridge import meshes_from_trimesh

        return cls(meshes_from_trimesh(geometry, smooth), str(name))

    @classmethod
    def merged(cls, models: Iterable[Model], *, name: str | None = None) -> Model:
        """All of `models` as one, named after the first. Meshes that share a `Material` become one mesh."""
        parts = [instance_of(f"models[{index}]", model, Model) for index, model in enumerate(models)]
        if not parts:
            raise TrompeError("models must hold at least one model")
        vertex_count = sum(len(mesh.positions) for part in parts for mesh in part.meshes)
        check_geometry_size(sum(part.triangle_count for part in parts), vertex_count)
        meshes = merged(mesh for part in parts for mesh in part.meshes)
        sources = dict.fromkeys(source for part in parts for source in part.sources)
        undrawn = np.concatenate([part.undrawn for part in parts])
        return cls(meshes, parts[0].name if name is None else name, tuple(sources), undrawn)

    @property
    def triangle_count(self) -> int:
        if isinstance(self.meshes, TerrainTiles):
            return sum(self.meshes.triangle_counts)
        return sum(len(mesh.indices) for mesh in self.meshes)

    @cached_property
    def bounds(self) -> Floats:
        """(2, 3): the lowest and the highest corner."""
        box = self.meshes.bounds if isinstance(self.meshes, TerrainTiles) else aabb_of(self.meshes)
        points = np.concatenate([box, self.undrawn])
        return np.array([points.min(axis=0), points.max(axis=0)])

    @property
    def animations(self) -> dict[str, float]:
        """Each clip's name and seconds."""
        if self.rig is None:
            return dict(self.report.animations)
        return {name: clip.seconds for name, clip in self.rig.animations.items()}

    def playable_animations(self) -> dict[str, float]:
        """`animations`, or an error if the file has some that cannot be played."""
        if self.rig is None and (self.report.why_still or self.animations):
            cause = self.report.why_still or "it is several copies in one; pose it before copying it"
            raise TrompeError(f"{self.name}: its animations cannot be played: {cause}")
        return self.animations

    def posed(self, animation: str, time: float = 0.0) -> Model:
        """As it stands `time` seconds into a clip. Past the clip's end, it keeps the last pose.

        Only positions, normals and tangents change. The result can be posed again.
        """
        name = clip_named(animation, self.playable_animations(), f"the model {self.name!r}")
        assert self.rig
        meshes = self.rig.posed(self.meshes, name, number("time", time, 0))
        return replace(self, meshes=meshes, rig=replace(self.rig, is_posed=True))

    def with_rig(self, rig: Rig | None) -> Model:
        """For a model that is being built, whose meshes still have their `origins`."""
        meshes = tuple(replace(mesh, origins=None) for mesh in self.meshes)
        origins = [mesh.origins for mesh in self.meshes]
        return replace(self, meshes=meshes, rig=rig and replace(rig, origins=origins))

    def transformed(self, matrix: ArrayLike) -> Model:
        """Moved by an affine (4, 4) that acts on column vectors; (k, 4, 4) makes k copies.

        A mirrored model keeps its outside out. Several copies cannot be posed.
        """
        if isinstance(matrix, np.ndarray):  # A view can hold more copies than memory would.
            self._check_copies(matrix.size // 16)
        matrices = finite_array("matrix", matrix)
        self._check_copies(matrices.size // 16)
        if matrices.shape[-2:] != (4, 4) or matrices.size == 0:
            raise TrompeError(f"matrix must have shape (4, 4) or (k, 4, 4), not {matrices.shape}")
        if not np.allclose(matrices[..., 3, :], (0, 0, 0, 1)):
            raise TrompeError("matrix must end with the row (0, 0, 0, 1); transpose one made for row vectors")
        matrices = matrices.reshape(-1, 4, 4)
        meshes = tuple(placed(mesh, matrices) for mesh in self.meshes)
        undrawn = transform_points(matrices, self.undrawn).reshape(-1, 3)
        rig = None
        if self.rig and len(matrices) == 1:
            rig = replace(self.rig, model_from_world=matrices[0] @ self.rig.model_from_world)
        return replace(self, meshes=meshes, undrawn=undrawn, rig=rig)

    def with_roots(self) -> Model:
        """A tree whose trunk goes on below the ground, to meet a slope. Its foot is moved to the origin.

        A model that has roots already, or no trunk, or that is animated, is returned as it is.
        """
        shift = np.eye(4)
        shift[:3, 3] = -foot_of(self.bounds)
        moved = self.transformed(shift)
        roots = [] if self.rig else roots_of(moved.meshes, moved.bounds)
        return replace(moved, meshes=merged([*moved.meshes, *roots])) if roots else self

    def with_diffuse_transmission(self, factor: FactorsLike, *, color: ArrayLike | None = None) -> Model:
        """A model whose leaves let light through.

        factor: the share of the diffuse light that passes, from 0 to 1. One number is for the cut-out
            materials. {material: factor} is for those named, or matched by patterns such as "Leaf*".
        color: of that light, in sRGB. By default it stays as it is, which is usually the leaf's own colour.
        """
        changes: dict[str, Any] = {}
        if color is not None:
            changes["diffuse_transmission_color"] = transmitted_color("color", color)
            changes["diffuse_transmission_color_texture"] = None
        factors = transmission_by_material(factor, (mesh.material for mesh in self.meshes))
        new = {old: replace(old, diffuse_transmission=share, **changes) for old, share in factors.items()}
        meshes = (replace(mesh, material=new.get(mesh.material, mesh.material)) for mesh in self.meshes)
        return replace(self, meshes=tuple(meshes))

    def _check_copies(self, copies: int) -> None:
        vertex_count = sum(len(mesh.positions) for mesh in self.meshes)
        check_geometry_size(copies * self.triangle_count, copies * vertex_count)

    def to_trimesh(self) -> trimesh.Scene:
        """A scene with a geometry for each mesh. Its `to_mesh()` joins them."""
        from trompe.models.trimesh_bridge import meshes_to_trimesh

        return meshes_to_trimesh(self.meshes)

    def save(self, path: PathLike) -> None:
        """Write a standard .glb. A failure leaves any earlier file whole."""
        path = Path(path)
        if path.suffix.lower() != ".glb":
            raise TrompeError(f"{path}: models are saved as binary glTF; end the name with .glb")
        refuse_to_overwrite(path, self.sources)
        writer = GlbWriter()
        writer.add_meshes(self.meshes, self.name)
        write_file(path, writer.to_bytes())
