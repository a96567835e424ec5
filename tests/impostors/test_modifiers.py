"""Whatever decals and weather do to a mesh, they do to its impostor."""

from functools import cache

import numpy as np
import pytest
from pictures import assert_same_frame, both_qualities, brightness, draw, front, linear, scene_of, towards
from shapes import baked, box, disc, globe, leaves, toy, tree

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
@pytest.mark.parametrize("pixels", [12, 40, 96])
@pytest.mark.parametrize("model", [toy, tree])
def test_a_decal_lands_on_an_impostor_as_on_its_mesh(model, pixels, quality):
    impostor = baked(model())
    decal = tp.Decals(WHITE, impostor.centre, AWAY, size=(3, 1.5, 4), color="red", emission=0.3)

    def paint(thing, pixels):
        painted, bare = (
            redness(draw(things, camera_on(model()), quality, (pixels, pixels)))
            for things in ([thing, decal], [thing])
        )
        return (painted - bare).mean()

    expected = paint(tp.Actor(model()), 96)
    assert expected > 0.01
    assert paint(tp.Scatter(impostor, ORIGIN), pixels) == pytest.approx(
        expected, rel=0.3 if pixels < 20 else 0.2
    )


@both_qualities
def test_a_decal_keeps_its_place_and_picture_through_the_cross_fade(quality):
    house, image = box(2), np.kron([[1, 0], [0, 1]], np.ones((8, 8)))
    decal = tp.Decals(image, (0.5, 0, 2), AWAY, size=2, color="red")
    # Without parallax the whole picture is out of place between baked views, so this is one of them.
    backs = baked(house).grid.axes[:, 2]
    camera = tp.Camera.orthographic(10 * backs[backs[:, 2].argmax()], ORIGIN, height=8)
    expected = redness(draw([tp.Actor(house), decal], camera, quality))
    for switch_size in (10, 52, 200):
        scatter = tp.Scatter(baked(house), ORIGIN, near=house, switch_size=switch_size)
        found = redness(draw([scatter, decal], camera, quality))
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


@cache
def crown():
    """Leaves much finer than a texel of its impostor."""
    return leaves(3000, 0.03, texture=disc(), color="#406020")


@cache
def gain(model, weather, elevation, pixels=96, quality="high", as_mesh=False):
    """How much brighter the weather makes it, at five times its size, as a mean over three sides."""
    impostor = baked(model())
    thing = tp.Actor(model(), scale=5) if as_mesh else tp.Scatter(impostor, ORIGIN, scale=5)
    centre, radius = 5 * impostor.centre, 5 * impostor.radius
    eyes = [centre + 1.2 * radius * towards(azimuth, elevation) for azimuth in (23, 131, 250)]
    cameras = [tp.Camera.orthographic(eye, centre, height=2 * radius) for eye in eyes]
    coat = tp.Snow(0, cover=1) if weather == "snow" else tp.Rain(0, wetness=1)
    # Rain is judged by its darkening, which its gloss would all but cancel.
    light = {} if weather == "snow" else {"sun": None, "sky": tp.Sky("white", "white", 3, reflects=False)}
    renderer = tp.Renderer((pixels, pixels), quality)
    coated, bare = (
        np.mean([brightness(renderer.render(scene, camera)) for camera in cameras])
        for scene in (scene_of(thing, coat, **light), scene_of(thing, **light))
    )
    return coated - bare


@both_qualities
@pytest.mark.parametrize("pixels", [15, 96])
@pytest.mark.parametrize("elevation", [10, 60])
@pytest.mark.parametrize(
    ("model", "weather"), [(crown, "snow"), (crown, "rain"), (tree, "snow"), (globe, "snow")]
)
def test_weather_coats_an_impostor_as_it_does_its_mesh(model, weather, elevation, pixels, quality):
    expected = gain(model, weather, elevation, as_mesh=True)
    assert abs(expected) > 0.002
    found = gain(model, weather, elevation, pixels, quality)
    assert found == pytest.approx(expected, rel=0.3 if pixels < 20 else 0.2)


@both_qualities
def test_every_modifier_at_once_lies_on_cards_and_splats(quality):
    scatter = tp.Scatter(baked(globe()), [(-1.2, 0, 0), (1.2, 0, 0)])
    bumps = np.full((8, 8, 3), (0.5, 0.5, 1))
    decals = tp.Decals(WHITE, [(1.2, 0, 9)], AWAY, fov=14, color="red", roughness=0.5, normal_map=bumps)
    things = [scatter, decals, tp.Snow(0, cover=0.5), tp.Rain(0, wetness=0.5)]
    for pixels in (6, 128):
        paint = redness(draw(things, front(4.8), quality, (pixels, pixels), sun=tp.Sun(shadows=True)))
        assert paint[:, pixels // 2 :].max() > 0.1 > paint[:, : pixels // 2].max()
