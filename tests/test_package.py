"""What importing trompe does, and does not do."""

import subprocess
import sys

import pytest

import trompe as tp


def run(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_importing_loads_neither_numpy_nor_wgpu():
    run("import sys, trompe; assert not {'numpy', 'wgpu'} & set(sys.modules)")


def test_describing_a_scene_opens_no_device():
    run(
        "from trompe import *\n"
        "from trompe.gpu.device import device\n"
        "Scene().add(Actor(Model.from_arrays([(0, 0, 0), (1, 0, 0), (0, 1, 0)])))\n"
        "Camera()\n"
        "assert device.cache_info().currsize == 0"
    )


@pytest.mark.parametrize("name", tp.__all__)
def test_every_public_name_is_what_it_says(name):
    assert getattr(tp, name).__name__ == name


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(tp, "Imposter")
