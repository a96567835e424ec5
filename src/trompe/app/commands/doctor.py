"""`trompe doctor`: what this machine can draw on, proved by drawing, and what else it has or lacks.

It must run where packages do not load, so it imports each only after it has tried them all.
"""

import platform
import shutil
import sys
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from trompe.app.terminal import say
from trompe.errors import TrompeError
from trompe.extras import EXTRAS, install_command

# Each package that every install has, and the module that loads its compiled part.
PACKAGES = {
    "assimp-py": "assimp_py",
    "astc-encoder-py": "astc_encoder",
    "chardet": "chardet",
    "DracoPy": "DracoPy",
    "etcpak": "etcpak",
    "meshopt": "meshopt",
    "msgspec": "msgspec",
    "numpy": "numpy",
    "openpyxl": "openpyxl",
    "pillow": "PIL.Image",
    "platformdirs": "platformdirs",
    "psutil": "psutil",
    "python-bidi": "bidi",
    "rasterio": "rasterio",
    "rendercanvas": "rendercanvas",
    "rich": "rich",
    "skia-pathops": "pathops",
    "typer": "typer",
    "uharfbuzz": "uharfbuzz",
    "wgpu": "wgpu.backends.wgpu_native",
}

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
    """Report, and raise if the install is broken or nothing can be drawn. Lacking an extra is no fault."""
    say(f"Versions:  trompe {version('trompe')}, Python {platform.python_version()}, {sys.platform}")
    broken = _not_loading(PACKAGES)
    for package, cause in broken.items():
        say(f"Package:   {package} does not load ({cause})")
    if not broken:
        say(f"Packages:  all load; wgpu is {version('wgpu')}")
    _examine_extras()
    try:
        _examine_drawing()
    except Exception:
        # Drawing needs only some of the packages. If one of those is broken, that is the fault to report.
        if not broken:
            raise
    if broken:
        way_out = f"run `pip install --force-reinstall {' '.join(broken)}`"
        if sys.platform == "win32":
            way_out = f"for a missing DLL, install Microsoft's Visual C++ Redistributable; or {way_out}"
        raise TrompeError(f"{', '.join(broken)} will not load; {way_out}")


def _examine_extras() -> None:
    installed = {extra: module for extra, module in EXTRAS.items() if find_spec(module)}
    broken = _not_loading(installed)
    working = ", ".join(extra for extra in installed if extra not in broken) or "none"
    missing = [extra for extra in EXTRAS if extra not in installed]
    say(
        f"Extras:    {working}" + (f"; to add the rest, run `{install_command(*missing)}`" if missing else "")
    )
    for extra, cause in broken.items():
        say(f"Extra:     {extra} is installed but does not load ({cause})")


def _not_loading(modules: dict[str, str]) -> dict[str, str]:
    """The cause for each name whose module fails to import."""
    causes = {}
    for name, module in modules.items():
        try:
            import_module(module)
        except Exception as error:  # Importing runs the package's own code, which may raise anything.
            causes[name] = " ".join(str(error).split())
    return causes


def _examine_drawing() -> None:
    from trompe.app.viewer import why_no_window
    from trompe.files import cache_folder
    from trompe.gpu.adapters import describe, find_adapters, installation_advice, is_software
    from trompe.gpu.device import device

    adapters = find_adapters()
    for found in [*map(describe, adapters)] or ["none"]:
        say(f"Adapter:   {found}")
    chosen = device().adapter
    say(f"Chosen:    {describe(chosen)}")
    if not _draws_a_triangle():
        raise TrompeError(f"the test draw on {describe(chosen)} came out wrong; {installation_advice()}")
    say("Test draw: correct")
    reason = why_no_window()
    say(f"Window:    cannot open, as {reason}; only `view` needs one" if reason else "Window:    can open")
    say(f"Fonts:     {_fonts()}")
    say(f"npm:       {shutil.which('npm') or 'not on PATH; `export` needs it once, or else --cdn'}")
    say(f"Cache:     {cache_folder()}")
    if len(adapters) > 1:
        say("To choose another adapter, set TROMPE_ADAPTER to any part of its name.")
    if is_software(chosen):
        say("Drawing is on the CPU, which is slower. If this machine has a GPU, install its driver.")


def _fonts() -> str:
    from trompe.labels.text.fonts import FontStack

    fonts = FontStack(None, bold=False)
    if lacking := [script for script, letter in _SCRIPTS.items() if fonts.find(letter, "") is None]:
        way_out = "install Noto Sans and Noto Sans CJK (Debian, Ubuntu: fonts-noto-core fonts-noto-cjk)"
        return f"none for {', '.join(lacking)}; for labels in those, {way_out}"
    return f"for {', '.join(_SCRIPTS)}"


def _draws_a_triangle() -> bool:
    """Whether an orange triangle fills the lower left half of a blue picture."""
    from trompe import Actor, Camera, Model, Renderer, Scene

    scene = Scene(background="#0000ff")
    scene.add(Actor(Model.from_arrays([(-1, -1, 0), (1, -1, 0), (-1, 1, 0)], color="#ff8000", unlit=True)))
    rgba = Renderer((16, 16), "fast").render(scene, Camera.orthographic((0, 0, 5), height=2)).rgba
    return bool(abs(rgba[(12, 3), (3, 12), :3].astype(int) - [(255, 128, 0), (0, 0, 255)]).max() <= 2)
