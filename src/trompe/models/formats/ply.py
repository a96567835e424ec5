"""PLY meshes, as scanners and MeshLab write them: colours and UVs by vertex or by face, and textures."""

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.axes import Reading
from trompe.models.color import to_linear
from trompe.models.formats.ply_tables import Table, read_tables
from trompe.models.formats.polygons import triangulate
from trompe.models.formats.surfaces import Surface, flip_v, with_materials
from trompe.models.maps import Map
from trompe.models.mesh import Mesh, tidied
from trompe.models.selection import Node, select_nodes
from trompe.models.sources import Sources

UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
COLOR_NAMES = ("red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
TEXTURE_COMMENT = "texturefile"


def read_ply(data: bytes, sources: Sources) -> Reading:
    tables, comments = read_tables(data)
    vertices, faces = tables.get("vertex", {}), tables.get("face", {})
    polygons = faces.get("vertex_indices") or faces.get("vertex_index")
    positions = _columns(vertices, "x y z")
    if positions is None or polygons is None or polygons.sizes is None:
        return Reading([])
    in_range = (polygons.values >= 0) & (polygons.values < len(positions))
    if not in_range.all():
        raise TrompeError(
            f"a face uses vertex {polygons.values[in_range.argmin()]:.0f}, but there are only "
            f"{len(positions)}; export it again"
        )
    corners = polygons.values.astype(np.intp)
    triangles, face_of_triangle = triangulate(positions, corners, polygons.sizes)

    normals, uvs, colors = _columns(vertices, "nx ny nz"), _columns(vertices, *UV_NAMES), _colors(vertices)
    face_colors = _colors(faces) if colors is None else None
    has_corner_uvs = "texcoord" in faces and len(faces["texcoord"].values) > 0
    if has_corner_uvs or face_colors is not None:  # Each corner becomes a vertex of its own.
        positions = positions[corners]
        normals, uvs, colors = (
            None if column is None else column[corners] for column in (normals, uvs, colors)
        )
        if face_colors is not None:
            colors = np.repeat(face_colors, polygons.sizes, axis=0)
        if has_corner_uvs:
            if np.any(faces["texcoord"].sizes != 2 * polygons.sizes):
                raise TrompeError("a face does not have one UV for each corner; export it again")
            uvs = faces["texcoord"].values.reshape(-1, 2)
    else:
        triangles = corners[triangles]

    images = [
        text[len(TEXTURE_COMMENT) :].strip() for text in comments if text.lower().startswith(TEXTURE_COMMENT)
    ]
    image_of_face = _columns(faces, "texnumber")
    image_of_triangle = (
        np.zeros(len(triangles)) if image_of_face is None else image_of_face[face_of_triangle, 0]
    )
    image_of_triangle[~np.isin(image_of_triangle, range(0 if uvs is None else len(images)))] = -1
    select_nodes([Node(sources.path.stem, triangles=len(triangles))], sources.choices.nodes, sources.report)
    parts = []
    for image in np.unique(image_of_triangle).astype(int):
        mesh = Mesh(
            positions,
            triangles[image_of_triangle == image],
            normals=normals,
            uvs=() if uvs is None else (flip_v(uvs),),
            colors=colors,
        )
        surface = Surface() if image < 0 else Surface(name=images[image], maps={"color": Map(images[image])})
        parts.append((tidied(mesh, "it", sources.report), surface))
    return Reading(with_materials(parts, sources))


def _columns(table: Table, *spellings: str, as_color: bool = False) -> Floats | None:
    """(n, k) for the first spelling, such as "x y z", whose k properties the table has."""
    for names in map(str.split, spellings):
        if all(name in table and table[name].sizes is None for name in names):
            values = np.column_stack([table[name].values for name in names]).astype(np.float64)
            return values / table[names[0]].full_scale if as_color else values
    return None


def _colors(table: Table) -> Floats | None:
    """(n, 3) linear. Scanners fill alpha with anything, so it is left out."""
    srgb = _columns(table, *COLOR_NAMES, as_color=True)
    return None if srgb is None else to_linear(srgb)
