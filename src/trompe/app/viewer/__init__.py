"""`show`: a scene in a window or a notebook, with camera controls and a panel."""

from collections.abc import Callable
from copy import copy
from typing import Any

from trompe.app.viewer.display import is_loop_running, is_notebook, why_no_window
from trompe.app.viewer.exhibit import Animate, CameraPath, Exhibit, OnFrame
from trompe.app.viewer.stage import Stage
from trompe.app.viewer.viewer import Viewer
from trompe.arguments import instance_of, number
from trompe.errors import TrompeError
from trompe.models.terrain import Terrain
from trompe.scene.camera import Camera
from trompe.scene.scene import Scene

WINDOW_SIZE = (1280, 720)
WIDGET_SIZE = (900, 500)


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
    exhibit = Exhibit(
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
        from trompe.app.viewer.notebook import open_widget

        return open_widget(Stage(exhibit, WIDGET_SIZE if size is None else size, quality), panel=panel)
    if reason := why_no_window():
        raise TrompeError(
            f"cannot open a window, as {reason}; "
            "render to a file instead, with trompe.Renderer().render(scene, camera).save('scene.png')"
        )
    return run_window(exhibit, WINDOW_SIZE if size is None else size, quality, panel=panel)


def run_window(exhibit: Exhibit, size: tuple[int, int], quality: str | None, *, panel: bool = True) -> Viewer:
    """Returns once the window is closed, or at once if an event loop is running it."""
    # Importing it loads GLFW, which `why_no_window` must first have found to work.
    from trompe.app.viewer.window import Window

    stage = Stage(exhibit, size, quality)
    window = Window(stage.first_size, exhibit.title)
    if is_loop_running():
        window.keep_until_closed()
        return Viewer(window, stage, panel=panel, close=window.close_soon)
    try:
        viewer = Viewer(window, stage, panel=panel, guard=window.guarded, close=window.close_soon)
        window.run()
    finally:
        window.close()
    return viewer


def _function(name: str, value: Any, arguments: str) -> Callable[..., Any] | None:
    if value is None or callable(value):
        function: Callable[..., Any] | None = value
        return function
    raise TrompeError(f"{name} must be a function of {arguments}, not {type(value).__name__}")
