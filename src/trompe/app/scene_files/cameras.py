"""`[camera]`: a fixed one, a path or an orbit. Whatever it leaves out is chosen to frame the scene."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from trompe.app.overview import overview
from trompe.app.scene_files.camera_path import Track
from trompe.app.scene_files.section import Section, parameters_of
from trompe.arguments import number, require, vector
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import quaternion_from_yaw, rotation_matrix
from trompe.models.limits import MAX_COORDINATE
from trompe.render.camera import Camera
from trompe.render.scene import Scene

_CAMERA = {**parameters_of(Camera), **parameters_of(Camera.orthographic)}
_MOVING = ("position", "target", "fov")

# Seconds: a day, and a thousandth.
MAX_TIME, _LEAST_STEP = 86_400, 1e-3


@dataclass(frozen=True, eq=False)
class Shot:
    """settings: of the camera, where no track says otherwise. orbit: degrees a second round the target."""

    section: Section
    settings: dict[str, Any]
    tracks: dict[str, Track]
    orbit: float

    @property
    def duration(self) -> float:
        """Until the last keyframe, or else of one whole turn."""
        ends = [float(track.times[-1]) for track in self.tracks.values()]
        return max(ends, default=360 / abs(self.orbit) if self.orbit else 0.0)

    @property
    def is_placed(self) -> bool:
        return "position" in self.settings or "position" in self.tracks

    def framing(self, scene: Scene, size: tuple[int, int]) -> "Shot":
        """With all that was left out filled in."""
        whole = overview(scene, size)
        back = np.array(whole.position - whole.target)
        distance = float(np.linalg.norm(back))
        settings = {"target": whole.target}
        if not self.is_placed:
            fov = self._settings_at(0).get("fov", whole.fov)
            # Another lens takes in as much from another distance. A narrower one has less perspective.
            back *= math.sin(math.radians(whole.fov) / 2) / math.sin(math.radians(fov) / 2)
            settings |= {"position": self._settings_at(0).get("target", whole.target) + back, "fov": fov}
        positions = self.tracks["position"].values if "position" in self.tracks else None
        if positions is None:
            positions = np.atleast_2d((settings | self.settings)["position"])
        farthest = float(np.linalg.norm(positions - whole.target, axis=1).max()) + 2 * distance
        near = min(whole.near, Camera().near) if self.is_placed else whole.near
        settings |= {"near": near, "far": max(2 * farthest, Camera().far)}
        return Shot(self.section, settings | self.settings, self.tracks, self.orbit)

    def camera_at(self, time: float) -> Camera:
        settings = self._settings_at(number("time", time))
        if self.orbit:
            turn = rotation_matrix(quaternion_from_yaw(self.orbit * time % 360))
            settings["position"] = settings["target"] + turn @ (settings["position"] - settings["target"])
        with self.section.blaming():
            if "height" in settings:
                settings.pop("fov", None)
                return Camera.orthographic(**settings)
            return Camera(**settings)

    def _settings_at(self, time: float) -> dict[str, Any]:
        settings = self.settings | {name: track.at(time) for name, track in self.tracks.items()}
        if "fov" in self.tracks:
            fovs = self.tracks["fov"].values
            settings["fov"] = float(np.clip(settings["fov"][0], fovs.min(), fovs.max()))
        return settings


def read_camera(section: Section) -> Shot:
    section.allow(_CAMERA, ("path", "smooth", "orbit"))
    section.exclusive("fov", "height", because="how much is seen")
    settings = section.arguments(_CAMERA) | {key: _pose(section, key) for key in _MOVING if key in section}
    tracks = _tracks(section.children("path"), section.switch("smooth", True))
    for key in tracks:
        if key in section or (key == "fov" and "height" in section):
            raise section.error(key, f"the path and the camera both give {key}; leave it out of one")
    return Shot(section, settings, tracks, section.get("orbit", number, -3600, 3600) or 0.0)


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
        point = np.array(vector(key, section.plain(key)))
        require(key, point, np.abs(point) <= MAX_COORDINATE, f"be within {MAX_COORDINATE:g} m")
        return point
