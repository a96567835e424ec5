"""The effect pass that draws a trompe scene whenever pygfx finishes a frame."""

import math
from typing import NamedTuple

import numpy as np
import pygfx
import wgpu
from pygfx.renderers.wgpu import EffectPass

from trompe.arguments import instance_of, number
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats
from trompe.hosts.pygfx.exchange import PICTURE_FIT, Exchange
from trompe.hosts.pygfx.holdout import Holdout
from trompe.render.renderer import Renderer
from trompe.scene.camera import Camera
from trompe.scene.drawable import Drawable
from trompe.scene.scene import Scene
from trompe.scene.settings import Setting


class ConvertedCamera(NamedTuple):
    """A pygfx camera as one of trompe's.

    aspect: the width of what it sees over the height. pygfx may stretch that to fit a viewport.
    mirrored: whether pygfx shows it flipped, left to right.
    distance_from_depth: (a, b, c, d), where pygfx's depth z is (a * z + b) / (c * z + d) from `camera`.
    """

    camera: Camera
    aspect: float
    mirrored: bool
    distance_from_depth: Floats


def convert_camera(camera: pygfx.PerspectiveCamera) -> ConvertedCamera:
    """For a perspective or an orthographic camera, as it was last rendered with."""
    projection = np.array(camera.projection_matrix, np.float64)
    if np.abs(projection[:2, 2:]).max() > 1e-6:
        raise TrompeError("trompe cannot follow a camera with a view offset; call camera.clear_view_offset()")
    *axes, position = np.array(camera.world.matrix, np.float64)[:3].T
    scales = np.linalg.norm(axes, axis=1)
    _, up, back = axes / scales[:, None]
    half_width, half_height = scales[:2] / projection.diagonal()[:2]
    near, far = camera.near * scales[2], camera.far * scales[2]
    distance_from_depth = np.linalg.inv(projection)[2:, 2:] * [[-scales[2]], [1]]

    if camera.fov > 0:
        fov = 2 * math.degrees(math.atan(half_height / scales[2]))
        ours = Camera(position, position - back, fov=fov, near=near, far=far, up=up)
    else:
        # pygfx's near plane may lie behind the camera, so trompe's stands behind that.
        margin = (far - near) * 1e-6
        retreat = margin - near
        position = position + back * retreat
        distance_from_depth[0] += retreat * distance_from_depth[1]
        ours = Camera.orthographic(
            position, position - back, height=2 * half_height, near=margin, far=far + retreat, up=up
        )
    return ConvertedCamera(
        ours, half_width / half_height, bool(np.linalg.det(axes) < 0), distance_from_depth.ravel()
    )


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
        self._copy = Scene()
        self._copy.add(self._holdout)
        self._copied: tuple[Scene, int] | None = None
        self._ids: dict[Drawable, int] = {}

    def render(
        self,
        command_encoder: wgpu.GPUCommandEncoder,
        color_tex: wgpu.GPUTextureView,
        depth_tex: wgpu.GPUTextureView,
        target_tex: wgpu.GPUTextureView,
    ) -> None:
        """pygfx calls this."""
        converted = convert_camera(self.camera)
        exchange = self._exchange_for(converted, target_tex)
        self._holdout.distances = theirs = exchange.measure(depth_tex)
        self.renderer.size = exchange.size
        frame = self.renderer.render(self._with_holdout(), converted.camera, self.time)
        exchange.upload(frame.rgba, np.where(frame.depth < theirs, frame.depth, np.float32(0)))
        exchange.combine(command_encoder, color_tex, depth_tex, target_tex)

    def _exchange_for(self, converted: ConvertedCamera, target: wgpu.GPUTextureView) -> Exchange:
        """One pixel to each of the canvas's, placed on the viewport."""
        host = self._viewport.renderer
        samples = np.rint(np.multiply(self._viewport.rect, target.texture.height / host.logical_size[1]))
        corner, extent = samples[:2], np.maximum(samples[2:], 1)
        # Where pygfx stretches the picture, the side that has pixels to spare gets fewer.
        height = min(extent[1], extent[0] / converted.aspect) / max(host.pixel_scale, 1)
        size = max(round(height * converted.aspect), 1), max(round(height), 1)
        if self._exchange is None or self._exchange.size != size:
            self._exchange = Exchange(host.device, size, target.texture.format)
        if converted.mirrored:
            corner, extent = corner + extent * (1, 0), extent * (-1, 1)
        self._exchange.place(
            PICTURE_FIT.pack(
                distance_from_depth=converted.distance_from_depth,
                corner=corner,
                samples_a_pixel=extent / size,
            )
        )
        return self._exchange

    def _with_holdout(self) -> Scene:
        """All that the user's scene holds, with the holdout and no background. Theirs is left as it is."""
        copy, scene = self._copy, self.scene
        if self._copied != (scene, scene.revision):
            earlier, self._ids = self._ids, {drawable: scene.id_of(drawable) for drawable in scene}
            for drawable, _ in earlier.items() - self._ids.items():
                copy.remove(drawable)
            for drawable in scene:
                copy.add(drawable)
            self._copied = scene, scene.revision
        copy.sun, copy.sky, copy.fog, copy.exposure = scene.sun, scene.sky, scene.fog, scene.exposure
        return copy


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
