"""Tying a canvas's events to the controls and the panel, and its draws to the state."""

import math
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from os.path import lexists
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wgpu

from trompe.app.terminal import say
from trompe.app.viewer.camera_text import as_python, as_toml
from trompe.app.viewer.controls import LEFT_BUTTON, Event, focus, picture_height
from trompe.app.viewer.presenter import Presenter
from trompe.app.viewer.state import Showing, ViewerState
from trompe.decals.decals import Decals
from trompe.errors import TrompeError
from trompe.extras import needing
from trompe.files import PathLike, as_path
from trompe.render.picking import Pick
from trompe.render.picture_files import save_picture
from trompe.scene.camera import Camera

if TYPE_CHECKING:
    from trompe.app.viewer.panel import Panel

Callback = Callable[..., None]

# A press that strays further than this many logical pixels is a drag.
CLICK_SLACK = 4.0
_POINTER_EVENTS = ("pointer_down", "pointer_move", "pointer_up", "pointer_leave", "double_click", "wheel")


class Viewer:
    """What `show` returns: live in a notebook, and as the user left it after a window.

    canvas: any of rendercanvas's. In a notebook it is a widget.
    guard: wraps each function that the canvas will call.
    close: what Esc does.
    """

    def __init__(
        self,
        canvas: Any,
        state: ViewerState,
        *,
        panel: bool = True,
        guard: Callable[[Callback], Callback] = lambda callback: callback,
        close: Callable[[], None] | None = None,
    ) -> None:
        self.canvas, self.state, self._close = canvas, state, close
        self._presenter = Presenter(canvas)
        actions: dict[str, Callback] = {
            "save picture": self._save_next,
            "Python": partial(self._copy_camera, as_python),
            "TOML": partial(self._copy_camera, as_toml),
        }
        self._panel = _panel_for(state, actions, is_open=panel)
        self._pressed_at: tuple[float, float] | None = None
        state.place_camera(round(self._panel.room_left), state.first_size[1])
        canvas.add_event_handler(guard(self._on_pointer), *_POINTER_EVENTS)
        canvas.add_event_handler(guard(self._on_key), "key_down", "key_up")
        canvas.request_draw(guard(self._draw))

    @property
    def camera(self) -> Camera:
        """The camera that the user moves."""
        return self.state.controls.camera

    @property
    def sprayed(self) -> Decals | None:
        """What the user has sprayed, if anything. It is part of the scene."""
        return self.state.spray_can.decals

    def redraw(self) -> None:
        """Ask for a new frame, after a change to the scene or the camera."""
        self.state.is_stale = True
        self.canvas.request_draw()

    def save(self, path: PathLike) -> None:
        """Write the picture as it is shown, at full quality and without the panel."""
        if self.state.is_stale:
            self._update()
        self.state.sharpen()
        save_picture(self._presenter.picture(self.state), as_path(path))

    def close(self) -> None:
        (self._close or self.canvas.close)()

    def _ipython_display_(self) -> None:
        """`show` has displayed the widget already, so a cell that ends in it must not do so again."""

    def _update(self) -> bool:
        (width, height), ratio = self.canvas.get_physical_size(), self.canvas.get_pixel_ratio()
        self._panel.resize((width, height), ratio)
        return self.state.update(max(round(self._panel.room_left * ratio), 1), height, ratio)

    def _draw(self) -> None:
        if not self._update():
            self.close()
            return
        self._presenter.present(self.state, self._panel.draw if self._panel.is_due else None)
        if self.state.is_stale or self.state.is_moving:
            self.canvas.request_draw()

    def _on_pointer(self, event: Event) -> None:
        if event["event_type"] == "pointer_down":
            self._tell("")
        is_taken = self._panel.handle(event)
        if not is_taken and (self._spray_or_focus(event) or self._steer(event)):
            self.state.is_stale = True
        if self.state.is_stale or not self._panel.is_settled:
            self.canvas.request_draw()

    def _on_key(self, event: Event) -> None:
        is_shortcut = event["event_type"] == "key_down" and not {"Control", "Meta"} & {*event["modifiers"]}
        if is_shortcut and self._run_quiet_shortcut(event["key"].lower(), "Shift" in event["modifiers"]):
            self._panel.refresh()
            self.canvas.request_draw()
        elif (is_shortcut and self._run_shortcut(event["key"].lower())) or self._steer(event):
            self.redraw()

    def _steer(self, event: Event) -> bool:
        return self.state.controls.handle(event, window_height=max(self.canvas.get_logical_size()[1], 1))

    def _run_quiet_shortcut(self, key: str, has_shift: bool) -> bool:
        """Those that may need no new frame, which could be one of a lower quality."""
        state = self.state
        match key:
            case "p":
                self._save_next()
            case "c":
                self._copy_camera(as_toml if has_shift else as_python)
            case "m":
                state.showing = Showing.IMPOSTOR if state.showing == Showing.MESH else Showing.MESH
            case "x":
                state.showing = Showing.DIFFERENCE
            case "b":
                state.showing = Showing.BOTH
            case "g":
                state.has_floor ^= True
            case _:
                return False
        return True

    def _save_next(self) -> None:
        """Under the first name that is free, so that nothing is replaced."""
        path = next(path for number in count(1) if not lexists(path := Path(f"view-{number:03}.png")))
        try:
            self.save(path)
        except TrompeError as error:
            self._tell(str(error), printed=str(error))
        else:
            self._tell(f"Saved {path}", printed=f"Wrote {path.absolute()}.")

    def _copy_camera(self, as_text: Callable[[Camera], str]) -> None:
        """It is printed too, since on Linux the clipboard may empty when the window closes."""
        text, copy = as_text(self.camera), getattr(self.canvas, "set_clipboard", None)
        if copy:
            copy(text)
        self._tell("Copied the camera" if copy else text, printed=text)

    def _tell(self, message: str, printed: str = "") -> None:
        if message != self.state.message:
            self._panel.refresh()
        self.state.message = message
        for line in printed.splitlines():
            say(line)

    def _run_shortcut(self, key: str) -> bool:
        state = self.state
        match key:
            case "f":
                state.controls.is_flying ^= True
            case "r":
                state.controls.go_home()
            case " ":
                state.is_paused ^= True
            case "h":
                self._panel.toggle()
            case "escape" if self._close:
                self._close()
            case _:
                return False
        return True

    def _spray_or_focus(self, event: Event) -> bool:
        """Say whether the event was used up."""
        kind, can = event["event_type"], self.state.spray_can
        if kind == "double_click" and not can.is_on and (pick := self._pick(event)):
            self.state.controls.is_on_path = False
            focus(self.camera, pick.point)
            return True
        is_stroke = "Control" in event.get("modifiers", ()) and tuple(event["buttons"]) == (LEFT_BUTTON,)
        if (is_stroke or (self._ends_click(event) and can.is_on)) and (pick := self._pick(event)):
            can.spray(pick, picture_height(self.camera, pick.distance) / self.canvas.get_logical_size()[1])
            self.redraw()
        return is_stroke

    def _ends_click(self, event: Event) -> bool:
        if "button" not in event:
            return False
        pointer, pressed_at = (event["x"], event["y"]), self._pressed_at
        if event["event_type"] == "pointer_down":
            self._pressed_at = pointer if event["button"] == LEFT_BUTTON else None
            return False
        is_near = pressed_at is not None and math.dist(pointer, pressed_at) <= CLICK_SLACK
        if not is_near or event["event_type"] == "pointer_up":
            self._pressed_at = None
        return is_near and event["event_type"] == "pointer_up"

    def _pick(self, event: Event) -> Pick | None:
        ratio = self.canvas.get_pixel_ratio()
        return self.state.pick(event["x"] * ratio, event["y"] * ratio)


def _panel_for(state: ViewerState, actions: Mapping[str, Callback], *, is_open: bool) -> "Panel | NoPanel":
    """Dear ImGui has no wheels for some Macs, and needs libraries that a machine with no display may lack."""
    try:
        with needing("panel", "the panel"):
            from trompe.app.viewer.panel import Panel
    except TrompeError as error:
        if is_open:
            warnings.warn(f"the viewer opens without its panel: {error}", stacklevel=2)
        return NoPanel(state.first_size)
    return Panel(state, actions, state.first_size, is_open=is_open)


class NoPanel:
    """Stands in for `Panel` where Dear ImGui does not load. It takes no room and draws nothing."""

    is_settled, is_due = True, False

    def __init__(self, size: tuple[int, int]) -> None:
        self.room_left = float(size[0])

    def toggle(self) -> None:
        pass

    def resize(self, physical_size: tuple[int, int], pixel_ratio: float) -> None:
        self.room_left = physical_size[0] / pixel_ratio

    def handle(self, event: Event) -> bool:
        return False

    def draw(self, encoder: wgpu.GPURenderPassEncoder) -> None:
        pass

    def refresh(self) -> None:
        pass
