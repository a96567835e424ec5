"""Which models a command means, and where each one's impostor goes."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from trompe.app.inputs import refuse_impostor
from trompe.app.outputs import identity, names_a_folder
from trompe.app.terminal import warn
from trompe.errors import TrompeError
from trompe.impostors.storage.extension import is_impostor_file
from trompe.models.archive import NoSingleModel, is_archive, model_in
from trompe.models.load import READERS, SUFFIXES
from trompe.models.sidecar import sidecar_path

IMPOSTOR_SUFFIX = ".impostor.glb"


class Task(NamedTuple):
    """budget: its share of a total. is_trial: it is baked only to be measured, and is not written."""

    model: Path
    output: Path
    budget: float | None = None
    is_trial: bool = False

    def trial(self, budget: float) -> "Task":
        return self._replace(budget=budget, is_trial=True)


class Plan(NamedTuple):
    """unreadable: the subfolders that cannot be listed, and why."""

    tasks: list[Task]
    unreadable: dict[Path, str]


def plan(inputs: Sequence[Path], output: str | None) -> Plan:
    """Each impostor goes beside its model, into the folder `output`, or to the file `output`.

    One folder's structure is kept in `output`. Of several, each gets a folder there with its own name.
    """
    folders = [path for path in inputs if os.path.isdir(path)]  # noqa: PTH112
    to_file = output is not None and not names_a_folder(output)
    if to_file and folders:
        raise TrompeError(f"{output}: the models of a folder need a folder to go to; end the name with /")
    if to_file and not str(output).lower().endswith(".glb"):
        raise TrompeError(
            f"{output}: impostors are binary glTF; end the name with .glb, or with / for a folder"
        )

    tasks: list[Task] = []
    unreadable: dict[Path, str] = {}
    # `trompe bake *` names the models' settings too.
    sidecars = {sidecar_path(path) for path in inputs}
    for path in inputs:
        if path in folders:
            root = path if output is None else Path(output, path.resolve().name if folders[1:] else "")
            tasks += _tasks_in(path, root, unreadable)
        elif path not in sidecars:
            refuse_impostor(path)
            target = Path(output or path.parent)
            tasks.append(Task(path, target if to_file else target / (path.stem + IMPOSTOR_SUFFIX)))
    _refuse_shared_outputs(tasks)
    return Plan(tasks, unreadable)


def _tasks_in(folder: Path, root: Path, unreadable: dict[Path, str]) -> Iterator[Task]:
    """Packs often have oak.fbx beside oak.obj. Such models keep their suffixes: oak.fbx.impostor.glb."""
    files = files_in(folder, unreadable)
    models = _without_unwanted_zips(
        [path for path in files if path.suffix.lower() in SUFFIXES and not is_impostor(path)]
    )
    if folder in unreadable:
        raise TrompeError(f"{folder}: {unreadable[folder]}")
    if not models and not unreadable:
        raise TrompeError(f"{folder}: it holds no models; trompe looks for {', '.join(SUFFIXES)}")
    namesakes = Counter(str(model.with_suffix("")).casefold() for model in models)
    for model in models:
        name = model.stem if namesakes[str(model.with_suffix("")).casefold()] == 1 else model.name
        yield Task(model, root / model.parent.relative_to(folder) / (name + IMPOSTOR_SUFFIX))


def files_in(
    folder: Path, unreadable: dict[Path, str], above: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """In order of name. Links are followed, unless they lead back to one of the folders `above`."""
    if (real := folder.resolve()) in above:
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        unreadable[folder] = f"cannot look in this folder: {error.strerror}; move it, or allow that"
        return
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith("."):
            continue
        # `entry` knows that it is a folder even without the permission to stat it.
        if entry.is_dir(follow_symlinks=False) or os.path.isdir(path):  # noqa: PTH112
            yield from files_in(path, unreadable, above | {real})
        else:
            yield path


def _without_unwanted_zips(paths: list[Path]) -> list[Path]:
    """A library also holds zips of textures, of whole packs, and downloads that are already unpacked."""
    zips = set(filter(is_archive, paths))
    unpacked = {identity(path.with_suffix("")) for path in paths if path not in zips}
    models = []
    for path in paths:
        if path in zips and identity(path.with_suffix("")) in unpacked:
            warn(f"{path}: passed over, as a model of that name is beside it; name the zip to bake it")
        elif path in zips and (cause := _why_no_model(path)):
            warn(f"{path}: passed over, as {cause}")
        else:
            models.append(path)
    return models


def _why_no_model(path: Path) -> str:
    # A damaged zip is reported later, by its bake. So is a named pipe, which would block here.
    with suppress(TrompeError):
        try:
            if os.path.isfile(path):  # noqa: PTH113
                model_in(path, tuple(READERS))
        except NoSingleModel as error:
            return str(error)
    return ""


def is_impostor(path: Path) -> bool:
    return path.name.lower().endswith(IMPOSTOR_SUFFIX) or is_impostor_file(path)


def _refuse_shared_outputs(tasks: Sequence[Task]) -> None:
    writers: dict[str, Path] = {}
    for model, output, *_ in tasks:
        if (file := identity(output)) in writers:
            raise TrompeError(
                f"{writers[file]} and {model} would both be baked to {output}; "
                "bake them one at a time, or give -o a folder and the models different names"
            )
        writers[file] = model
