"""Timing a submit's stages."""

import pytest
import wgpu

import trompe as tp
from trompe.gpu.device import device


def test_kept_frames_share_one_query_set_and_keep_their_own_times():
    if "timestamp-query" not in device().features:
        pytest.skip("this adapter has no timestamps")
    renderer, scene, camera = tp.Renderer((16, 16)), tp.Scene(background=tp.Gradient()), tp.Camera((0, 0, 5))
    first = renderer.render(scene, camera)
    scene.add(tp.Actor(tp.Model.from_arrays([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])))
    frames = [renderer.render(scene, camera) for _ in range(40)]

    assert wgpu.diagnostics.object_counts.get_dict()["QuerySet"]["count"] == 1
    assert list(first.stats.pass_ms) == ["resolve"]
    assert list(frames[0].stats.pass_ms) == ["meshes", "resolve"]
    assert sum(frames[0].stats.pass_ms.values()) > 0
