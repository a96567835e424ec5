"""Which impostors an export means, what each is called there, and which model goes with it."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trompe.app.inputs import open_model
from trompe.app.library.plan import IMPOSTOR_SUFFIX, files_in, is_impostor, plan
from trompe.app.outputs import identity
from trompe.app.terminal import progress_bar, warn
from trompe.errors import TrompeError
from trompe.hosts.folder import RECORD, file_stem
from trompe.hosts.species import Species
from trompe.impostors.load import load_impostor
from trompe.impostors.storage.extension import is_impostor_file


class Choice(NamedTuple):
    """name: None for a file that is exported alone, which is named after its model."""

    impostor: Path
    name: str | None
    model: Path | None


def choose(inputs: Sequence[Path], models: Sequence[Path]) -> list[Choice]:
    """Both hold files and folders. Nothing large is read, so a mistake in them is refused at once."""
    paths = list({identity(path): path for each in inputs for path in _impostors_at(each)}.values())
    names = [None] if paths == [inputs[0]] else _names(paths)
    return list(map(Choice, paths, names, _models_for(paths, models)))


def read_species(choices: Sequence[Choice], load_options: Mapping[str, Any]) -> Iterator[Species]:
    """One at a time, since a whole library may not fit in memory."""
    with progress_bar("Exporting") as progress:
        for done, (path, name, model) in enumerate(choices):
            if progress:
                progress(done, len(choices))
            impostor = load_impostor(path)
            near = open_model(model, load_options, impostor) if model else None
            yield Species(name or file_stem(impostor.name), impostor, near)


def _impostors_at(path: Path) -> list[Path]:
    if not os.path.isdir(path):  # noqa: PTH112
        if not is_impostor_file(path):
            load_impostor(path)  # It raises, and says why.
        return [path]
    unreadable: dict[Path, str] = {}
    files = (file for file in files_in(path, unreadable) if file.suffix.lower() == ".glb")
    found = [file for file in files if is_impostor(file) and not _is_in_an_export(file, path)]
    for folder, cause in unreadable.items():
        raise TrompeError(f"{folder}: {cause}")
    if not found:
        raise TrompeError(f"{path}: it holds no impostors; make them with `trompe bake {path}`")
    return found


def _is_in_an_export(file: Path, root: Path) -> bool:
    """Its copies are passed over, so that `trompe export . -o site` can be run again."""
    return any((root / folder / RECORD).exists() for folder in file.relative_to(root).parents[:-1])


def _names(paths: Sequence[Path]) -> list[str]:
    """The files' own. Namesakes get their folder's too, as trees_oak, and then a number."""
    stems = [_stem(path) for path in paths]
    counts = Counter(file_stem(stem).casefold() for stem in stems)
    names: dict[str, str] = {}
    for path, stem in zip(paths, stems, strict=True):
        is_shared = counts[file_stem(stem).casefold()] > 1
        name = first = file_stem(f"{path.absolute().parent.name}_{stem}" if is_shared else stem)
        number = 1
        while name.casefold() in names:
            name = f"{first}_{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def _stem(path: Path) -> str:
    return path.name[: -len(IMPOSTOR_SUFFIX)] if path.name.lower().endswith(IMPOSTOR_SUFFIX) else path.stem


def _models_for(impostors: Sequence[Path], models: Sequence[Path]) -> list[Path | None]:
    """The model that `trompe bake` would give each one's name. Of namesakes, the one in the same folders."""
    if len(impostors) == len(models) == 1 and not os.path.isdir(models[0]):  # noqa: PTH112
        return [models[0]]
    baked_to: dict[str, dict[Path, Path]] = {}
    for task in (task for path in models for task in plan([path], None).tasks):
        for name in (task.output.name, task.model.name + IMPOSTOR_SUFFIX):
            baked_to.setdefault(name.casefold(), {})[task.model] = task.output

    found: list[Path | None] = []
    for impostor in impostors:
        namesakes = baked_to.get(impostor.name.casefold(), {})
        likeness = {model: _shared_folders(impostor, output) for model, output in namesakes.items()}
        best = [model for model, shared in likeness.items() if shared == max(likeness.values())]
        if best[1:]:
            raise TrompeError(f"{impostor}: {best[0]} and {best[1]} may both be its model; name only one")
        found.append(best[0] if best else None)
    for model in models:
        if not os.path.isdir(model) and model not in found:  # noqa: PTH112
            raise TrompeError(
                f"{model}: no impostor is named {model.stem}{IMPOSTOR_SUFFIX}; "
                "give them the same name, or export the two alone"
            )
    for impostor, match in zip(impostors, found, strict=True):
        if models and not match:
            warn(f"{impostor}: no --model has its name, so it goes without one")
    return found


def _shared_folders(first: Path, second: Path) -> int:
    """How many folders, counted upwards from the two files, have the same names."""
    pairs = zip(*(path.absolute().parent.parts[::-1] for path in (first, second)), strict=False)
    return [*(one == other for one, other in pairs), False].index(False)
