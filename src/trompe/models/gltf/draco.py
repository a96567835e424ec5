"""Draco meshes. The format packs a triangle into less than a bit, so its count is judged before decoding."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Ints
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.schema import invalid
from trompe.models.limits import check_geometry_size

# A mesh of version 2.2 with no metadata, as glTF has them, by its method of encoding.
SEQUENTIAL, EDGEBREAKER = (b"DRACO\2\2\1%c\0\0" % method for method in (0, 1))


def decode_draco(draco: schema.Draco, buffers: Buffers, label: str) -> tuple[Ints, dict[str, NDArray[Any]]]:
    """(m, 3) triangles, and the attributes by their glTF names."""
    import DracoPy

    data = bytes(buffers.view(draco.buffer_view))
    check_geometry_size(*_declared_size(data))
    try:
        decoded = DracoPy.decode(data)
        faces = np.asarray(decoded.faces).reshape(-1, 3)
        by_id = {attribute["unique_id"]: attribute["data"] for attribute in decoded.attributes}
        attributes = {name: by_id[key].reshape(len(by_id[key]), -1) for name, key in draco.attributes.items()}
    except Exception as error:  # DracoPy's errors share no base.
        raise invalid(f"the Draco data of {label} is damaged ({error})") from error
    if len(faces) == 0:
        raise invalid(f"the Draco data of {label} has no triangles")
    return faces, attributes


def _declared_size(data: bytes) -> tuple[int, int]:
    """Triangles and vertices, or zeros if the header is of another kind."""
    first, second, third = islice(_varints(data[len(SEQUENTIAL) :][:32] + bytes(3)), 3)
    if data.startswith(SEQUENTIAL):
        return first, second
    return (third, second) if data.startswith(EDGEBREAKER) else (0, 0)


def _varints(data: bytes) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0
