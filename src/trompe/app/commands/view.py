"""`trompe view`: one model or impostor, in a window."""

from pathlib import Path

from trompe.app.display import why_no_window
from trompe.app.overview import framing
from trompe.app.viewer import show
from trompe.errors import TrompeError
from trompe.impostors.file import is_impostor_file, load_impostor
from trompe.impostors.scatter import Scatter
from trompe.models.load import load_model
from trompe.render.actor import Actor
from trompe.render.scene import Scene


def view_file(
    path: Path, *, up: str | None, scale: float, quality: str | None, size: tuple[int, int]
) -> None:
    scene = Scene()
    if not is_impostor_file(path):
        model = load_model(path, up=up, scale=scale)
        bounds = model.bounds
        scene.add(Actor(model))
    elif up is not None or scale != 1:
        raise TrompeError(f"{path}: an impostor is already turned and scaled; give --up and --scale to bake")
    else:
        impostor = load_impostor(path)
        bounds = impostor.bounds
        scene.add(Scatter(impostor, [(0, 0, 0)]))
    if reason := why_no_window():
        raise TrompeError(
            f"cannot open a window, as {reason}; write a picture instead, with "
            "`trompe demo --model MODEL -o forest.png` or `trompe check IMPOSTOR MODEL -o sheet.png`"
        )
    show(scene, framing(bounds, size), size=size, quality=quality, title=path.name)
