"""Packages are asked for only where they have wheels, so that installing needs no compiler."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(
    ("platform", "machine", "kernel", "left_out"),
    [
        ("win32", "AMD64", "10.0.22631", set()),
        ("linux", "x86_64", "#1 SMP Debian 6.1.99-1", set()),
        ("linux", "aarch64", "#1 SMP Debian 6.1.99-1", {"opengl-basisu"}),
        ("darwin", "x86_64", "Darwin Kernel Version 24.1.0", {"imgui-bundle"}),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0", {"imgui-bundle"}),
        ("darwin", "arm64", "Darwin Kernel Version 23.0.0", set()),
        ("darwin", "arm64", "Darwin Kernel Version 25.2.0", set()),
    ],
)
def test_what_each_platform_goes_without(platform, machine, kernel, left_out):
    system = {"sys_platform": platform, "platform_machine": machine, "platform_version": kernel}
    needed = map(Requirement, PROJECT["dependencies"])
    assert {each.name for each in needed if each.marker and not each.marker.evaluate(system)} == left_out
