"""Flat models, seen nearly edge on."""

import numpy as np
import pytest
import shapes

import trompe as tp

SIGN = tp.Model.merged([shapes.box((1, 0.6, 0.02), (0, 0.7, 0)), shapes.box((0.04, 0.7, 0.04), (0, -0.6, 0))])


@pytest.fixture(scope="module")
def impostor():
    return tp.bake(SIGN, resolution=48, samples=2)


@pytest.mark.parametrize(("off_edge", "elevation"), [(4, 3), (6, 3), (4, 25), (6, 25)])
def test_a_sign_keeps_its_coverage_between_the_view_that_has_it_edge_on_and_the_next(
    impostor, off_edge, elevation
):
    across, up = np.radians([off_edge, elevation])
    eye = 20 * np.array([np.cos(across) * np.cos(up), np.sin(up), np.sin(across) * np.cos(up)])

    def coverage(drawable, side):
        scene = tp.Scene()
        scene.add(drawable)
        return tp.Renderer((side, side)).render(scene, tp.Camera(eye, fov=10)).rgba[..., 3].mean()

    # The sign is about three pixels wide.
    assert 0.85 < coverage(tp.Scatter(impostor, [(0, 0, 0)]), 64) / coverage(tp.Actor(SIGN), 256) < 1.25
