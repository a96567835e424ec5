"""Whatever decals and weather do to a mesh, they do to its impostor."""

import numpy as np
import pytest
from pictures import assert_same_frame, both_qualities, draw, front, linear, towards
from shapes import baked, box, globe, toy, tree

import trompe as tp

WHITE = np.ones((8, 8))
AWAY = (0, 0, -1)
ORIGIN = (0, 0, 0)


def redness(frame):
    picture = linear(frame)
    return picture[..., 0] - picture[..., 1]


def camera_on(model, elevation=17):
    impostor = baked(model)
    return tp.Camera(impostor.centre + 6 * impostor.radius * towards(23, elevation), impostor.centre, fov=20)


@both_qualities
@pytest.mark.parametrize("pixels", [15, 40, 96])
@pytest.mark.parametrize("model", [toy, tree])
def test_a_decal_lands_on_an_impostor_as_on_its_mesh(model, pixels, quality):
    impostor = baked(model())
    decal = tp.Decals(WHITE, impostor.centre, AWAY, size=(3, 1.5, 4), color="red", emission=1)

    def paint(thing, pixels):
        painted, bare = (
            redness(draw(things, camera_on(model()), quality, (pixels, pixels)))
            for things in ([thing, decal], [thing])
        )
        return (painted - bare).mean()

    expected = paint(tp.Actor(model()), 96)
    assert expected > 0.02
    assert paint(tp.Scatter(impostor, ORIGIN), pixels) == pytest.approx(
        expected, rel=0.3 if pixels < 20 else 0.2
    )


@both_qualities
def test_a_decal_keeps_its_place_and_picture_through_the_cross_fade(quality):
    house, image = box(2), np.kron([[1, 0], [0, 1]], np.ones((8, 8)))
    decal = tp.Decals(image, (0.5, 0, 2), AWAY, size=2, color="red")
    expected = redness(draw([tp.Actor(house), decal], front(8), quality))
    for switch_size in (10, 52, 200):
        scatter = tp.Scatter(baked(house), ORIGIN, near=house, switch_size=switch_size)
        found = redness(draw([scatter, decal], front(8), quality))
        assert np.abs(found - expected).sum() < 0.2 * expected.sum()


@both_qualities
@pytest.mark.parametrize("pixels", [8, 100], ids=["splats", "cards"])
def test_decals_keep_to_the_scatters_of_their_layers(pixels, quality):
    layers = [1, 2, 3, 1, 4, 2]
    scatters = [
        tp.Scatter(baked(globe()), (3 * place - 7.5, 0, 0), layers=own) for place, own in enumerate(layers)
    ]
    decal = tp.Decals(WHITE, (0, 0, 0), AWAY, size=(20, 4, 4), color="red", receiver_layers=2)
    frame = draw([*scatters, decal], front(6), quality, (3 * pixels, pixels))
    paint = redness(frame).reshape(pixels, 6, -1).max(axis=(0, 2))
    assert (paint > 0.2).tolist() == [own & 2 > 0 for own in layers]


@both_qualities
def test_a_decal_elsewhere_leaves_an_impostor_as_it_was(quality):
    things = [tp.Scatter(baked(toy()), ORIGIN), tp.Actor(box(), (50, 0, 0))]
    decal = tp.Decals(WHITE, (50, 0, 0), AWAY)
    assert_same_frame(*(draw(each, camera_on(toy()), quality) for each in (things, [*things, decal])))
