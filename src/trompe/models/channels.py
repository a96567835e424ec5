"""Guessing whether a texture's alpha and a mesh's vertex colours are meant to be seen.

Games keep data in both, such as gloss, or how far the wind bends a leaf. Only the texels that lie on the
model count, since an atlas is often clear between its islands.
"""

import re
from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Bools, Bytes, Floats, Ints
from trompe.models.back_faces import have_twins
from trompe.models.color import LINEAR_FROM_BYTE, LUMINANCE
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh
from trompe.models.sources import Sources
from trompe.models.triangles import interpolated, texel_indices, texture_uvs

SAMPLES = 4096
CLEAR, HALF, SOLID = 16, 128, 216

# As `export_decals` names its materials. Their vertex colours are tints and fades, however dark or pure.
DECAL_NAME = re.compile(r"decal \d+($| on )")


def with_alpha_mode(material: Material, meshes: list[Mesh], is_opacity: bool, sources: Sources) -> Material:
    """is_opacity: whether the file or the user says that the texture's alpha is opacity."""
    texture, mode = material.base_color_texture, sources.options.alpha_of(material.name)
    if mode is None and material.base_color[3] < 1:
        mode = "blend"
    if mode is None and texture and texture.pixels[..., 3].min() < SOLID:
        alphas, neighbours, triangles = _sampled(texture, meshes)
        if alphas.min() >= SOLID:  # Any holes are too small to have been hit, or are not on the model.
            mode = "mask" if texture.pixels[..., 3].min() < HALF else "opaque"
        elif is_opacity and alphas.max() > 0:
            mode = "blend" if _is_glass(alphas, neighbours) else "mask"
        elif _is_cut_out(alphas) and not _marks_panels(alphas < CLEAR, triangles, meshes):
            mode = "mask"
            sources.report.note(
                "cut out {} by the texture's alpha; the alpha option says otherwise", material.name
            )
        else:
            text = "drew {} solid, as the texture's alpha seems to be data; the alpha option says otherwise"
            sources.report.note(text, material.name)
    return replace(material, alpha_mode=mode or "opaque")


def _is_glass(alphas: Bytes, neighbours: Bytes) -> bool:
    """A cut-out is half clear only at its edges, where alpha changes fast."""
    partial = (alphas >= CLEAR) & (alphas < SOLID)
    level = partial & (alphas >= 2 * CLEAR) & (np.ptp(neighbours, axis=0) <= 4)
    is_all_there, is_all_faint = alphas.min() >= CLEAR, alphas.max() < HALF
    return bool(
        is_all_there or is_all_faint or partial.mean() > 0.6 or level.sum() > 0.05 * (alphas >= CLEAR).sum()
    )


def _is_cut_out(alphas: Bytes) -> bool:
    """Mostly either clear or solid. Gloss and height use the values between."""
    clear, there = np.mean(alphas < CLEAR), alphas[alphas >= CLEAR]
    if clear == 0 or len(there) == 0 or there.max() < 180:
        return False
    return bool(clear + np.mean(alphas >= SOLID) > 0.6 or clear > 0.25) and bool(
        np.mean(there >= HALF) > 0.25
    )


def _marks_panels(clear: Bools, triangles: Ints, meshes: list[Mesh]) -> bool:
    """Whether the clear samples fill whole faces of a closed body, as in a car's mask for its paint.

    A leaf or a fence is a card: its holes cut across its triangles, and reach its open edges.
    """
    in_one = triangles[1:] == triangles[:-1]
    by_chance = 2 * clear.mean() * (1 - clear.mean())
    if _step(meshes) > 1 or (clear[1:] != clear[:-1])[in_one].sum() >= 0.4 * by_chance * in_one.sum():
        return False
    points = np.concatenate([mesh.positions[mesh.indices] for mesh in meshes])
    areas = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    is_flat = np.linalg.norm(areas.sum(axis=0)) > 0.3 * np.linalg.norm(areas, axis=1).sum()
    corners = np.unique(points.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    following = np.roll(corners, -1, axis=1)
    keys = np.minimum(corners, following) * corners.size + np.maximum(corners, following)
    edges, counts = np.unique(keys, return_counts=True)
    on_rim = np.asarray(np.isin(corners[triangles], np.divmod(edges[counts == 1], corners.size)).any(axis=1))
    has_clear_rim = on_rim[clear].mean() > 0.5 or clear[on_rim].sum() > 0.85 * on_rim.sum()
    # A card that is there twice, once for each side, has no open edge either.
    return not (is_flat or has_clear_rim or have_twins(meshes)[triangles].mean() > 0.5)


def _step(meshes: list[Mesh]) -> int:
    return sum(len(mesh.indices) for mesh in meshes) // (16 * SAMPLES) + 1


def _sampled(texture: Texture, meshes: list[Mesh]) -> tuple[Bytes, Bytes, Ints]:
    """At points spread over the surface: (n,) alphas, (4, n) those of the next texels, and (n,) triangles."""
    step = _step(meshes)
    parts = [(mesh, mesh.indices[::step]) for mesh in meshes]
    a, b, c = np.concatenate([mesh.positions[corners.T] for mesh, corners in parts], axis=1)
    uvs = np.concatenate([mesh.uvs[texture.uv_set][corners.ravel()] for mesh, corners in parts])
    areas = np.cumsum(np.linalg.norm(np.cross(b - a, c - a), axis=1) + 1e-30)
    triangles = np.searchsorted(areas, (np.arange(SAMPLES) + 0.5) / SAMPLES * areas[-1])
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), SAMPLES)
    sample_uvs = texture_uvs(texture, interpolated(uvs, 3 * triangles[:, None] + np.arange(3), weights))
    columns, rows = np.floor(sample_uvs * texture.pixels.shape[1::-1]).astype(np.int64).T
    steps = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
    indices = texel_indices(texture, columns + steps[:, :1], rows + steps[:, 1:])
    alphas = texture.pixels.reshape(-1, 4)[indices, 3]
    return alphas[0], alphas[1:], triangles


def with_vertex_colors(meshes: list[Mesh], sources: Sources, *, multiply: bool) -> list[Mesh]:
    """The meshes of one material, with their vertex colours or without.

    multiply: whether the format says that they multiply the material's colour, as glTF does. In the others,
        programs show them only where the material has no colour of its own.
    """
    material, wanted = meshes[0].material, sources.options.vertex_colors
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
        # No artist would tint a coloured surface so dark, and with one channel not used at all.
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
