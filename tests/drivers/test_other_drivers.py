"""What Mesa forgives and other drivers may not: Tint, Vulkan's validation layers, and SwiftShader."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from drivers.swiftshader import ONLY_SWIFTSHADER, needs_swiftshader
from tint import HAS_TINT, complaints_about

TESTS = Path(__file__).parents[1]

needs_layers = pytest.mark.skipif(
    not Path("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json").exists(),
    reason="needs Vulkan's validation layers",
)


def draw_everything(path, **variables):
    """The pictures by quality, and all that was printed. A process chooses its drivers only once."""
    command = [sys.executable, TESTS / "everything.py", path]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(np.load(path)), done.stdout + done.stderr


@pytest.fixture(scope="module")
def validated(tmp_path_factory):
    return draw_everything(
        tmp_path_factory.mktemp("validated") / "pictures.npz",
        TROMPE_ADAPTER="vulkan",
        VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
        VK_LAYER_SETTINGS_PATH=str(Path(__file__).with_name("vk_layer_settings.txt")),
    )


@needs_layers
def test_the_validation_layers_find_no_misuse_and_no_race(validated):
    _, printed = validated
    assert re.search("Enables: .*SYNCHRONIZATION", printed)
    assert not sorted({*re.findall(r"(?:VUID|SYNC)-[\w-]+", printed)}), printed[-3000:]


@needs_layers
@needs_swiftshader
def test_swiftshader_draws_the_same_pictures(validated, tmp_path):
    pictures, _ = draw_everything(tmp_path / "pictures.npz", **ONLY_SWIFTSHADER)
    for quality, expected in validated[0].items():
        difference = np.abs(pictures[quality].astype(int) - expected).max(axis=2)
        assert difference.mean() < 2, quality
        assert (difference > 32).mean() < 0.01, quality


@pytest.mark.skipif(not HAS_TINT, reason="needs Tint; run `npm ci`")
def test_tint_tells_a_sound_shader_from_an_unsound_one():
    """conftest.py gives it every shader that any test assembles."""
    shader = """@fragment fn main(@location(0) x: f32) -> @location(0) f32 {
        if CONDITION { return dpdx(x); }
        return 0.0;
    }"""
    variants = {shader.replace("CONDITION", condition): condition for condition in ("true", "x > 0.0")}
    (complaint,) = complaints_about(variants)
    assert re.match("x > 0.0: .*uniform control flow", complaint)
