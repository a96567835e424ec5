"""How a kind of drawable takes part in a frame. Techniques plug into the renderer by subclassing Painter."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from trompe.geometry.arrays import Area, Floats, Ints
from trompe.gpu.recorder import Attachment, Recorder, Resources
from trompe.gpu.shaders import flags_of, plug
from trompe.render.blending import Draw, TransparentDraw, TransparentRun
from trompe.render.counters import FrameCounters
from trompe.render.occlusion import DepthPyramid
from trompe.render.quality import Quality
from trompe.render.targets import HitIds, RenderTarget
from trompe.scene.drawable import Drawable
from trompe.scene.scene import Scene
from trompe.scene.view import View

D = TypeVar("D", bound=Drawable)


class ModifierScope(NamedTuple):
    """All that a modifier can change: some objects, by rising id, within a (2, 3) box of the world."""

    object_ids: Ints
    bounds: Floats


@dataclass
class FrameJob:
    """What the passes of one frame share.

    flags, resources: what view.wgsl, lighting.wgsl and hits.wgsl need for the picture itself.
    opaque: the render target for opaque things, at the quality's samples a pixel.
    soft: the render target for soft-edged things, at one sample a pixel; None until a painter draws on it.
        The resolve compares its distance with that of each opaque sample.
    late_hits: draws that give blended things their pixels in `Frame.ids`, with the flag HITS. They run only
        when ids or depth are asked for, maybe many frames later, so they must hold on to what they draw.
    scopes: flags that a draw may leave out if it lies beyond their scope, which makes its shader quicker.
    """

    scene: Scene
    painters: list["Painter[Any]"]
    recorder: Recorder
    view: View
    time: float
    quality: Quality
    pixel_ratio: float
    culling: bool
    shortcuts: bool
    flags: frozenset[str]
    resources: Resources
    opaque: RenderTarget
    pyramid: DepthPyramid
    counters: FrameCounters
    hit_ids: HitIds = field(default_factory=HitIds)
    soft: RenderTarget | None = None
    late_hits: list[Draw] = field(default_factory=list)
    scopes: dict[frozenset[str], ModifierScope] = field(default_factory=dict)

    def modify_surfaces(
        self,
        shader: str,
        flags: frozenset[str],
        resources: Resources,
        *,
        order: int,
        impostors: bool = False,
        scope: ModifierScope | None = None,
    ) -> None:
        """Have a shader change this frame's meshes, and `impostors` too, between material and lighting.

        The file holds `fn its_stem(surface: ptr<function, Surface>, point: ShadingPoint)`, and binds in
        group 0 from 10 * (order + 1) on. Modifiers run by rising order.
        """
        flags |= plug("MODIFY_MESH", shader, order)
        if impostors:
            flags |= plug("MODIFY_IMPOSTOR", shader, order)
        self.flags |= flags
        if scope:
            self.scopes[flags] = scope
        self.resources = {**self.resources, **resources}

    def draw_depth(self, view: View, depth: Attachment) -> None:
        """Clear `depth`, and draw there how near the scene comes to another view, such as the sun's."""
        depth.cleared()
        for painter in self.painters:
            painter.draw_depth(self, view, depth)
        if depth.clear:
            self.recorder.clear([], depth)

    def update_pyramid(self, area: Area | None = None) -> Resources:
        """Build the depth pyramid from what has been drawn, and return what occlusion.wgsl needs.

        area: the only pixels that have changed since the last update.
        """
        flags = flags_of(
            SUPERSAMPLED=self.quality.supersampled,
            OPAQUE_TARGET=not self.opaque.is_blank,
            SOFT_TARGET=self.soft,
        )
        resources = {**self.resources, **self.soft_resources, "hits": self.opaque.hits.view}
        return self.pyramid.update(self.recorder, flags, resources, area)

    @property
    def modifies_meshes(self) -> bool:
        return any(flag.startswith("MODIFY_MESH ") for flag in self.flags)

    @property
    def soft_resources(self) -> Resources:
        return {"soft_color": self.soft.color.view, "soft_hits": self.soft.hits.view} if self.soft else {}


class Painter(Generic[D]):
    """One renderer's GPU state for every drawable of a kind. The methods are in the order of a frame."""

    # Within a pass, painters go by rising order, so that what hides much can be drawn first.
    order = 0

    def assign(self, drawables: dict[D, int]) -> None:
        """Take over these drawables, given with their ids, and forget any others."""

    def upload(self, job: FrameJob) -> None:
        """Bring the GPU up to date with what has changed, and claim hit ids."""

    def prepare_surfaces(self, job: FrameJob) -> None:
        """Call `job.modify_surfaces`, and `job.draw_depth` for any maps that the modifier reads."""

    def draw_depth(self, job: FrameJob, view: View, depth: Attachment) -> None:
        """Draw only depth, from a view that is not the camera's. A frame may have many such."""

    def draw_meshes(self, job: FrameJob) -> None:
        """Draw opaque geometry on `job.opaque`."""

    def draw_impostors(self, job: FrameJob) -> None:
        """Draw what is best culled against the meshes, on `job.opaque` or `job.soft`."""

    def transparent_draws(self, job: FrameJob) -> Sequence[TransparentDraw | TransparentRun]:
        """What is blended. The renderer orders it with the other painters'."""
        return []
