"""Orbiting and flying, as plain moves of a camera. Nothing here knows of windows or events."""

import math

import numpy as np

from trompe.geometry.arrays import Floats
from trompe.geometry.transforms import normalize
from trompe.scene.camera import Camera

# Short of the pole, where left and right would swap.
MAX_ELEVATION = 89.0
# Zooming stops at these distances, or picture heights, in metres: well inside what the GPU's floats hold.
ZOOM_LIMITS = (1e-5, 1e9)


def turn(camera: Camera, around: float, upward: float = 0.0) -> None:
    """Swing the camera by degrees: to its own right about `camera.up`, and up over the target."""
    right, _, back = camera.axes
    up = normalize(camera.up)
    level = np.cross(right, up)
    elevation = math.degrees(math.atan2(back @ up, back @ level))
    # A camera that starts past the limit, as a map's does, is not pushed back to it.
    limit = max(MAX_ELEVATION, min(abs(elevation), 90 - 1e-3))
    elevation = float(np.clip(elevation + upward, -limit, limit))
    direction = _swung(_swung(level, right, around), up, elevation)
    camera.position = camera.target + target_distance(camera) * direction


def look(camera: Camera, right: float, up: float) -> None:
    """Turn the camera where it stands, by degrees."""
    eye = camera.position
    turn(camera, -right, -up)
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


def _swung(start: Floats, towards: Floats, degrees: float) -> Floats:
    """`start` turned towards a unit vector at right angles to it."""
    return math.cos(math.radians(degrees)) * start + math.sin(math.radians(degrees)) * towards
