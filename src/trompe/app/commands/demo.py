"""`trompe demo`: build a demo's scene, and show it or write its picture."""

import pkgutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trompe.app.demos.demo import Demo
from trompe.app.demos.forest import Species, as_tree, grow_trees, plant_forest
from trompe.app.inputs import open_model
from trompe.app.outputs import is_signed, require_writable
from trompe.app.terminal import progress_bar, say
from trompe.app.viewer import run_window
from trompe.app.viewer.display import why_no_window
from trompe.app.viewer.exhibit import Exhibit
from trompe.arguments import whole_number
from trompe.impostors.bake import bake
from trompe.impostors.scatter import MAX_INSTANCES
from trompe.models.model import Model
from trompe.render.frame import picture_format
from trompe.render.renderer import Renderer

DEGREES_A_SECOND = 3.0
# By name, so that only the one that is needed is imported.
BUILDERS = {
    "decals": "trompe.app.demos.yard:build",
    "billboards": "trompe.app.demos.field:build",
    "snow": "trompe.app.demos.cabin:build",
}


class Viewing(NamedTuple):
    """output: the picture to write; None opens a window."""

    output: Path | None
    size: tuple[int, int]
    quality: str | None
    panel: bool


def run_demo(name: str, viewing: Viewing, *, rain: bool) -> None:
    viewing = _settled(viewing, "rain" if rain else name)
    with progress_bar("Building the scene"):
        demo: Demo = pkgutil.resolve_name(BUILDERS[name])(**({"rain": True} if rain else {}))
    exhibit = _exhibit(demo)
    exhibit.spraying = name == "decals"
    _deliver(exhibit, demo, viewing)


def run_forest(
    viewing: Viewing,
    *,
    model_path: Path | None,
    reading: Mapping[str, Any],
    trees: int,
    show_cards: bool,
    seed: int,
) -> None:
    whole_number("--trees", trees, 0, MAX_INSTANCES)
    whole_number("--seed", seed)
    models = grow_trees() if model_path is None else [as_tree(open_model(model_path, reading))]
    viewing = _settled(viewing, "forest", models[0].sources)
    species = [*map(_baked, models)]

    demo = plant_forest(species, trees=trees, seed=seed, show_cards=show_cards)
    exhibit = _exhibit(demo)
    # The panel can change the number of trees, so the title leaves it out.
    exhibit.title, exhibit.spin = "trompe: a forest of impostors", DEGREES_A_SECOND
    exhibit.replant = lambda trees: _exhibit(plant_forest(species, trees=trees, seed=seed))
    _deliver(exhibit, demo, viewing)


def _settled(viewing: Viewing, name: str, inputs: Iterable[Path] = ()) -> Viewing:
    """With a picture for want of a window. Whatever would fail at the end is refused now, before the work."""
    if viewing.output is None and (reason := why_no_window()):
        viewing = viewing._replace(output=Path(f"{name}.png"))
        say(f"Drawing to {viewing.output}, as {reason}.")
    if viewing.output:
        picture_format(viewing.output)
        require_writable(viewing.output, inputs, replaces=is_signed)
    Renderer(viewing.size, viewing.quality or "high")
    return viewing


def _exhibit(demo: Demo) -> Exhibit:
    title = f"trompe: {demo.title}"
    return Exhibit(
        demo.scene, demo.camera, title, animate=demo.animate, ground=demo.ground, start_time=demo.still_time
    )


def _deliver(exhibit: Exhibit, demo: Demo, viewing: Viewing) -> None:
    if viewing.output is None:
        say("Drag to orbit, right-drag to pan, scroll to zoom, and fly with W, A, S and D. Esc closes.")
        if exhibit.spraying:
            say("Click to spray.")
        run_window(exhibit, viewing.size, viewing.quality, panel=viewing.panel)
        return
    with progress_bar("Drawing"):
        if demo.animate:
            demo.animate(demo.still_time)
        renderer = Renderer(viewing.size, viewing.quality or "high")
        renderer.render(demo.scene, demo.camera, demo.still_time).save(viewing.output)
    say(f"Wrote {viewing.output}: {demo.title}.")


def _baked(model: Model) -> Species:
    with progress_bar(f"Baking {model.name}") as progress:
        return Species(model, bake(model, **model.bake_options, progress=progress))
