"""The order of passes that turns a scene into a frame."""

from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from time import perf_counter
from typing import Any

import numpy as np

from trompe.arguments import instance_of, number, one_of, positive
from trompe.errors import TrompeError
from trompe.gpu.device import allocating, exclusive
from trompe.gpu.pipelines import Output, Pipeline
from trompe.gpu.recorder import Attachment, Recorder, Resource
from trompe.gpu.records import Record
from trompe.gpu.shaders import flags_of
from trompe.render.blending import TransparentDraw, draw_hits, far_to_near
from trompe.render.counters import FrameCounters
from trompe.render.frame import Frame
from trompe.render.painter import FrameJob, Painter
from trompe.render.picking import Pick, pick
from trompe.render.quality import QUALITIES
from trompe.render.shading.records import light_record, view_record
from trompe.render.sky_occlusion import SkyOcclusion
from trompe.render.target_pool import TargetPool
from trompe.render.targets import COLOR_FORMAT, OPAQUE_OUTPUTS, RenderTarget, no_hits
from trompe.scene.bounds import fitted
from trompe.scene.camera import Camera, picture_size
from trompe.scene.lights import Gradient
from trompe.scene.scene import Scene
from trompe.scene.settings import Setting, switch
from trompe.scene.view import View

GRADIENT = Record("Gradient", top="vec3f", horizon="vec3f", bottom="vec3f")


class Renderer:
    """Draws scenes at one size. Every argument can be set later.

    size: width and height in pixels.
    quality: "high" has smooth edges, and impostors with parallax and true depth. "fast" trades those away.
    pixel_ratio: how many of those make one "px" of a billboard or a label: 2 on a high-density screen.
    culling: False draws what is out of view or hidden too. The picture is the same.
    shortcuts: False takes the plain, slow path for everything. Both are there to compare with.
    """

    size = Setting(picture_size)
    quality = Setting(lambda name, value: one_of(name, value, QUALITIES))
    pixel_ratio = Setting(positive)
    culling = Setting(switch)
    shortcuts = Setting(switch)

    @exclusive()
    def __init__(
        self,
        size: tuple[int, int] = (1280, 720),
        quality: str = "high",
        *,
        pixel_ratio: float = 1.0,
        culling: bool = True,
        shortcuts: bool = True,
    ) -> None:
        self.size, self.quality, self.culling, self.shortcuts = size, quality, culling, shortcuts
        self.pixel_ratio = pixel_ratio
        self._targets = TargetPool(self.size, QUALITIES[self.quality])
        self._recorder = Recorder()
        self._painters: dict[str, Painter[Any]] = {}
        self._assigned: tuple[Scene, int] | None = None
        self._sky_occlusion: SkyOcclusion | None = None
        self._last: tuple[Frame, Scene, View] | None = None

    @exclusive()
    @allocating("this frame")
    def render(self, scene: Scene, camera: Camera, time: float = 0.0) -> Frame:
        """Start drawing, and return at once. The same arguments give the same picture."""
        started = perf_counter()
        view = View.of_camera(instance_of("camera", camera, Camera), self.size)
        if self._last is None:
            # The last frame was cut short, so what painters keep between frames may never have been drawn.
            self._painters, self._assigned, self._sky_occlusion = {}, None, None
        painters = self._painters_for(instance_of("scene", scene, Scene))
        if (self._targets.size, self._targets.quality.name) != (self.size, self.quality):
            self._targets = TargetPool(self.size, QUALITIES[self.quality])
        self._last = None
        output, counters = self._targets.lend_output()
        view = fitted(replace(view, wind=scene.wind) if scene.wind and scene.wind.speed else view, scene)
        job = self._begin(scene, painters, view, number("time", time), output, counters)
        recorder = job.recorder

        for painter in painters:
            painter.upload(job)
        for painter in painters:
            painter.prepare_surfaces(job)
        recorder.end_stage("surfaces")
        if scene.sun and scene.sun.shadows:
            self._targets.shadow_maps.update(job, scene.sun)
            recorder.end_stage("shadows")
        if scene.sky and scene.sky.is_occluded(scene.sun):
            self._occlude_sky(job)
            recorder.end_stage("sky")
        for painter in painters:
            painter.draw_meshes(job)
        recorder.end_stage("meshes")
        for painter in painters:
            painter.draw_impostors(job)
        recorder.end_stage("impostors")
        transparent = self._draw_transparent(job)
        recorder.end_stage("transparent")
        _resolve(job, transparent, output)
        if isinstance(scene.background, Gradient):
            _draw_gradient(job, scene.background, output)
        recorder.end_stage("resolve")

        counters.python_ms = 1000 * (perf_counter() - started)
        recorder.submit()
        output.finish_hits = partial(draw_hits, job.late_hits, view) if job.late_hits else None
        frame = Frame(output, counters, job.hit_ids, view)
        self._targets.take_back_after(frame, output, counters)
        self._last = frame, scene, view
        return frame

    @exclusive()
    def pick(self, x: float, y: float) -> Pick | None:
        """What the last frame shows at a pixel, counted from its top left; None where there is nothing."""
        if self._last is None:
            raise TrompeError("there is nothing to pick from yet; call render first")
        return pick(*self._last, x, y)

    def __repr__(self) -> str:
        return f"Renderer({self.size}, quality={self.quality!r})"

    def _painters_for(self, scene: Scene) -> list[Painter[Any]]:
        if self._assigned != (scene, scene.revision):
            self._assigned = None
            names = sorted(scene.by_painter, key=lambda name: resolve_name(name).order)
            self._painters = {name: self._painters.get(name) or resolve_name(name)() for name in names}
            for name, drawables in scene.by_painter.items():
                self._painters[name].assign(dict(drawables))
            self._assigned = scene, scene.revision
        return list(self._painters.values())

    def _begin(
        self,
        scene: Scene,
        painters: list[Painter[Any]],
        view: View,
        time: float,
        output: RenderTarget,
        counters: FrameCounters,
    ) -> FrameJob:
        recorder, quality = self._recorder, self._targets.quality
        recorder.discard()
        counters.start(recorder)
        opaque = self._targets.opaque if quality.needs_resolve else output
        opaque.clear((0, 0, 0, 0) if scene.plain_background is None else (*scene.plain_background, 1))
        return FrameJob(
            scene=scene,
            painters=painters,
            recorder=recorder,
            view=view,
            time=time,
            quality=quality,
            pixel_ratio=self.pixel_ratio,
            culling=self.culling,
            shortcuts=self.shortcuts,
            flags=flags_of(
                SUPERSAMPLED=quality.supersampled, SOFT_COVERAGE=quality.soft_coverage, FOG=scene.fog
            ),
            resources={
                "view": recorder.put(view_record(view)),
                "light": recorder.put(light_record(scene.sun, scene.sky, scene.fog, scene.exposure)),
            },
            opaque=opaque,
            pyramid=self._targets.pyramid,
            counters=counters,
        )

    def _occlude_sky(self, job: FrameJob) -> None:
        self._sky_occlusion = self._sky_occlusion or SkyOcclusion()
        self._sky_occlusion.update(job)

    def _draw_transparent(self, job: FrameJob) -> Attachment | None:
        """Blend far to near. Before a resolve they get their own target, to cover the soft one too."""
        blended = [each for painter in job.painters for each in painter.transparent_draws(job)]
        steps = far_to_near(blended)
        if not steps:
            return None
        opaque_hits = no_hits() if job.opaque.is_blank else job.opaque.hits.view
        target = self._targets.transparent.cleared() if job.quality.needs_resolve else job.opaque.color
        flags = job.flags | flags_of(BEHIND_SOFT=job.soft)
        resources = {**job.resources, **job.soft_resources, "opaque_hits": opaque_hits}
        if any(step.flags for step in steps):
            glass = [
                each for each in blended if isinstance(each, TransparentDraw) and each.half_depth is not None
            ]
            resources["glass_hits"] = self._draw_glass(job, glass).view
        job.counters.counts["draws"] += len(steps)
        with job.recorder.render_pass([target], job.opaque.depth) as drawing:
            for step in steps:
                step.draw(drawing, flags | step.flags, resources)
        return target

    def _draw_glass(self, job: FrameJob, glass: list[TransparentDraw]) -> Attachment:
        hits, depth = self._targets.glass
        with job.recorder.render_pass([hits.cleared()], depth.cleared()) as drawing:
            for each in glass:
                each.draw(drawing, frozenset({"GLASS_HITS"}), job.resources)
        return hits


def _resolve(job: FrameJob, transparent: Attachment | None, output: RenderTarget) -> None:
    opaque = job.opaque
    if opaque is output:
        if opaque.is_blank:
            job.recorder.clear([opaque.color, opaque.hits])
        return
    resources: dict[str, Resource] = {
        "clear_color": job.recorder.put(np.array(opaque.color.clear or (0, 0, 0, 0), np.float32)),
        "color": opaque.color.view,
        "hits": opaque.hits.view,
        **job.soft_resources,
    }
    if transparent:
        resources["transparent"] = transparent.view
    flags = flags_of(
        SUPERSAMPLED=job.quality.supersampled,
        PERSPECTIVE=job.view.perspective,
        OPAQUE_TARGET=not opaque.is_blank,
        SOFT_TARGET=job.soft,
        TRANSPARENT=transparent,
    )
    pipeline = Pipeline("render/resolve.wgsl", OPAQUE_OUTPUTS, flags)
    job.recorder.fill(pipeline, resources, [output.color, output.hits])


def _draw_gradient(job: FrameJob, gradient: Gradient, output: RenderTarget) -> None:
    top, horizon, bottom = gradient.linear
    colors = job.recorder.put(GRADIENT.pack(top=top, horizon=horizon, bottom=bottom))
    pipeline = Pipeline("render/gradient.wgsl", (Output(COLOR_FORMAT, "under"),))
    job.recorder.fill(pipeline, {**job.resources, "gradient": colors}, [output.color])
