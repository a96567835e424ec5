"""Baking a model into an impostor."""

from collections.abc import Iterable, Mapping

from trompe.errors import TrompeError
from trompe.impostors.baking.build import build_impostor
from trompe.impostors.baking.options import BakeOptions, Progress
from trompe.impostors.baking.plan import BakeInput, default_plan
from trompe.impostors.impostor import Impostor
from trompe.models.model import Model
from trompe.scene.lights import Sky, Sun


def bake(
    model: Model,
    *,
    animations: str | Iterable[str] | None = None,
    loop: bool | Mapping[str, bool] | None = None,
    poses: int | Mapping[str, int] | None = None,
    layout: str | None = None,
    views: int | None = None,
    resolution: int | tuple[int, int] | None = None,
    elevation: tuple[float, float] | None = None,
    budget: float | str | None = None,
    max_error: float | None = None,
    compression: str | None = None,
    samples: int = 3,
    bake_lighting: bool = False,
    sun: Sun | None = None,
    sky: Sky | None = None,
    progress: Progress | None = None,
) -> Impostor:
    """Render `model` from many directions into atlases. The impostor stands exactly where the model does.

    animations: the clips to bake, by name or by patterns such as "Walk*". Their root motion is taken out.
        The views, resolution and poses that are not given are then chosen by measured error, within 22 MB.
    loop: whether the clips loop or play once, for all or by clip. By default, if they end as they began.
    poses: how many moments of a clip to bake, for all or by clip.
    layout: "hemisphere" (the default), "sphere", or "ring" for an upright card.
    views: at most this many; by default 181, 258 for a sphere and 8 for a ring.
    resolution: a view's (width, height) in texels, or one number n for about n x n texels in the
        model's proportions. By default, what fits in 22 MB; for a ring, (128, 256).
    elevation: the lowest and highest angles, in degrees above the horizon, that it will be seen from.
    budget: bytes on the GPU, or text such as "4MB". Whatever is not given above is chosen by measured error.
    max_error: find the smallest impostor whose error in `check` is at most this.
    compression: "bc7" or "astc", for `budget` and `max_error` to measure what an export ships. The
        impostor itself stays lossless.
    samples: samples along each side of a texel.
    bake_lighting: bake `sun` and `sky` in, for runtimes that have no lights. Giving either implies it.
    progress: called with the work done and the work in all.
    """
    if progress is not None and not callable(progress):
        raise TrompeError(f"progress must be a function of the work done and the total, not {progress!r}")
    source = BakeInput.checked(model, bake_lighting, sun, sky)
    options = BakeOptions.checked(
        layout, views, resolution, elevation, budget, max_error, samples, animations, loop, poses, compression
    )
    # So that one pattern serves a folder in which some models are still.
    if options.animations and (model.animations or options.animations != ("*",)):
        from trompe.impostors.baking.pose_search import bake_clips

        return bake_clips(source, options, progress)
    if not options.animations and (options.loop, options.poses) != (None, None):
        raise TrompeError("loop and poses are for an animated bake; name the animations too")
    if options.budget is not None or options.max_error is not None:
        # Imported late: it loads the whole renderer, which a plain bake does not need.
        from trompe.impostors.baking.search import Search

        return Search(source, options, progress).run()
    return build_impostor(source, default_plan(source, options), progress)
