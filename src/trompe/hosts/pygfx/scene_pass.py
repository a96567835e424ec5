"""The effect pass that draws a trompe scene whenever pygfx finishes a frame."""

import numpy as np
import pygfx
import wgpu
from pygfx.renderers.wgpu import EffectPass

from trompe.arguments import instance_of, number
from trompe.errors import TrompeError
from trompe.hosts.pygfx.cameras import Lens, lens_of
from trompe.hosts.pygfx.exchange import PICTURE_FIT, Exchange
from trompe.hosts.pygfx.holdout import Holdout
from trompe.render.renderer import Renderer
from trompe.scene.drawable import Drawable
from trompe.scene.scene import Scene
from trompe.scene.settings import Setting


def _their_camera(name: str, value: object) -> pygfx.PerspectiveCamera:
    if not isinstance(value, pygfx.PerspectiveCamera):
        raise TrompeError(
            f"{name} must be a pygfx.PerspectiveCamera or OrthographicCamera, not {type(value).__name__}"
        )
    return value


class ScenePass(EffectPass):  # type: ignore[misc]
    """Make one with `add_scene`. Its `scene`, `camera`, `time` and `enabled` can be set at any time.

    renderer: trompe's own, whose `quality` can be set too.
    """

    USES_DEPTH = True

    scene = Setting(lambda name, value: instance_of(name, value, Scene))
    camera = Setting(_their_camera)
    time = Setting(number)

    def __init__(
        self, viewport: pygfx.Viewport, scene: Scene, camera: pygfx.PerspectiveCamera, quality: str
    ) -> None:
        super().__init__()
        self.scene, self.camera, self.time = scene, camera, 0.0
        self.renderer = Renderer((1, 1), quality)
        self._viewport = viewport
        self._exchange: Exchange | None = None
        self._holdout = Holdout()
        self._stage = Scene()
        self._stage.add(self._holdout)
        self._staged: tuple[Scene, int] | None = None
        self._ids: dict[Drawable, int] = {}

    def render(
        self,
        command_encoder: wgpu.GPUCommandEncoder,
        color_tex: wgpu.GPUTextureView,
        depth_tex: wgpu.GPUTextureView,
        target_tex: wgpu.GPUTextureView,
    ) -> None:
        """pygfx calls this."""
        lens = lens_of(self.camera)
        exchange = self._exchange_for(lens, target_tex)
        self._holdout.distances = theirs = exchange.measure(depth_tex)
        self.renderer.size = exchange.size
        frame = self.renderer.render(self._on_stage(), lens.camera, self.time)
        exchange.upload(frame.rgba, np.where(frame.depth < theirs, frame.depth, np.float32(0)))
        exchange.combine(command_encoder, color_tex, depth_tex, target_tex)

    def _exchange_for(self, lens: Lens, target: wgpu.GPUTextureView) -> Exchange:
        """One pixel to each of the canvas's, placed on the viewport."""
        host = self._viewport.renderer
        samples = np.rint(np.multiply(self._viewport.rect, target.texture.height / host.logical_size[1]))
        corner, extent = samples[:2], np.maximum(samples[2:], 1)
        # Where pygfx stretches the picture, the side that has pixels to spare gets fewer.
        height = min(extent[1], extent[0] / lens.aspect) / max(host.pixel_scale, 1)
        size = max(round(height * lens.aspect), 1), max(round(height), 1)
        if self._exchange is None or self._exchange.size != size:
            self._exchange = Exchange(host.device, size, target.texture.format)
        if lens.mirrored:
            corner, extent = corner + extent * (1, 0), extent * (-1, 1)
        self._exchange.place(
            PICTURE_FIT.pack(
                distance_from_depth=lens.distance_from_depth, corner=corner, samples_a_pixel=extent / size
            )
        )
        return self._exchange

    def _on_stage(self) -> Scene:
        """All that the user's scene holds, with the holdout and no background. Theirs is left as it is."""
        stage, scene = self._stage, self.scene
        if self._staged != (scene, scene.revision):
            earlier, self._ids = self._ids, {drawable: scene.id_of(drawable) for drawable in scene}
            for drawable, _ in earlier.items() - self._ids.items():
                stage.remove(drawable)
            for drawable in scene:
                stage.add(drawable)
            self._staged = scene, scene.revision
        stage.sun, stage.sky, stage.fog = scene.sun, scene.sky, scene.fog
        return stage


def add_scene(
    renderer: pygfx.WgpuRenderer | pygfx.Viewport,
    scene: Scene,
    camera: pygfx.PerspectiveCamera,
    *,
    quality: str = "high",
) -> ScenePass:
    """From now on, draw `scene` among whatever `renderer` draws with `camera`.

    renderer: pygfx's, or one of its viewports. The pass goes before its other effect passes.
    """
    if not isinstance(renderer, pygfx.WgpuRenderer | pygfx.Viewport):
        raise TrompeError(f"renderer must be a pygfx.WgpuRenderer or Viewport, not {type(renderer).__name__}")
    viewport = pygfx.Viewport.from_viewport_or_renderer(renderer)
    scene_pass = ScenePass(viewport, scene, camera, quality)
    viewport.renderer.effect_passes = [scene_pass, *viewport.renderer.effect_passes]
    return scene_pass
