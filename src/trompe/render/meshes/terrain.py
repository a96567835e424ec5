"""A terrain on the GPU, and the patches of it that a view needs: see models/terrain_levels.py.

Every patch is a copy of one small grid, so a terrain is one draw. Heights come from a buffer of all the
levels. Normals and tints are textures, so the shading does not depend on the level that is drawn.
"""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.gpu.buffers import create_buffer, upload_buffer, write_buffer
from trompe.gpu.device import max_texture_side, wait_until_idle
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import create_texture, level_view, sampler
from trompe.models.mesh import Mesh
from trompe.models.model import Model
from trompe.models.terrain_levels import PATCH_SIDE, Quadtree, TerrainLevels
from trompe.models.terrain_tiles import TerrainTiles, grid_triangles
from trompe.render.meshes.gpu_model import GpuModel
from trompe.render.meshes.textures import upload_with_mips
from trompe.scene.view import View

# The most that the drawn ground lies below the true one, in a picture's pixels or a shadow map's texels.
MAX_ERROR = 1.0
# Other depth maps say where things land on the ground, which the camera may see from much nearer.
MAX_SHELTER_ERROR = 0.25

# Enough for the longest side that a texture can have.
MAX_LEVELS = 12
# The driver keeps a copy of each write until the GPU has taken it.
HEIGHTS_A_WRITE = 1 << 22
NORMAL_FORMAT = "rg16float"

share_constants("TerrainConstants", PATCH_SIDE=PATCH_SIDE)
GRID = Record(
    "TerrainGrid",
    cell_size="vec2f",
    uv_step="vec2f",
    # Each level's last column and last row, and its place among the heights.
    levels=f"array<vec4u, {MAX_LEVELS}>",
)
# `place`, `level` and `coarser_sides` are as in `Quadtree`. `uv` is that of the first vertex.
PATCH = Record("TerrainPatch", place="vec2u", uv="vec2f", level="u32", coarser_sides="u32", copy="u32")


class GpuTerrain:
    """patch: the mesh to draw, with `patches` bound beside the usual `placements`."""

    def __init__(self, tiles: TerrainTiles) -> None:
        self._tiles = tiles
        errors, resources = _upload_levels(tiles)
        self._tree = Quadtree(tiles, errors)
        resources |= {"terrain_normals": _normal_map(tiles, resources), "terrain_sampler": sampler()}
        if tiles.tints is not None:
            recorder = Recorder()
            tints = upload_with_mips(recorder, tiles.tints, srgb=True, has_alpha=False, cutoff=None)
            resources["terrain_tints"] = tints
            recorder.submit()

        # Only its triangles and its material matter. The shader fills in the vertices.
        side = PATCH_SIDE + 1
        uvs = (np.zeros((side**2, 2), np.float32),) * bool(tiles.material.textures)
        mesh = Mesh(np.zeros((side**2, 3)), grid_triangles(side, side), tiles.material, uvs=uvs)
        (plain,) = GpuModel(Model((mesh,))).meshes
        flags = plain.flags | flags_of(TERRAIN=True, TINT_MAP=tiles.tints is not None)
        self.patch = replace(plain, flags=flags, resources={**plain.resources, **resources})

    def select(
        self, view: View, world_from_model: Floats, pixels: float, *, culling: bool
    ) -> tuple[NDArray[np.void], Floats, Floats]:
        """The patches of some copies, near to far, and the (n, 3) centres and half sizes of their AABBs.

        world_from_model: (copies, 3, 4), from the terrain's middle to the view's origin.
        pixels: the largest error allowed.
        """
        tree, linear, shifts = self._tree, world_from_model[..., :3], world_from_model[..., 3]
        scales = np.linalg.norm(linear, axis=1)
        errors = pixels / view.focal_length / scales[:, 1]
        if view.perspective:
            eyes = np.linalg.solve(linear, (view.position - shifts)[..., None])[..., 0]
            ahead = -view.axes[2] @ linear
            # What is in the picture is at least this far ahead for each metre in the model, even sheared.
            shortest = np.linalg.svd(linear / scales[:, None], compute_uv=False)[:, -1:]
            metres = scales * shortest / math.hypot(1, *view.half_extent)

        def allowed_error(copies: Ints, boxes: Floats) -> Floats:
            if not view.perspective:
                return np.asarray(errors[copies])
            low, high = boxes[:, 0] - eyes[copies], boxes[:, 1] - eyes[copies]
            x, y, z = np.square(np.maximum(np.maximum(low, -high), 0) * metres[copies]).T
            along_x, along_y, along_z = np.minimum(low * ahead[copies], high * ahead[copies]).T
            distances = np.maximum(np.sqrt(x + y + z), along_x + along_y + along_z)
            return np.asarray(errors[copies] * np.maximum(distances, view.near))

        def boxes_of(copies: Ints, nodes: Ints) -> tuple[Floats, Floats]:
            centres = np.einsum("nij,nj->ni", linear[copies], tree.centres[nodes]) + shifts[copies]
            return centres, np.einsum("nij,nj->ni", np.abs(linear)[copies], tree.half_sizes[nodes])

        def is_wanted(copies: Ints, nodes: Ints) -> Bools:
            centres, half_sizes = boxes_of(copies, nodes)
            return view.sees(centres.T, half_sizes.T) if culling else np.ones(len(nodes), bool)

        copies, nodes, sides = tree.select(len(linear), allowed_error, is_wanted)
        centres, half_sizes = boxes_of(copies, nodes)
        places, levels = tree.places[nodes], tree.levels[nodes]
        firsts = places * PATCH_SIDE << levels[:, None]
        uvs = firsts * self._tiles.uv_step + self._tiles.uv_shift(firsts)
        patches = PATCH.pack(len(nodes), place=places, uv=uvs, level=levels, coarser_sides=sides, copy=copies)
        order = np.argsort(view.distances(centres.T), kind="stable")
        return patches[order], centres[order], half_sizes[order]


def _upload_levels(tiles: TerrainTiles) -> tuple[list[Floats], dict[str, Resource]]:
    """The nodes' errors, and what terrain_heights.wgsl binds. The host keeps no copy of the levels."""
    levels = TerrainLevels(tiles)
    heights = create_buffer(levels.heights.nbytes)
    for start in range(0, len(levels.heights), HEIGHTS_A_WRITE):
        write_buffer(heights, levels.heights[start : start + HEIGHTS_A_WRITE], 4 * start)
        Recorder().submit()
        wait_until_idle()
    grid = GRID.pack(cell_size=tiles.cell_size, uv_step=tiles.uv_step)
    grid["levels"][0, : len(levels.starts), :3] = np.column_stack([levels.shapes[:, ::-1] - 1, levels.starts])
    return levels.errors, {"terrain_heights": heights, "terrain_grid": upload_buffer(grid, "UNIFORM")}


def _normal_map(tiles: TerrainTiles, heights: Resources) -> wgpu.GPUTextureView:
    """The X and Z of each sample's normal, with mips."""
    rows, columns = tiles.heights.shape
    texture = create_texture((columns, rows), NORMAL_FORMAT, levels=max(rows, columns).bit_length())
    recorder, shader, resources = Recorder(), "render/meshes/terrain_normals.wgsl", heights
    for level in range(texture.mip_level_count):
        target = level_view(texture, level)
        recorder.fill(Pipeline(shader, (Output(NORMAL_FORMAT),)), resources, [Attachment(target).cleared()])
        size = np.array([max(columns >> level + 1, 1), max(rows >> level + 1, 1), 0, 0], np.float32)
        shader, resources = "render/meshes/mips.wgsl", {"parent": target, "settings": recorder.put(size)}
    recorder.submit()
    return texture.create_view()


_uploaded: WeakKeyDictionary[Model, GpuTerrain | None] = WeakKeyDictionary()


def terrain_on_gpu(model: Model) -> GpuTerrain | None:
    """None for what is drawn as plain meshes: one tile, tiles to sort and blend, or too long a strip."""
    if model not in _uploaded:
        tiles, terrain = model.meshes, None
        if (
            isinstance(tiles, TerrainTiles)
            and len(tiles) > 1
            and tiles.material.alpha_mode != "blend"
            and max(tiles.heights.shape) <= max_texture_side()
        ):
            terrain = GpuTerrain(tiles)
        _uploaded[model] = terrain
    return _uploaded[model]
