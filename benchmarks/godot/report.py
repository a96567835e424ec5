"""The Godot add-on: its error and its speed. `$TROMPE_GODOT_RENDERERS` may name others than Forward+."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import yardstick
from benchmarks.godot import engine
from benchmarks.godot.error import report_error
from benchmarks.godot.forests import report_forests
from trompe.hosts.godot.project import export_project
from trompe.hosts.species import Species


def report_godot() -> None:
    if not engine.GODOT:
        print("\nThere is no Godot on the PATH or in $GODOT, so its figures are left out.")
        return
    with TemporaryDirectory() as folder:
        project = Path(folder)
        _make_project(project)
        for renderer in os.environ.get("TROMPE_GODOT_RENDERERS", "forward_plus").split():
            with engine.open_stage(project, renderer) as stage:
                report_error(stage)
                report_forests(stage)


def _make_project(project: Path) -> None:
    names = yardstick.names()
    export_project((Species(name, yardstick.impostor(name)) for name in names), project)
    engine.install_stage(project)
    began = perf_counter()
    engine.run(project, "--import")
    seconds = (perf_counter() - began) / len(names)
    print(f"\nGodot {engine.run(project, '--version').strip()} imports a default bake in {seconds:.1f} s.")
    (project / "models").mkdir()
    for name in names:
        yardstick.model(name).save(project / "models" / f"{name}.glb")
    engine.run(project, "--import")
