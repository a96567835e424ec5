"""`trompe doctor` on a machine where something is broken."""

import os
import tomllib
from pathlib import Path

import pytest
from app.command_line import in_new_process
from packaging.requirements import Requirement

from trompe.app.commands.doctor import PACKAGES
from trompe.extras import EXTRAS


def test_it_knows_every_package():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    everywhere = {each.name for each in map(Requirement, project["dependencies"]) if not each.marker}
    # Only a window needs GLFW, and the line for windows reports on it.
    assert set(PACKAGES) == everywhere - {"glfw"}


@pytest.mark.parametrize("package", ["numpy", "uharfbuzz", "DracoPy"])
def test_a_package_that_does_not_load_is_named(tmp_path, package):
    (tmp_path / f"{package}.py").write_text("raise ImportError('DLL load failed')")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    outcome = in_new_process("doctor", PYTHONPATH=path)
    outcome.assert_refused(package, "--force-reinstall")
    assert f"{package} does not load (DLL load failed)" in outcome.out


def test_an_extra_that_does_not_load_is_named_and_is_no_failure(trompe, tmp_path, monkeypatch):
    (tmp_path / "half_installed.py").write_text("raise OSError('no libX11')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(EXTRAS, "panel", "half_installed")
    code, out, _ = trompe("doctor")
    assert code == 0
    assert "panel is installed but does not load (no libX11)" in out
