"""Baking a model into an impostor."""

from typing import Any

from trompe.arguments import instance_of, number, one_of, vector, whole_number
from trompe.errors import TrompeError
from trompe.impostors.baking.develop import develop
from trompe.impostors.baking.framing import Hull
from trompe.impostors.baking.photograph import Progress
from trompe.impostors.baking.recipe import (
    DEFAULT_BUDGET,
    DEFAULT_MAX_RESOLUTION,
    RING_CELL,
    Recipe,
    Subject,
    cell_for,
    checked_resolution,
    largest_cell,
    parse_bytes,
)
from trompe.impostors.grid import DEFAULT_VIEWS, LAYOUTS, MAX_VIEWS, ViewGrid
from trompe.impostors.impostor import MAX_RADIUS, MIN_RADIUS, Impostor
from trompe.impostors.judging.candidates import Wishes
from trompe.models.model import Model
from trompe.scene.lights import Sky, Sun


def bake(
    model: Model,
    *,
    layout: str | None = None,
    views: int | None = None,
    resolution: int | tuple[int, int] | None = None,
    elevation: tuple[float, float] | None = None,
    budget: float | str | None = None,
    max_error: float | None = None,
    samples: int = 3,
    bake_lighting: bool = False,
    sun: Sun | None = None,
    sky: Sky | None = None,
    progress: Progress | None = None,
) -> Impostor:
    """Photograph `model` from many directions. The impostor stands exactly where the model does.

    layout: "hemisphere" (the default), "sphere", or "ring" for an upright card.
    views: at most this many; by default 181, 258 for a sphere and 8 for a ring.
    resolution: a view's (width, height) in texels, or one number for a view of that squared in the model's
        own proportions. By default, what fits in 22 MB; for a ring, (128, 256).
    elevation: the lowest and highest angles, in degrees above the horizon, that it will be seen from.
    budget: bytes on the GPU, or text such as "4MB". Whatever is not given above is chosen by measured error.
    max_error: likewise, but finds the smallest impostor whose error in `check` is at most this.
    samples: a texel's samples along each side.
    bake_lighting: bake `sun` and `sky` in, for runtimes that have no lights. Giving either implies it.
    progress: called with the work done and the work in all.
    """
    if progress is not None and not callable(progress):
        raise TrompeError(f"progress must be a function of the work done and the total, not {progress!r}")
    subject = _subject(model, bake_lighting, sun, sky)
    wishes = checked_wishes(layout, views, resolution, elevation, budget, max_error, samples)
    if wishes.budget is not None or wishes.max_error is not None:
        # It brings in the error metric, which a plain bake should not wait for.
        from trompe.impostors.judging.search import search

        return search(subject, wishes, progress)

    grid = _grid(wishes)
    if wishes.resolution is not None:
        cell = cell_for(wishes.resolution, subject, grid)
    elif grid.layout == "ring":
        cell = RING_CELL
    else:
        cell = largest_cell(DEFAULT_BUDGET, subject, grid, DEFAULT_MAX_RESOLUTION) or RING_CELL
    return develop(subject, Recipe.checked(grid, cell, wishes.samples), progress)


def checked_wishes(
    layout: Any, views: Any, resolution: Any, elevation: Any, budget: Any, max_error: Any, samples: Any
) -> Wishes:
    """The arguments of `bake`, as far as they can be judged without a model."""
    layout = None if layout is None else one_of("layout", layout, LAYOUTS)
    return Wishes(
        layout=layout,
        views=None if views is None else whole_number("views", views, 2, MAX_VIEWS),
        resolution=None if resolution is None else checked_resolution(resolution),
        elevation=None if elevation is None else _band(elevation, layout),
        samples=whole_number("samples", samples, 1, 8),
        budget=None if budget is None else parse_bytes("budget", budget),
        max_error=None if max_error is None else number("max_error", max_error, 0, 1),
    )


def _grid(wishes: Wishes) -> ViewGrid:
    layout = wishes.layout or "hemisphere"
    return ViewGrid.densest(layout, wishes.views or DEFAULT_VIEWS[layout], wishes.elevation)


def _subject(model: Model, bake_lighting: bool, sun: Sun | None, sky: Sky | None) -> Subject:
    if not instance_of("model", model, Model).triangle_count:
        raise TrompeError(f"{model.name}: the model has no triangles, so the bake would be empty")
    hull = Hull.of(model)
    if not MIN_RADIUS <= hull.radius <= MAX_RADIUS:
        raise TrompeError(
            f"{model.name}: the bake would be empty, as the model is {2 * hull.radius:g} m across; "
            "scale it to between a micron and a million kilometres"
        )
    if not bake_lighting and sun is None and sky is None:
        return Subject(model, hull, lighting=None)
    sun = Sun() if sun is None else instance_of("sun", sun, Sun)
    sky = Sky() if sky is None else instance_of("sky", sky, Sky)
    return Subject(model, hull, (sun, sky))


def _band(elevation: Any, layout: str | None) -> tuple[float, float]:
    low, high = (number("elevation", angle, -90, 90) for angle in vector("elevation", elevation, 2))
    if low >= high:
        raise TrompeError(f"elevation must be a low angle and then a higher one, not {low:g} and {high:g}")
    if layout == "ring":
        raise TrompeError("a ring is baked from the horizon only; leave out the elevation, or the layout")
    return low, high
