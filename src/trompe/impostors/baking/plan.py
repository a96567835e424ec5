"""What is baked (`BakeInput`), and into which views and cells (`BakePlan`)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trompe.arguments import instance_of
from trompe.errors import TrompeError
from trompe.gpu.device import max_texture_side
from trompe.impostors.baking.framing import Hull
from trompe.impostors.baking.options import BakeOptions
from trompe.impostors.cells import CELL_STEP, Cells, Compression
from trompe.impostors.clips import Clip
from trompe.impostors.grid import DEFAULT_VIEWS, MAX_CELLS, ViewGrid
from trompe.impostors.storage.extension import MAX_RADIUS, MIN_RADIUS
from trompe.models.material import Material
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.scene.lights import Sky, Sun

DEFAULT_BUDGET = 22_000_000
# Where a budget allows more, views stop at this many texels a side. At larger sizes, draw the mesh.
MAX_CHOSEN_RESOLUTION = 256
RING_CELL = (128, 256)
# From these sides, cells grow in double steps, which gives them one more mip level. Below the second, a
# double step would leave up to a quarter of a budget unspent.
COARSE_FROM, COARSE_FROM_IN_BUDGET = 48, 80
# Every desktop GPU holds this much, and an atlas of that size already takes a gigabyte a map.
MAX_ATLAS_SIDE = 16384
# The largest picture that one view's samples are drawn on.
MAX_SAMPLED_SIDE = 8192
MAX_MEASURED_TRIANGLES = 1 << 16


@dataclass(frozen=True)
class BakeInput:
    """A model, and the light to bake into it, if any."""

    model: Model
    hull: Hull
    lighting: tuple[Sun, Sky] | None

    @classmethod
    def checked(cls, model: Model, bake_lighting: bool, sun: Sun | None, sky: Sky | None) -> "BakeInput":
        if not instance_of("model", model, Model).triangle_count:
            raise TrompeError(f"{model.name}: the model has no triangles, so the bake would be empty")
        hull = Hull.of(model)
        if not MIN_RADIUS <= hull.radius <= MAX_RADIUS:
            raise TrompeError(
                f"{model.name}: the bake would be empty, as the model is {2 * hull.radius:g} m across; "
                "scale it to between a micron and a million kilometres"
            )
        if not bake_lighting and sun is None and sky is None:
            return cls(model, hull, lighting=None)
        sun = Sun() if sun is None else instance_of("sun", sun, Sun)
        sky = Sky() if sky is None else instance_of("sky", sky, Sky)
        return cls(model, hull, (sun, sky))

    def maps(self, grid: ViewGrid) -> tuple[str, ...]:
        """The maps that a bake needs. Those that would be the same all over are left out."""
        if self.lighting:
            return ("albedo",) if grid.layout == "ring" else ("albedo", "normal")
        materials = self._materials
        varies = len({_material_values(material) for material in materials}) > 1 or any(
            material.metallic_roughness_texture or material.occlusion_texture for material in materials
        )
        optional = {
            "material": varies,
            "emission": self.emission_scale > 0,
            "transmission": any(material.is_translucent for material in materials),
        }
        return ("albedo", "normal", *(name for name, is_needed in optional.items() if is_needed))

    @property
    def material(self) -> tuple[float, float, float, float]:
        return (1, 0, 1, 0) if self.lighting else _material_values(self._materials[0])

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
class BakePlan:
    grid: ViewGrid
    cells: Cells
    samples_a_side: int
    clips: tuple[Clip, ...] = ()

    @classmethod
    def checked(
        cls, grid: ViewGrid, cell: tuple[int, int], samples_a_side: int, clips: tuple[Clip, ...] = ()
    ) -> "BakePlan":
        poses = sum(clip.count for clip in clips) or 1
        if len(grid) * poses > MAX_CELLS:
            raise TrompeError(
                f"{len(grid)} views of {poses:,} poses are past the limit of {MAX_CELLS:,} cells; "
                "lower the views or the poses, or bake fewer animations"
            )
        cells = Cells.packed(len(grid) * poses, cell)
        if max(cells.atlas_size) > (limit := min(max_texture_side(), MAX_ATLAS_SIDE)):
            raise TrompeError(
                f"{cells.count} views of {cell[0]}x{cell[1]} need an atlas of {cells.atlas_size[0]}x"
                f"{cells.atlas_size[1]}, past this device's limit of {limit} a side; "
                "lower the resolution or the views"
            )
        most_samples = min(limit, MAX_SAMPLED_SIDE) // max(cell)
        return cls(grid, cells, max(min(samples_a_side, most_samples), 1), clips)


def default_plan(source: BakeInput, options: BakeOptions) -> BakePlan:
    """The plan for a bake with no search."""
    layout = options.layout or "hemisphere"
    grid = ViewGrid.densest(layout, options.views or DEFAULT_VIEWS[layout], options.elevation)
    if options.resolution is not None:
        cell = cell_for(options.resolution, source, grid)
    elif layout == "ring":
        cell = RING_CELL
    else:
        cell = largest_cell(DEFAULT_BUDGET, source, grid) or RING_CELL
    return BakePlan.checked(grid, cell, options.samples)


def cell_for(resolution: int | tuple[int, int], source: BakeInput, grid: ViewGrid) -> tuple[int, int]:
    """One number gives a cell of about that many texels squared, in the model's proportions."""
    if isinstance(resolution, tuple):
        return resolution
    return _shaped_cell(resolution**2, _aspect(source, grid), round, COARSE_FROM)


def largest_cell(
    budget: float, source: BakeInput, grid: ViewGrid, compression: Compression | None = None
) -> tuple[int, int] | None:
    """The cell that spends the most of `budget` bytes while keeping near the model's proportions."""
    maps, aspect = source.maps(grid), _aspect(source, grid)
    bytes_per_texel = Cells(len(grid), (64, 64), len(grid)).nbytes(maps, compression) / 64**2
    area = min(budget / bytes_per_texel, MAX_CHOSEN_RESOLUTION**2)
    while area >= CELL_STEP**2:
        cell = _shaped_cell(area, aspect, math.floor, COARSE_FROM_IN_BUDGET)
        if Cells.packed(len(grid), cell).nbytes(maps, compression) <= budget:
            return cell
        area *= 0.97
    return None


def _material_values(material: Material) -> tuple[float, float, float, float]:
    return float(material.roughness), float(material.metallic), 1.0, float(not material.unlit)


def _area(mesh: Mesh) -> float:
    """For a large mesh, it is estimated from some of its triangles."""
    chosen = mesh.indices[:: len(mesh.indices) // MAX_MEASURED_TRIANGLES | 1]
    a, b, c = mesh.positions[chosen.T].astype(np.float64)
    return float(
        np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 * len(mesh.indices) / max(len(chosen), 1)
    )


def _aspect(source: BakeInput, grid: ViewGrid) -> float:
    """The typical width of a view over its height."""
    sides = grid.axes[:: max(len(grid) // 32, 1), :2]
    width, height = (source.hull.support(sides) + source.hull.support(-sides)).mean(axis=0)
    return float(np.clip(width / max(height, 1e-30), 1 / 4, 4))


def _shaped_cell(area: float, aspect: float, rounding: Any, coarse_from: int) -> tuple[int, int]:
    step = 2 * CELL_STEP if area >= coarse_from**2 else CELL_STEP
    ideal = math.sqrt(area * aspect) / step
    widths = {max(math.floor(ideal), 1) * step, math.ceil(ideal) * step}
    cells = [(width, max(rounding(area / width / step), 1) * step) for width in sorted(widths)]
    # Of two with the same area, such as 24x32 and 32x24, the better shape comes first.
    cells.sort(key=lambda cell: abs(math.log(cell[0] / cell[1] / aspect)))
    return min(cells, key=lambda cell: abs(math.log(cell[0] * cell[1] / area)))
