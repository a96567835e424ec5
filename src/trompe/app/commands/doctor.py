"""`trompe doctor`: what this machine can draw on, proved by drawing, and what else it has or lacks."""

import platform
import shutil
from importlib.metadata import version

import numpy as np

from trompe.app.terminal import say
from trompe.app.viewer.display import why_no_window
from trompe.billboards.text.fallback import FontStack
from trompe.errors import TrompeError
from trompe.extras import EXTRAS, missing_extras
from trompe.files import cache_folder
from trompe.gpu.adapters import choose_adapter, describe, find_adapters, installation_advice, is_software
from trompe.models.model import Model
from trompe.render.actor import Actor
from trompe.render.camera import Camera
from trompe.render.renderer import Renderer
from trompe.render.scene import Scene

_ORANGE, _BLUE = np.array([(255, 128, 0), (0, 0, 255)], np.uint8)

# A letter of each.
_SCRIPTS = {
    "accented Latin": "é",
    "Greek": "λ",
    "Cyrillic": "ж",
    "Arabic": "ب",
    "Hebrew": "ש",
    "Devanagari": "क",
    "Thai": "ก",
    "Chinese": "树",
    "Japanese": "き",
    "Korean": "나",
}


def examine() -> None:
    """Report, and raise if nothing can be drawn. What only some features need is no fault to lack."""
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
    say(f"Fonts:     {_fonts()}")
    say(f"npm:       {shutil.which('npm') or 'not on PATH; `export` needs it once, or else --cdn'}")
    say(f"Extras:    {_extras()}")
    say(f"Cache:     {cache_folder()}")
    if len(adapters) > 1:
        say("To choose another adapter, set TROMPE_ADAPTER to any part of its name.")
    if is_software(chosen):
        say("Drawing is on the CPU, which is slower. If this machine has a GPU, install its driver.")


def _fonts() -> str:
    fonts = FontStack(None, bold=False)
    if lacking := [script for script, letter in _SCRIPTS.items() if fonts.find(letter, "") is None]:
        way_out = "install Noto Sans and Noto Sans CJK (Debian, Ubuntu: fonts-noto-core fonts-noto-cjk)"
        return f"none for {', '.join(lacking)}; for labels in those, {way_out}"
    return f"for {', '.join(_SCRIPTS)}"


def _extras() -> str:
    missing = missing_extras()
    present = ", ".join(extra for extra in EXTRAS if extra not in missing) or "none"
    return (
        f"{present}; to add the rest, run `pip install 'trompe[{','.join(missing)}]'`" if missing else present
    )


def _draws_a_triangle() -> bool:
    """Whether an orange triangle fills the lower left half of a blue picture."""
    triangle = Model.from_arrays([(-1, -1, 0), (1, -1, 0), (-1, 1, 0)], color=_ORANGE, unlit=True)
    scene = Scene(background=_BLUE)
    scene.add(Actor(triangle))
    rgba = Renderer((16, 16), "fast").render(scene, Camera.orthographic((0, 0, 5), height=2)).rgba
    return np.allclose([rgba[12, 3, :3], rgba[3, 12, :3]], [_ORANGE, _BLUE], atol=2)
