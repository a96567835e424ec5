"""`[sun]`, `[sky]`, `[fog]` and `background`."""

from dataclasses import replace

import numpy as np

from trompe.app.scene_files.section import Section
from trompe.scene.camera import Camera
from trompe.scene.lights import Fog, Gradient, Sky, Sun
from trompe.scene.scene import Scene

LIGHT_KEYS = ("sun", "sky", "fog", "background")


def empty_scene(top: Section) -> Scene:
    """The sun and the sky are there unless they are `false`."""

    def is_on(key: str, default: bool) -> bool:
        return top.values.get(key, default) is not False

    def section(key: str) -> Section:
        return replace(top, values={}).child(key) if top.values.get(key) is True else top.child(key)

    scene = Scene(
        sun=section("sun").build(Sun) if is_on("sun", True) else None,
        sky=section("sky").build(Sky) if is_on("sky", True) else None,
        fog=section("fog").build(Fog) if is_on("fog", False) else None,
    )
    if isinstance(top.values.get("background"), dict):
        scene.background = top.child("background").build(Gradient)
    elif is_on("background", False):
        with top.blaming("background"):
            scene.background = top.plain("background")
    return scene


def shadow_everything(top: Section, scene: Scene, camera: Camera) -> None:
    """A camera that frames everything may stand farther off than shadows reach by default."""
    if scene.sun and scene.sun.shadows and "shadow_distance" not in top.child("sun"):
        scene.sun = replace(
            scene.sun, shadow_distance=2 * float(np.linalg.norm(camera.target - camera.position))
        )
