"""What a plain glTF viewer shows of an impostor: a few of its views, on cards through its centre."""

from dataclasses import replace

import numpy as np

from trompe.geometry.arrays import Floats, starts_of
from trompe.impostors.cells import Cells
from trompe.impostors.grid import ViewGrid
from trompe.models.glb import LINEAR, LINEAR_MIPMAP_LINEAR, WRAP_CODES, GlbWriter
from trompe.models.material import Material
from trompe.models.mesh import Mesh

# Up to this many sides are all shown. More would only clutter it.
MAX_SIDES = 6
# A view from within this many degrees of straight above or below lies flat.
MAX_POLE_ANGLE = 25
# Lower than a half, since viewers' mips thin out foliage.
ALPHA_CUTOFF = 0.45
# A card's corners in its view, anticlockwise from the bottom left.
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TRIANGLES = np.array([(0, 1, 2), (0, 2, 3)])


def add_cards(writer: GlbWriter, cards: Mesh, name: str, albedo_image: int, *, unlit: bool) -> None:
    """Put the cards in the scene, textured with the image that the file already holds."""
    material = Material(name=name, alpha_mode="mask", alpha_cutoff=ALPHA_CUTOFF, unlit=unlit)
    writer.add_meshes([replace(cards, material=material)], name)
    clamp = WRAP_CODES["clamp"]
    sampler = {"magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": clamp, "wrapT": clamp}
    texture = writer.add("textures", {"source": albedo_image, "sampler": writer.add("samplers", sampler)})
    written = writer.document["materials"][writer.add_material(material)]
    written["pbrMetallicRoughness"]["baseColorTexture"] = {"index": texture}


def crossed_cards(grid: ViewGrid, cells: Cells, frames: Floats, centre: Floats) -> Mesh:
    """One-sided cards, most of them back to back, so that each side shows its own view."""
    views, axes = _choose_cards(grid)
    low, high = frames[views, :, None, :2].swapaxes(0, 1)
    positions = centre + (low + CORNERS * (high - low)) @ axes[:, :2]
    top_lefts = np.column_stack(cells.corners(np.array(views)))
    uvs = (top_lefts[:, None] + abs(CORNERS - (0, 1)) * cells.size) / cells.atlas_size
    # Normals that all point up light every card alike, which hides where they cross.
    normals = np.tile(np.array([0, 1, 0], np.float32), (len(CORNERS) * len(views), 1))
    return Mesh(
        positions=positions.reshape(-1, 3),
        indices=(TRIANGLES + len(CORNERS) * np.arange(len(views))[:, None, None]).reshape(-1, 3),
        material=Material(),
        normals=normals,
        uvs=(uvs.reshape(-1, 2).astype(np.float32),),
    )


def _choose_cards(grid: ViewGrid) -> tuple[list[int], Floats]:
    """Each card's view, and (cards, 3, 3): its right, up and back, stood upright or laid flat."""
    firsts = starts_of(np.array(grid.counts))
    heights = grid.axes[firsts, 2, 1]
    row = int(np.abs(heights).argmin())
    count = grid.counts[row]
    sides = count if count <= MAX_SIDES else 4
    # Rounding down keeps opposite sides opposite.
    views = [int(firsts[row]) + side * count // sides for side in range(sides)]
    rights = grid.axes[views, 0]
    axes = [np.array([right, (0, 1, 0), np.cross(right, (0, 1, 0))]) for right in rights]
    for end, sign in ((0, 1), (-1, -1)):
        if sign * heights[end] >= np.cos(np.radians(MAX_POLE_ANGLE)):
            views.append(int(firsts[end]))
            axes.append(np.array([(1, 0, 0), (0, 0, -sign), (0, sign, 0)]))
    return views, np.array(axes)
