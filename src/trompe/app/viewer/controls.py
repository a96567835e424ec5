"""What the mouse and the keys do to the camera. Events are rendercanvas's, so any kind of canvas will do."""

import math
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np

from trompe.arguments import instance_of
from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.models.terrain import Terrain
from trompe.scene.camera import Camera

Event = Mapping[str, Any]
CameraPath = Callable[[float], Camera]

LEFT_BUTTON = 1
# For a drag as long as the window is high.
ORBIT_DEGREES, LOOK_DEGREES = 180.0, 90.0
ZOOM_PER_NOTCH = 1.12
WHEEL_UNITS_PER_NOTCH = 100.0
GROUND_CLEARANCE = 1.0

# Right, up and forward.
_FLIGHT_KEYS = {
    **dict.fromkeys(("w", "arrowup"), (0, 0, 1)),
    **dict.fromkeys(("s", "arrowdown"), (0, 0, -1)),
    **dict.fromkeys(("a", "arrowleft"), (-1, 0, 0)),
    **dict.fromkeys(("d", "arrowright"), (1, 0, 0)),
    "e": (0, 1, 0),
    "q": (0, -1, 0),
}
# Speed goes by the distance to the target, so that a bolt and a valley take equally long to cross.
_SECONDS_TO_TARGET = 2.0
_SHIFT_SPEED = 4.0
_PACE_LIMITS = (1e-3, 1e3)

# Short of the pole, where left and right would swap.
MAX_ELEVATION = 89.0
# Zooming stops at these distances, or picture heights, in metres: well inside what the GPU's floats hold.
ZOOM_LIMITS = (1e-5, 1e9)


class Controls:
    """A drag orbits the target, or in flight turns the head. The wheel zooms, or in flight sets the speed.

    path: where the camera is at each time, until the user takes over.
    """

    def __init__(self, home: Camera, path: CameraPath | None = None) -> None:
        self._home, self._path = home, path
        self.is_flying = False
        self._drag_from: tuple[float, float] | None = None
        self._held: set[str] = set()
        # Down at any moment since the last frame, so that a tap counts however slow frames are.
        self._pressed: set[str] = set()
        self.go_home()

    def go_home(self) -> None:
        self.camera = copy(self._home)
        self.is_on_path = self._path is not None
        self._pace = 1.0

    def see_as_far_as(self, metres: float) -> None:
        self._home.far = self.camera.far = metres

    @property
    def is_steered(self) -> bool:
        """Whether keys are moving the camera."""
        return not self._pressed.isdisjoint(_FLIGHT_KEYS)

    @property
    def speed(self) -> float:
        """In metres a second."""
        return self._pace * target_distance(self.camera) / _SECONDS_TO_TARGET

    def advance(self, seconds: float, time: float) -> None:
        """Move on by a step of `seconds`, to the scene's `time`."""
        if self._path and self.is_on_path:
            self.camera = copy(instance_of("what the camera's function returns", self._path(time), Camera))
        if self.is_steered:
            heading = np.clip(np.sum([_FLIGHT_KEYS.get(key, (0, 0, 0)) for key in self._pressed], 0), -1, 1)
            fly(
                self.camera,
                *heading * seconds * self.speed * (_SHIFT_SPEED if "shift" in self._pressed else 1),
            )
        self._pressed = set(self._held)

    def stay_above(self, ground: Terrain) -> None:
        camera = self.camera
        # Swinging up moves it over other ground, which may be higher still.
        for _ in range(3):
            lowest = float(ground.height_at(*camera.position[::2])) + GROUND_CLEARANCE
            if camera.position[1] >= lowest:
                return
            if self.is_flying:
                slide(camera, np.array([0, lowest - camera.position[1], 0]))
            else:
                rise_to(camera, lowest)

    def handle(self, event: Event, window_height: float) -> bool:
        """Act on an event, and say whether the camera moves."""
        match event["event_type"]:
            case "key_down":
                return self._press(event["key"].lower(), event["modifiers"])
            case "key_up":
                self._held.discard(event["key"].lower())
            case "pointer_leave" if not self._drag_from:
                # A widget that loses the focus never hears of its keys coming up.
                self._held.clear()
            case "wheel":
                self._wheel(ZOOM_PER_NOTCH ** (-np.clip(event["dy"] / WHEEL_UNITS_PER_NOTCH, -50, 50)))
                return True
            case "pointer_down" | "pointer_move" | "pointer_up":
                return self._drag(event, window_height)
        return False

    def _press(self, key: str, modifiers: tuple[str, ...]) -> bool:
        if {"Control", "Meta", "Alt"}.isdisjoint(modifiers):
            self._held.add(key)
            self._pressed.add(key)
        self.is_on_path &= not self.is_steered
        return self.is_steered

    def _wheel(self, factor: float) -> None:
        self.is_on_path = False
        if self.is_flying:
            self._pace = float(np.clip(self._pace * factor**2, *_PACE_LIMITS))
        else:
            zoom(self.camera, factor)

    def _drag(self, event: Event, window_height: float) -> bool:
        previous, self._drag_from = self._drag_from, (event["x"], event["y"]) if event["buttons"] else None
        self.is_on_path &= not self._drag_from
        if not (previous and self._drag_from) or previous == self._drag_from:
            return False
        right, down = (event["x"] - previous[0]) / window_height, (event["y"] - previous[1]) / window_height
        if tuple(event["buttons"]) != (LEFT_BUTTON,) or (
            "Shift" in event["modifiers"] and not self.is_flying
        ):
            # The scene follows the pointer, so the camera goes the other way.
            pan(self.camera, -right, down)
        elif self.is_flying:
            look_around(self.camera, right * LOOK_DEGREES, -down * LOOK_DEGREES)
        else:
            orbit(self.camera, -right * ORBIT_DEGREES, down * ORBIT_DEGREES)
        return True


def orbit_path(start: Camera, degrees_a_second: float) -> CameraPath:
    def camera_at(time: float) -> Camera:
        camera = copy(start)
        orbit(camera, degrees_a_second * time)
        return camera

    return camera_at


def orbit(camera: Camera, around: float, upward: float = 0.0) -> None:
    """Swing the camera by degrees: to its own right about `camera.up`, and up over the target."""
    right, _, back = camera.axes
    up = normalize(camera.up)
    level = np.cross(right, up)
    elevation = math.degrees(math.atan2(back @ up, back @ level))
    # A camera that starts past the limit, as a map's does, is not pushed back to it.
    limit = max(MAX_ELEVATION, min(abs(elevation), 90 - 1e-3))
    elevation = float(np.clip(elevation + upward, -limit, limit))
    direction = _rotated(_rotated(level, right, around), up, elevation)
    camera.position = camera.target + target_distance(camera) * direction


def look_around(camera: Camera, right: float, up: float) -> None:
    """Turn the camera where it stands, by degrees."""
    eye = camera.position
    orbit(camera, -right, -up)
    camera.position, camera.target = eye, camera.target + (eye - camera.position)


def slide(camera: Camera, step: Floats) -> None:
    """Move the camera and its target together, by metres in the world."""
    camera.position, camera.target = camera.position + step, camera.target + step


def pan(camera: Camera, right: float, up: float) -> None:
    """Slide across the picture, by shares of the picture's height."""
    slide(camera, picture_height(camera, target_distance(camera)) * (np.array([right, up]) @ camera.axes[:2]))


def fly(camera: Camera, right: float, up: float, forward: float) -> None:
    """Slide by metres. Forward is where the camera looks, but up stays `camera.up`."""
    across, _, back = camera.axes
    slide(camera, right * across + up * normalize(camera.up) - forward * back)


def focus(camera: Camera, point: Floats) -> None:
    """Slide sideways until `point` is in the middle of the picture, and orbit that from now on."""
    back = camera.axes[2]
    camera.position, camera.target = point + back * ((camera.position - point) @ back), point


def zoom(camera: Camera, magnification: float) -> None:
    """Make what is at the target look this many times as large."""
    if camera.height is not None:
        camera.height = np.clip(camera.height / magnification, *ZOOM_LIMITS)
        return
    distance = float(np.clip(target_distance(camera) / magnification, *ZOOM_LIMITS))
    camera.position = camera.target + distance * camera.axes[2]
    # The clipping planes give way, so that the target never vanishes.
    camera.near, camera.far = min(camera.near, distance / 10), max(camera.far, 2 * distance)


def rise_to(camera: Camera, height: float) -> None:
    """If the camera's Y is below `height`, swing it up to there, as far from the target as it was."""
    if camera.position[1] >= height:
        return
    x, _, z = camera.position - camera.target
    y, distance = height - camera.target[1], target_distance(camera)
    # Where swinging cannot get high enough, it goes straight up.
    if abs(y) < distance * math.sin(math.radians(MAX_ELEVATION)) and (x or z):
        x, z = np.array([x, z]) * math.sqrt(distance**2 - y**2) / math.hypot(x, z)
    camera.position = camera.target + np.array([x, y, z])


def picture_height(camera: Camera, distance: float) -> float:
    """How many metres the picture spans vertically, that far along the view axis."""
    return camera.height or 2 * distance * math.tan(math.radians(camera.fov) / 2)


def target_distance(camera: Camera) -> float:
    return float(np.linalg.norm(camera.position - camera.target))


def _rotated(start: Floats, towards: Floats, degrees: float) -> Floats:
    """`start` turned towards a unit vector at right angles to it."""
    return math.cos(math.radians(degrees)) * start + math.sin(math.radians(degrees)) * towards
