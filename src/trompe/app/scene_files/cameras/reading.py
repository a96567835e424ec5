"""`[camera]`: a fixed one, a path, an orbit or a list of poses."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from trompe.app.scene_files.cameras.calibration import Settings, read_lens, read_matrices
from trompe.app.scene_files.cameras.rig import CameraRig
from trompe.app.scene_files.cameras.spline import Spline
from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.places import in_world, is_on_a_map
from trompe.arguments import number, vector
from trompe.geometry.arrays import Floats
from trompe.models.limits import coordinates
from trompe.scene.camera import Camera

_CAMERA = {**parameters_of(Camera), **parameters_of(Camera.orthographic)}
_MOVING = ("position", "target", "fov")
_AIMING = ("bearing", "tilt", "distance")

# Seconds: a day, and a thousandth.
MAX_TIME, _LEAST_STEP = 86_400, 1e-3


def read_camera(
    section: Section, context: LoadContext, size: tuple[int, int] | None, fps: float
) -> CameraRig:
    """size: the picture's, if the file gives it."""
    section.allow(_CAMERA, ("path", "smooth", "orbit", "intrinsics", "poses", "convention"), _AIMING)
    positions = [each.values.get("position") for each in (section, *section.children("path"))]
    is_above_ground = any(isinstance(position, dict) and "above" in position for position in positions)
    section = _in_world(section, context)
    section.exclusive("fov", "height", because="how much is seen")
    settings = section.arguments(_CAMERA) | {key: _setting(section, key) for key in _MOVING if key in section}
    tracks = _tracks(section.children("path"), section.switch("smooth", True))
    for key in tracks:
        if key in section or (key == "fov" and section.values.keys() & {"height", "intrinsics"}):
            raise section.error(key, f"the path and the camera both give {key}; leave it out of one")
    orbit = section.get("orbit", number, -3600, 3600) or 0.0
    settings |= read_lens(section, size)
    rig = CameraRig(
        section, settings, tracks, orbit, _poses(section), fps, context.terrain if is_above_ground else None
    )
    is_aimed = "target" in rig.settings_at(0) or "position" not in section
    for key in section.values.keys() & _AIMING:
        if rig.is_placed and (key == "distance" or is_aimed):
            raise section.error(
                key, f"{key} does nothing here, as the position and the target decide; leave it out"
            )
    return rig


def _in_world(section: Section, context: LoadContext) -> Section:
    """With [x, y, z] for every place on a map, in its keyframes and poses too."""
    section = in_world(section, context, "position", "target")
    lists = {
        key: [in_world(each, context, "position", "target").values for each in section.children(key)]
        for key in ("path", "poses")
        if isinstance(value := section.values.get(key), list) and is_on_a_map(value)
    }
    return replace(section, values=section.values | lists)


def _poses(section: Section) -> list[Settings]:
    """From matrices, or from tables like a path's keyframes."""
    for key in ("path", "orbit", "position"):
        section.exclusive("poses", key, because="where the camera is")
    poses = section.values.get("poses")
    if poses is None or (poses and isinstance(poses, list) and isinstance(poses[0], dict)):
        if "convention" in section:
            raise section.error("convention", "convention is for poses that are matrices; leave it out")
        for pose in (tables := section.children("poses")):
            pose.allow(_MOVING if section.values.keys().isdisjoint({"height", "intrinsics"}) else _MOVING[:2])
            pose.require("position", "[0, 2, 10]")
        return [{key: _setting(pose, key) for key in pose.values} for pose in tables]
    for key in ("target", "up"):
        section.exclusive("poses", key, because="how the camera is turned")
    return read_matrices(section)


def _tracks(keyframes: list[Section], smooth: bool) -> dict[str, Spline]:
    """Each runs through the keyframes that give it."""
    times = {}
    for keyframe in keyframes:
        keyframe.allow(("time", *_MOVING))
        keyframe.require("time", "2.5")
        times[keyframe] = keyframe.get("time", number, 0, MAX_TIME) or 0.0
    for earlier, later in pairwise(keyframes):
        if times[later] < times[earlier] + _LEAST_STEP / 2:
            raise later.error(
                "time", f"time must be after the one before, {times[earlier]:g}; put them in order"
            )
    tracks = {}
    for key in _MOVING:
        if giving := [keyframe for keyframe in keyframes if key in keyframe]:
            values = np.vstack([_setting(keyframe, key) for keyframe in giving])
            tracks[key] = Spline(np.array([times[keyframe] for keyframe in giving]), values, smooth)
    return tracks


def _setting(section: Section, key: str) -> Floats | float:
    with section.blaming(key):
        if key == "fov":
            return Camera(fov=section.plain(key, float)).fov
        return coordinates(key, vector(key, section.plain(key)))
