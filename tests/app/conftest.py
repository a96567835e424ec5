import sys

import pytest
from app.command_line import Outcome, octahedron

from trompe.app.cli import main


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
