"""A near model's samples on the GPU, as render/meshes/poses.wgsl reads them."""

from weakref import WeakKeyDictionary

import numpy as np

from trompe.gpu.buffers import upload_buffer
from trompe.gpu.recorder import Resources
from trompe.gpu.records import Record
from trompe.impostors.near_poses import PosedModel

# A move is stored in 16 bits an axis, as a share of `longest_move`.
POSE_LAYOUT = Record("PoseLayout", vertices="u32", last="u32", longest_move="f32")
_VERTEX = np.dtype([("move", "i2", 4), ("normal", "i1", 4), ("tangent", "i1", 4)])

_uploaded: WeakKeyDictionary[PosedModel, Resources] = WeakKeyDictionary()


def pose_table(model: PosedModel) -> Resources:
    if model not in _uploaded:
        shape = len(model), sum(len(mesh.positions) for mesh in model.base.meshes)
        table, moves = np.zeros(shape, _VERTEX), np.zeros((*shape, 3), np.float32)
        for index, sample in enumerate(model):
            moves[index] = model.moves(sample)
            for mesh, base in zip(sample.meshes, model.base.meshes, strict=True):
                for name, directions in (("normal", mesh.normals), ("tangent", mesh.tangents)):
                    if directions is not None:
                        table[name][index, base.origins, :3] = np.rint(127 * directions[:, :3])
        longest = max(float(np.abs(moves).max()), 1e-20)
        table["move"][..., :3] = np.rint(moves * (32767 / longest))
        layout = POSE_LAYOUT.pack(vertices=shape[1], last=shape[0] - 1, longest_move=longest)
        _uploaded[model] = {"poses": upload_buffer(table), "pose_layout": upload_buffer(layout, "UNIFORM")}
    return _uploaded[model]
