"""`trompe bake`: refuse what would do harm, then bake each model in turn, whatever became of the last."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from time import perf_counter
from typing import Any

from trompe.app.inputs import refuse_impostor
from trompe.app.outputs import impostor_paths, require_writable
from trompe.app.terminal import ExitCode, byte_size, complain, progress_bar, say
from trompe.errors import TrompeError, printable
from trompe.files import refuse_to_overwrite
from trompe.gpu.device import device
from trompe.impostors.bake import bake
from trompe.impostors.impostor import Impostor
from trompe.models.load import load_model
from trompe.models.model import Model

Loader = Callable[[Path], Model]


def bake_files(
    models: Sequence[Path], output: str | None, *, up: str | None, scale: float, options: Mapping[str, Any]
) -> ExitCode:
    """`options` are those of `trompe.bake`."""
    # Remembering one model spares a lone one from being read twice, and never holds a whole library.
    load = lru_cache(maxsize=1)(partial(load_model, up=up, scale=scale))
    for model in models:
        refuse_impostor(model)
    outputs = impostor_paths(models, output)
    for path in outputs:
        require_writable(path, models)
    _protect_sources(models, outputs, load)
    # No adapter is one error, not one for each model.
    device()

    failures = 0
    for model, path in zip(models, outputs, strict=True):
        try:
            _bake_file(model, path, load, options)
        except TrompeError as error:
            failures += 1
            complain(_naming(model, error))
    if len(models) > 1:
        say(f"Baked {len(models) - failures} of {len(models)} models.")
    return ExitCode.FAILED if failures else ExitCode.OK


def _protect_sources(models: Sequence[Path], outputs: Sequence[Path], load: Loader) -> None:
    """Raise if an output is a buffer or an image that some model reads."""
    existing = [path for path in outputs if path.exists()]
    if not existing:
        return
    sources: set[Path] = set()
    for model in models:
        # A model that does not load is reported in its turn.
        with suppress(TrompeError):
            sources.update(load(model).sources)
    for path in existing:
        refuse_to_overwrite(path, sources)


def _bake_file(source: Path, output: Path, load: Loader, options: Mapping[str, Any]) -> None:
    started = perf_counter()
    with progress_bar(f"Baking {source.name}") as progress:
        impostor = bake(load(source), **options, progress=progress)
        impostor.save(output)
    _summarise(impostor, source, output, perf_counter() - started)


def _summarise(impostor: Impostor, source: Path, output: Path, seconds: float) -> None:
    width, height = impostor.resolution
    views = f"{impostor.views} views of {width}x{height} ({impostor.layout})"
    sizes = f"{byte_size(output.stat().st_size)} file, {byte_size(impostor.nbytes)} on the GPU"
    say(f"{source} -> {output}")
    say(f"  {impostor.source_triangles:,} triangles -> {views}")
    say(f"  {sizes}, {seconds:.1f} s")


def _naming(source: Path, error: TrompeError) -> str:
    """The message, starting with the file. The baker knows a model only by its name."""
    path, name = printable(str(source)), source.stem
    return f"{path}: {str(error).removeprefix(f'{path}: ').removeprefix(f'{name}: ')}"
