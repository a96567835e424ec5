"""The script behind `make demo` and `make test`, on a pretend machine that installs nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "system-packages.sh"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


@pytest.fixture
def set_up(tmp_path):
    """Runs the script with only the named commands on the PATH. It gives the result, and apt's installs."""
    log = tmp_path / "log"

    def run(job, *, adapters, user=0, commands=("apt-get",)):
        bodies = {
            "uname": "echo Linux",
            "id": f"echo {user}",
            "python": f'case "{adapters}" in "") exit 1;; *"$TROMPE_ADAPTER"*) exit 0;; *) exit 1;; esac',
            "apt-get": f'[ "$1" = update ] || echo "$SUDO$*" >> "{log}"',
            "sudo": 'SUDO="sudo " "$@"',
        }
        for name in ("uname", "id", "python", *commands):
            (tmp_path / name).write_text(f"#!/bin/sh\n{bodies.get(name, '')}\n")
            (tmp_path / name).chmod(0o755)
        for name in ("dirname", "env"):
            (tmp_path / name).symlink_to(shutil.which(name))
        log.touch()
        command = ["/bin/sh", SCRIPT, job, "python"]
        done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
        return done, log.read_text().split()

    return run


def test_demo_installs_nothing_if_any_adapter_works(set_up):
    done, installed = set_up("demo", adapters="opengl")
    assert (done.returncode, installed) == (0, [])


def test_tests_install_only_what_is_missing_through_sudo(set_up):
    done, installed = set_up(
        "test", adapters="opengl", user=1000, commands=("apt-get", "sudo", "node", "npm", "chromium", "godot")
    )
    assert (done.returncode, installed[0]) == (0, "sudo")
    assert installed[-4:] == ["mesa-vulkan-drivers", "libvulkan1", "xvfb", "xdotool"]
    assert not {"libegl1", "nodejs"} & set(installed)


@pytest.mark.parametrize("commands", [(), ("apt-get",)])
def test_without_apt_or_root_it_names_the_packages_and_fails(set_up, commands):
    done, installed = set_up("demo", adapters="", user=1000, commands=commands)
    assert (done.returncode, installed) == (1, [])
    assert "mesa-vulkan-drivers" in done.stderr


def test_the_demo_script_installs_once_and_passes_its_arguments_on(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    (programs / "pip").touch()
    (programs / "python").write_text('#!/bin/sh\n[ "$1" = -c ] || echo "$2 $3 $4"\n')
    (programs / "python").chmod(0o755)
    command, variables = [sys.executable, SCRIPT.with_name("demo.py"), "snow"], {"VENV": str(tmp_path)}
    first, second = (subprocess.check_output(command, env=os.environ | variables, text=True) for _ in "12")
    assert "pip install" in first
    assert second == "trompe demo snow\n"
