import pickle
import sys
from concurrent.futures import Future
from contextlib import nullcontext

import pytest
from app.command_line import Outcome, octahedron

from trompe.app.cli import main
from trompe.app.library.job import bake_model
from trompe.errors import TrompeError
from trompe.impostors.check import check


@pytest.fixture
def trompe(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, where shaders compile once, in a folder that holds gem.glb."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    octahedron().save("gem.glb")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trompe", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def no_workers(monkeypatch):
    """A batch is baked in this process, which spares the second or two that each worker takes to start."""

    def submit(path, request, progress):
        future = Future()
        try:
            future.set_result(pickle.loads(pickle.dumps(bake_model(path, request, progress))))
        except TrompeError as error:
            future.set_exception(error)
        return future

    monkeypatch.setattr("trompe.app.commands.bake.on_this_machine", lambda jobs: nullcontext(submit))


@pytest.fixture
def few_directions(monkeypatch):
    """Checks and searches look from three directions, not twelve."""
    monkeypatch.setitem(check.__kwdefaults__, "directions", 3)
    monkeypatch.setattr("trompe.impostors.baking.search.DEFAULT_DIRECTIONS", 3)
