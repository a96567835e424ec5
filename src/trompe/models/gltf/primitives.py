"""One primitive as a mesh: Draco decoded, strips and fans unrolled, morphed and skinned to its pose."""

from collections.abc import Iterator
from itertools import count, islice, product, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.geometry.arrays import Floats, Ints
from trompe.models.animation.skinning import Influences, skinned
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers, dequantized
from trompe.models.gltf.materials import MappedMaterial
from trompe.models.gltf.schema import invalid
from trompe.models.limits import check_geometry_size
from trompe.models.mesh import Mesh, tidied

TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = 4, 5, 6

# A mesh of version 2.2 with no metadata, as glTF has them, by its method of encoding.
SEQUENTIAL, EDGEBREAKER = (b"DRACO\2\2\1%c\0\0" % method for method in (0, 1))


def is_points_or_lines(primitive: schema.Primitive) -> bool:
    return primitive.mode < TRIANGLES


def box_corners(primitive: schema.Primitive, buffers: Buffers) -> Floats:
    """(8, 3) round its positions; (0, 3) if it has none that are of use."""
    positions = buffers.floats(primitive.attributes["POSITION"], 3)
    positions = positions[np.isfinite(positions).all(axis=1)]
    if len(positions) == 0:
        return positions
    return np.array(list(product(*zip(positions.min(axis=0), positions.max(axis=0), strict=True))))


def declared_size(primitive: schema.Primitive, buffers: Buffers) -> tuple[int, int]:
    """How many triangles, and at most how many vertices, reading it will give; from the JSON alone."""
    if "POSITION" not in primitive.attributes:
        return 0, 0
    if is_points_or_lines(primitive):
        return 0, 8
    vertices = buffers.accessor(primitive.attributes["POSITION"]).count
    corners = vertices if primitive.indices is None else buffers.accessor(primitive.indices).count
    triangles = corners // 3 if primitive.mode == TRIANGLES else max(corners - 2, 0)
    return triangles, min(vertices, 3 * triangles)


def read_primitive(
    primitive: schema.Primitive,
    buffers: Buffers,
    mapped: MappedMaterial,
    morph_weights: tuple[float, ...],
    joints: Floats | None,
    label: str,
    may_skip: bool,
    is_animated: bool,
) -> Mesh:
    """In its own space, or in the world's if it has (j, 4, 4) `joints`. See `read_drawn` for `may_skip`."""
    vertices = Vertices(primitive, buffers, morph_weights, label)
    last_set = max((index for index, uv_set in enumerate(mapped.uv_sets) if vertices.has(uv_set)), default=-1)
    wants_tangents = mapped.material.normal_texture is not None and vertices.has("TANGENT")
    mesh = Mesh(
        positions=vertices.read("POSITION", 3),
        indices=vertices.triangles(),
        material=mapped.material,
        normals=vertices.read("NORMAL", 3) if vertices.has("NORMAL") else None,
        tangents=vertices.read("TANGENT", 4) if wants_tangents else None,
        uvs=tuple(vertices.read(uv_set, 2) for uv_set in mapped.uv_sets[: last_set + 1]),
        colors=vertices.read("COLOR_0", 3, 4) if vertices.has("COLOR_0") else None,
        origins=np.arange(vertices.count) if is_animated else None,
    )
    mesh = mesh if joints is None else skinned(mesh, vertices.skin_matrices(joints))
    return tidied(mesh, label, vertices.report if may_skip else None)


class Vertices:
    """A primitive's attributes, whether they come from accessors or from Draco."""

    def __init__(
        self, primitive: schema.Primitive, buffers: Buffers, morph_weights: tuple[float, ...], label: str
    ) -> None:
        self.label, self.report = label, buffers.sources.report
        self._primitive = primitive
        self._buffers = buffers
        self._morphs = [morph for morph in zip(morph_weights, primitive.targets, strict=False) if morph[0]]
        self._faces: Ints | None = None
        self._decoded: dict[str, NDArray[Any]] = {}
        self.count = buffers.accessor(primitive.attributes["POSITION"]).count
        if primitive.extensions.draco:
            self._faces, self._decoded = _decode_draco(primitive.extensions.draco, buffers, label)
            self.count = len(self._decoded.get("POSITION", range(self.count)))

    def has(self, name: str) -> bool:
        return name in self._primitive.attributes

    def read(self, name: str, *widths: int) -> Floats:
        """(n, one of `widths`), morphed. Zeros if the primitive has no such attribute."""
        if not self.has(name):
            return np.zeros((self.count, widths[0]), np.float32)
        accessor = self._primitive.attributes[name]
        if name in self._decoded:
            values = dequantized(self._decoded[name], self._buffers.accessor(accessor).normalized)
        else:
            values = self._buffers.floats(accessor, *widths)
        if len(values) != self.count or values.shape[1] not in widths:
            raise invalid(f"{self.label} has {self.count} positions, but {name} has shape {values.shape}")
        for weight, target in self._morphs:
            if name in target:
                offsets = self.offsets(target, name, *((3,) if name == "TANGENT" else widths))
                width = min(offsets.shape[1], values.shape[1])
                values[:, :width] += weight * offsets[:, :width]
        return values

    def offsets(self, target: dict[str, int], name: str, *widths: int) -> Floats:
        """What a morph target adds to an attribute."""
        offsets = self._buffers.floats(target[name], *widths)
        if len(offsets) != self.count:
            raise invalid(f"{self.label} has a morph target of the wrong length")
        return offsets

    def influences(self, joint_count: int) -> Influences:
        layers = list(takewhile(lambda layer: self.has(f"JOINTS_{layer}"), count()))
        joints, weights = (
            np.hstack([self.read(f"{name}_{layer}", 4) for layer in layers]) for name in ("JOINTS", "WEIGHTS")
        )
        if not np.isfinite(weights).all():
            self.report.note("took skin weights that are NaN or infinite for 0")
            weights[~np.isfinite(weights)] = 0
        joints = np.where(weights != 0, joints, 0)
        if not ((joints >= 0) & (joints < joint_count)).all():
            raise invalid(f"{self.label} uses a joint that its skin does not have")
        return Influences(joints.astype(np.int32), weights)

    def skin_matrices(self, joints: Floats) -> Floats:
        """(n, 4, 4), which carry each vertex into the world."""
        return self.influences(len(joints)).matrices(joints)

    def triangles(self) -> Ints:
        """(m, 3)."""
        if self._faces is not None:
            return self._faces
        indices, mode = self._primitive.indices, self._primitive.mode
        corners: Ints = np.arange(self.count) if indices is None else self._buffers.integers(indices, 1)[:, 0]
        if mode == TRIANGLES:
            return corners[: len(corners) // 3 * 3].reshape(-1, 3)
        step = np.arange(len(corners) - 2)
        if mode == TRIANGLE_STRIP:
            return corners[np.column_stack([step, step + 1 + step % 2, step + 2 - step % 2])]
        return corners[np.column_stack([step + 1, step + 2, np.zeros_like(step)])]


def _decode_draco(draco: schema.Draco, buffers: Buffers, label: str) -> tuple[Ints, dict[str, NDArray[Any]]]:
    """(m, 3) triangles, and the attributes by their glTF names.

    Draco can pack a triangle into less than a bit, so the count is checked before decoding.
    """
    import DracoPy

    data = bytes(buffers.view(draco.buffer_view))
    check_geometry_size(*_draco_size(data))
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


def _draco_size(data: bytes) -> tuple[int, int]:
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
