"""The viewer as a widget. The kernel draws, and sends pictures to the browser."""

from trompe.app.viewer.stage import Stage
from trompe.app.viewer.viewer import Viewer
from trompe.extras import needing

MAX_FPS = 30


def open_widget(stage: Stage, *, panel: bool) -> Viewer:
    with needing("notebook", "a live widget"):
        import simplejpeg  # type: ignore[import-untyped]  # noqa: F401
        from IPython import get_ipython
        from IPython.display import display
        from rendercanvas.anywidget import RenderCanvas  # type: ignore[import-untyped]

    canvas = RenderCanvas(size=stage.first_size, update_mode="ondemand", max_fps=MAX_FPS)
    viewer = Viewer(canvas, stage, panel=panel)
    if shell := get_ipython():
        # Any cell may have changed the scene.
        def after_cell(result: object) -> None:
            viewer.redraw()

        shell.events.register("post_run_cell", after_cell)
        canvas.add_event_handler(lambda event: shell.events.unregister("post_run_cell", after_cell), "close")
    display(canvas)  # type: ignore[no-untyped-call]
    return viewer
