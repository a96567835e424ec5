"""A baked impostor: pictures of a model from many directions, and where each belongs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trompe.files import PathLike, as_path
from trompe.geometry.arrays import Bytes, Floats
from trompe.impostors.cells import Cells
from trompe.impostors.grid import Layout, ViewGrid

MAP_FORMATS = {
    "albedo": "rgba8unorm-srgb",
    "normal": "rgba8unorm",
    "material": "rgba8unorm",
    "emission": "rgba8unorm-srgb",
}
MAPS = tuple(MAP_FORMATS)
# Positions are float32 on the GPU, and shaders square them.
MIN_RADIUS, MAX_RADIUS = 1e-9, 1e9


@dataclass(frozen=True, eq=False, kw_only=True)
class Impostor:
    """Make one with `bake` or `load_impostor`. docs/format.md describes each part.

    maps: (h, w, 4) uint8 atlases by name. Only "albedo" is always there.
    bounds: (2, 3), the box round the model, in its own space.
    radius: of the sphere round the model, about the middle of that box.
    frames, outlines: see framing.py.
    material: roughness, metalness, occlusion and how lit it is, for want of a material map.
    emission_scale: multiplies the emission map.
    switch_size: it passes for the mesh while its sphere is fewer pixels across than this.
    cut_out_share: the share of the model's area whose material is masked, as leaves are; None if unknown.
    source_options: the name of the model's file, as "file", and the options that it was loaded with.
    """

    name: str
    grid: ViewGrid
    cells: Cells
    maps: Mapping[str, Bytes] = field(repr=False)
    bounds: Floats
    radius: float
    frames: Floats = field(repr=False)
    outlines: Floats = field(repr=False)
    material: tuple[float, float, float, float]
    emission_scale: float
    switch_size: float
    source_triangles: int
    sources: tuple[Path, ...] = ()
    cut_out_share: float | None = None
    source_options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return self.grid.layout

    @property
    def views(self) -> int:
        return len(self.grid)

    @property
    def resolution(self) -> tuple[int, int]:
        """The width and height of one view, in texels."""
        return self.cells.size

    @property
    def centre(self) -> Floats:
        centre: Floats = self.bounds.mean(axis=0)
        return centre

    @property
    def is_unlit(self) -> bool:
        """Whether it ignores the scene's lights, as it does when they are baked in."""
        return "material" not in self.maps and self.material[3] == 0

    @property
    def nbytes(self) -> int:
        """The size of its atlases on the GPU, mips included."""
        return self.cells.nbytes(self.maps)

    def save(self, path: PathLike) -> None:
        """Write a .glb. It replaces only another impostor, and a failure leaves that whole."""
        from trompe.impostors.file import save_impostor

        save_impostor(self, as_path(path))
