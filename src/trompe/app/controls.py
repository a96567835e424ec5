"""What the mouse does to the camera. Events are rendercanvas's, so any kind of canvas will do."""

from collections.abc import Mapping
from typing import Any

from trompe.app.orbit import pan, turn, zoom
from trompe.render.camera import Camera

Event = Mapping[str, Any]

LEFT_BUTTON = 1
DEGREES_PER_WINDOW_HEIGHT = 180.0
ZOOM_PER_NOTCH = 1.12
_WHEEL_UNITS_PER_NOTCH = 100.0


class OrbitControls:
    """Drag to orbit; drag with Shift or another button to pan; turn the wheel to zoom.

    spin: degrees a second that the camera circles by itself, until the user first touches it.
    """

    EVENTS = ("pointer_down", "pointer_move", "pointer_up", "wheel")

    def __init__(self, camera: Camera, spin: float = 0.0) -> None:
        self.camera, self.spin = camera, spin
        self._grip: tuple[float, float] | None = None

    def advance(self, seconds: float) -> None:
        if self.spin:
            turn(self.camera, self.spin * seconds)

    def handle(self, event: Event, window_height: float) -> bool:
        """Act on one of `EVENTS`, and say whether the camera moved."""
        if event["event_type"] == "wheel":
            self.spin = 0.0
            zoom(self.camera, ZOOM_PER_NOTCH ** (-event["dy"] / _WHEEL_UNITS_PER_NOTCH))
            return True
        grip, self._grip = self._grip, (event["x"], event["y"]) if event["buttons"] else None
        if self._grip:
            self.spin = 0.0
        if not (grip and self._grip) or grip == self._grip:
            return False
        # The scene follows the pointer, so the camera goes the other way.
        left, up = (event["x"] - grip[0]) / window_height, (event["y"] - grip[1]) / window_height
        if tuple(event["buttons"]) == (LEFT_BUTTON,) and "Shift" not in event["modifiers"]:
            turn(self.camera, -left * DEGREES_PER_WINDOW_HEIGHT, up * DEGREES_PER_WINDOW_HEIGHT)
        else:
            pan(self.camera, -left, up)
        return True
