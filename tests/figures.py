"""An animated model, and a small bake of it."""

from functools import cache

import numpy as np
from models.model_files import Gltf, animate, write

import trompe as tp
from trompe.app.demos.crowd.people import KEYS, keyed, person, stride


@cache
def walker():
    """1.75 m tall. "Walk" loops in 1 s, and travels 1.25 m along +Z. "Fall" plays once, in 0.8 s."""
    tilt = np.radians(85 * KEYS**2)
    fall = keyed(0.8, (0, 0.93 * (np.cos(tilt) - 1), -0.93 * np.sin(tilt)), {"hips": (-85 * KEYS**2, 0, 0)})
    return person(animations={"Walk": stride(1.0, 1.25, 0), "Fall": fall})


@cache
def baked_walker():
    poses = {"Walk": 8, "Fall": 4}
    return tp.bake(walker(), animations=["Walk", "Fall"], poses=poses, views=13, resolution=(24, 32))


def save_person(path, model=None):
    """As a skinned .glb. By default it has the demo's clips: Walk, Run and Cheer."""
    rig = (model or person()).rig
    (part,), skeleton = rig.parts, rig.skeleton
    mesh, (joints, weights) = part.mesh, (np.pad(each, [(0, 0), (0, 3)]) for each in part.influences)
    gltf = Gltf(
        np.float32(mesh.positions),
        NORMAL=mesh.normals,
        COLOR_0=mesh.colors,
        JOINTS_0=np.uint8(joints),
        WEIGHTS_0=np.float32(weights),
    ).material(pbrMetallicRoughness={"metallicFactor": 0})
    gltf.json["accessors"][0] |= {
        "min": mesh.positions.min(0).tolist(),
        "max": mesh.positions.max(0).tolist(),
    }
    gltf.primitive["indices"] = gltf.accessor(mesh.indices.ravel())
    gltf.json["nodes"] = [{"translation": offset} for offset in skeleton.translation.tolist()]
    for child, parent in enumerate(skeleton.parents.tolist()[1:], 1):
        gltf.json["nodes"][parent].setdefault("children", []).append(child)
    gltf.json["scenes"][0]["nodes"].append(len(skeleton.parents))
    gltf.json["nodes"].append({"mesh": 0, "skin": 0})
    binds = gltf.accessor(np.float32(part.node_from_mesh.mT))
    gltf.json["skins"] = [{"joints": part.nodes.tolist(), "inverseBindMatrices": binds}]
    for name, clip in rig.animations.items():
        animate(
            gltf, name, *((*track[:2], track.times.tolist(), track.values.tolist()) for track in clip.tracks)
        )
    return write(path, gltf.glb())
