"""The panel down the right of a viewer. It stands beside the picture, so it hides nothing."""

from collections.abc import Callable, Mapping
from math import inf
from time import perf_counter

import wgpu
from imgui_bundle import imgui

from trompe.app.viewer.controls import Event
from trompe.app.viewer.panel import readouts, settings
from trompe.app.viewer.panel.atlas import AtlasViewer
from trompe.app.viewer.panel.gui import Gui
from trompe.app.viewer.state import PANEL_WIDTH, ViewerState, room_beside_panel
from trompe.stats import Stats

# In logical pixels. It is fixed, so that sliders stay put when a scroll bar appears.
SLIDER_WIDTH = 176
SECONDS_BETWEEN_READINGS = 0.25


class Panel:
    """is_settled: False while it has yet to show its answer to an event.

    actions: what the buttons that save and copy do, by their labels.
    """

    def __init__(
        self,
        state: ViewerState,
        actions: Mapping[str, Callable[[], None]],
        size: tuple[int, int],
        *,
        is_open: bool,
    ) -> None:
        self._state, self._is_open, self.is_settled = state, is_open, False
        self._gui = Gui(self._describe)
        impostor = state.content.impostor
        self._atlas = impostor and AtlasViewer(impostor, self._gui.backend)
        self._has_pointer = self._is_in_use = self._is_drawn = False
        self._size, self._pixel_ratio = (0.0, 0.0), 1.0
        self._actions = actions
        self._stats: list[Stats] = []
        self._read_at = -inf
        self.resize(size, 1)

    @property
    def room_left(self) -> float:
        return room_beside_panel(self._size[0], self._is_open)

    @property
    def is_due(self) -> bool:
        """Whether to draw it over this frame. While frames stream past, its figures can wait a little."""
        is_over_picture = self._has_pointer or self._atlas is not None or bool(self._state.message)
        return not self._is_drawn or is_over_picture or not self.is_settled or self._is_reading_due

    @property
    def _is_reading_due(self) -> bool:
        """A reading waits for the GPU, so one at every frame would stop Python from working beside it."""
        is_streaming = self._state.is_stale or self._state.is_moving
        return not is_streaming or perf_counter() - self._read_at > SECONDS_BETWEEN_READINGS

    def toggle(self) -> None:
        self._is_open, self.is_settled = not self._is_open, False

    def refresh(self) -> None:
        self.is_settled = False

    def resize(self, physical_size: tuple[int, int], pixel_ratio: float) -> None:
        size = physical_size[0] / pixel_ratio, physical_size[1] / pixel_ratio
        self.is_settled &= (size, pixel_ratio) == (self._size, self._pixel_ratio)
        self._size, self._pixel_ratio = size, pixel_ratio
        self._gui.resize(size, pixel_ratio)

    def handle(self, event: Event) -> bool:
        """Take a pointer event, and say whether it was meant for the panel."""
        is_dragging_scene = (
            event["event_type"] == "pointer_move" and event["buttons"] and not self._has_pointer
        )
        if not self._is_drawn or is_dragging_scene:
            return False
        had_pointer, self._has_pointer = self._has_pointer, self._gui.handle(event)
        self.is_settled &= not (had_pointer or self._has_pointer)
        return self._has_pointer

    def draw(self, encoder: wgpu.GPURenderPassEncoder) -> None:
        if self._is_reading_due:
            self._take_reading()
        if not self.is_settled:
            # Dear ImGui lays a new window or tab out on one run, and shows it on the next.
            self._gui.run()
        self._gui.draw(encoder)
        self._is_drawn = self.is_settled = True

    def _take_reading(self) -> None:
        if self._is_open or not self._stats:
            self._state.clock.finish()
            self._stats = [viewport.frame.stats for viewport in self._state.viewports]
        self._read_at = perf_counter()

    def _describe(self) -> None:
        readouts.captions(self._state, self._pixel_ratio)
        readouts.message(self._state.message, self._size[1])
        if self.room_left < self._size[0]:
            imgui.set_next_window_pos((self.room_left, 0))
            # Dear ImGui rounds down, and the canvas may end part of the way through a logical pixel.
            imgui.set_next_window_size((PANEL_WIDTH + 2, self._size[1] + 2))
            fixed = (
                imgui.WindowFlags_.no_title_bar | imgui.WindowFlags_.no_resize | imgui.WindowFlags_.no_move
            )
            imgui.begin("panel", flags=fixed | imgui.WindowFlags_.no_bring_to_front_on_focus)
            imgui.push_item_width(SLIDER_WIDTH)
            self._describe_sections()
            imgui.pop_item_width()
            imgui.end()
        # Widgets act while they are held, or as they are let go.
        was_in_use, self._is_in_use = self._is_in_use, imgui.is_any_item_active()
        self._state.is_stale |= was_in_use or self._is_in_use

    def _describe_sections(self) -> None:
        state = self._state
        readouts.frame_time(state)
        settings.quality_and_time(state)
        settings.save_and_copy(self._actions)
        settings.comparing(state)
        if self._atlas:
            self._atlas.section(state.controls.camera, state.viewports[0].area.height)
        readouts.counts(state, self._stats)
        settings.impostors(state)
        settings.crowds(state)
        settings.sun(state.scene)
        settings.wind(state.scene)
        settings.weather(state.scene)
        settings.spray(state.spray_can)
        settings.camera(state.controls)
        # Its rows come and go with the settings, so no control is below it.
        readouts.passes(self._stats)
        readouts.keys()
