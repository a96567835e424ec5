"""What the mouse and the keys do to the camera. Events are rendercanvas's, so any kind of canvas will do."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from trompe.app.viewer.exhibit import CameraPath
from trompe.app.viewer.moves import fly, look, pan, rise_to, slide, target_distance, turn, zoom
from trompe.arguments import instance_of
from trompe.models.terrain import Terrain
from trompe.scene.camera import Camera

Event = Mapping[str, Any]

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
_HURRY = 4.0
_PACE_LIMITS = (1e-3, 1e3)


class Controls:
    """A drag orbits the target, or in flight turns the head. The wheel zooms, or in flight sets the speed.

    path: where the camera is at each time, until the user takes over.
    """

    def __init__(self, home: Camera, path: CameraPath | None = None) -> None:
        self._home, self._path = home, path
        self.is_flying = False
        self._grip: tuple[float, float] | None = None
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
            fly(self.camera, *heading * seconds * self.speed * (_HURRY if "shift" in self._pressed else 1))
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
            case "pointer_leave" if not self._grip:
                # A widget that loses the focus never hears of its keys coming up.
                self._held.clear()
            case "wheel":
                self._roll(ZOOM_PER_NOTCH ** (-np.clip(event["dy"] / WHEEL_UNITS_PER_NOTCH, -50, 50)))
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

    def _roll(self, factor: float) -> None:
        self.is_on_path = False
        if self.is_flying:
            self._pace = float(np.clip(self._pace * factor**2, *_PACE_LIMITS))
        else:
            zoom(self.camera, factor)

    def _drag(self, event: Event, window_height: float) -> bool:
        grip, self._grip = self._grip, (event["x"], event["y"]) if event["buttons"] else None
        self.is_on_path &= not self._grip
        if not (grip and self._grip) or grip == self._grip:
            return False
        right, down = (event["x"] - grip[0]) / window_height, (event["y"] - grip[1]) / window_height
        if tuple(event["buttons"]) != (LEFT_BUTTON,) or (
            "Shift" in event["modifiers"] and not self.is_flying
        ):
            # The scene follows the pointer, so the camera goes the other way.
            pan(self.camera, -right, down)
        elif self.is_flying:
            look(self.camera, right * LOOK_DEGREES, -down * LOOK_DEGREES)
        else:
            turn(self.camera, -right * ORBIT_DEGREES, down * ORBIT_DEGREES)
        return True


def circling(start: Camera, degrees_a_second: float) -> CameraPath:
    def camera_at(time: float) -> Camera:
        camera = copy(start)
        turn(camera, degrees_a_second * time)
        return camera

    return camera_at
