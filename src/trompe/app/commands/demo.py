"""`trompe demo`: bake the trees, plant the forest, and show it or write its picture."""

from pathlib import Path

from trompe.app.demos.forest import Species, as_tree, grow_trees, plant_forest
from trompe.app.display import why_no_window
from trompe.app.inputs import refuse_impostor
from trompe.app.outputs import require_writable
from trompe.app.terminal import progress_bar, say
from trompe.app.viewer import show
from trompe.arguments import whole_number
from trompe.impostors.bake import bake
from trompe.impostors.scatter import MAX_INSTANCES
from trompe.models.load import load_model
from trompe.models.model import Model
from trompe.render.frame import picture_format
from trompe.render.renderer import Renderer

PICTURE_WITHOUT_DISPLAY = Path("forest.png")
DEGREES_A_SECOND = 3.0


def run_forest(
    output: Path | None,
    *,
    model_path: Path | None,
    up: str | None,
    scale: float,
    trees: int,
    quality: str | None,
    size: tuple[int, int],
    show_cards: bool,
    seed: int,
) -> None:
    whole_number("--trees", trees, 0, MAX_INSTANCES)
    whole_number("--seed", seed)
    models = grow_trees() if model_path is None else [_own_tree(model_path, up, scale)]
    if output is None and (reason := why_no_window()):
        output = PICTURE_WITHOUT_DISPLAY
        say(f"Drawing to {output}, as {reason}.")
    if output:
        picture_format(output)
        require_writable(output, models[0].sources)
    # Made before the bakes, so that a size past the device's limit is refused at once.
    renderer = Renderer(size, quality or "high")

    forest = plant_forest([*map(_baked, models)], trees=trees, seed=seed, show_cards=show_cards)
    if output:
        with progress_bar("Drawing"):
            renderer.render(forest.scene, forest.camera).save(output)
        say(f"Wrote {output}: six real trees, and {trees:,} impostors round them.")
    else:
        say("Drag to orbit, right-drag to pan, turn the wheel to zoom; Esc closes.")
        show(
            forest.scene,
            forest.camera,
            size=size,
            quality=quality,
            title=f"trompe: 6 real trees, {trees:,} impostors",
            spin=DEGREES_A_SECOND,
            ground=forest.terrain,
        )


def _own_tree(path: Path, up: str | None, scale: float) -> Model:
    refuse_impostor(path)
    return as_tree(load_model(path, up=up, scale=scale))


def _baked(model: Model) -> Species:
    with progress_bar(f"Baking {model.name}") as progress:
        return Species(model, bake(model, progress=progress))
