"""A scene file's camera at any time. The settings that the file leaves out are chosen to frame the scene."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trompe.app.overview import extremes, framing, scene_points
from trompe.app.scene_files.cameras.calibration import Settings
from trompe.app.scene_files.cameras.clearance import lifts_over
from trompe.app.scene_files.cameras.spline import Spline
from trompe.app.scene_files.document import Section
from trompe.arguments import number, positive
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import compass_direction, quaternion_from_yaw, rotation_matrix
from trompe.impostors.scatter import Scatter
from trompe.models.terrain import Terrain
from trompe.scene.camera import ALL_LAYERS, Camera, layer_mask
from trompe.scene.scene import Scene

# The share of the picture that a framed scene may fill.
_FILL = 0.92

# On a map, a plot that is less than this share of the terrain's width is framed by itself.
_SMALL_PLOT = 0.25


@dataclass(frozen=True, eq=False)
class CameraRig:
    """settings: of the camera, where no track says otherwise. orbit: degrees a second round the target.

    poses: the settings for each frame, if they are listed. fps: frames a second.
    ground: the terrain that it must stay above. lifts: the metres that this adds to its height.
    """

    section: Section
    settings: dict[str, Any]
    tracks: dict[str, Spline]
    orbit: float
    poses: list[Settings]
    fps: float
    ground: Terrain | None
    lifts: Spline | None = None

    @property
    def duration(self) -> float:
        """Until the last keyframe, or of all the poses, or else of one whole orbit."""
        if self.poses:
            return len(self.poses) / self.fps
        ends = [float(track.times[-1]) for track in self.tracks.values()]
        return max(ends, default=360 / abs(self.orbit) if self.orbit else 0.0)

    @property
    def is_placed(self) -> bool:
        return "position" in self.settings_at(0)

    def framed(self, scene: Scene, size: tuple[int, int], terrain: Terrain | None) -> "CameraRig":
        """With all that was left out filled in."""
        points = _subject(scene, layer_mask("layers", self.settings.get("layers", ALL_LAYERS)), terrain)
        bearing, tilt = (
            self.section.get("bearing", number, -360, 360),
            self.section.get("tilt", number, -90, 90),
        )
        whole, usual, given = framing(points, size, bearing, tilt, scene), Camera(), self.settings_at(0)
        distance = self.section.get("distance", positive)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        if self.is_placed:
            chosen = {"target": middle, "near": min(whole.near, usual.near)}
            if bearing is not None or tilt is not None:
                chosen["target"] = given["position"] + 100 * compass_direction(bearing or 0, -(tilt or 0))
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
        settings = self.settings_at(number("time", time))
        settings["position"] = self._position_at(time)
        with self.section.blaming():
            if "height" in settings:
                settings.pop("fov", None)
                return Camera.orthographic(**settings)
            return Camera(**settings)

    def _position_at(self, time: float) -> Floats:
        settings = self.settings_at(time)
        position: Floats = np.array(settings["position"], float)
        if self.orbit:
            rotation = rotation_matrix(quaternion_from_yaw(self.orbit * time % 360))
            position = settings["target"] + rotation @ (position - settings["target"])
        if self.lifts:
            # An orbit goes round for ever, and a path stops at its end.
            (lift,) = self.lifts.at(time if "position" in self.tracks else time % self.lifts.times[-1])
            position[1] += lift
        return position

    def _lifted(self) -> "CameraRig":
        if self.ground is None or not (self.orbit or "position" in self.tracks):
            return self
        path = self.tracks.get("position")
        stops = path.times if path else np.array([0, 360 / abs(self.orbit)])
        times, lifts = lifts_over(self.ground, self._position_at, stops)
        return replace(self, lifts=Spline(times, lifts[:, None])) if lifts.any() else self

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

    def settings_at(self, time: float) -> dict[str, Any]:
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
