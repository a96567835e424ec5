"""`show`: a scene in a window or a notebook, with camera controls and a panel."""

import asyncio
import os
import sys
import warnings
from contextlib import suppress
from copy import copy
from importlib import import_module
from typing import Any

from trompe.app.viewer.controls import CameraPath
from trompe.app.viewer.state import Animate, OnFrame, ViewerContent, ViewerState
from trompe.app.viewer.viewer import Viewer
from trompe.arguments import instance_of, number
from trompe.errors import TrompeError
from trompe.extras import needing
from trompe.models.terrain import Terrain
from trompe.scene.camera import Camera
from trompe.scene.scene import Scene

WINDOW_SIZE = (1280, 720)
WIDGET_SIZE = (900, 500)

WIDGET_FPS = 30


def show(
    scene: Scene,
    camera: Camera | CameraPath | None = None,
    *,
    size: tuple[int, int] | None = None,
    quality: str | None = None,
    adaptive: bool = True,
    title: str = "trompe",
    animate: Animate | None = None,
    on_frame: OnFrame | None = None,
    spin: float = 0.0,
    ground: Terrain | None = None,
    panel: bool = True,
    widget: bool | None = None,
) -> Viewer:
    """Show `scene` until its window is closed. In a notebook, show a live widget and return at once.

    Drag to orbit, right-drag to pan, turn the wheel to zoom, and fly with W, A, S and D.

    camera: where to start; the viewer moves a copy of it. None frames the whole scene. A function of the time
        that returns a Camera is followed until the user takes over.
    size: in logical pixels, with the panel. A high-DPI screen gets all of its own.
    quality: by default "high", or "fast" on a software adapter.
    adaptive: whether slow frames are drawn at a lower quality and size while things move.
    animate: called with the time in seconds before each frame, to put the scene in its state for that time.
    on_frame: called after that with the viewer's camera and the time. It may change the scene and that
        camera, or return False to close.
    spin: degrees a second that the camera circles by itself, until the user takes over.
    ground: a terrain that the camera stays above.
    panel: whether the panel starts open.
    widget: False opens a window even from a notebook.
    """
    path = camera if callable(camera) else None
    start = path(0.0) if path else camera
    content = ViewerContent(
        instance_of("scene", scene, Scene),
        None if start is None else copy(instance_of("camera", start, Camera)),
        str(title),
        camera_path=path,
        adaptive=bool(adaptive),
        spin=number("spin", spin),
        animate=_function("animate", animate, "a time"),
        on_frame=_function("on_frame", on_frame, "a camera and a time"),
        ground=None if ground is None else instance_of("ground", ground, Terrain),
    )
    if is_notebook() if widget is None else widget:
        return open_widget(ViewerState(content, WIDGET_SIZE if size is None else size, quality), panel=panel)
    if reason := why_no_window():
        raise TrompeError(
            f"cannot open a window, as {reason}; "
            "render to a file instead, with trompe.Renderer().render(scene, camera).save('scene.png')"
        )
    return run_window(content, WINDOW_SIZE if size is None else size, quality, panel=panel)


def run_window(
    content: ViewerContent, size: tuple[int, int], quality: str | None, *, panel: bool = True
) -> Viewer:
    """Returns once the window is closed, or at once if an event loop is running it."""
    # Importing it loads GLFW, which `why_no_window` must first have found to work.
    from trompe.app.viewer.window import Window

    state = ViewerState(content, size, quality)
    window = Window(state.first_size, content.title)
    if is_loop_running():
        window.keep_until_closed()
        return Viewer(window, state, panel=panel, close=window.close_soon)
    try:
        viewer = Viewer(window, state, panel=panel, guard=window.guarded, close=window.close_soon)
        window.run()
    finally:
        window.close()
    return viewer


def _function(name: str, value: Any, arguments: str) -> Any:
    if value is None or callable(value):
        return value
    raise TrompeError(f"{name} must be a function of {arguments}, not {type(value).__name__}")


def open_widget(state: ViewerState, *, panel: bool) -> Viewer:
    """The kernel draws, and sends pictures to the browser."""
    with needing("notebook", "a live widget"):
        import simplejpeg  # type: ignore[import-untyped]  # noqa: F401
        from IPython import get_ipython
        from IPython.display import display
        from rendercanvas.anywidget import RenderCanvas  # type: ignore[import-untyped]

    canvas = RenderCanvas(size=state.first_size, update_mode="ondemand", max_fps=WIDGET_FPS)
    viewer = Viewer(canvas, state, panel=panel)
    if shell := get_ipython():
        # Any cell may have changed the scene.
        def after_cell(result: object) -> None:
            viewer.redraw()

        shell.events.register("post_run_cell", after_cell)
        canvas.add_event_handler(lambda event: shell.events.unregister("post_run_cell", after_cell), "close")
    display(canvas)  # type: ignore[no-untyped-call]
    return viewer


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
