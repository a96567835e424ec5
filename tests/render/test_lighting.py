"""Materials, light, fog and backgrounds, against their formulas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import (
    both_qualities,
    brightness,
    coverage,
    decoded,
    difference,
    draw,
    encoded,
    front,
    linear,
    middle,
    towards,
)
from shapes import SQUARE, SQUARE_UVS, baked, ball, cut_out, fence, glossy_crown, panel, quads

import trompe as tp

UP, TO_EYE = np.array([0, 1, 0]), np.array([0, 0, 1])


def ggx(normal, to_sun, roughness):
    """Distribution times height-correlated Smith visibility, for an eye at +Z."""
    halfway, a2 = (to_sun + TO_EYE) / np.linalg.norm(to_sun + TO_EYE, axis=-1, keepdims=True), roughness**4
    nl, nv, nh = to_sun @ normal, normal @ TO_EYE, halfway @ normal
    visibility = 0.5 / (nl * np.sqrt(a2 + (1 - a2) * nv**2) + nv * np.sqrt(a2 + (1 - a2) * nl**2))
    return a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2) * visibility


def sunlit(model, direction, **placement):
    sun = tp.Sun(direction, "white", 2)
    return middle(draw(tp.Actor(model, **placement), front(), sun=sun, sky=None))


@both_qualities
@pytest.mark.parametrize("angle", [0, 40, 75])
def test_a_rough_surface_follows_the_cosine_law(angle, quality):
    to_sun = towards(angle, 0)
    sun = tp.Sun(5 * to_sun, "#ffe0c0", 2.5)
    frame = draw(tp.Actor(panel(color="#c08040")), front(), quality, sun=sun, sky=None)
    response = 0.96 * decoded([0xC0, 0x80, 0x40]) / np.pi + 0.04 * ggx(TO_EYE, to_sun, 1)
    assert_allclose(middle(frame)[:3], encoded(response * to_sun[2] * 2.5 * decoded([255, 224, 192])), atol=2)


def test_a_sun_behind_a_surface_leaves_it_black():
    assert sunlit(panel(), (1, 0, -1)).tolist() == [0, 0, 0, 255]


@pytest.mark.parametrize("angle", [20, 35, 60])
def test_a_metal_has_a_ggx_highlight_of_its_own_colour(angle):
    to_sun = towards(angle, 0)
    expected = decoded([200, 150, 60]) * ggx(TO_EYE, to_sun, 0.4) * to_sun[2] * 2
    found = sunlit(panel(color="#c8963c", metallic=1, roughness=0.4), to_sun)
    assert_allclose(found[:3], encoded(expected), atol=4)


@pytest.mark.parametrize("pitch", [-45, 0, 45])
def test_the_sky_gives_way_to_the_ground_as_a_surface_tilts_down(pitch):
    frame = draw(tp.Actor(panel(), rotation=(pitch, 0, 0)), front(), sun=None, sky=tp.Sky("blue", "red", 2))
    above = 0.5 - 0.5 * np.sin(np.radians(pitch))
    assert_allclose(linear(frame)[32, 32, :3], np.array([1 - above, 0, above]) * 2 / np.pi, rtol=0.04)


def skylit(sky, pitch=0, **material):
    return linear(draw(tp.Actor(panel(**material), rotation=(pitch, 0, 0)), front(), sun=None, sky=sky))[
        32, 32, :3
    ]


@pytest.mark.parametrize("metallic", [0, 1])
@pytest.mark.parametrize("roughness", [0, 0.5, 1])
@pytest.mark.parametrize("pitch", [0, 75])
def test_a_white_surface_is_as_bright_as_an_even_sky(pitch, roughness, metallic):
    found = skylit(tp.Sky("white", "white", np.pi / 2), pitch, metallic=metallic, roughness=roughness)
    assert_allclose(found, 0.5, rtol=0.02)


@pytest.mark.parametrize("roughness", [0.1, 0.4, 0.7])
@pytest.mark.parametrize("pitch", [-35, -10, 5, 20])
def test_a_metal_reflects_as_much_of_the_sky_as_its_lobe_covers(pitch, roughness):
    normal = towards(0, -pitch)
    lights = towards(*np.meshgrid(np.arange(-179.5, 180), np.arange(-89.75, 90, 0.5))).reshape(3, -1).T
    lights = lights[lights @ normal > 0]
    weights = ggx(normal, lights, roughness) * (lights @ normal) * np.hypot(lights[:, 0], lights[:, 2])
    above = np.average(lights[:, 1] > 0, weights=weights)
    found = skylit(tp.Sky("blue", "red", np.pi), pitch, metallic=1, roughness=roughness)
    assert_allclose(found, (1 - above, 0, above), atol=0.06)


def test_leaves_whose_normals_are_bent_away_from_the_eye_do_not_turn_grey():
    sky = tp.Sky("white", "white", np.pi)
    away, toward = (skylit(sky, color="black", roughness=0.5, normals=[(0, 0, z)] * 4) for z in (-1, 1))
    assert_allclose(away, toward, atol=0.002)
    assert_allclose(toward, 0.04, atol=0.01)


@both_qualities
@pytest.mark.parametrize("to_sun", [(0, 0.3, -1), (0, 0.6, -1), (1, 0.5, -1), (1, 1, 1)])
@pytest.mark.parametrize("roughness", [0.35, 0.5, 0.7])
def test_an_impostor_has_the_sheen_of_its_dark_leaves(roughness, to_sun, quality):
    crown = glossy_crown(roughness)
    mesh, card = (
        brightness(draw(each, front(2.5), quality, sun=tp.Sun(to_sun)))
        for each in (tp.Actor(crown), tp.Scatter(baked(crown, views=25, resolution=48), (0, 0, 0)))
    )
    assert card == pytest.approx(mesh, rel=0.15)


@pytest.mark.parametrize("roughness", [0.1, 0.5])
def test_metal_impostors_reflect_the_sky_as_their_meshes_do(roughness):
    metal = ball(color="silver", metallic=1, roughness=roughness)
    card = tp.Scatter(baked(metal, views=25, resolution=48), (0, 0, 0))
    assert difference(*(draw(each, front(2.5), sun=None) for each in (tp.Actor(metal), card))) < 0.02


def test_a_sky_that_does_not_reflect_leaves_metal_black():
    assert skylit(tp.Sky(reflects=False), metallic=1).tolist() == [0, 0, 0]


def test_emission_needs_no_light_and_adds_to_it():
    glowing = panel(emissive="#804020", emissive_strength=2)
    glow = 2 * decoded([0x80, 0x40, 0x20])
    assert_allclose(sunlit(glowing, (0, 0, -1))[:3], encoded(glow), atol=1)
    plain = decoded(sunlit(panel(), (1, 0, 1))[:3])
    assert_allclose(sunlit(glowing, (1, 0, 1))[:3], encoded(glow + plain), atol=2)


@both_qualities
def test_an_unlit_texture_shows_as_it_is_the_right_way_up(quality):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 4, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    model = panel(texture=tp.Texture(pixels, nearest=True), unlit=True)
    assert_allclose(draw(tp.Actor(model), front(), quality).rgba[8::16, 8::16], pixels, atol=1)


def test_vertex_colours_multiply_the_base_colour():
    frame = draw(tp.Actor(panel(colors=["#80ff40"] * 4, color="#ff8080", unlit=True)), front())
    assert_allclose(middle(frame)[:3], encoded(decoded([128, 255, 64]) * decoded([255, 128, 128])), atol=1)


@pytest.mark.parametrize("tangents", [None, (1, 0, 0, 1)])
@pytest.mark.parametrize("placement", [{}, {"rotation": (0, 0, 90)}, {"scale": (-1, 1, 1)}])
def test_a_normal_map_lights_as_the_normal_that_it_holds(tangents, placement):
    normal = np.array([0.48, 0.36, 0.8])
    texture = np.tile(np.uint8([*np.rint(127.5 + 127.5 * normal), 255]), (2, 2, 1))
    mapped = panel(normal_texture=texture, normals=[TO_EYE] * 4)
    if tangents:
        mapped = tp.Model((replace(mapped.meshes[0], tangents=np.float32([tangents] * 4)),))
    bent = panel(normals=[normal] * 4)
    for to_sun in [(1, 0, 1), (0, 1, 1)]:
        assert_allclose(sunlit(mapped, to_sun, **placement), sunlit(bent, to_sun, **placement), atol=2)


def test_normals_follow_an_uneven_scale():
    slanted = SQUARE @ [(1, 0, -1), (0, 1, 0), (0, 0, 0)]
    smooth = quads(slanted, normals=[(1, 0, 1)] * 4)
    assert_allclose(
        sunlit(smooth, (1, 0, 0.2), scale=(3, 1, 1)), sunlit(quads(slanted * (3, 1, 1)), (1, 0, 0.2)), atol=1
    )


def test_the_back_of_a_surface_shows_only_if_double_sided():
    assert sunlit(panel(), (1, 1, 1), rotation=180)[3] == 0
    two_sided = panel(double_sided=True, normals=[TO_EYE] * 4)
    assert_allclose(sunlit(two_sided, (1, 1, 1), rotation=180), sunlit(panel(), (1, 1, 1)), atol=1)


@both_qualities
@pytest.mark.parametrize("distance", [2, 7.5, 10, 20])
def test_fog_is_a_smoothstep_of_distance_in_srgb(distance, quality):
    actor = tp.Actor(panel(color="#203040", unlit=True), (0, 0, 10 - distance))
    t = np.clip((distance - 5) / 10, 0, 1)
    expected = np.array([0x20, 0x30, 0x40]) + 0xC0 * t * t * (3 - 2 * t) * np.array([1, 1, 0.5])
    frame = draw(actor, front(), quality, fog=tp.Fog("#e0f0a0", 5, 15))
    # Part of the way in, the shader's square roots are only near sRGB.
    assert_allclose(middle(frame)[:3], expected, atol=8 if 0 < t < 1 else 1)


@both_qualities
@pytest.mark.parametrize("drawables", [0, 1])
def test_a_plain_background_is_exact(drawables, quality):
    actors = [tp.Actor(panel(0.2))][:drawables]
    assert draw(actors, front(), quality, background="#3c78b4").rgba[0, 0].tolist() == [60, 120, 180, 255]


@both_qualities
@pytest.mark.parametrize(("target", "color"), [(UP, (0, 0, 255)), (TO_EYE, (255,) * 3), (-UP, (255, 0, 0))])
def test_a_gradient_is_fixed_to_the_world(target, color, quality):
    frame = draw([], tp.Camera((0, 0, 0), target), quality, (33, 33), background=("blue", "white", "red"))
    assert_allclose(middle(frame), (*color, 255), atol=3)
    assert (frame.ids == -1).all()


@both_qualities
def test_a_gradient_shows_through_glass_but_not_through_walls(quality):
    sky = tp.Gradient("blue", "blue")
    for opacity in (1, 0.25):
        frame = draw(
            tp.Actor(panel(color="red", unlit=True, opacity=opacity)), front(), quality, background=sky
        )
        assert_allclose(linear(frame)[32, 32], (opacity, 0, 1 - opacity, 1), atol=0.01)


@both_qualities
@pytest.mark.parametrize("side", [256, 96, 32, 16])
def test_a_mask_keeps_its_coverage_and_colour_when_minified(side, quality):
    actor = tp.Actor(panel(2, texture=fence(512), unlit=True), rotation=(0, 0, 17))
    frame = draw(actor, front(), quality, (side, side))
    assert coverage(frame) / side**2 == pytest.approx(0.25, rel=0.08)
    assert frame.rgba[frame.rgba[..., 3] > 0][:, :3].min() >= 250


@pytest.mark.parametrize(("cutoff", "share"), [(0.25, 0.75), (0.75, 0.25)])
@pytest.mark.parametrize("repeats", [1, 8])
def test_a_mask_is_cut_at_its_cutoff(cutoff, share, repeats):
    ramp = cut_out(np.ones((64, 64)))
    ramp[..., 3] = np.linspace(0, 255, 64)
    model = panel(uvs=SQUARE_UVS * repeats, texture=ramp, alpha_cutoff=cutoff, unlit=True)
    assert coverage(draw(tp.Actor(model), front())) / 64**2 == pytest.approx(share, abs=0.03)


def test_the_sun_by_bearing_and_elevation():
    assert_allclose(tp.Sun(bearing=90, elevation=30).direction, (0.75**0.5, 0.5, 0), atol=1e-12)
    assert_allclose(tp.Sun((0, 1, 1), bearing=0).unit_direction, (0, 0.5**0.5, -(0.5**0.5)), atol=1e-12)
    assert_allclose(replace(tp.Sun(bearing=180), elevation=0).direction, (0, 0, 1), atol=1e-12)
    with pytest.raises(tp.TrompeError, match="elevation must be from -90 to 90"):
        tp.Sun(elevation=120)
