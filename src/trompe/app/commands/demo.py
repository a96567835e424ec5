"""`trompe demo`: build a demo's scene, and show it or write its picture."""

import pkgutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trompe.app.demos.forest import Species, as_tree, grow_trees, plant_forest
from trompe.app.inputs import open_model
from trompe.app.outputs import is_signed, require_writable
from trompe.app.terminal import progress_bar, say
from trompe.app.viewer import run_window, why_no_window
from trompe.app.viewer.state import ViewerContent
from trompe.arguments import whole_number
from trompe.impostors.bake import bake
from trompe.impostors.scatter import MAX_INSTANCES
from trompe.models.model import Model
from trompe.render.picture_files import picture_format
from trompe.render.renderer import Renderer

DEGREES_A_SECOND = 3.0
# By name, so that only the one that is needed is imported.
BUILDERS = {
    "decals": "trompe.app.demos.yard:build",
    "billboards": "trompe.app.demos.field:build",
    "snow": "trompe.app.demos.cabin:build",
    "crowd": "trompe.app.demos.crowd:build",
}


class Viewing(NamedTuple):
    """output: the picture to write; None opens a window."""

    output: Path | None
    size: tuple[int, int]
    quality: str | None
    panel: bool


def run_demo(name: str, viewing: Viewing, *, rain: bool) -> None:
    viewing = _checked(viewing, "rain" if rain else name)
    with progress_bar("Building the scene"):
        demo: ViewerContent = pkgutil.resolve_name(BUILDERS[name])(**({"rain": True} if rain else {}))
    _present(demo, viewing, demo.title)


def run_forest(
    viewing: Viewing,
    *,
    model_path: Path | None,
    load_options: Mapping[str, Any],
    trees: int,
    show_cards: bool,
    seed: int,
) -> None:
    whole_number("--trees", trees, 0, MAX_INSTANCES)
    whole_number("--seed", seed)
    models = grow_trees() if model_path is None else [as_tree(open_model(model_path, load_options))]
    viewing = _checked(viewing, "forest", models[0].sources)
    species = [*map(_baked, models)]

    demo = plant_forest(species, trees=trees, seed=seed, show_cards=show_cards)
    demo.spin, demo.replant = DEGREES_A_SECOND, lambda trees: plant_forest(species, trees=trees, seed=seed)
    # The panel can change the number of trees, so the window's title leaves it out.
    _present(demo, viewing, "a forest of impostors")


def _checked(viewing: Viewing, name: str, inputs: Iterable[Path] = ()) -> Viewing:
    """Chooses a picture if no window can open. What would fail at the end is refused before the work."""
    if viewing.output is None and (reason := why_no_window()):
        viewing = viewing._replace(output=Path(f"{name}.png"))
        say(f"Drawing to {viewing.output}, as {reason}.")
    if viewing.output:
        picture_format(viewing.output)
        require_writable(viewing.output, inputs, replaces=is_signed)
    Renderer(viewing.size, viewing.quality or "high")
    return viewing


def _present(demo: ViewerContent, viewing: Viewing, window_title: str) -> None:
    if viewing.output is None:
        say("Drag to orbit, right-drag to pan, scroll to zoom, and fly with W, A, S and D. Esc closes.")
        if demo.spraying:
            say("Click to spray.")
        demo.title = f"trompe: {window_title}"
        run_window(demo, viewing.size, viewing.quality, panel=viewing.panel)
        return
    with progress_bar("Drawing"):
        if demo.animate:
            demo.animate(demo.start_time)
        assert demo.camera
        renderer = Renderer(viewing.size, viewing.quality or "high")
        renderer.render(demo.scene, demo.camera, demo.start_time).save(viewing.output)
    say(f"Wrote {viewing.output}: {demo.title}.")


def _baked(model: Model) -> Species:
    with progress_bar(f"Baking {model.name}") as progress:
        return Species(model, bake(model, **model.bake_options, progress=progress))
