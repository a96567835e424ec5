"""`[camera]`: a fixed one, a path, an orbit or a list of poses. What it leaves out frames the scene."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from trompe.app.overview import extremes, framing, looking, scene_points
from trompe.app.scene_files.clearance import lifts_over
from trompe.app.scene_files.context import LoadContext
from trompe.app.scene_files.document import Section, parameters_of
from trompe.app.scene_files.places import in_world, is_on_a_map
from trompe.app.scene_files.poses import Settings, read_lens, read_matrices
from trompe.arguments import number, positive, vector
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import quaternion_from_yaw, rotation_matrix
from trompe.impostors.scatter import Scatter
from trompe.models.limits import coordinates
from trompe.models.terrain import Terrain
from trompe.scene.camera import ALL_LAYERS, Camera, layer_mask
from trompe.scene.scene import Scene

_CAMERA = {**parameters_of(Camera), **parameters_of(Camera.orthographic)}
_MOVING = ("position", "target", "fov")
_AIMING = ("bearing", "tilt", "distance")

# The share of the picture that a framed scene may fill.
_FILL = 0.92

# On a map, a plot that is less than this share of the terrain's width is framed by itself.
_SMALL_PLOT = 0.25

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
    ground: the terrain that it must stay above. lifts: the metres that this adds to its height.
    """

    section: Section
    settings: dict[str, Any]
    tracks: dict[str, Track]
    orbit: float
    poses: list[Settings]
    fps: float
    ground: Terrain | None
    lifts: Track | None = None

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

    def framed(self, scene: Scene, size: tuple[int, int], terrain: Terrain | None) -> "CameraRig":
        """With all that was left out filled in."""
        points = _subject(scene, layer_mask("layers", self.settings.get("layers", ALL_LAYERS)), terrain)
        bearing, tilt = (
            self.section.get("bearing", number, -360, 360),
            self.section.get("tilt", number, -90, 90),
        )
        whole, usual, given = framing(points, size, bearing, tilt, scene), Camera(), self._settings_at(0)
        distance = self.section.get("distance", positive)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        if self.is_placed:
            chosen = {"target": middle, "near": min(whole.near, usual.near)}
            if bearing is not None or tilt is not None:
                chosen["target"] = given["position"] + 100 * looking(bearing or 0, tilt or 0)
        else:
            chosen = {key: getattr(whole, key) for key in ("position", "target", "fov", "near")}
            if distance or self.orbit or given.keys() & {"target", "fov"}:
                chosen["target"] = target = given.get("target", middle)
                if distance:
                    chosen["near"] = min(whole.near, distance / 100)
                distance = distance or self._distance_to_see(
                    points - target, whole, given.get("fov", whole.fov), size
                )
                chosen["position"] = target + distance * whole.axes[2]
        return replace(self, settings=chosen | self.settings)._lifted()

    def camera_at(self, time: float) -> Camera:
        settings = self._settings_at(number("time", time))
        settings["position"] = self._position_at(time)
        with self.section.blaming():
            if "height" in settings:
                settings.pop("fov", None)
                return Camera.orthographic(**settings)
            return Camera(**settings)

    def _position_at(self, time: float) -> Floats:
        settings = self._settings_at(time)
        position: Floats = np.array(settings["position"], float)
        if self.orbit:
            rotation = rotation_matrix(quaternion_from_yaw(self.orbit * time % 360))
            position = settings["target"] + rotation @ (position - settings["target"])
        if self.lifts:
            position[1] += self.lifts.at(time if "position" in self.tracks else time % self.lifts.times[-1])[
                0
            ]
        return position

    def _lifted(self) -> "CameraRig":
        if self.ground is None or not (self.orbit or "position" in self.tracks):
            return self
        stops = (
            self.tracks["position"].times
            if "position" in self.tracks
            else np.array([0, 360 / abs(self.orbit)])
        )
        times, lifts = lifts_over(self.ground, self._position_at, stops)
        return replace(self, lifts=Track(times, lifts[:, None])) if lifts.any() else self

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


def _subject(scene: Scene, layers: int, terrain: Terrain | None) -> Floats:
    """(n, 3) points to frame. An elevation model often comes as a tile far larger than the plot on it."""
    if terrain and terrain.frame.crs:
        points = np.concatenate(
            [np.zeros((0, 3)), *(extremes(each) for each in scene.others() if isinstance(each, Scatter))]
        )
        if len(points) and np.ptp(points, axis=0).max() < _SMALL_PLOT * np.ptp(terrain.bounds, axis=0).max():
            return points
    return scene_points(scene, layers)


def read_camera(
    section: Section, context: LoadContext, size: tuple[int, int] | None, fps: float
) -> CameraRig:
    """size: the picture's, if the file gives it."""
    section.allow(_CAMERA, ("path", "smooth", "orbit", "intrinsics", "poses", "convention"), _AIMING)
    positions = [each.values.get("position") for each in (section, *section.children("path"))]
    is_above_ground = any(isinstance(position, dict) and "above" in position for position in positions)
    section = _in_world(section, context)
    section.exclusive("fov", "height", because="how much is seen")
    settings = section.arguments(_CAMERA) | {key: _pose(section, key) for key in _MOVING if key in section}
    tracks = _tracks(section.children("path"), section.switch("smooth", True))
    for key in tracks:
        if key in section or (key == "fov" and section.values.keys() & {"height", "intrinsics"}):
            raise section.error(key, f"the path and the camera both give {key}; leave it out of one")
    orbit = section.get("orbit", number, -3600, 3600) or 0.0
    settings |= read_lens(section, size)
    rig = CameraRig(
        section, settings, tracks, orbit, _poses(section), fps, context.terrain if is_above_ground else None
    )
    is_aimed = "target" in rig._settings_at(0) or "position" not in section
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
