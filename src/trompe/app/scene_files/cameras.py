"""`[camera]`: a fixed one, a path, an orbit or a list of poses. What it leaves out frames the scene."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from trompe.app.overview import framing, scene_points
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.poses import Settings, read_lens, read_matrices
from trompe.arguments import number, vector
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import quaternion_from_yaw, rotation_matrix
from trompe.models.limits import coordinates
from trompe.scene.camera import ALL_LAYERS, Camera, layer_mask
from trompe.scene.scene import Scene

_CAMERA = {**parameters_of(Camera), **parameters_of(Camera.orthographic)}
_MOVING = ("position", "target", "fov")

# The share of the picture that a framed scene may fill.
_FILL = 0.92

# Seconds: a day, and a thousandth.
MAX_TIME, _LEAST_STEP = 86_400, 1e-3


@dataclass(frozen=True, eq=False)
class Track:
    """A cubic curve through keyframes, which keeps a steady speed and never overshoots a stop.

    times: (n,) seconds, rising. values: (n, k). smooth: False runs straight from each to the next.
    """

    times: Floats
    values: Floats
    smooth: bool = True

    def at(self, time: float) -> Floats:
        """(k,). It rests before the first keyframe and after the last."""
        if not self.times[0] < time < self.times[-1]:
            return np.array(self.values[0 if time <= self.times[0] else -1])
        leg = int(np.searchsorted(self.times, time, "right")) - 1
        span = self.times[leg + 1] - self.times[leg]
        t, step = (time - self.times[leg]) / span, self.values[leg + 1] - self.values[leg]
        value: Floats = self.values[leg] + t * step
        if self.smooth:
            leaving, arriving = self._velocities[leg : leg + 2] * span - step
            value += t * (1 - t) * ((1 - t) * leaving - t * arriving)
        return value

    @cached_property
    def _velocities(self) -> Floats:
        """At each keyframe, the mean of those of its two legs. A path that ends where it began is a loop."""
        legs = np.diff(self.values, axis=0) / np.diff(self.times)[:, None]
        is_loop = len(legs) > 1 and (self.values[0] == self.values[-1]).all()
        first, last = (legs[-1], legs[0]) if is_loop else (legs[0], legs[-1])
        before, after = np.vstack([first, legs]), np.vstack([legs, last])
        mean = (before + after) / 2
        # Within three times the slower leg's speed, a cubic never runs past its end (Fritsch and Carlson).
        limit = 3 * np.minimum(np.linalg.norm(before, axis=1), np.linalg.norm(after, axis=1))
        speeds = np.maximum(np.linalg.norm(mean, axis=1), 1e-300)
        return np.asarray(mean * (np.minimum(limit, speeds) / speeds)[:, None])


@dataclass(frozen=True, eq=False)
class CameraRig:
    """settings: of the camera, where no track says otherwise. orbit: degrees a second round the target.

    poses: the settings for each frame, if they are listed. fps: frames a second.
    """

    section: Section
    settings: dict[str, Any]
    tracks: dict[str, Track]
    orbit: float
    poses: list[Settings]
    fps: float

    @property
    def duration(self) -> float:
        """Until the last keyframe, or of all the poses, or else of one whole orbit."""
        if self.poses:
            return len(self.poses) / self.fps
        ends = [float(track.times[-1]) for track in self.tracks.values()]
        return max(ends, default=360 / abs(self.orbit) if self.orbit else 0.0)

    @property
    def is_placed(self) -> bool:
        return "position" in self._settings_at(0)

    def framed(self, scene: Scene, size: tuple[int, int]) -> "CameraRig":
        """With all that was left out filled in."""
        points = scene_points(scene, layer_mask("layers", self.settings.get("layers", ALL_LAYERS)))
        whole, usual, given = framing(points, size), Camera(), self._settings_at(0)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        if self.is_placed:
            chosen = {"target": middle, "near": min(whole.near, usual.near)}
        else:
            chosen = {key: getattr(whole, key) for key in ("position", "target", "fov", "near")}
            if self.orbit or given.keys() & {"target", "fov"}:
                chosen["target"] = target = given.get("target", middle)
                distance = self._distance_to_see(points - target, whole, given.get("fov", whole.fov), size)
                chosen["position"] = target + distance * whole.axes[2]
        return replace(self, settings=chosen | self.settings)

    def camera_at(self, time: float) -> Camera:
        settings = self._settings_at(number("time", time))
        if self.orbit:
            rotation = rotation_matrix(quaternion_from_yaw(self.orbit * time % 360))
            settings["position"] = settings["target"] + rotation @ (settings["position"] - settings["target"])
        with self.section.blaming():
            if "height" in settings:
                settings.pop("fov", None)
                return Camera.orthographic(**settings)
            return Camera(**settings)

    def _distance_to_see(self, points: Floats, side: Camera, fov: float, size: tuple[int, int]) -> float:
        """How far back from 0, on that camera's side, all the points fit, all the way round an orbit."""
        slopes = _FILL * math.tan(math.radians(fov) / 2) * np.array([size[0] / size[1], 1])
        distance = 0.0
        for yaw in range(0, 360, 10) if self.orbit else [0]:
            seen = points @ (rotation_matrix(quaternion_from_yaw(yaw)) @ side.axes.T)
            distance = max(
                distance, (np.maximum(np.abs(seen[:, :2]) / slopes, 2 * side.near) + seen[:, 2:]).max()
            )
        return distance

    def _settings_at(self, time: float) -> dict[str, Any]:
        settings = self.settings | {name: track.at(time) for name, track in self.tracks.items()}
        if self.poses:
            settings |= self.poses[int(np.clip(time * self.fps + 1e-6, 0, len(self.poses) - 1))]
        if "fov" in self.tracks:
            fovs = self.tracks["fov"].values
            settings["fov"] = float(np.clip(settings["fov"][0], fovs.min(), fovs.max()))
        return settings


def read_camera(section: Section, size: tuple[int, int] | None, fps: float) -> CameraRig:
    """size: the picture's, if the file gives it."""
    section.allow(_CAMERA, ("path", "smooth", "orbit", "intrinsics", "poses", "convention"))
    section.exclusive("fov", "height", because="how much is seen")
    settings = section.arguments(_CAMERA) | {key: _pose(section, key) for key in _MOVING if key in section}
    tracks = _tracks(section.children("path"), section.switch("smooth", True))
    for key in tracks:
        if key in section or (key == "fov" and section.values.keys() & {"height", "intrinsics"}):
            raise section.error(key, f"the path and the camera both give {key}; leave it out of one")
    orbit = section.get("orbit", number, -3600, 3600) or 0.0
    return CameraRig(section, settings | read_lens(section, size), tracks, orbit, _poses(section), fps)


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
        return [{key: _pose(pose, key) for key in pose.values} for pose in tables]
    for key in ("target", "up"):
        section.exclusive("poses", key, because="how the camera is turned")
    return read_matrices(section)


def _tracks(keyframes: list[Section], smooth: bool) -> dict[str, Track]:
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
            values = np.vstack([_pose(keyframe, key) for keyframe in giving])
            tracks[key] = Track(np.array([times[keyframe] for keyframe in giving]), values, smooth)
    return tracks


def _pose(section: Section, key: str) -> Floats | float:
    with section.blaming(key):
        if key == "fov":
            return Camera(fov=section.plain(key, float)).fov
        return coordinates(key, vector(key, section.plain(key)))
