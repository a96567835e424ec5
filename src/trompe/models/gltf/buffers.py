"""From buffers through views to accessors: strides, sparse values, quantization and meshopt.

Nothing is read until it is asked for, and each declared size is checked against the bytes that are there.
"""

import base64
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

from trompe.errors import TrompeError
from trompe.files import MAX_FILE_BYTES
from trompe.geometry.arrays import Floats, Ints
from trompe.models.glb import COMPONENT_TYPES, ELEMENT_WIDTHS
from trompe.models.gltf import schema
from trompe.models.gltf.schema import invalid, item
from trompe.models.sources import Sources

# An accessor with no view costs the file nothing. Real ones are morph targets, of far smaller meshes.
MAX_UNBACKED_ELEMENTS = 2**22
MAX_UNBACKED_IN_ALL = 2**28

# At best, meshopt spends two bits on 256 equal bytes.
MAX_MESHOPT_RATIO = 1024

# The strides that each meshopt mode and filter is defined for.
MESHOPT_STRIDES = {
    ("TRIANGLES", "NONE"): (2, 4),
    ("INDICES", "NONE"): (2, 4),
    ("ATTRIBUTES", "NONE"): range(4, 257, 4),
    ("ATTRIBUTES", "EXPONENTIAL"): range(4, 257, 4),
    ("ATTRIBUTES", "OCTAHEDRAL"): (4, 8),
    ("ATTRIBUTES", "COLOR"): (4, 8),
    ("ATTRIBUTES", "QUATERNION"): (8,),
}


class Buffers:
    """The binary side of `document`. `binary` is a GLB's own chunk."""

    def __init__(self, document: schema.Document, binary: bytes, sources: Sources) -> None:
        self.document = document
        self.sources = sources
        self._binary = binary
        self._buffers: dict[int, memoryview] = {}
        self._decompressed: dict[int, memoryview] = {}
        self._decompressed_bytes = self._unbacked_elements = 0

    def accessor(self, index: int) -> schema.Accessor:
        return item(self.document.accessors, index, "accessor")

    def floats(self, index: int, *widths: int) -> Floats:
        """(count, one of `widths`) float32."""
        return dequantized(self._elements(index, widths), self.accessor(index).normalized)

    def integers(self, index: int, width: int) -> Ints:
        """(count, width)."""
        elements = self._elements(index, (width,))
        if elements.dtype.kind != "u":
            raise invalid(f"accessor {index} holds indices, so it must be of unsigned integers")
        return elements

    def view(self, index: int) -> memoryview:
        view = item(self.document.buffer_views, index, "buffer view")
        packed = view.extensions.khr_meshopt or view.extensions.ext_meshopt
        stored = packed or view
        data = self.buffer(stored.buffer)[stored.byte_offset :][: stored.byte_length]
        if len(data) < stored.byte_length:
            raise invalid(f"buffer view {index} runs past the end of its buffer")
        if packed and index not in self._decompressed:
            self._decompressed_bytes += packed.count * packed.byte_stride
            if self._decompressed_bytes > MAX_FILE_BYTES:
                raise TrompeError("its meshopt data unpacks past the limit of 4 GiB; simplify the model")
            self._decompressed[index] = _decode_meshopt(data, packed, index)
        return self._decompressed.get(index, data)

    def file_name(self, uri: str) -> str:
        """URIs are percent-escaped, but some exporters write a name such as "100%25.png" as it is."""
        name = unquote(uri)
        return uri if name != uri and not self.sources.find(name) and self.sources.find(uri) else name

    def buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = item(self.document.buffers, index, "buffer")
            if buffer.uri is None:
                data = self._binary if index == 0 else b""
            elif is_data_uri(buffer.uri):
                data = decode_data_uri(buffer.uri)
            else:
                data = self.sources.read_buffer(self.file_name(buffer.uri), buffer.byte_length)
            if len(data) < buffer.byte_length:
                name = f"'{buffer.uri}'" if buffer.uri and not is_data_uri(buffer.uri) else index
                raise TrompeError(
                    f"its buffer {name} is cut short, at {len(data):,} of {buffer.byte_length:,} bytes; "
                    "export or copy it again"
                )
            self._buffers[index] = memoryview(data)[: buffer.byte_length]
        return self._buffers[index]

    def _elements(self, index: int, widths: tuple[int, ...]) -> NDArray[Any]:
        accessor = self.accessor(index)
        dtype, width = COMPONENT_TYPES[accessor.component_type], ELEMENT_WIDTHS.get(accessor.type, 0)
        if width not in widths:
            raise invalid(f"accessor {index} is {accessor.type}, where {widths[0]} numbers are needed")
        if accessor.buffer_view is not None:
            elements = self._strided(accessor.buffer_view, accessor.byte_offset, accessor.count, width, dtype)
        else:
            self._unbacked_elements += accessor.count
            if accessor.count > MAX_UNBACKED_ELEMENTS or self._unbacked_elements > MAX_UNBACKED_IN_ALL:
                raise invalid(f"accessor {index} declares {accessor.count:,} elements and has no data")
            elements = np.zeros((accessor.count, width), dtype)
        if sparse := accessor.sparse:
            indices, values = sparse.indices, sparse.values
            index_type = COMPONENT_TYPES[indices.component_type]
            where = self._strided(indices.buffer_view, indices.byte_offset, sparse.count, 1, index_type)[:, 0]
            if (where >= accessor.count).any():
                raise invalid(f"accessor {index} has a sparse index past its end")
            elements = elements.copy()
            elements[where] = self._strided(
                values.buffer_view, values.byte_offset, sparse.count, width, dtype
            )
        return elements

    def _strided(self, view: int, offset: int, count: int, width: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        data, size = self.view(view), width * dtype.itemsize
        stride = self.document.buffer_views[view].byte_stride or size
        if count == 0:
            return np.zeros((0, width), dtype)
        if stride < size or offset + (count - 1) * stride + size > len(data):
            raise invalid(f"{count:,} elements of {size} bytes do not fit in buffer view {view}")
        return np.ndarray((count, width), dtype, data, offset, (stride, dtype.itemsize))


def dequantized(elements: NDArray[Any], normalized: bool) -> Floats:
    values = elements.astype(np.float32)
    if normalized and elements.dtype.kind in "iu":
        return np.maximum(values / np.iinfo(elements.dtype).max, -1)
    return values


def is_data_uri(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def decode_data_uri(uri: str) -> bytes:
    header, _, content = uri.partition(",")
    data = unquote_to_bytes(content)
    try:
        return base64.b64decode(data + b"==") if header.endswith(";base64") else data  # Padding is optional.
    except ValueError as error:
        raise invalid(f"a data URI is damaged ({error})") from error


def _decode_meshopt(data: memoryview, packed: schema.Meshopt, index: int) -> memoryview:
    import meshopt

    if packed.byte_stride not in MESHOPT_STRIDES.get((packed.mode, packed.filter), ()):
        raise invalid(f"buffer view {index} has a meshopt mode, filter and stride that do not go together")
    if not 0 < packed.count * packed.byte_stride <= MAX_MESHOPT_RATIO * len(data) or (
        packed.mode == "TRIANGLES" and packed.count % 3
    ):
        raise invalid(f"buffer view {index} cannot hold the {packed.count:,} elements that it declares")
    try:
        rows = meshopt.decode_gltf_buffer(
            bytes(data), packed.count, packed.byte_stride, packed.mode, packed.filter
        )
    except (ValueError, RuntimeError) as error:
        raise invalid(f"the meshopt data of buffer view {index} is damaged ({error})") from error
    return memoryview(rows.tobytes())
