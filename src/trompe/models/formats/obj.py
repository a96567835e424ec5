"""Wavefront OBJ. One pass sorts the lines by keyword, and NumPy then parses each kind in bulk."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.back_faces import with_twins_one_sided
from trompe.models.color import to_linear
from trompe.models.formats.legacy_materials import LegacyMaterial, flip_v, with_materials
from trompe.models.formats.mtl import keyword_lines, read_materials
from trompe.models.formats.polygons import triangulate
from trompe.models.mesh import Mesh, smooth_normals, tidied
from trompe.models.selection import Node
from trompe.models.sources import ReadResult, Sources

# The columns of a corner, and the keyword that each counts.
POSITION, UV, NORMAL = range(3)
KEYWORDS = ("v", "vt", "vn")
ABSENT = -1

# How Microsoft's C library prints NaN, as exporters do for the normal of a face with no area.
WINDOWS_NAN = re.compile(r"1\.#[A-Z]+\d*|nan\(\w*\)")


@dataclass
class Lines:
    """The lines with one keyword: where each is, and what follows the keyword."""

    numbers: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def before(self, line_numbers: Ints) -> Ints:
        """How many of these come before each line."""
        return np.searchsorted(self.numbers, line_numbers)

    def in_force(self, line_numbers: Ints) -> tuple[list[str], Ints]:
        """Their distinct texts, and which is the latest at each line. Before the first, it is ""."""
        texts = {text: index for index, text in enumerate(dict.fromkeys(["", *self.texts]))}
        return list(texts), np.array([0, *map(texts.get, self.texts)])[self.before(line_numbers)]

    def error(self, index: int, cause: str) -> TrompeError:
        return TrompeError(
            f"line {self.numbers[index]} {cause}: '{self.texts[index][:60]}'; "
            "if the file is cut short, export or copy it again"
        )


def read_obj(data: bytes, sources: Sources) -> ReadResult:
    lines: dict[str, Lines] = defaultdict(Lines)
    for number, keyword, rest in keyword_lines(data):
        kind = lines[keyword]
        kind.numbers.append(number)
        kind.texts.append(rest)
    if not lines["v"].texts:
        raise TrompeError("not an OBJ file, as it has no vertices; check the file and its extension")
    if not lines["f"].texts:
        return ReadResult([])

    positions, uvs, normals = _table(lines["v"], 3), flip_v(_table(lines["vt"], 2)), _table(lines["vn"], 3)
    colors = _vertex_colors(lines["v"])
    corners, sizes = _corners(lines)
    _check_whole(data, lines, corners)
    triangles, faces = triangulate(positions, corners[:, POSITION], sizes)
    line_numbers = np.array(lines["f"].numbers)[faces]
    drawn = _drawn(lines, line_numbers, sources)
    corners, line_numbers = corners[triangles[drawn]], line_numbers[drawn]
    normals = _add_smoothing_groups(positions, normals, corners, *lines["s"].in_force(line_numbers))

    names, name_of_triangle = lines["usemtl"].in_force(line_numbers)
    used_names = [names[index] for index in np.unique(name_of_triangle)]
    materials, plain = read_materials(used_names, lines["mtllib"].texts, sources), LegacyMaterial()

    parts = []
    group_of_triangle = 2 * name_of_triangle + (corners[:, 0, NORMAL] == ABSENT)
    for group in np.unique(group_of_triangle):
        vertices, indices = _weld(corners[group_of_triangle == group])
        position, uv, normal = vertices.T
        mesh = Mesh(
            positions[position],
            indices,
            normals=None if group % 2 else normals[normal],
            uvs=(np.vstack([uvs, (0, 0)])[uv],) if (uv != ABSENT).any() else (),
            colors=None if colors is None else colors[position],
        )
        parts.append((tidied(mesh, "it", sources.report), materials.get(names[group // 2], plain)))
    return ReadResult(with_twins_one_sided(with_materials(parts, sources, names[1:])))


def _drawn(lines: dict[str, Lines], line_numbers: Ints, sources: Sources) -> Bools:
    """For the triangle of each line. Objects are nodes, with their groups below them."""
    objects, object_of_triangle = lines["o"].in_force(line_numbers)
    groups, group_of_triangle = lines["g"].in_force(line_numbers)
    object_lines, group_lines = (
        np.array([0, *lines[keyword].numbers])[lines[keyword].before(line_numbers)] for keyword in "og"
    )
    group_of_triangle[group_lines < object_lines] = 0  # A new object ends a group.
    pairs, pair_of_triangle, counts = np.unique(
        object_of_triangle * len(groups) + group_of_triangle, return_inverse=True, return_counts=True
    )
    nodes: list[Node] = []
    index_of_path: dict[tuple[str, ...], int] = {}
    node_of_pair = []
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        names = filter(None, (objects[pair // len(groups)], groups[pair % len(groups)]))
        path, index = tuple(dict.fromkeys(names)) or (sources.path.stem,), -1
        for depth, name in enumerate(path, 1):
            parent, index = index, index_of_path.setdefault(path[:depth], len(nodes))
            if index == len(nodes):
                nodes.append(Node(name, parent))
        nodes[index] = nodes[index]._replace(triangles=nodes[index].triangles + count)
        node_of_pair.append(index)
    drawn = np.array(sources.select_nodes(nodes), bool)
    return np.asarray(drawn[node_of_pair][pair_of_triangle])


def _table(lines: Lines, width: int) -> Floats:
    """(n, width): the first numbers of each line. Some exporters write them as their user's language does."""

    def parse(texts: list[str]) -> Floats | None:
        try:
            table = np.loadtxt([*texts, "0 " * width], usecols=range(width), ndmin=2)[:-1]
        except ValueError:
            return None
        return table if len(table) == len(texts) else None  # Blank lines are skipped.

    if (table := parse(lines.texts)) is not None:
        return table
    lines = Lines(lines.numbers, [WINDOWS_NAN.sub("nan", text).replace(",", ".") for text in lines.texts])
    if (table := parse(lines.texts)) is not None:
        return table
    faulty = bisect_left(
        range(len(lines.texts)), True, key=lambda last: parse(lines.texts[: last + 1]) is None
    )
    raise lines.error(faulty, f"does not have {width} numbers")


def _vertex_colors(lines: Lines) -> Floats | None:
    """(n, 3) linear, from sRGB after each position. Where only some objects have them, the rest are white."""
    colored = [index for index, text in enumerate(lines.texts) if len(text.partition("#")[0].split()) >= 6]
    if not colored:
        return None
    stated = _table(Lines([lines.numbers[i] for i in colored], [lines.texts[i] for i in colored]), 6)[:, 3:]
    colors = np.ones((len(lines.texts), 3))
    colors[colored] = to_linear(stated / 255 if stated.max() > 2 else stated)
    return colors


def _corners(lines: dict[str, Lines]) -> tuple[Ints, Ints]:
    """(c, 3) position, UV and normal of every corner, from 0 or ABSENT; and (p,) each face's corner count."""
    faces = lines["f"]
    texts = [text.partition("#")[0] for text in faces.texts]
    sizes = np.array([len(text.split()) for text in texts])
    slashes, leftover = np.divmod([text.count("/") for text in texts], np.maximum(sizes, 1))
    malformed = (leftover > 0) | (slashes > 2) | (sizes == 0)
    malformed[-1] |= sizes[-1] < 3  # Elsewhere, such a face is only a stray edge.
    if malformed.any():
        raise faces.error(int(malformed.argmax()), "is not a whole face")

    face_of_corner = np.repeat(np.arange(len(sizes)), sizes)
    stated = np.zeros((len(face_of_corner), 3), np.int64)
    for form in np.unique(slashes):
        members, of_form = np.flatnonzero(slashes == form), slashes[face_of_corner] == form
        values = _integers([texts[face] for face in members], of_form.sum() * (form + 1))
        if values is None:
            faulty = (face for face in members if _integers([texts[face]], sizes[face] * (form + 1)) is None)
            raise faces.error(int(next(faulty)), "is not a whole face")
        stated[of_form, : form + 1] = values.reshape(-1, form + 1)

    corners = np.full_like(stated, ABSENT)
    for column, keyword in enumerate(KEYWORDS):
        count, index = len(lines[keyword].texts), stated[:, column]
        if count == 0:  # Some exporters count UVs and normals that they did not write.
            continue
        so_far = lines[keyword].before(np.array(faces.numbers))[face_of_corner]
        wrong = (index > count) | (index < -so_far) | ((index == 0) & (column == POSITION))
        if wrong.any():
            raise faces.error(
                face_of_corner[wrong.argmax()], f"uses a '{keyword}' that is not among the {count}"
            )
        corners[:, column] = np.where(index < 0, so_far + index, index - 1)
    return corners, sizes


def _integers(faces: list[str], count: int) -> Ints | None:
    """The `count` numbers in `faces`, with 0 for one left out; None if that is not what they hold."""
    text = " ".join([*faces, ""]).replace("//", "/0/").replace("/ ", "/0 ").replace("/", " ")
    try:
        values = np.fromstring(text, np.int64, sep=" ")
    except ValueError:
        return None
    return values if len(values) == count else None


def _check_whole(data: bytes, lines: dict[str, Lines], corners: Ints) -> None:
    """OBJ has no end mark. But a file that stops within a line, short of using its last vertex, was cut."""
    unfinished = not data.rstrip(b" \t\0").endswith((b"\n", b"\r"))
    last_is_unused = corners[:, POSITION].max() < len(lines["v"].texts) - 1
    if unfinished and last_is_unused and not (lines["l"].texts or lines["p"].texts):
        raise TrompeError(
            "the file seems cut short: its last line has no end, and no face uses its last vertex; "
            "copy it again, or end the line if it is whole"
        )


def _add_smoothing_groups(
    positions: Floats, normals: Floats, corners: Ints, groups: list[str], group_of_triangle: Ints
) -> Floats:
    """`normals`, then new ones for smoothed triangles that lack them; (m, 3, 3) `corners` is updated."""
    is_smooth = np.array([group.lower() not in ("", "0", "off") for group in groups])
    chosen = is_smooth[group_of_triangle] & (corners[:, 0, NORMAL] == ABSENT)
    if not chosen.any():
        return normals
    keys = corners[chosen, :, POSITION] * len(groups) + group_of_triangle[chosen, None]
    vertices, indices = np.unique(keys, return_inverse=True)
    corners[chosen, :, NORMAL] = len(normals) + indices
    return np.concatenate([normals, smooth_normals(positions[vertices // len(groups)], indices)])


def _weld(corners: Ints) -> tuple[Ints, Ints]:
    """(m, 3, 3) corners -> the (n, 3) distinct ones, and (m, 3) indices into them."""
    rows = corners.reshape(-1, 3)
    keys, firsts = rows[:, POSITION], rows[:0, POSITION]
    for column in rows.T[1:] + 1:  # A column at a time, so that the keys stay within 64 bits.
        _, firsts, keys = np.unique(
            keys * (column.max() + 1) + column, return_index=True, return_inverse=True
        )
    return rows[firsts], keys.reshape(-1, 3)
