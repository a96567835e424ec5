"""STL, binary and text. Its facet normals are often wrong, so triangles are shaded flat by their winding."""

import re

import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.models.formats.legacy_materials import LegacyMaterial, with_materials
from trompe.models.limits import check_geometry_size
from trompe.models.mesh import Mesh, tidied
from trompe.models.selection import Node
from trompe.models.sources import ReadResult, Sources

HEADER_BYTES = 84
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def read_stl(data: bytes, sources: Sources) -> ReadResult:
    # A binary header may start with "solid" too, but the count that ends it always has a byte under 9.
    is_text = min(data[:HEADER_BYTES]) >= ord("\t")
    positions = _text_positions(data) if is_text else _binary_positions(data)
    if len(positions) == 0:
        return ReadResult([])
    indices = np.arange(len(positions)).reshape(-1, 3)
    sources.select_nodes([Node(sources.path.stem, triangles=len(indices))])
    return ReadResult(
        with_materials([(tidied(Mesh(positions, indices), "it", sources.report), LegacyMaterial())], sources)
    )


def _binary_positions(data: bytes) -> Floats:
    count = int.from_bytes(data[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    if len(data) < HEADER_BYTES + count * FACET.itemsize:
        raise TrompeError(
            f"not an STL file, or cut short: {len(data):,} bytes cannot hold its {count:,} triangles; "
            "export or copy it again"
        )
    check_geometry_size(count, 3 * count)
    return np.frombuffer(data, FACET, count, HEADER_BYTES)["corners"].reshape(-1, 3)


def _text_positions(data: bytes) -> Floats:
    text = data.decode("utf-8-sig", "replace").lower()
    if not text.lstrip().startswith("solid"):
        raise TrompeError("not an STL file; check the file and its extension")
    vertices = re.findall(r"^[ \t]*vertex[ \t]+(\S.*)", text.replace("\r", "\n"), re.MULTILINE)
    if len(vertices) % 3 or max(text.rfind("endsolid"), text.rfind("end solid")) < text.rfind("facet normal"):
        raise TrompeError("the file is cut short, before its 'endsolid'; export or copy it again")
    try:
        return np.loadtxt(vertices, usecols=(0, 1, 2), comments=None) if vertices else np.zeros((0, 3))
    except ValueError as error:
        raise TrompeError(f"a vertex does not have 3 numbers ({error}); export it again") from error
