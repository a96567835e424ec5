"""A viewer's state, apart from any canvas: what it shows, the time, the camera, and the latest frames."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum
from itertools import cycle
from math import ceil
from time import perf_counter
from typing import NamedTuple

from trompe.app.overview import overview
from trompe.app.viewer.controls import CameraPath, Controls, orbit_path
from trompe.app.viewer.pacing import AdaptiveQuality, FrameClock, QualityLevel
from trompe.app.viewer.spray import SprayCan
from trompe.geometry.arrays import Area
from trompe.gpu.costs import costs
from trompe.impostors.impostor import Impostor
from trompe.impostors.scatter import Scatter
from trompe.models.terrain import Terrain
from trompe.render.frame import Frame
from trompe.render.picking import Pick
from trompe.render.renderer import Renderer
from trompe.scene.actor import Actor
from trompe.scene.camera import ALL_LAYERS, Camera
from trompe.scene.scene import Scene

Animate = Callable[[float], object]
OnFrame = Callable[[Camera, float], bool | None]

# Behind a scene with no background of its own. Both pale and dark models show against it.
BACKDROP = "#8b9099"
# The most that one frame advances the time. The first frame is slow, since it compiles shaders.
LONGEST_STEP_SECONDS = 0.5
# Stands for the time since the last frame, after a wait for input.
FIRST_STEP_SECONDS = 1 / 60
FRAME_TIMES_KEPT = 90
# In logical pixels.
PANEL_WIDTH = 272
# After this long without a change, the picture is still, and gets its full quality back.
STILL_SECONDS = 0.25


class Pane(NamedTuple):
    """One of the pictures that stand side by side. They share a camera, and each shows its own layers."""

    caption: str = ""
    layers: int = ALL_LAYERS


class Showing(StrEnum):
    """What is shown of two panes. All but the first fill the whole picture."""

    BOTH = "both"
    MESH = "mesh"
    IMPOSTOR = "impostor"
    DIFFERENCE = "difference"


@dataclass
class ViewerContent:
    """What a viewer shows. `show` describes most of these.

    start_time: in seconds.
    panes: one, or the mesh's and then the impostor's.
    floor: hidden ground in the scene, which the user can show.
    impostor: one whose atlas the panel shows.
    replant: makes the same content with another number of trees.
    spraying: whether a click sprays from the start.
    """

    scene: Scene
    camera: Camera | None
    title: str
    _: KW_ONLY
    camera_path: CameraPath | None = None
    spin: float = 0.0
    animate: Animate | None = None
    on_frame: OnFrame | None = None
    ground: Terrain | None = None
    adaptive: bool = True
    start_time: float = 0.0
    panes: tuple[Pane, ...] = (Pane(),)
    floor: Actor | None = None
    impostor: Impostor | None = None
    replant: Callable[[int], "ViewerContent"] | None = None
    spraying: bool = False


class Viewport:
    """A pane as it was last drawn. `area` is its place on the canvas, in physical pixels."""

    frame: Frame
    area: Area

    def __init__(self, pane: Pane, size: tuple[int, int], quality: str) -> None:
        self.pane, self.renderer = pane, Renderer(size, quality)
        self.milliseconds: deque[float] = deque(maxlen=FRAME_TIMES_KEPT)
        self._compiled_for: set[str] = set()

    def render(self, scene: Scene, camera: Camera, time: float, clock: FrameClock) -> None:
        camera = copy(camera)
        camera.layers &= self.pane.layers
        if self.renderer.quality not in self._compiled_for:
            # The first frame compiles shaders, so its time would mislead.
            self.renderer.render(scene, camera, time).wait()
            self._compiled_for.add(self.renderer.quality)
        started = perf_counter()
        self.frame = self.renderer.render(scene, camera, time)
        clock.submitted(started, self.milliseconds.append)

    def fit(self, area: Area, pixel_ratio: float, level: QualityLevel) -> None:
        self.area, renderer = area, self.renderer
        renderer.size = ceil(area.width * level.scale), ceil(area.height * level.scale)
        renderer.quality, renderer.pixel_ratio = level.quality, pixel_ratio * level.scale

    def pick(self, x: float, y: float) -> Pick | None:
        area, (width, height) = self.area, self.renderer.size
        return self.renderer.pick((x - area.x) * width / area.width, y * height / area.height)


class ViewerState:
    """Whatever changes the scene, the camera or the quality sets `is_stale`, to have it drawn again.

    level: what the latest frame was drawn at, which may be less than `quality` while `is_moving`.
    message: about what the user has just done.
    """

    controls: Controls
    _showing = Showing.BOTH

    def __init__(self, content: ViewerContent, size: tuple[int, int], quality: str | None) -> None:
        quality = quality or costs().interactive_quality
        self.content = content
        self.viewports = [Viewport(pane, size, quality) for pane in content.panes]
        self.first_size, self.quality = self.viewports[0].renderer.size, self.viewports[0].renderer.quality
        self.spray_can = SprayCan(content.scene, is_on=content.spraying)
        self.time, self.is_paused, self.is_stale = content.start_time, False, True
        self.is_adaptive, self.is_moving = content.adaptive, False
        self.clock, self._adaptive = FrameClock(), AdaptiveQuality(self.quality)
        self.level = self._adaptive.best
        self.message = ""
        self._changed_at = 0.0
        self._drawn_at: tuple[int, int, float] | None = None
        self._stepped_at: float | None = None

    @property
    def scene(self) -> Scene:
        return self.content.scene

    @property
    def scatters(self) -> list[Scatter]:
        return [drawable for drawable in self.scene.others() if isinstance(drawable, Scatter)]

    @property
    def showing(self) -> Showing:
        return self._showing

    @showing.setter
    def showing(self, showing: Showing) -> None:
        """Both panes are always drawn, so that flipping between them is instant and at full quality."""
        if len(self.viewports) == 2:
            self.is_stale |= (showing == Showing.BOTH) != (self._showing == Showing.BOTH)
            self._showing = showing

    @property
    def shown(self) -> list[Viewport]:
        """The viewports that have a place of their own in the picture."""
        if self.showing == Showing.BOTH:
            return self.viewports
        return [self.viewports[self.showing != Showing.MESH]]

    @property
    def has_floor(self) -> bool:
        return bool(self.content.floor and self.content.floor.visible)

    @has_floor.setter
    def has_floor(self, is_on: bool) -> None:
        """Without a shadow, nothing seems to stand on it."""
        if self.content.floor:
            self.content.floor.visible, self.is_stale = is_on, True
            self.scene.sun = self.scene.sun and replace(self.scene.sun, shadows=is_on)

    @property
    def is_animated(self) -> bool:
        """Whether anything depends on the time."""
        has_callback = bool(self.content.animate or self.content.on_frame)
        return has_callback or self.controls.is_on_path or self.scene.is_animated

    def place_camera(self, width: int, height: int) -> None:
        """A scene with no camera of its own is framed for this size, which the panes share."""
        content, size = self.content, (max(width // len(self.viewports), 1), height)
        home = content.camera or overview(self.scene, size, content.panes[0].layers)
        path = content.camera_path or (orbit_path(home, content.spin) if content.spin else None)
        self.controls = Controls(home, path)

    def update(self, width: int, height: int, pixel_ratio: float) -> bool:
        """Draw a new frame if one is needed, at this size in physical pixels. False asks to close."""
        size, now = (width, height, pixel_ratio), perf_counter()
        if not self.is_stale and self._drawn_at == size:
            if self.is_moving and now - self._changed_at > STILL_SECONDS:
                self.sharpen()
            return True
        seconds = FIRST_STEP_SECONDS if self._stepped_at is None else now - self._stepped_at
        self.is_stale = False
        if not self._advance(min(seconds, LONGEST_STEP_SECONDS)):
            return False
        if self._adaptive.best.quality != self.quality:
            self._adaptive = AdaptiveQuality(self.quality)
        self.is_moving = self.is_adaptive and self._drawn_at is not None
        self._render(*size, self._adaptive.level if self.is_moving else self._adaptive.best)
        self._drawn_at, self._changed_at = size, perf_counter()
        self.is_stale = self.controls.is_steered or (not self.is_paused and self.is_animated)
        self._stepped_at = now if self.is_stale else None
        return True

    def sharpen(self) -> None:
        """Draw the latest moment again, if it had less than the full quality."""
        self.is_moving = False
        if self._drawn_at and self.level != self._adaptive.best:
            self._render(*self._drawn_at, self._adaptive.best)

    def pick(self, x: float, y: float) -> Pick | None:
        """What is shown at a physical pixel of the canvas."""
        if self._drawn_at is None:
            return None
        picks = (viewport.pick(x, y) for viewport in self.shown)
        return next(filter(None, picks), None)

    def rewind(self) -> None:
        self.time, self._stepped_at = 0.0, None

    def replant(self, trees: int) -> None:
        """Swap in another forest, and keep what the user has set."""
        assert self.content.replant
        planted, sun, earlier = self.content.replant(trees), self.scene.sun, self.scatters
        assert planted.camera
        self.content = replace(planted, replant=self.content.replant)
        self.scene.sun, self.spray_can = sun, SprayCan(self.scene, is_on=self.spray_can.is_on)
        for scatter, before in zip(self.scatters, earlier, strict=True):
            scatter.show_cards, scatter.blend = before.show_cards, before.blend
        self.controls.see_as_far_as(planted.camera.far)

    def _render(self, width: int, height: int, pixel_ratio: float, level: QualityLevel) -> None:
        areas = cycle(_columns(len(self.shown), width, height))
        with _backdrop_behind(self.scene):
            for viewport, area in zip(self.viewports, areas, strict=False):
                viewport.fit(area, pixel_ratio, level)
                viewport.render(self.scene, self.controls.camera, self.time, self.clock)
        # The latest time that is known may be that of the frame before.
        if self.is_moving and level == self.level:
            self._adaptive.record(sum(viewport.milliseconds[-1] for viewport in self.viewports))
        self.level = level

    def _advance(self, seconds: float) -> bool:
        content = self.content
        if self._stepped_at is not None and not self.is_paused:
            self.time += seconds
        self.controls.advance(seconds, self.time)
        if content.ground:
            self.controls.stay_above(content.ground)
        if content.animate:
            content.animate(self.time)
        return content.on_frame is None or content.on_frame(self.controls.camera, self.time) is not False


def _columns(count: int, width: int, height: int) -> Iterator[Area]:
    for index in range(count):
        left, right = index * width // count, (index + 1) * width // count
        yield Area(left, 0, max(right - left, 1), height)


@contextmanager
def _backdrop_behind(scene: Scene) -> Iterator[None]:
    background = scene.background
    scene.background = BACKDROP if background is None else background
    try:
        yield
    finally:
        scene.background = background


def room_beside_panel(canvas_width: float, is_open: bool) -> float:
    """The logical width that remains for the picture. In a narrow canvas, the panel hides."""
    return int(canvas_width) - PANEL_WIDTH if is_open and canvas_width >= 2 * PANEL_WIDTH else canvas_width
