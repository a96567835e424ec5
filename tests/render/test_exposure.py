"""A scene's exposure scales all that is lit, and nothing else."""

import copy

import pytest
from pictures import assert_same_frame, both_qualities, brightness, draw, front
from shapes import baked, disc, globe, panel

import trompe as tp

LIT = {
    "mesh": lambda: tp.Actor(panel(color="grey")),
    "glow": lambda: tp.Actor(panel(color="black", emissive="#606060")),
    "impostor": lambda: tp.Scatter(baked(globe()), (0, 0, 0)),
    "billboard": lambda: tp.Billboards(disc(), (0, 0, 0), lit=True),
}


@both_qualities
@pytest.mark.parametrize("kind", LIT)
def test_half_the_exposure_is_half_the_light(kind, quality):
    dim, full = (brightness(draw(LIT[kind](), front(), quality, exposure=each)) for each in (0.4, 0.8))
    assert dim == pytest.approx(full / 2, rel=0.03)


def test_the_background_the_fog_and_unlit_things_keep_their_colours():
    things = [tp.Actor(panel(0.5, color="teal", unlit=True))]
    options = {"background": tp.Gradient(), "fog": tp.Fog("red", 0, 20)}
    assert_same_frame(*(draw(things, front(), exposure=each, **options) for each in (1, 3)))


def test_a_copy_keeps_it():
    assert copy.deepcopy(tp.Scene(exposure=2)).exposure == 2


@pytest.mark.parametrize("exposure", [0, -1, None, "bright", float("inf")])
def test_it_must_be_a_positive_number(exposure):
    with pytest.raises(tp.TrompeError, match="exposure"):
        tp.Scene(exposure=exposure)


def test_a_scene_file_gives_it(tmp_path):
    panel().save(tmp_path / "panel.glb")
    (tmp_path / "scene.toml").write_text('exposure = 1.5\n[[model]]\nmodel = "panel.glb"')
    assert tp.load_scene(tmp_path / "scene.toml").scene.exposure == 1.5
