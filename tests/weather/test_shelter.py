"""What keeps the weather off, and what the weather does where it lands."""

from unittest.mock import Mock

import numpy as np
import pytest
from figures import baked_walker
from pictures import both_qualities, changed_pixels, coverage, linear, scene_of
from shapes import baked, box, floor, globe

import trompe as tp
from trompe.gpu.recorder import Recorder
from trompe.render.painter import FrameJob

MAP_PLACE = np.array([500_000.0, 300.0, 4_100_000.0])
# Under this, a level surface shows about its albedo.
OVERCAST = {"sun": None, "sky": tp.Sky("white", "white", np.pi, reflects=False)}
GREY = 0.216


def shot(things, camera, quality="fast", time=1.0, **options):
    return tp.Renderer((64, 64), quality).render(scene_of(*things, **OVERCAST | options), camera, time)


def ground(at=(0, 0, 0)):
    return tp.Actor(floor(500, color="#808080"), at)


def roof(at=(0, 4, 0), half=2.0, **options):
    """One-sided and of no thickness."""
    return tp.Actor(floor(half, **{"color": "#808080"} | options), at)


def from_side(at=(0, 0, 0), distance=1.0):
    """The 2 m round z = 0, from x = -4 to 4 and from y = 0 to 8, at 8 pixels to the metre."""
    middle = np.add(at, (0, 4, 0))
    return tp.Camera.orthographic(
        np.add(middle, (0, 0, distance + 1)), middle, height=8, near=distance, far=distance + 2
    )


def from_above(at=(0, 0, 0), height=3.0):
    """From x = -4 to 4, at 8 pixels to the metre. By default it is beneath the roof."""
    return tp.Camera.orthographic(np.add(at, (0, height, 0)), at, height=8)


def downpour(**options):
    return tp.Rain(**{"density": 30, "size": 0.05, "opacity": 1, "splashes": 0, "lit": False} | options)


def albedos(frame):
    return linear(frame)[..., 1]


@both_qualities
@pytest.mark.parametrize("at", [np.zeros(3), MAP_PLACE], ids=["at the origin", "on a map"])
def test_nothing_falls_under_a_roof(quality, at):
    rain = linear(shot([roof(np.add(at, (0, 4, 0))), downpour()], from_side(at), quality))[..., 3]
    assert rain[33:, 18:46].max() == 0
    for in_the_open in (rain[:28, 18:46], rain[33:, :14], rain[33:, 50:]):
        assert in_the_open.mean() > 0.15


def test_under_a_roof_looking_out_it_is_dry_inside_and_rains_outside():
    things = [roof((0, 3, 0), 4, double_sided=True), ground(), downpour(size=0.02, splashes=1)]
    bare = shot(things[:2], inside := tp.Camera((0, 1.5, 3), (0, 1.5, -9), far=6.5))
    assert changed_pixels(shot(things, inside), bare) == 0
    outside = tp.Camera((0, 1.5, 3), (0, 1.5, -9))
    assert changed_pixels(shot(things, outside), shot(things[:2], outside)) > 500


def test_wind_carries_the_dry_place_along():
    rain = linear(shot([roof((-2, 4, 0), 1.5), downpour(wind=(8, 0, 0))], from_side()))[..., 3]
    # Three metres down, it has moved three metres across.
    assert rain[55:57, 33:47].max() == 0
    assert rain[52:60, 6:20].mean() > 0.15


@pytest.mark.parametrize("distance", [30, 120])
def test_far_roofs_shelter_too(distance):
    rain = downpour(origin=(-4, 0, -1), extent=(8, 8, 2))
    picture = linear(shot([roof(), rain], from_side(distance=distance)))[..., 3]
    assert picture[34:, 21:43].max() == 0
    assert picture[34:, :10].mean() > 0.1


def test_glass_impostors_and_what_casts_no_shadow_all_shelter():
    shadowless = roof()
    shadowless.casts_shadow = False
    for cover in (roof(opacity=0.1), shadowless, tp.Scatter(baked(globe()), [(0, 7, 0)], scale=3)):
        assert linear(shot([cover, downpour()], from_side()))[36:, 22:42, 3].max() == 0


@pytest.mark.parametrize("options", [{"shelter": False}, {"shelter_layers": 2}])
def test_shelter_can_be_switched_off(options):
    assert linear(shot([roof(), downpour(**options)], from_side()))[33:, 18:46, 3].mean() > 0.15


@both_qualities
def test_splashes_are_where_drops_land(quality):
    things = [ground((0, 1, 0)), roof()]
    camera = tp.Camera.orthographic((0, 4.2, 2), (0, 4, 0), height=8, near=0.7, far=3.3)
    rain = downpour(size=1e-6, splashes=1, splash_size=0.4, color="red")
    redness = np.subtract(*linear(shot([*things, rain], camera, quality))[..., :2].transpose(2, 0, 1))
    on_roof, on_ground = redness[29:35, 16:48], redness[53:59]
    assert min(on_roof.mean(), on_ground[:, :14].mean(), on_ground[:, 50:].mean()) > 0.05
    assert on_ground[:, 19:45].max() == 0
    assert redness[:27].max() == redness[37:51].max() == redness[61:].max() == 0


def test_splashes_keep_to_their_share_and_land_on_the_floor_of_a_fixed_volume():
    def splashed(share):
        rain = downpour(density=4, size=1e-6, splashes=share, splash_size=0.3, origin=(-4, 0, -4), extent=8)
        return (
            albedos(shot([ground(), rain], from_above())).mean()
            - albedos(shot([ground()], from_above())).mean()
        )

    assert splashed(0) == 0
    assert splashed(0.25) / splashed(1) == pytest.approx(0.25, abs=0.08)


@both_qualities
@pytest.mark.parametrize("at", [np.zeros(3), MAP_PLACE], ids=["at the origin", "on a map"])
def test_snow_lies_on_what_is_open_to_the_sky(quality, at):
    things = [ground(at), roof(np.add(at, (0, 4, 0))), tp.Snow(0, cover=1)]
    beneath, above = (albedos(shot(things, from_above(at, height), quality)) for height in (3, 9))
    np.testing.assert_allclose(beneath[17:47, 17:47], GREY, atol=0.015)
    assert min(beneath[:, :12].min(), beneath[:12].min(), above[18:46, 18:46].min()) > 0.75


def test_no_bare_patch_follows_a_walker_over_the_snow():
    giant = tp.Scatter(baked_walker(), [(0, 4, 0)], scale=8)
    assert albedos(shot([ground(), giant, tp.Snow(0, cover=1)], from_above())).min() > 0.75


def test_a_room_stays_bare_up_to_its_walls_and_snow_drifts_under_a_rail():
    room, rail = tp.Actor(box((2, 1.5, 2), (0, 1.4, 0))), tp.Actor(box((0.05, 0.05, 9), (3.2, 2, 0)))
    picture = albedos(shot([ground(), room, rail, tp.Snow(0, cover=1)], from_above(height=1.5)))
    assert picture[16:48, 16:48].max() < GREY + 0.03
    assert picture[:, 54:].min() > 0.7


def test_snow_lies_on_tops_and_not_on_walls_or_undersides():
    camera = tp.Camera.orthographic((0, 0, 9), (0, 0, 0), height=2)
    picture = albedos(shot([tp.Actor(globe()), tp.Snow(0, cover=1, color="black")], camera))
    assert picture[2:6, 28:36].max() < 0.05
    assert picture[24:60, 28:36].min() > 0.5


def test_snow_makes_glass_opaque_but_does_not_fill_the_holes_of_blended_leaves():
    faint = np.full((4, 4, 4), (255, 255, 255, 64), np.uint8)
    for options, alpha in (({"opacity": 0.25}, 1), ({"texture": faint, "alpha_mode": "blend"}, 0.25)):
        frame = shot([roof((0, 0, 0), **options), tp.Snow(0, cover=1)], from_above())
        assert linear(frame)[32, 32, 3] == pytest.approx(alpha, abs=0.02)


def test_two_weathers_of_one_seed_have_flakes_of_their_own():
    one, two = (
        shot([downpour(density=0.5) for _ in range(count)], from_side()).rgba[..., 3] for count in (1, 2)
    )
    assert (two > 0).sum() > 1.6 * (one > 0).sum()


def test_more_cover_covers_more():
    camera = tp.Camera.orthographic((0, 9, 0), (0, 0, 0), height=12)
    shares = [
        (albedos(shot([ground(), tp.Snow(0, cover=each)], camera)) > 0.55).mean()
        for each in (0, 0.35, 0.5, 1)
    ]
    assert 0 == shares[0] < shares[1] < 0.5 < shares[2] < shares[3] == 1


def test_patches_stay_still_at_map_coordinates():
    things = [ground(MAP_PLACE), tp.Snow(0, cover=0.4)]
    # The camera crosses a period of the noise.
    places = (np.array([x, 300, 4_100_000]) for x in (256 * 1953 - 0.0625, 256 * 1953 + 0.0625))
    here, there = (albedos(shot(things, from_above(place))) for place in places)
    assert here.std() > 0.1
    np.testing.assert_allclose(here[:, 1:], there[:, :-1], atol=0.02)


@both_qualities
def test_snow_lies_on_impostors_in_the_open_as_on_their_mesh(quality):
    camera = tp.Camera.orthographic((0, 3, 6), (0, 0, 0), height=2.2)
    snow, impostor = tp.Snow(0, cover=1, color="red"), tp.Scatter(baked(globe()), [(0, 0, 0)])

    def snowy(*things):
        picture = linear(shot([*things, snow], camera, quality))
        return (picture[..., 0] - picture[..., 1]).sum() / coverage(picture)

    assert snowy(impostor) == pytest.approx(snowy(tp.Actor(globe())), rel=0.2)
    assert snowy(impostor) > 0.15
    assert snowy(impostor, roof((0, 5, 0), 3)) == 0


@both_qualities
def test_rain_wets_what_is_open_to_the_sky(quality):
    picture = albedos(shot([ground(), roof(), tp.Rain(0, wetness=1, puddles=0)], from_above(), quality))
    np.testing.assert_allclose(picture[17:47, 17:47], GREY, atol=0.015)
    assert picture[:, :12].max() < 0.55 * GREY


def test_rain_wets_impostors():
    things, camera = [tp.Scatter(baked(globe()), [(0, 0, 0)])], from_above()
    dry, wet = (albedos(shot([*things, tp.Rain(0, wetness=each)], camera))[32, 32] for each in (0, 1))
    assert wet < 0.6 * dry


def test_puddles_take_their_share_of_level_ground_and_ripple():
    camera = tp.Camera.orthographic((0, 9, 0), (0, 0, 0), height=24)
    rain = tp.Rain(1, opacity=0, wetness=1, puddles=0)
    wet = albedos(shot([ground(), rain], camera))
    for rain.puddles in (0.25, 0.75):
        changed = albedos(shot([ground(), rain], camera)) < 0.92 * wet
        assert changed.mean() == pytest.approx(rain.puddles, abs=0.12)
    close = tp.Camera((0, 0.3, 0.9), (0, 0, 0))
    rain.puddles = 1
    assert changed_pixels(*(shot([ground(), rain], close, time=time) for time in (1, 1.2)), by=4) > 100


def test_fixed_volumes_coat_only_the_ground_beneath_them():
    left = tp.Snow(0, cover=1, origin=(-4, 0, -4), extent=(3, 5, 8), color="red")
    right = tp.Snow(0, cover=1, origin=(1, 0, -4), extent=(3, 5, 8), color="blue", shelter=False)
    picture = linear(shot([ground(), left, right], from_above()))[32, [12, 32, 52], :3]
    np.testing.assert_allclose(picture, [(0.85, 0, 0), [GREY] * 3, (0, 0, 0.85)], atol=0.08)


def test_decals_show_on_snow_unless_it_covers_them():
    mark = tp.Decals(np.zeros((4, 4, 3), np.uint8), [(0, 0, 0)], size=(2, 2, 1))
    for covers, expected in ((False, 0), (True, 0.85)):
        things = [ground(), mark, tp.Snow(0, cover=1, covers_decals=covers)]
        assert albedos(shot(things, from_above()))[32, 32] == pytest.approx(expected, abs=0.08)


def test_kept_maps_give_the_same_picture_as_fresh_ones():
    shed, trees = roof(), tp.Scatter(baked(globe()), [(2, 5, 1)], near=globe())
    snow = tp.Snow(size=0.1, density=1, cover=1)
    scene = scene_of(ground(), shed, trees, snow, **OVERCAST)
    camera, renderer = tp.Camera((0, 3, 9), (0, 0, 0)), tp.Renderer((64, 64), "fast")
    changes = [
        lambda: setattr(camera, "position", (0.37, 3.1, 8.9)),
        lambda: setattr(camera, "position", (7, 3, 5)),
        lambda: setattr(shed, "position", (-2, 4, 0)),
        lambda: trees.update(positions=(2, 5, -2)),
        lambda: setattr(trees, "visible", False),
        lambda: setattr(snow, "wind", (0.4, 0, 0)),
        lambda: setattr(shed, "visible", False),
        lambda: scene.add(roof((1, 4, 1))),
        lambda: scene.remove(scene[4]),
    ]
    before = renderer.render(scene, camera)
    for change in changes:
        change()
        after = renderer.render(scene, camera)
        assert changed_pixels(after, before) > 0
        assert changed_pixels(after, tp.Renderer((64, 64), "fast").render(scene, camera)) == 0
        before = after


def test_maps_are_drawn_again_only_when_what_shelters_changes(monkeypatch):
    drawn, draw_depth = [], FrameJob.draw_depth
    monkeypatch.setattr(FrameJob, "draw_depth", lambda *arguments: drawn.append(draw_depth(*arguments)))
    shed, walker, snow = roof(), roof((5, 1, 0)), tp.Snow(100, cover=1, shelter_layers=1)
    walker.layers = 2
    scene, renderer = scene_of(shed, walker, snow), tp.Renderer((16, 16), "fast")
    renderer.render(scene, tp.Camera((0, 1, 0), (0, 1, -1)))
    assert len(drawn) == 3
    walker.position, snow.cover = (4, 1, 0), 0.5
    renderer.render(scene, camera := tp.Camera((0.5, 1, 0), (9, 1, 0)), time=3)
    assert len(drawn) == 3
    shed.rotation = 10
    renderer.render(scene, camera)
    assert len(drawn) == 6


def test_a_frame_that_is_cut_short_leaves_no_stale_maps(monkeypatch):
    things = [ground(), roof(), tp.Snow(0, cover=1)]
    scene, renderer = scene_of(*things, **OVERCAST), tp.Renderer((64, 64), "fast")
    monkeypatch.setattr(Recorder, "submit", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        renderer.render(scene, from_above())
    monkeypatch.undo()
    assert changed_pixels(renderer.render(scene, from_above()), shot(things, from_above())) == 0


@pytest.mark.parametrize(("distance", "is_bare"), [(None, True), (200, False)])
def test_a_far_roof_gives_shelter_unless_a_distance_is_given(distance, is_bare):
    things = [ground(), roof((0, 60, 0), half=100), tp.Snow(count=0, cover=1, shelter_distance=distance)]
    frame = shot(things, tp.Camera((0, 200, 900), fov=1))
    assert linear(frame)[32, 32, 1] == pytest.approx(GREY if is_bare else 0.9, abs=0.12)
