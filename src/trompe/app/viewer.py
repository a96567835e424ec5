"""`show`: a scene in a window, with orbit controls."""

from collections.abc import Callable
from copy import copy
from time import perf_counter
from typing import TYPE_CHECKING

from trompe.app.controls import Event, OrbitControls
from trompe.app.display import why_no_window
from trompe.app.orbit import rise_to
from trompe.app.overview import overview
from trompe.arguments import instance_of, number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Bytes
from trompe.gpu.adapters import is_software
from trompe.gpu.device import device
from trompe.models.terrain import Terrain
from trompe.render.camera import Camera
from trompe.render.renderer import Renderer
from trompe.render.scene import Scene

if TYPE_CHECKING:
    from trompe.app.window import Window

OnFrame = Callable[[Camera, float], bool | None]

# Behind a scene with no background of its own. Both pale and dark models show against it.
BACKDROP = "#8b9099"
GROUND_CLEARANCE = 1.0
# A slow frame, such as the first with its shaders to compile, spins the camera no further than this long one.
_LONGEST_STEP_SECONDS = 0.5


def show(
    scene: Scene,
    camera: Camera | None = None,
    *,
    size: tuple[int, int] = (1280, 720),
    quality: str | None = None,
    title: str = "trompe",
    spin: float = 0.0,
    ground: Terrain | None = None,
    on_frame: OnFrame | None = None,
) -> None:
    """Show `scene` until its window is closed.

    Drag to orbit; drag with Shift, or the right or middle button, to pan; turn the wheel to zoom; Esc closes.

    camera: where to start. The window moves a copy of it. None frames the whole scene.
    size: in logical pixels. A high-DPI screen gets all of its own.
    quality: by default "high", or "fast" on a software adapter.
    spin: degrees a second that the camera circles by itself, until the user touches it.
    ground: a terrain that the camera stays above.
    on_frame: called before each frame with the window's camera and the seconds since it opened. It may change
        the scene and that camera, or return False to close. Without it, frames are drawn only as needed.
    """
    instance_of("scene", scene, Scene)
    camera = None if camera is None else copy(instance_of("camera", camera, Camera))
    ground = None if ground is None else instance_of("ground", ground, Terrain)
    spin = number("spin", spin)
    if not (on_frame is None or callable(on_frame)):
        raise TrompeError(
            f"on_frame must be a function of a camera and a time, not {type(on_frame).__name__}"
        )
    if reason := why_no_window():
        raise TrompeError(
            f"cannot open a window, as {reason}; "
            "render to a file instead, with trompe.Renderer().render(scene, camera).save('scene.png')"
        )
    # Importing it loads GLFW, which only now is known to work.
    from trompe.app.window import Window

    renderer = Renderer(size, quality or ("fast" if is_software(device().adapter) else "high"))
    controls = OrbitControls(camera or overview(scene, renderer.size), spin)
    window = Window(renderer.size, title)
    try:
        Viewer(window, scene, renderer, controls, title=title, ground=ground, on_frame=on_frame).run()
    finally:
        window.close()


class Viewer:
    """Ties a window's events to the controls, and its draws to the renderer."""

    def __init__(
        self,
        window: "Window",
        scene: Scene,
        renderer: Renderer,
        controls: OrbitControls,
        *,
        title: str,
        ground: Terrain | None,
        on_frame: OnFrame | None,
    ) -> None:
        self.window, self.scene, self.renderer, self.controls = window, scene, renderer, controls
        self._title, self._ground, self._on_frame = title, ground, on_frame
        self._context = window.get_bitmap_context()
        self._is_stale = True
        self._opened, self._time = perf_counter(), 0.0

    def run(self) -> None:
        window = self.window
        window.add_event_handler(window.guarded(self._on_pointer), *self.controls.EVENTS)
        window.add_event_handler(window.guarded(self._on_key), "key_down")
        window.request_draw(window.guarded(self._draw))
        window.run()

    def redraw(self) -> None:
        """Ask for a new frame, after a change to the scene, the camera or the renderer."""
        self._is_stale = True
        self.window.request_draw()

    def _on_pointer(self, event: Event) -> None:
        if self.controls.handle(event, window_height=max(self.window.get_logical_size()[1], 1)):
            self.redraw()

    def _on_key(self, event: Event) -> None:
        if event["key"] == "Escape":
            self.window.close_soon()

    def _draw(self) -> None:
        size = self.window.get_physical_size()
        # A window that was only uncovered shows its last picture again.
        if not self._is_stale and size == self.renderer.size:
            return
        self._is_stale, self.renderer.size = False, size
        if not self._advance():
            self.window.close_soon()
            return
        started = perf_counter()
        self._context.set_bitmap(self._picture())
        milliseconds = 1000 * (perf_counter() - started)
        self.window.set_title(f"{self._title} | {milliseconds:.0f} ms, {self.renderer.quality}")
        if self._on_frame or self.controls.spin:
            self.redraw()

    def _advance(self) -> bool:
        """Bring the camera and the scene up to now, and say whether to carry on."""
        earlier, self._time = self._time, perf_counter() - self._opened
        self.controls.advance(min(self._time - earlier, _LONGEST_STEP_SECONDS))
        camera = self.controls.camera
        if self._ground:
            # Rising moves it over other ground, which may be higher still.
            for _ in range(3):
                rise_to(camera, float(self._ground.height_at(*camera.position[::2])) + GROUND_CLEARANCE)
        return self._on_frame is None or self._on_frame(camera, self._time) is not False

    def _picture(self) -> Bytes:
        background = self.scene.background
        self.scene.background = BACKDROP if background is None else background
        try:
            return self.renderer.render(self.scene, self.controls.camera, self._time).rgba
        finally:
            self.scene.background = background
