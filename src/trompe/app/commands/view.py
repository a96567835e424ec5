"""`trompe view`: a model, an impostor beside its mesh, or a scene file, in a window."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trompe.app.inputs import open_model
from trompe.app.library.plan import IMPOSTOR_SUFFIX
from trompe.app.terminal import byte_size, complain, say
from trompe.app.viewer import run_window, why_no_window
from trompe.app.viewer.state import Pane, ViewerContent, room_beside_panel
from trompe.errors import TrompeError
from trompe.geometry.arrays import Floats, starts_of
from trompe.impostors.clips import Clip, baked_bounds
from trompe.impostors.impostor import Impostor
from trompe.impostors.load import load_impostor
from trompe.impostors.scatter import Scatter
from trompe.impostors.storage.extension import is_impostor_file
from trompe.models.load import SUFFIXES
from trompe.models.model import Model
from trompe.models.standing import foot_of
from trompe.scene.actor import Actor
from trompe.scene.scene import Scene

_MESH_LAYER, _IMPOSTOR_LAYER = 1, 2
_FLOOR = "#9aa583"
# A mesh whose box is off by more than this share of the impostor's radius is not as it was baked.
_BOX_TOLERANCE = 0.02
# Each clip plays a whole number of times, for at least this long.
_LEAST_TURN_SECONDS = 3


def view_file(
    path: Path,
    *,
    model_path: Path | None,
    load_options: Mapping[str, Any],
    quality: str | None,
    size: tuple[int, int],
    panel: bool,
) -> None:
    if path.suffix.lower() == ".toml":
        if model_path or load_options:
            raise TrompeError(
                f"{path}: a scene file names its own models; leave out --model and the options that read one"
            )
        _require_window(f"`trompe render {path} -o scene.png`")
        _view_scene_file(path, size, quality, panel)
        return
    if is_impostor_file(path):
        impostor = load_impostor(path)
        load_options = dict(load_options)
        named = load_options.pop("animation", ()) if impostor.clips else ()
        clips = [*map(impostor.clip, [named] if isinstance(named, str) else named)]
        content = comparison(impostor, _mesh_of(impostor, path, model_path, load_options), path.name, clips)
    elif model_path:
        raise TrompeError(f"{path}: this is no impostor; --model names the mesh to show beside one")
    else:
        scene, model = Scene(), open_model(path, load_options)
        scene.add(Actor(model))
        content = ViewerContent(scene, None, path.name, floor=scene.add(_floor_under(model.bounds)))
    _require_window("`trompe demo --model MODEL -o forest.png` or `trompe check IMPOSTOR MODEL -o sheet.png`")
    run_window(content, size, quality, panel=panel)


def comparison(
    impostor: Impostor, model: Model | None, title: str, clips: Sequence[Clip] = ()
) -> ViewerContent:
    """The mesh and the impostor in panes of their own, so that both are seen from exactly one direction.

    clips: those to play in turn. By default, all.
    """
    scene = Scene()
    scatters = [scene.add(Scatter(impostor, [(0, 0, 0)], sway=0 if model else None, layers=_IMPOSTOR_LAYER))]
    panes = [Pane(f"impostor: {byte_size(impostor.nbytes)}", _IMPOSTOR_LAYER)]
    if model and impostor.clips:
        # Only a scatter's near mesh moves.
        scatters.append(
            scene.add(Scatter(impostor, [(0, 0, 0)], near=model, switch_size=0, layers=_MESH_LAYER))
        )
    elif model:
        scene.add(Actor(model, layers=_MESH_LAYER))
    if model:
        panes.insert(0, Pane(f"mesh: {model.triangle_count:,} triangles", _MESH_LAYER))
    animate = partial(_play_in_turn, scatters, clips or impostor.clips) if impostor.clips else None
    floor = scene.add(_floor_under(impostor.bounds))
    return ViewerContent(
        scene, None, title, animate=animate, panes=tuple(panes), floor=floor, impostor=impostor
    )


def _floor_under(bounds: Floats) -> Actor:
    """A hidden disc. It has no underside, so the model can still be seen from below."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    rim = np.column_stack([np.sin(angles), np.zeros_like(angles), np.cos(angles)])
    fan = [(0, corner, corner + 1) for corner in range(1, len(rim) - 1)]
    disc, radius = Model.from_arrays(rim, fan, color=_FLOOR), 2 * math.dist(*bounds) or 1
    return Actor(
        disc,
        foot_of(bounds),
        scale=radius,
        visible=False,
        casts_shadow=False,
        layers=_MESH_LAYER | _IMPOSTOR_LAYER,
    )


def _play_in_turn(scatters: Sequence[Scatter], clips: Sequence[Clip], time: float) -> None:
    turns = np.array([math.ceil(_LEAST_TURN_SECONDS / clip.seconds) * clip.seconds for clip in clips])
    since = time % turns.sum() - starts_of(turns)
    which = int(np.flatnonzero(since >= 0)[-1])
    for scatter in scatters:
        scatter.update(scatter.ids, animation=clips[which].name, start=time - since[which])


def _mesh_of(
    impostor: Impostor, path: Path, named: Path | None, load_options: Mapping[str, Any]
) -> Model | None:
    """A mesh that was only found beside the impostor may be left out; one that was named may not."""
    source = named or _model_beside(path)
    if source is None:
        if load_options:
            raise TrompeError(
                f"{path}: an impostor is already turned and scaled; give these options with --model"
            )
        say(f"No model of the same name is beside {path.name}; give --model to see the two side by side.")
        return None
    try:
        model = open_model(source, load_options, impostor)
        bounds = baked_bounds(impostor.clips, model)
    except TrompeError as error:
        if named:
            raise
        complain(f"showing the impostor alone: {error}")
        return None
    if np.abs(bounds - impostor.bounds).max() > _BOX_TOLERANCE * impostor.radius:
        complain(f"{source} is not the size that was baked; give the options of the bake, or bake again")
    return model


def _model_beside(path: Path) -> Path | None:
    """oak.glb or oak.OBJ, for oak.impostor.glb. Of several, the first kind in `SUFFIXES`."""
    if not path.name.lower().endswith(IMPOSTOR_SUFFIX):
        return None
    stem = path.name[: -len(IMPOSTOR_SUFFIX)]
    names = [path.with_name(stem + spelt) for suffix in SUFFIXES for spelt in (suffix, suffix.upper())]
    # In a library, the impostor of oak.fbx is oak.fbx.impostor.glb if oak.obj is there too.
    names += [path.with_name(stem)] if stem.lower().endswith(SUFFIXES) else []
    return next((name for name in names if name.is_file()), None)


def _view_scene_file(path: Path, size: tuple[int, int], quality: str | None, panel: bool) -> None:
    from trompe.app.commands.render import open_scene_file

    file = open_scene_file(path, (round(room_beside_panel(size[0], panel)), size[1]))
    for note in file.notes:
        say(note)
    content = ViewerContent(file.scene, file.camera, path.name, ground=file.terrain, start_time=file.time)
    if file.duration:
        content.camera_path = lambda time: file.camera_at(time % file.duration)
    run_window(content, size, quality or file.quality, panel=panel)


def _require_window(other_way: str) -> None:
    if reason := why_no_window():
        raise TrompeError(f"cannot open a window, as {reason}; write a picture instead, with {other_way}")
