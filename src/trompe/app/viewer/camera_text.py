"""A camera as text, to paste into a program or a scene file."""

import math
from inspect import signature

import numpy as np

from trompe.app.viewer.controls import target_distance
from trompe.scene.camera import Camera


def as_python(camera: Camera) -> str:
    arguments = ", ".join(f"{name}={text}" for name, text in _settings(camera, "({})").items())
    return f"tp.Camera{'' if camera.height is None else '.orthographic'}({arguments})"


def as_toml(camera: Camera) -> str:
    return "\n".join(["[camera]", *(f"{name} = {text}" for name, text in _settings(camera, "[{}]").items())])


def point_text(camera: Camera, name: str, digits: int) -> str:
    """Its "position" or "target", to so many digits of the distance between the two."""
    decimals = max(digits - math.floor(math.log10(target_distance(camera))), 0)
    return ", ".join(f"{metres:z.{decimals}f}" for metres in getattr(camera, name))


def _settings(camera: Camera, brackets: str) -> dict[str, str]:
    """Position, target and lens, which a scene file would choose itself; and any others that are changed."""
    texts = {name: brackets.format(point_text(camera, name, 4)) for name in ("position", "target")}
    kind = Camera if camera.height is None else Camera.orthographic
    for name, parameter in signature(kind).parameters.items():
        value = getattr(camera, name)
        if name not in texts and (name in ("fov", "height") or not np.array_equal(value, parameter.default)):
            numbers = ", ".join(f"{each:z.{10 if name == 'layers' else 6}g}" for each in np.ravel(value))
            texts[name] = brackets.format(numbers) if np.ndim(value) else numbers
    return texts
