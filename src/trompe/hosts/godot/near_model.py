"""The real model and its levels of detail, as Godot's glTF importer needs them."""

from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image

from trompe.geometry.arrays import Bytes
from trompe.hosts.levels import add_levels
from trompe.impostors.impostor import Impostor
from trompe.models.glb import GlbWriter
from trompe.models.material import Material
from trompe.models.mesh import Mesh, map_vertices, smooth_normals
from trompe.models.model import Model

# The sides of the blocks that are tried in turn, each for the texels that the last left without a colour.
FILL_BLOCKS = (4, 16, 64, 256, 1024)


def encode_near_model(impostor: Impostor, model: Model) -> bytes:
    writer = GlbWriter()
    add_levels(writer, impostor, padded(model), "model", _for_morphing if impostor.clips else _with_normals)
    return writer.to_bytes()


def _with_normals(mesh: Mesh) -> Mesh:
    """glTF shades a mesh with no normals flat, but Godot gives it one normal for all its triangles."""
    if mesh.normals is not None:
        return mesh
    corners = mesh.indices.ravel()
    triangles = np.arange(len(corners), dtype=np.uint32).reshape(-1, 3)
    return _smoothed(map_vertices(mesh, lambda values: values[corners], triangles))


def _for_morphing(mesh: Mesh) -> Mesh:
    """Its vertices must stay as they are. Without UVs, Godot reports an error for each morph target."""
    mesh = replace(mesh, uvs=mesh.uvs or (np.zeros((len(mesh.positions), 2), np.float32),))
    return _smoothed(mesh) if mesh.normals is None else mesh


def _smoothed(mesh: Mesh) -> Mesh:
    return replace(mesh, normals=smooth_normals(mesh.positions, mesh.indices).astype(np.float32))


def padded(model: Model) -> Model:
    """The same model, with the transparent texels of its base colours given the colour around them.

    Plain mips mix in their colour, which is often black, and would darken the real trees.
    """

    @cache
    def padded_material(material: Material) -> Material:
        if (texture := material.base_color_texture) is None or material.alpha_mode == "opaque":
            return material
        return replace(material, base_color_texture=replace(texture, pixels=_filled(texture.pixels)))

    return replace(
        model, meshes=tuple(replace(mesh, material=padded_material(mesh.material)) for mesh in model.meshes)
    )


def _filled(pixels: Bytes) -> Bytes:
    filled, image = pixels.copy(), Image.fromarray(pixels)
    y, x = np.nonzero(pixels[..., 3] == 0)
    for block in FILL_BLOCKS:
        means = np.asarray(image.reduce(block))[y // block, x // block]  # Pillow weighs them by alpha.
        filled[y, x, :3] = means[:, :3]
        # A faint mean is too coarsely rounded to trust.
        is_faint = means[:, 3] < 16
        y, x = y[is_faint], x[is_faint]
    return filled
