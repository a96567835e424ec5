"""Levels of detail between the near model and its impostor: drawn, checked and exported."""

import json
from functools import cache

import numpy as np
import pytest
from pictures import assert_same_frame, brightness, coverage, draw, front, linear, scene_of
from shapes import baked, ball, disc, floor, leaves

import trompe as tp
from trompe.hosts.levels import export_levels
from trompe.models.glb import split_glb


@cache
def bush():
    return tp.Model.merged(
        [ball(0.3, color="#805030"), leaves(2000, 0.05, texture=disc(64), color="#50a040")], name="bush"
    )


@cache
def impostor():
    return baked(bush())


def frame_at(size, scatter, **options):
    """With the sphere round the model so many pixels across."""
    side = int(size) + 8
    return draw(scatter, front(2 * scatter.impostor.radius * side / size), "fast", (side, side), **options)


def test_coverage_and_brightness_hold_through_every_switch():
    scatter = tp.Scatter(impostor(), [(0, 0, 0)], near=bush())
    whole = tp.Scatter(impostor(), [(0, 0, 0)], near=bush(), levels=False)
    levels = scatter.drawn_levels()
    assert len(levels) >= 2
    for finer, level in zip([bush(), *(level.model for level in levels)], levels, strict=False):
        alone, both = level.model.triangle_count, level.model.triangle_count + finer.triangle_count
        for times, triangles in ((0.99, alone), (1.05, both), (1.11, both - alone)):
            got, wanted = (frame_at(times * level.switch_size, each) for each in (scatter, whole))
            assert (got.stats.triangles, got.stats.near_meshes) == (triangles, 1)
            for measure in (coverage, brightness):
                assert measure(linear(got)) == pytest.approx(measure(linear(wanted)), rel=0.05)


def test_a_cross_fade_gives_each_pixel_to_one_level():
    near = [ball(rings=24, color="red"), ball(rings=20, color="blue")]
    scatter = tp.Scatter(baked(near[0]), [(0, 0, 0)], near=near, switch_size=1)
    (level,) = scatter.drawn_levels()
    picture = frame_at(1.025 * level.switch_size, scatter).rgba.astype(int)
    reach = int(level.switch_size / 3)
    inside = picture[(len(picture) - 2 * reach) // 2 :, (len(picture) - 2 * reach) // 2 :][
        : 2 * reach, : 2 * reach
    ]
    assert (inside[..., 3] == 255).all()
    assert (inside[..., 0] > inside[..., 2]).mean() == pytest.approx(0.25, abs=0.04)


def test_each_instance_of_a_crowd_gets_the_level_for_its_size():
    scatter = tp.Scatter(impostor(), near=bush())
    levels, sizes = scatter.drawn_levels(), np.random.default_rng(0).uniform(100, 420, 70)
    scatter.add(np.zeros((70, 3)), scale=sizes / (2 * impostor().radius) / 32)
    uppers = np.array([np.inf, *(1.1 * level.switch_size for level in levels)])
    lowers = np.array([*(level.switch_size for level in levels), 0])
    triangles = [bush().triangle_count, *(level.model.triangle_count for level in levels)]
    stats = draw(scatter, front(1), "fast", (32, 32)).stats
    assert (stats.near_meshes, stats.cards) == (70, 0)
    assert stats.triangles == (((sizes[:, None] < uppers) & (sizes[:, None] > lowers)) @ triangles).sum()


def test_three_ways_draw_the_whole_model():
    def frame(shortcuts=True, **options):
        return frame_at(100, tp.Scatter(impostor(), [(0, 0, 0)], near=bush(), **options), shortcuts=shortcuts)

    assert frame().stats.triangles < bush().triangle_count / 3
    for whole in (frame(levels=False), frame(switch_size=0), frame(shortcuts=False)):
        assert whole.stats.triangles == bush().triangle_count


def test_ones_own_levels_cast_shadows_and_take_rays():
    scatter = tp.Scatter(baked(ball()), [(0, 0, 0)], near=[ball(), ball(rings=12)], switch_size=8)
    scene = scene_of(scatter, tp.Actor(floor(5), position=(0, -1.5, 0)), sun=tp.Sun((0, 1, 0), shadows=True))
    picture = tp.Renderer((64, 64), "fast").render(scene, tp.Camera((0, 0, 9), (0, -1.5, 0))).rgba
    assert picture[32, 32, 1] < 0.9 * picture[32, 8, 1]
    assert scene.raycast((0, 0, 5), (0, 0, -1)).points.ravel() == pytest.approx((0, 0, 1), abs=0.02)


def test_kept_shadows_follow_a_change_of_levels():
    scatter = tp.Scatter(impostor(), [(0, 0, 0)], near=bush())
    scene, renderer = scene_of(scatter, sun=tp.Sun(shadows=True)), tp.Renderer((96, 96), "fast")
    renderer.render(scene, front(2.4))
    scatter.levels = False
    assert_same_frame(
        renderer.render(scene, front(2.4)), tp.Renderer((96, 96), "fast").render(scene, front(2.4))
    )


@pytest.mark.parametrize(
    ("near", "cause"),
    [
        ([], "from 1 to 8 levels, not 0"),
        ([ball(), "oak.glb"], r"near\[1\] must be"),
        ([ball(rings=4), ball()], "from the finest to the coarsest"),
    ],
)
def test_bad_levels_are_refused(near, cause):
    with pytest.raises(tp.TrompeError, match=cause):
        tp.Scatter(impostor(), near=near)


def test_a_check_scores_and_shows_the_levels():
    options = {"sizes": 64, "directions": 2}
    report, plain = (tp.check(impostor(), bush(), levels=each, **options) for each in (True, False))
    drawn = tp.Scatter(impostor(), near=bush()).drawn_levels()
    assert [each.triangles for each in report.levels] == [level.model.triangle_count for level in drawn]
    for level in report.levels:
        assert (level.coverage, level.brightness) == pytest.approx((1, 1), abs=0.05)
        assert level.sharpness > 0.9
    assert f"{drawn[0].model.triangle_count:,}" in str(report)
    assert len(json.loads(json.dumps(report.to_dict()))["levels"]) == len(drawn)
    assert (plain.levels, plain.error) == ((), report.error)
    assert len(report.sheet) > len(plain.sheet)


def test_exported_levels_are_read_back(tmp_path):
    drawn = tp.Scatter(impostor(), near=bush()).drawn_levels()
    path = export_levels(impostor(), bush(), tmp_path)
    finest, *others = tp.load_levels(path)
    assert finest.triangle_count == bush().triangle_count
    assert [each.triangle_count for each in others] == [level.model.triangle_count for level in drawn]
    textures = [
        texture for model in (finest, *others) for mesh in model.meshes for texture in mesh.material.textures
    ]
    assert len({id(texture.pixels) for texture in textures}) == 1
    nodes = json.loads(split_glb(path.read_bytes(), "levels")[0])["nodes"]
    sizes = [*(level.switch_size for level in drawn), impostor().switch_size]
    assert [node["extras"]["minSize"] for node in nodes] == pytest.approx(sizes, abs=0.5)
