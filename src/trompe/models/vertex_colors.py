"""Whether vertex colours are colours. Games also keep data in them, such as how far the wind bends a leaf."""

import re
from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.models.color import LINEAR_FROM_BYTE, LUMINANCE
from trompe.models.mesh import Mesh
from trompe.models.sources import Sources

# As `export_decals` names its materials. Their vertex colours are tints and fades, however dark or pure.
DECAL_NAME = re.compile(r"decal \d+($| on )")


def with_vertex_colors(meshes: list[Mesh], sources: Sources, *, multiply: bool) -> list[Mesh]:
    """The meshes of one material, with their vertex colours or without.

    multiply: whether the format says that they multiply the material's colour, as glTF does. In the others,
        programs show them only where the material has no colour of its own.
    """
    material, wanted = meshes[0].material, sources.choices.vertex_colors
    stated = [mesh.colors[:: len(mesh.colors) // 10_000 + 1] for mesh in meshes if mesh.colors is not None]
    if not stated or wanted or (wanted is None and DECAL_NAME.match(material.name)):
        return meshes
    colors = np.concatenate(stated)[:, :3]
    if wanted is None:
        own, texture = np.array(material.base_color[:3]), material.base_color_texture
        if texture:
            texels = texture.pixels[:: len(texture.pixels) // 64 + 1, :: texture.pixels.shape[1] // 64 + 1]
            own = own * np.average(LINEAR_FROM_BYTE[texels[..., :3]], (0, 1), texels[..., 3] + 1e-6)
        has_hue = _saturation(own) > 0.1
        # No painter would tint a coloured surface so dark, and with one channel not used at all.
        is_mask = (colors.max(axis=0) < 0.01).any() and (colors @ LUMINANCE).min() < 0.3
        if multiply:
            is_data = (has_hue and is_mask) or (texture is not None and colors.max() < 0.01)
        else:
            is_data = has_hue or texture is not None or colors.max() < 0.01
        if not is_data:
            if (has_hue or texture) and _saturation(colors).mean() > 0.8:
                text = "the vertex colours of {} may be an engine's data; the vertex_colors option drops them"
                sources.report.note(text, material.name)
            return meshes
        if colors.min() < 0.99:
            text = "left out the vertex colours of {}, as probably data; the vertex_colors option keeps them"
            sources.report.note(text, material.name)
    return [replace(mesh, colors=None) for mesh in meshes]


def _saturation(colors: Floats) -> Floats:
    return np.asarray(np.ptp(colors, axis=-1) / np.maximum(colors.max(axis=-1), 1e-6))
