"""`trompe doctor`: what this machine can draw on, proved by drawing."""

import platform
from importlib.metadata import version

import numpy as np

from trompe.app.terminal import say
from trompe.app.viewer.display import why_no_window
from trompe.errors import TrompeError
from trompe.gpu.adapters import choose_adapter, describe, find_adapters, installation_advice, is_software
from trompe.models.model import Model
from trompe.render.actor import Actor
from trompe.render.camera import Camera
from trompe.render.renderer import Renderer
from trompe.render.scene import Scene

_ORANGE, _BLUE = np.array([(255, 128, 0), (0, 0, 255)], np.uint8)


def examine() -> None:
    """Report, and raise if nothing can be drawn. A machine without windows is no fault."""
    say(f"Versions:  trompe {version('trompe')}, wgpu {version('wgpu')}, Python {platform.python_version()}")
    adapters = find_adapters()
    for found in [*map(describe, adapters)] or ["none"]:
        say(f"Adapter:   {found}")
    chosen = choose_adapter(adapters)
    say(f"Chosen:    {describe(chosen)}")
    if not _draws_a_triangle():
        raise TrompeError(f"the test draw on {describe(chosen)} came out wrong; {installation_advice()}")
    say("Test draw: correct")
    reason = why_no_window()
    say(f"Window:    cannot open, as {reason}; only `view` needs one" if reason else "Window:    can open")
    if len(adapters) > 1:
        say("To choose another adapter, set TROMPE_ADAPTER to any part of its name.")
    if is_software(chosen):
        say("Drawing is on the CPU, which is slower. If this machine has a GPU, install its driver.")


def _draws_a_triangle() -> bool:
    """Whether an orange triangle fills the lower left half of a blue picture."""
    triangle = Model.from_arrays([(-1, -1, 0), (1, -1, 0), (-1, 1, 0)], color=_ORANGE, unlit=True)
    scene = Scene(background=_BLUE)
    scene.add(Actor(triangle))
    rgba = Renderer((16, 16), "fast").render(scene, Camera.orthographic((0, 0, 5), height=2)).rgba
    return np.allclose([rgba[12, 3, :3], rgba[3, 12, :3]], [_ORANGE, _BLUE], atol=2)
