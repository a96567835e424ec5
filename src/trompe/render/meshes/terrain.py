"""A terrain on the GPU, and the patches of it that a view needs: see models/heightfield/levels.py.

Every patch is a copy of one small grid, so a terrain is one draw. Heights come from a buffer of all the
levels. Normals and tints are textures, so the shading does not depend on the level that is drawn.
"""

import math
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import wgpu
from numpy.typing import NDArray

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.transforms import transform_boxes
from trompe.gpu.buffers import create_buffer, upload_buffer, write_buffer
from trompe.gpu.costs import costs
from trompe.gpu.device import max_texture_side, wait_until_idle
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resource, Resources
from trompe.gpu.records import Record, share_constants
from trompe.gpu.shaders import flags_of
from trompe.gpu.textures import create_texture, level_view, sampler, upload_texture
from trompe.models.heightfield.horizon import behind_hills, is_above_ground
from trompe.models.heightfield.levels import PATCH_SIDE, Quadtree, TerrainLevels
from trompe.models.heightfield.skirt import skirt_mesh
from trompe.models.heightfield.tiles import TerrainTiles
from trompe.models.mesh import Mesh, grid_triangles
from trompe.models.model import Model
from trompe.render.meshes.gpu_model import GpuMesh, GpuModel, upload_now
from trompe.render.meshes.terrain_detail import detail_noise
from trompe.scene.view import View

# The most that the drawn ground strays from the true one, in a picture's pixels or a shadow map's texels.
MAX_ERROR = 1.0
# Other depth maps say where things land on the ground, which the camera may see from much nearer.
MAX_SHELTER_ERROR = 0.25

# Enough for the longest side that a texture can have.
MAX_LEVELS = 12
# Of the material, tint, holes and detail. Normals, light, decals and weather take the rest of a shader's 16.
MAX_TEXTURES = 7
# The driver keeps a copy of each write until the GPU has taken it.
HEIGHTS_A_WRITE = 1 << 22
NORMAL_FORMAT = "rg16float"

share_constants("TerrainConstants", PATCH_SIDE=PATCH_SIDE)
GRID = Record(
    "TerrainGrid",
    cell_size="vec2f",
    uv_step="vec2f",
    detail="f32",
    class_texels="f32",
    # Each level's last column and last row, and its place among the heights.
    levels=f"array<vec4u, {MAX_LEVELS}>",
)
# Most fields are as in `Quadtree`. `uv` is that of the first vertex.
PATCH = Record(
    "TerrainPatch", place="vec2u", uv="vec2f", level="u32", coarser_sides="u32", copy="u32", overshoot="f32"
)


class GpuTerrain:
    """patch: the mesh to draw, with `patches` bound beside the usual `placements`."""

    def __init__(self, tiles: TerrainTiles) -> None:
        self._tiles = tiles
        # The tints go first, since their upload takes the most spare memory.
        resources: dict[str, Resource] = {"terrain_sampler": sampler()}
        if tiles.tints is not None:
            resources["terrain_tints"] = upload_now(tiles.tints, srgb=True, has_alpha=False, cutoff=None)
            wait_until_idle()
        if tiles.has_ground is not None:
            holes = upload_texture(tiles.has_ground.view(np.uint8)[..., None], "r8uint")
            resources["terrain_has_ground"] = holes.create_view()
        if detail := bool(tiles.finish.detail):
            resources["terrain_noise"] = upload_now(detail_noise(), srgb=False, has_alpha=False, cutoff=None)
            resources["terrain_noise_sampler"] = sampler(address_mode_u="repeat", address_mode_v="repeat")
        self._tree, heights = _upload_levels(tiles)
        resources |= {**heights, "terrain_normals": _normal_map(tiles, heights)}

        # Only its triangles and its material matter. The shader fills in the vertices.
        side = PATCH_SIDE + 1
        uvs = (np.zeros((side**2, 2), np.float32),) * bool(tiles.material.textures)
        mesh = Mesh(np.zeros((side**2, 3)), grid_triangles(side, side), tiles.material, uvs=uvs)
        (plain,) = GpuModel(Model((mesh,))).meshes
        flags = plain.flags | flags_of(
            TERRAIN=True,
            TINT_MAP=tiles.tints is not None,
            HOLES=tiles.has_ground is not None,
            DETAIL=detail,
            CLASS_MAP=detail and tiles.finish.class_texels > 0,
        )
        self.patch = replace(plain, flags=flags, resources={**plain.resources, **resources})

    @cached_property
    def skirt(self) -> GpuMesh:
        """A plain mesh, for the same placements as the patches."""
        skirt = skirt_mesh(self._tiles)
        middle = self._tiles.bounds.mean(axis=0)
        # A model is placed by the middle of its box, so this box is centred on the terrain's.
        box = middle + np.array([[-1], [1]]) * np.abs(skirt.positions - middle).max()
        return GpuModel(Model((skirt,), undrawn=box)).meshes[0]

    def shows_skirt(self, view: View, world_from_model: Floats) -> bool:
        """It faces outwards, so none of it shows from over whole ground."""
        tiles = self._tiles
        if not (tiles.finish.skirt and view.perspective and tiles.has_ground is None):
            return bool(tiles.finish.skirt)
        eyes = _CopiesInView(view, world_from_model, 1).eyes
        return bool((np.abs(eyes[:, ::2]) > tiles.cells * tiles.cell_size / 2).any())

    def select(
        self, view: View, world_from_model: Floats, pixels: float, *, culling: bool
    ) -> tuple[NDArray[np.void], Floats, Floats]:
        """The patches of some copies, near to far, and the (n, 3) centres and half sizes of their AABBs.

        world_from_model: (copies, 3, 4), from the terrain's middle to the view's origin.
        pixels: the largest error allowed.
        """
        tree, seen = self._tree, _CopiesInView(view, world_from_model, pixels)

        def is_wanted(copies: Ints, nodes: Ints) -> Bools:
            centres, half_sizes = seen.in_world(copies, tree.bounds[nodes])
            return view.sees(centres.T, half_sizes.T) if culling else np.ones(len(nodes), bool)

        copies, nodes, sides = tree.select(len(world_from_model), seen.allowed_error, is_wanted)
        shown = np.arange(len(nodes))
        if culling and view.perspective:
            shown = np.flatnonzero(~self._behind_hills(seen, copies, nodes))
        centres, half_sizes = seen.in_world(copies[shown], tree.bounds[nodes[shown]])
        order = np.argsort(view.distances(centres.T), kind="stable")
        copies, nodes, sides = (each[shown[order]] for each in (copies, nodes, sides))
        places, levels = tree.places[nodes], tree.levels[nodes]
        firsts = places * PATCH_SIDE << levels[:, None]
        uvs = firsts * self._tiles.uv_step + self._tiles.uv_shift(firsts)
        patches = PATCH.pack(len(nodes), place=places, uv=uvs, level=levels, coarser_sides=sides, copy=copies)
        patches["overshoot"] = tree.overshoots_of(nodes, sides)
        return patches, centres[order], half_sizes[order]

    def _behind_hills(self, seen: "_CopiesInView", copies: Ints, nodes: Ints) -> Bools:
        tiles, hidden = self._tiles, np.zeros(len(nodes), bool)
        triangles = np.bincount(copies) * 2 * PATCH_SIDE**2
        for copy in np.flatnonzero(triangles > costs().triangles_worth_culling):
            eye, clearance = seen.eyes[copy], seen.view.near / seen.metres[copy].min()
            # Otherwise rays may pass through the ground: by a hole, from below, or before the near plane.
            is_opaque = tiles.material.alpha_mode == "opaque" and tiles.has_ground is None
            if is_opaque and is_above_ground(tiles, eye + tiles.bounds.mean(axis=0), clearance):
                own = np.flatnonzero(copies == copy)
                boxes = self._tree.bounds[nodes[own]]
                # The drawn ground may be lower than the true one, and so may a neighbour's edge.
                boxes[:, 0, 1] -= 2 * seen.allowed_error(copies[own], boxes)
                hidden[own] = behind_hills(*(boxes - eye).swapaxes(0, 1))
        return hidden


class _CopiesInView:
    """A view, as it lies in the space of each copy of a terrain.

    eyes: (copies, 3), in perspective only.
    metres: (copies, 3), likewise. What is in the picture is at least this far ahead for each metre that it
        is from the eye along the model's axes, even if those are sheared.
    """

    def __init__(self, view: View, world_from_model: Floats, pixels: float) -> None:
        self.view, self._world_from_model, linear = view, world_from_model, world_from_model[..., :3]
        scales = np.linalg.norm(linear, axis=1)
        self._errors = pixels / view.focal_length / scales[:, 1]
        if view.perspective:
            self.eyes = np.linalg.solve(linear, view.position[:, None] - world_from_model[..., 3:])[..., 0]
            shortest = np.linalg.svd(linear / scales[:, None], compute_uv=False)[:, -1:]
            self.metres = scales * shortest / math.hypot(1, *view.outer_extent)
            self._ahead = -view.axes[2] @ linear

    def allowed_error(self, copies: Ints, boxes: Floats) -> Floats:
        """The height in the model that looks no larger than the limit, anywhere in (n, 2, 3) boxes."""
        if not self.view.perspective:
            return np.asarray(self._errors[copies])
        (low, high), ahead = boxes.swapaxes(0, 1) - self.eyes[copies], self._ahead[copies]
        x, y, z = np.square(np.maximum(np.maximum(low, -high), 0) * self.metres[copies]).T
        along_x, along_y, along_z = np.minimum(low * ahead, high * ahead).T
        distances = np.maximum(np.sqrt(x + y + z), along_x + along_y + along_z)
        return np.asarray(self._errors[copies] * np.maximum(distances, self.view.near))

    def in_world(self, copies: Ints, boxes: Floats) -> tuple[Floats, Floats]:
        return transform_boxes(self._world_from_model[copies], boxes)


def _upload_levels(tiles: TerrainTiles) -> tuple[Quadtree, dict[str, Resource]]:
    """The levels' quadtree, and what terrain_heights.wgsl binds. The host keeps no copy of the levels."""
    levels = TerrainLevels(tiles)
    heights = create_buffer(levels.heights.nbytes)
    for start in range(0, len(levels.heights), HEIGHTS_A_WRITE):
        write_buffer(heights, levels.heights[start : start + HEIGHTS_A_WRITE], 4 * start)
        Recorder().submit()
        wait_until_idle()
    grid = GRID.pack(
        cell_size=tiles.cell_size,
        uv_step=tiles.uv_step,
        detail=tiles.finish.detail,
        class_texels=tiles.finish.class_texels,
    )
    grid["levels"][0, : len(levels.starts), :3] = np.column_stack([levels.shapes[:, ::-1] - 1, levels.starts])
    tree = Quadtree(tiles, levels.errors, levels.overshoots)
    return tree, {"terrain_heights": heights, "terrain_grid": upload_buffer(grid, "UNIFORM")}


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


def _texture_count(tiles: TerrainTiles) -> int:
    own = (tiles.tints is not None, tiles.has_ground is not None, tiles.finish.detail > 0)
    return len(tiles.material.textures) + sum(own)


_uploaded: WeakKeyDictionary[Model, GpuTerrain | None] = WeakKeyDictionary()


def terrain_on_gpu(model: Model) -> GpuTerrain | None:
    """None for what is drawn as plain meshes: one bare tile, tiles to blend, or past the GPU's limits."""
    if model not in _uploaded:
        tiles, terrain = model.meshes, None
        if (
            isinstance(tiles, TerrainTiles)
            and (len(tiles) > 1 or tiles.finish.detail or tiles.finish.skirt)
            and tiles.material.alpha_mode != "blend"
            and max(tiles.heights.shape) <= max_texture_side()
            and _texture_count(tiles) <= MAX_TEXTURES
        ):
            terrain = GpuTerrain(tiles)
        _uploaded[model] = terrain
    return _uploaded[model]
