"""A glTF's animations as a rig: its tracks, and the primitives that they move."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import get_args

import msgspec
import numpy as np

from trompe.errors import TrompeError
from trompe.geometry.arrays import Bools, Floats, Ints
from trompe.models.animation.rig import POSED_FIELDS, Morphs, Part, Rig, Skeleton
from trompe.models.animation.tracks import Animation, Channel, Track
from trompe.models.gltf import schema
from trompe.models.gltf.buffers import Buffers
from trompe.models.gltf.nodes import bind_matrices, instance_matrices, read_skeleton
from trompe.models.gltf.primitives import Vertices
from trompe.models.gltf.schema import invalid, item
from trompe.models.mesh import Mesh

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
ATTRIBUTES = dict(zip(POSED_FIELDS, ("POSITION", "NORMAL", "TANGENT"), strict=True))
# KHR_animation_pointer can name anything. Only what the core can name too is played.
NODE_POINTER = re.compile(r"/nodes/(\d{1,9})/(\w+)")


class Rigger:
    """Gathers a rig while the primitives are read. A fault in the animations keeps nobody from the model."""

    def __init__(self, json_bytes: bytes, buffers: Buffers) -> None:
        self._buffers = buffers
        self._parts: list[Part] = []
        self._vertex_count = 0
        self.animations: dict[str, Animation] = {}
        with self._noting_faults():
            self.animations = _read_animations(json_bytes, buffers)

    def add(self, mesh: Mesh, primitive: schema.Primitive, nodes: list[int]) -> Ints | None:
        """The origins of the vertices of `mesh`, once each of `nodes` has its copies. None if it is still."""
        with self._noting_faults():
            parts = _read_parts(primitive, nodes, self._moving, self._buffers)
            if parts and mesh.origins is not None:
                first = self._vertex_count
                self._parts += parts
                self._vertex_count += sum(part.vertex_count for part in parts)
                copies = np.arange(first, self._vertex_count, len(parts[0].mesh.positions))
                return np.add.outer(copies, mesh.origins).ravel()
        return None

    def rig(self) -> Rig | None:
        return Rig(self._skeleton, self._parts, self.animations) if self.animations else None

    @cached_property
    def _skeleton(self) -> Skeleton:
        return read_skeleton(self._buffers.document)

    @cached_property
    def _moving(self) -> Bools:
        """The nodes that have a track, and all below them."""
        # They are marked by a scale of 0, which children inherit.
        scale = np.ones_like(self._skeleton.scale)
        scale[[track.node for clip in self.animations.values() for track in clip.tracks]] = 0
        marked = self._skeleton._replace(scale=scale, matrices={}).world_matrices()
        return np.asarray(~marked[:, :3, :3].any(axis=(1, 2)))

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except TrompeError as error:
            self.animations, self._buffers.sources.report.why_still = {}, str(error)


def _read_animations(json_bytes: bytes, buffers: Buffers) -> dict[str, Animation]:
    """The report lists them, even if their keyframes then prove unreadable."""
    try:
        stated = msgspec.json.decode(schema.json_text(json_bytes), type=schema.Animations, strict=False)
    except msgspec.ValidationError as error:
        raise invalid(str(error)) from error
    # Most tracks of a clip share their times.
    keys = cache(partial(_keys, buffers))
    report, clips = buffers.sources.report, {}
    for index, clip in enumerate(stated.animations):
        seconds = max((float(keys(sampler.input, 1).max()) for sampler in clip.samplers), default=0.0)
        clips[report.add_animation(str(clip.name or f"animation {index}"), seconds)] = seconds, clip
    return {
        name: Animation(seconds, tuple(_tracks(clip, buffers.document, keys)))
        for name, (seconds, clip) in clips.items()
    }


def _keys(buffers: Buffers, accessor: int, width: int) -> Floats:
    values = buffers.floats(accessor, width)
    if not (len(values) and np.isfinite(values).all()):
        raise invalid(f"the keyframes in accessor {accessor} are missing, NaN or infinite")
    return values


def _tracks(
    clip: schema.Animation, document: schema.Document, keys: Callable[[int, int], Floats]
) -> Iterator[Track]:
    for stated in clip.channels:
        node, path = stated.target.node, stated.target.path
        if match := NODE_POINTER.fullmatch(stated.target.extensions.pointer.pointer):
            node, path = int(match[1]), match[2]
        sampler = item(clip.samplers, stated.sampler, "sampler")
        channel: Channel | None = next((each for each in get_args(Channel) if each == path), None)
        if node is None or channel is None or sampler.output is None:
            continue
        item(document.nodes, node, "node")
        times, values = keys(sampler.input, 1)[:, 0], keys(sampler.output, WIDTHS[channel])
        shape = (len(times), 3) if sampler.interpolation == "CUBICSPLINE" else (len(times),)
        each, spare = divmod(len(values), int(np.prod(shape)))
        if spare or (each != 1 and channel != "weights"):
            raise invalid(f"accessor {sampler.output} has {len(values):,} values for {len(times):,} times")
        if (times[1:] < times[:-1]).any():
            raise invalid(f"the times in accessor {sampler.input} are not in order")
        yield Track(node, channel, times, values.reshape(*shape, -1), sampler.interpolation)


def _read_parts(primitive: schema.Primitive, nodes: list[int], moving: Bools, buffers: Buffers) -> list[Part]:
    """A primitive as `nodes` show it, in their order, if anything moves it."""
    document, first = buffers.document, buffers.document.nodes[nodes[0]]
    is_skinned = first.skin is not None and "JOINTS_0" in primitive.attributes
    skin = document.skins[first.skin or 0] if is_skinned else None
    if not moving[[*nodes, *(skin.joints if skin else ())]].any():
        return []
    vertices = Vertices(primitive, buffers, (), "an animated mesh")
    names = {field: name for field, name in ATTRIBUTES.items() if vertices.has(name)}
    fields = {field: vertices.read(name, POSED_FIELDS[field]) for field, name in names.items()}
    mesh = Mesh(indices=np.zeros((0, 3), np.uint32), **fields)  # type: ignore[arg-type]
    offsets = [
        {field: vertices.offsets(target, name, 3) for field, name in names.items() if name in target}
        for target in primitive.targets
    ]

    def morphs(node: int) -> Morphs | None:
        return (
            Morphs(node, first.weights or document.meshes[first.mesh or 0].weights, offsets)
            if offsets
            else None
        )

    if skin:
        influences = vertices.influences(len(skin.joints))
        return [Part(mesh, np.array(skin.joints), bind_matrices(skin, buffers), influences, morphs(nodes[0]))]
    copies = {node: instance_matrices(document.nodes[node], buffers) for node in nodes}
    return [Part(mesh, np.full(len(each), node), each, None, morphs(node)) for node, each in copies.items()]
