"""Everything that decides a bake, and how the parts that users leave open are filled in."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trompe.arguments import finite_array, positive, vector, whole_number
from trompe.errors import TrompeError
from trompe.gpu.device import max_texture_side
from trompe.impostors.baking.framing import Hull
from trompe.impostors.cells import CELL_STEP, Cells
from trompe.impostors.grid import ViewGrid
from trompe.models.material import Material
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.scene.lights import Sky, Sun

DEFAULT_BUDGET = 22_000_000
# Where a budget allows more, views stop at this many texels: a mesh does better than a larger one.
DEFAULT_MAX_RESOLUTION = 256
RING_CELL = (128, 256)
# Every desktop GPU holds this much, and an atlas of that size already takes a gigabyte a map.
MAX_ATLAS_SIDE = 16384
# The largest picture that one view's samples are drawn on.
MAX_SAMPLED_SIDE = 8192
MAX_MEASURED_TRIANGLES = 1 << 16

Lighting = tuple[Sun, Sky]


@dataclass(frozen=True)
class Subject:
    """A model, and the light to bake into it, if any."""

    model: Model
    hull: Hull
    lighting: Lighting | None

    def maps(self, grid: ViewGrid) -> tuple[str, ...]:
        """The maps that a bake needs. Those that would be the same all over are left out."""
        if self.lighting:
            return ("albedo",) if grid.layout == "ring" else ("albedo", "normal")
        materials = self._materials
        varies = len({_constants(material) for material in materials}) > 1 or any(
            material.metallic_roughness_texture or material.occlusion_texture for material in materials
        )
        return ("albedo", "normal", *["material"] * varies, *["emission"] * (self.emission_scale > 0))

    @property
    def material(self) -> tuple[float, float, float, float]:
        return (1, 0, 1, 0) if self.lighting else _constants(self._materials[0])

    @property
    def emission_scale(self) -> float:
        return float(max(0 if material.unlit else max(material.emissive) for material in self._materials))

    @cached_property
    def cut_out_share(self) -> float:
        masked = [material.alpha_mode == "mask" for material in self._materials]
        if len(set(masked)) == 1:
            return float(masked[0])
        areas = np.array([_area(mesh) for mesh in self.model.meshes])
        return min(float(areas[masked].sum() / (areas.sum() or 1)), 1.0)

    @property
    def _materials(self) -> list[Material]:
        return [mesh.material for mesh in self.model.meshes]


@dataclass(frozen=True)
class Recipe:
    grid: ViewGrid
    cells: Cells
    samples_a_side: int

    @classmethod
    def checked(cls, grid: ViewGrid, cell: tuple[int, int], samples_a_side: int) -> "Recipe":
        cells = Cells.packed(len(grid), cell)
        if max(cells.atlas_size) > (limit := min(max_texture_side(), MAX_ATLAS_SIDE)):
            raise TrompeError(
                f"{len(grid)} views of {cell[0]}x{cell[1]} need an atlas of {cells.atlas_size[0]}x"
                f"{cells.atlas_size[1]}, past this device's limit of {limit} a side; "
                "lower the resolution or the views"
            )
        most_samples = min(limit, MAX_SAMPLED_SIDE) // max(cell)
        return cls(grid, cells, max(min(samples_a_side, most_samples), 1))


def cell_for(resolution: int | tuple[int, int], subject: Subject, grid: ViewGrid) -> tuple[int, int]:
    """The cell that users mean by a width and height, or by one number: the side of a square of like area."""
    if isinstance(resolution, tuple):
        return resolution
    return _shaped_cell(resolution**2, _aspect(subject, grid), round)


def checked_resolution(resolution: Any) -> int | tuple[int, int]:
    if finite_array("resolution", resolution).ndim == 0:
        return whole_number("resolution", resolution, CELL_STEP)
    width, height = (
        whole_number("resolution", side, CELL_STEP) for side in vector("resolution", resolution, 2)
    )
    if width % CELL_STEP or height % CELL_STEP:
        raise TrompeError(f"resolution must be multiples of {CELL_STEP}, for the mips, not {width}x{height}")
    return width, height


def largest_cell(budget: float, subject: Subject, grid: ViewGrid, max_side: int) -> tuple[int, int] | None:
    """The cell that spends the most of `budget` bytes while keeping near the model's proportions."""
    maps, aspect = subject.maps(grid), _aspect(subject, grid)
    unit = Cells(len(grid), (64, 64), len(grid)).nbytes(maps) / 64**2
    area = min(budget / unit, max_side**2)
    while area >= CELL_STEP**2:
        cell = _shaped_cell(area, aspect, math.floor)
        if Cells.packed(len(grid), cell).nbytes(maps) <= budget:
            return cell
        area *= 0.97
    return None


def parse_bytes(name: str, value: Any) -> float:
    """A number of bytes, or text such as "4MB", "1.5 MiB" or "300k"."""
    if not isinstance(value, str):
        return positive(name, value)
    match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([kmg]?)(i?)b?\s*", value.lower())
    if not match:
        raise TrompeError(f"{name} must be a size such as 4MB, 1.5MiB or 300kB, not {value!r}")
    return positive(name, float(match[1]) * (1024 if match[3] else 1000) ** " kmg".index(match[2] or " "))


def _constants(material: Material) -> tuple[float, float, float, float]:
    return float(material.roughness), float(material.metallic), 1.0, float(not material.unlit)


def _area(mesh: Mesh) -> float:
    """That of a large mesh is estimated from some of its triangles."""
    chosen = mesh.indices[:: len(mesh.indices) // MAX_MEASURED_TRIANGLES | 1]
    a, b, c = mesh.positions[chosen.T].astype(np.float64)
    return float(
        np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 * len(mesh.indices) / max(len(chosen), 1)
    )


def _aspect(subject: Subject, grid: ViewGrid) -> float:
    """The typical width of a view over its height."""
    sides = grid.axes[:: max(len(grid) // 32, 1), :2]
    width, height = (subject.hull.reach(sides) + subject.hull.reach(-sides)).mean(axis=0)
    return float(np.clip(width / max(height, 1e-30), 1 / 4, 4))


def _shaped_cell(area: float, aspect: float, rounding: Any) -> tuple[int, int]:
    # Coarser steps give more mip levels, and matter less to a larger cell.
    step = 2 * CELL_STEP if area >= 48**2 else CELL_STEP
    ideal = math.sqrt(area * aspect) / step
    widths = {max(math.floor(ideal), 1) * step, math.ceil(ideal) * step}
    cells = [(width, max(rounding(area / width / step), 1) * step) for width in sorted(widths)]
    return min(cells, key=lambda cell: abs(math.log(cell[0] * cell[1] / area)))
