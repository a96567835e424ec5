"""Finding out where a viewer can open, without the crash that trying blindly would be."""

import asyncio
import os
import sys
import warnings
from contextlib import suppress
from importlib import import_module


def is_notebook() -> bool:
    """Whether this is a Jupyter kernel. IPython in a terminal has none."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def is_loop_running() -> bool:
    """Whether the caller is inside asyncio's loop, as a notebook's cells are. Waiting there would stop it."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def why_no_window() -> str | None:
    """None if a window can open here; otherwise the reason, as a clause."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        return "there is no display"
    with suppress(ImportError):
        # It brings a build of GLFW, and fails to load after one that is for Wayland.
        import_module("imgui_bundle")
    try:
        import glfw
    except (ImportError, OSError):
        return "the GLFW library does not load"

    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        if glfw.init():
            glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
            glfw.window_hint(glfw.VISIBLE, False)
            if window := glfw.create_window(16, 16, "", None, None):
                glfw.destroy_window(window)
                return None
    details = "".join(f" (GLFW says {complaint.message})" for complaint in complaints[:1])
    return f"the display does not answer{details}"
