"""A viewer's state, apart from any canvas: the time, the camera, and the latest frame of each pane."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from math import ceil
from time import perf_counter

from trompe.app.overview import overview
from trompe.app.viewer.controls import Controls, circling
from trompe.app.viewer.exhibit import Exhibit, Pane
from trompe.app.viewer.pacing import FrameClock, QualityLadder, Step
from trompe.app.viewer.spray import SprayCan
from trompe.geometry.arrays import Area
from trompe.gpu.adapters import is_software
from trompe.gpu.device import device
from trompe.impostors.scatter import Scatter
from trompe.render.frame import Frame
from trompe.render.picking import Pick
from trompe.render.renderer import Renderer
from trompe.scene.camera import Camera
from trompe.scene.scene import Scene

# Behind a scene with no background of its own. Both pale and dark models show against it.
BACKDROP = "#8b9099"
# A slow frame, such as the first with its shaders to compile, moves things no further than this long one.
LONGEST_STEP_SECONDS = 0.5
# Stands for the time since the last frame, after a wait for input.
FIRST_STEP_SECONDS = 1 / 60
FRAME_TIMES_KEPT = 90
# After this long without a change, the picture is still, and gets its full quality back.
STILL_SECONDS = 0.25


class Picture:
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

    def fit(self, area: Area, pixel_ratio: float, step: Step) -> None:
        self.area, renderer = area, self.renderer
        renderer.size = ceil(area.width * step.scale), ceil(area.height * step.scale)
        renderer.quality, renderer.pixel_ratio = step.quality, pixel_ratio * step.scale

    def pick(self, x: float, y: float) -> Pick | None:
        area, (width, height) = self.area, self.renderer.size
        return self.renderer.pick((x - area.x) * width / area.width, y * height / area.height)


class Stage:
    """Whatever changes the scene, the camera or the quality sets `is_stale`, to have it drawn again.

    step: what the latest frame was drawn at, which may be less than `quality` while `is_moving`.
    """

    controls: Controls

    def __init__(self, exhibit: Exhibit, size: tuple[int, int], quality: str | None) -> None:
        quality = quality or ("fast" if is_software(device().adapter) else "high")
        self.exhibit = exhibit
        self.pictures = [Picture(pane, size, quality) for pane in exhibit.panes]
        self.first_size, self.quality = self.pictures[0].renderer.size, self.pictures[0].renderer.quality
        self.spray_can = SprayCan(exhibit.scene, is_on=exhibit.spraying)
        self.time, self.is_paused, self.is_stale = exhibit.start_time, False, True
        self.is_adaptive, self.is_moving = exhibit.adaptive, False
        self.clock, self._ladder = FrameClock(), QualityLadder(self.quality)
        self.step = self._ladder.best
        self._changed_at = 0.0
        self._drawn_at: tuple[int, int, float] | None = None
        self._stepped_at: float | None = None

    @property
    def scene(self) -> Scene:
        return self.exhibit.scene

    @property
    def scatters(self) -> list[Scatter]:
        return [drawable for drawable in self.scene.others() if isinstance(drawable, Scatter)]

    @property
    def is_animated(self) -> bool:
        """Whether anything depends on the time."""
        has_callback = bool(self.exhibit.animate or self.exhibit.on_frame)
        moving = (drawable.visible and drawable.is_animated for drawable in self.scene.others())
        return has_callback or self.controls.is_on_path or any(moving)

    def place_camera(self, width: int, height: int) -> None:
        """A scene with no camera of its own is framed for this room, which the panes share."""
        exhibit, size = self.exhibit, (max(width // len(self.pictures), 1), height)
        home = exhibit.camera or overview(self.scene, size, exhibit.panes[0].layers)
        path = exhibit.camera_path or (circling(home, exhibit.spin) if exhibit.spin else None)
        self.controls = Controls(home, path)

    def update(self, width: int, height: int, pixel_ratio: float) -> bool:
        """Bring the pictures up to now, in this room of physical pixels. False asks to close."""
        room, now = (width, height, pixel_ratio), perf_counter()
        if not self.is_stale and self._drawn_at == room:
            if self.is_moving and now - self._changed_at > STILL_SECONDS:
                self.is_moving = False
                if self.step != self._ladder.best:
                    self._render(*room, self._ladder.best)
            return True
        seconds = FIRST_STEP_SECONDS if self._stepped_at is None else now - self._stepped_at
        self.is_stale = False
        if not self._advance(min(seconds, LONGEST_STEP_SECONDS)):
            return False
        if self._ladder.best.quality != self.quality:
            self._ladder = QualityLadder(self.quality)
        self.is_moving = self.is_adaptive and self._drawn_at is not None
        self._render(*room, self._ladder.step if self.is_moving else self._ladder.best)
        self._drawn_at, self._changed_at = room, perf_counter()
        self.is_stale = self.controls.is_steered or (not self.is_paused and self.is_animated)
        self._stepped_at = now if self.is_stale else None
        return True

    def pick(self, x: float, y: float) -> Pick | None:
        """What is shown at a physical pixel of the canvas."""
        if self._drawn_at is None:
            return None
        picks = (picture.pick(x, y) for picture in self.pictures)
        return next(filter(None, picks), None)

    def rewind(self) -> None:
        self.time, self._stepped_at = 0.0, None

    def replant(self, trees: int) -> None:
        """Swap in another forest, and keep what the user has set."""
        assert self.exhibit.replant
        planted, sun, earlier = self.exhibit.replant(trees), self.scene.sun, self.scatters
        assert planted.camera
        self.exhibit = replace(planted, replant=self.exhibit.replant)
        self.scene.sun, self.spray_can = sun, SprayCan(self.scene, is_on=self.spray_can.is_on)
        for scatter, before in zip(self.scatters, earlier, strict=True):
            scatter.show_cards, scatter.blend = before.show_cards, before.blend
        self.controls.see_as_far_as(planted.camera.far)

    def _render(self, width: int, height: int, pixel_ratio: float, step: Step) -> None:
        with _backdrop_behind(self.scene):
            for picture, area in zip(self.pictures, _columns(len(self.pictures), width, height), strict=True):
                picture.fit(area, pixel_ratio, step)
                picture.render(self.scene, self.controls.camera, self.time, self.clock)
        # The latest time that is known may be that of the frame before.
        if self.is_moving and step == self.step:
            self._ladder.note(sum(picture.milliseconds[-1] for picture in self.pictures))
        self.step = step

    def _advance(self, seconds: float) -> bool:
        exhibit = self.exhibit
        if self._stepped_at is not None and not self.is_paused:
            self.time += seconds
        self.controls.advance(seconds, self.time)
        if exhibit.ground:
            self.controls.stay_above(exhibit.ground)
        if exhibit.animate:
            exhibit.animate(self.time)
        return exhibit.on_frame is None or exhibit.on_frame(self.controls.camera, self.time) is not False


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
