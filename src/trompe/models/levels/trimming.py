"""Cutting each leaf's quad down to the part of its texture that shows.

A spray of leaves often fills a fifth of its quad, and the rest is drawn only to be discarded. The trimmed
quad looks the same, and has as many triangles. From further away, one triangle can do for the leaf.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.geometry.rasterizing import signed_areas
from trompe.models.levels.pieces import connected_pieces, first_equal
from trompe.models.material import Material, Texture
from trompe.models.mesh import Mesh, map_vertices, with_unit_directions

# The commonest parts of the texture are fitted, if at least so many quads show them.
MAX_OUTLINES, LEAST_QUADS = 64, 8
# An outline is found on a grid of this side, and is a quarter of a cell wider for the blur of the mips.
GRID = 32
# The angles that each side may turn by.
TURNS = np.radians(np.linspace(-42, 42, 13))
# A quad counts as a parallelogram if its fourth corner is this near to where it should be, beside its size.
MAX_SKEW = 0.02
# A triangle must hold this share of a leaf. It may give up this share of it to save the square's whole area.
LEAST_SHARE, AREA_COST = 0.8, 0.25
# Places for its corners along each side of the square.
BORDER_STEPS = 10
SQUARE = np.array([(0.0, 0.0), (1, 0), (1, 1), (0, 1)])


def trimmed(mesh: Mesh) -> Mesh:
    """With the same vertices and triangles. It is `mesh` itself if there is nothing to trim."""
    quads, outlines = [], []
    for alike, cells in _textured_quads(mesh):
        quads.append(alike)
        outlines.append(_enclosing_quad(cells))
    return _moved(mesh, quads, outlines)


def as_triangles(mesh: Mesh) -> Mesh:
    """As `trimmed`, but a leaf is one triangle if that holds most of it. It grows by what it lost."""
    quads, outlines, growths, is_dropped = [], [], [], np.zeros(len(mesh.positions), bool)
    for alike, cells in _textured_quads(mesh):
        corners, share = _fullest_triangle(cells)
        is_enough = share >= LEAST_SHARE
        quads.append(alike)
        # Corners 0, 1 and 3 are a triangle of the mesh. The other one goes with corner 2.
        outlines.append(corners[[0, 1, 1, 2]] if is_enough else _enclosing_quad(cells))
        growths.append(share**-0.5 - 1 if is_enough else 0)
        is_dropped[alike[:, 2]] = is_enough
    mesh = _moved(mesh, quads, outlines)
    positions = mesh.positions.copy()
    for alike, growth in zip(quads, growths, strict=True):
        positions[alike] += growth * (
            positions[alike] - positions[alike[:, [0, 1, 3]]].mean(1, keepdims=True)
        )
    return replace(mesh, positions=positions, indices=mesh.indices[~is_dropped[mesh.indices].any(axis=1)])


def _textured_quads(mesh: Mesh) -> Iterator[tuple[Ints, Ints]]:
    """(k, 4) quads that show the same part of a cut-out, and how many texels show in each of its cells."""
    texture = mesh.material.base_color_texture
    # Texels that are larger than the margin would be cut through.
    if mesh.material.alpha_mode == "opaque" or texture is None or min(texture.pixels.shape[:2]) < 2 * GRID:
        return
    transform = np.array(texture.transform)
    uvs = mesh.uvs[texture.uv_set] @ transform[:, :2].T + transform[:, 2]
    quads = _quads(mesh)
    quads = quads[_are_parallelograms(mesh.positions[quads]) & _are_parallelograms(uvs[quads])]
    if len(quads := quads[(np.abs(uvs[quads] - 0.5) < 0.501).all(axis=(1, 2))]) < LEAST_QUADS:
        return
    kinds = first_equal(uvs[quads].reshape(-1, 8).round(4))
    counts, (showing, texel) = np.bincount(kinds), _showing(mesh.material, texture)
    for kind in np.argsort(-counts, kind="stable")[: min(MAX_OUTLINES, (counts >= LEAST_QUADS).sum())]:
        corners = uvs[quads[kind]]
        sides = corners[[1, 3]] - corners[0]
        if abs(np.linalg.det(sides)) < (GRID * texel) ** 2:
            continue
        points = (showing - corners[0]) @ np.linalg.inv(sides)
        if len(points := points[(np.abs(points - 0.5) < 0.5).all(axis=1)]):
            cells = np.bincount((points * GRID).astype(int) @ (GRID, 1), minlength=GRID**2)
            yield quads[kinds == kind], cells.reshape(GRID, GRID)


def _moved(mesh: Mesh, quads: list[Ints], outlines: list[Floats]) -> Mesh:
    """With the corners of each group of quads at (4, 2) places in the unit square that they spanned."""

    def moved(values: Floats) -> Floats:
        values = values.copy()
        for alike, outline in zip(quads, outlines, strict=True):
            weights = np.where(SQUARE, outline[:, None], 1 - outline[:, None]).prod(axis=-1)
            values[alike] = np.einsum("ij,nj...->ni...", weights, values[alike])
        return values

    if all((outline == SQUARE).all() for outline in outlines):
        return mesh
    return with_unit_directions(map_vertices(mesh, moved, mesh.indices))


def _quads(mesh: Mesh) -> Ints:
    """(k, 4): the vertices round each piece that is two triangles."""
    pieces = connected_pieces(mesh.indices, len(mesh.positions))
    owners = pieces[mesh.indices[:, 0]]
    is_quad = (np.bincount(owners, minlength=pieces.max() + 1) == 2) & (np.bincount(pieces) == 4)
    order = np.argsort(owners, kind="stable")
    first, second = mesh.indices[order[is_quad[owners[order]]]].reshape(-1, 2, 3).swapaxes(0, 1)
    is_shared = first[:, :, None] == second[:, None]
    tips, other_tips, rows = (
        is_shared.any(axis=2).argmin(1),
        is_shared.any(axis=1).argmin(1),
        range(len(first)),
    )
    corners = first[rows, tips], first[rows, tips - 2], second[rows, other_tips], first[rows, tips - 1]
    return np.column_stack(corners)


def _are_parallelograms(corners: Floats) -> Bools:
    a, b, c, d = corners.swapaxes(0, 1)
    return np.asarray(np.linalg.norm(a + c - b - d, axis=1) < MAX_SKEW * np.linalg.norm(c - a, axis=1))


def _showing(material: Material, texture: Texture) -> tuple[Floats, float]:
    """The (n, 2) UVs of the texels that are drawn, and their spacing. A large texture is taken in blocks."""
    alpha = texture.pixels[..., 3]
    rows, columns = (np.arange(0, side, side // 512 + 1) for side in alpha.shape)
    blocks = np.maximum.reduceat(np.maximum.reduceat(alpha, rows, axis=0), columns, axis=1)
    least = 255 * material.alpha_cutoff / max(material.base_color[3], 1e-6)
    found = np.argwhere(blocks >= (least if material.alpha_mode == "mask" else 1))
    return (found[:, ::-1] + 0.5) / blocks.shape[::-1], 1 / min(blocks.shape)


def _fullest_triangle(cells: Ints) -> tuple[Floats, float]:
    """(3, 2) corners on the border of the unit square, and the share of the texels that is between them."""
    steps = np.arange(BORDER_STEPS)[:, None] / BORDER_STEPS
    border = (SQUARE[:, None] + steps * (np.roll(SQUARE, -1, axis=0) - SQUARE)[:, None]).reshape(-1, 2)
    chords, offsets = border - border[:, None], (np.argwhere(cells) + 0.5) / GRID - border[:, None]
    # What the line from one corner to the next cuts off. No two of a triangle's sides cut off the same part.
    lost = (chords[..., ::-1] * (1, -1) @ offsets.mT > 0) @ (cells[cells > 0] / cells.sum())
    a, b, c = np.array(list(combinations(range(len(border)), 3))).T
    shares = 1 - lost[a, b] - lost[b, c] - lost[c, a]
    corners = border[np.column_stack([a, b, c])]
    best = (shares - AREA_COST * signed_areas(corners)).argmax()
    return corners[best], float(shares[best])


def _enclosing_quad(cells: Ints) -> Floats:
    """(4, 2): the smallest quad in the unit square that holds every cell that shows."""
    points = ((np.argwhere(cells)[:, None] + 1.5 * SQUARE - 0.25) / GRID).reshape(-1, 2).clip(0, 1)

    # Side k runs from corner k to the next. It has a line for each turn, which touches the points.
    angles = (np.arange(4)[:, None] - 1) * np.pi / 2 + TURNS
    normals = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    lines = np.dstack([normals, -(normals @ points.T).max(axis=-1)])
    crossings = np.cross(np.roll(lines, 1, axis=0)[:, :, None], lines[:, None])
    crossings = crossings[..., :2] / crossings[..., 2:]
    turns: Ints = np.indices((len(TURNS),) * 4).reshape(4, -1)
    is_inside = np.abs(crossings - 0.5).max(axis=-1) < 0.5 + 1e-6
    turns = turns.compress(np.all([is_inside[k, turns[k - 1], turns[k]] for k in range(4)], axis=0), 1)
    a, b, c, d = corners = np.array([crossings[k, turns[k - 1], turns[k]] for k in range(4)])
    (ax, ay), (bx, by) = (c - a).T, (d - b).T
    return np.asarray(corners[:, (ax * by - ay * bx).argmin()].clip(0, 1).round(6))
