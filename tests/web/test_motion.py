"""Wind and crowds in three.js, against Python's renderer and against three.js's own skinning."""

import numpy as np
import pytest
from figures import baked_walker, save_person, walker
from pictures import both_qualities, centroid, coverage, difference, overlap
from shapes import baked, globe, tree

import trompe as tp
from trompe.hosts.three.downloads import encode_near_levels
from web.tab import FLOOR, agreement, camera_options, cast, draw, seen

YEAR = 365.25 * 86400
STORM = {"velocity": (25, 0, 6), "gustiness": 0.8}
BLOW = "scatter.wind = new trompe.Wind(storm); scatter.time = time"


@both_qualities
def test_a_tree_bends_as_python_s_mesh_does_as_a_card_a_mesh_and_a_target(tab, quality):
    place = np.array([500_000.0, 0, 4_100_000])
    view = camera_options(np.add(place, (0, 3, 12)), np.add(place, (0.6, 2, 0)))
    stage = tab.stage(
        baked(tree()), view, model=tree(), positions=place, yaw=1, scale=(1, 1.2, 1), sway=2, quality=quality
    )
    still = seen(stage)
    scatter = tp.Scatter(
        baked(tree()), [place], yaw=np.degrees(1), scale=[(1, 1.2, 1)], sway=2, near=tree(), switch_size=0
    )
    scene = tp.Scene(wind=tp.Wind(**STORM))
    scene.add(scatter)
    expected = tp.Renderer((64, 64), "high").render(scene, tp.Camera(**view), time=YEAR)
    assert overlap(still, expected) < 0.5

    stage.run(BLOW, storm=STORM, time=YEAR)
    for near in ("", "scatter.near = await stage.loadModel('model.glb'); scatter.switchSize = 0"):
        stage.run(near)
        picture = seen(stage)
        assert overlap(picture, expected) > 0.72
        np.testing.assert_allclose(centroid(picture[..., 3]), centroid(expected.rgba[..., 3]), atol=1)
        assert agreement(cast(stage)[0] == 0, picture[..., 3] > 0.5) > 0.75


def test_shadows_follow_and_a_tree_that_leans_into_view_is_drawn(tab):
    view = camera_options((2, 12, 3.01), (2, 0, 3), height=8)
    stage = tab.stage(baked(tree()), view, model=tree(), sway=3, quality="fast")
    stage.run(f"{FLOOR} sun.castShadow = true; sun.position.set(0, 6, -7)")

    def shadow():
        return centroid((seen(stage)[24:, :, 0] < 0.5).astype(float))

    still = shadow()
    stage.run(BLOW, storm={"velocity": (30, 0, 0), "gustiness": 0}, time=0)
    card = shadow()
    stage.run("scatter.near = await stage.loadModel('model.glb'); scatter.switchSize = 0")
    assert card[0] > still[0] + 4
    np.testing.assert_allclose(shadow(), card, atol=1.5)

    beside = baked(tree()).radius + 0.05
    stage.run("scene.children.at(-1).visible = false; scatter.update({ sway: 10 })")
    stage.run("stage.aim(view)", view=camera_options((beside + 2, 2, 9), (beside + 2, 2, 0), height=4))
    assert coverage(seen(stage)) > 20


def test_only_plants_sway_by_default_and_the_wind_s_velocity_is_python_s(tab):
    sways = [tab.stage(baked(model)).run("return scatter.get('sway')[0]") for model in (tree(), globe())]
    assert sways == [1, 0]
    velocity = tab.stage().run(
        "return [...new trompe.Wind({ ...storm, gustSize: 9 }).velocityAt({ x: 31, y: 0, z: -7 }, 12.5)]",
        storm=STORM,
    )
    np.testing.assert_allclose(
        velocity, tp.Wind(**STORM, gust_size=9).velocity_at([(31, 0, -7)], 12.5)[0], rtol=1e-6
    )


CROWD = {
    "positions": [(-1.2, 0, 0), (0, 0, 0), (1.5, 0, 0)],
    "animation": ["Walk", "Walk", "Fall"],
    "phase": [0.25, 0.5, 0],
    "speed": [1, -2, 1],
}
SIDE_ON = camera_options((0, 1.5, 9), (0, 0.9, 0))


@pytest.mark.parametrize("time", [0, 0.375, YEAR + 0.625])
def test_each_of_a_crowd_plays_its_own_clip_as_in_python(tab, time):
    options = CROWD | {"start": [0, 0, time - 0.53]}
    stage = tab.stage(baked_walker(), SIDE_ON, yaw=np.pi / 2, time=time, **options)
    scene = tp.Scene()
    scatter = scene.add(tp.Scatter(baked_walker(), yaw=90, **options))
    renderer, camera = tp.Renderer((64, 64)), tp.Camera(**SIDE_ON)
    picture = seen(stage)
    assert overlap(picture, renderer.render(scene, camera, time=time)) > 0.85
    assert overlap(picture, renderer.render(scene, camera, time=time + 0.25)) < 0.7
    np.testing.assert_allclose(
        stage.run("return [...scatter.progress()]"), scatter.progress(time) % 1, atol=2e-3
    )
    assert agreement(cast(stage)[0] >= 0, picture[..., 3] > 0.5) > 0.65


@pytest.mark.parametrize("source", ["skinned", "exported"])
def test_near_meshes_show_the_same_pose(tab, tmp_path, source):
    tab.routes["/person.glb"] = (
        save_person(tmp_path / "person.glb", walker()).read_bytes()
        if source == "skinned"
        else encode_near_levels(baked_walker(), walker())
    )
    stage = tab.stage(
        baked_walker(), SIDE_ON, (128, 128), yaw=np.pi / 2, time=0.3, switchSize=0, quality="fast", **CROWD
    )
    stage.run("scatter.near = await stage.loadGltf('person.glb')")
    clips = [baked_walker().clip(name) for name in CROWD["animation"]]
    actors = [
        tp.Actor(
            clip.posed(walker(), phase + speed * 0.3 / clip.seconds), position=position, rotation=(0, 90, 0)
        )
        for clip, position, phase, speed in zip(
            clips, CROWD["positions"], CROWD["phase"], CROWD["speed"], strict=True
        )
    ]
    expected = draw(actors, tp.Camera(**SIDE_ON), "fast", size=(128, 128))
    assert overlap(seen(stage), expected) > 0.9
    assert difference(seen(stage), expected, blur=4) < 0.03


def test_a_clip_that_is_not_there_is_named(tab):
    stage = tab.stage(baked_walker(), model=walker())
    for statement, words in {
        "scatter.update({ animation: 'Run' })": 'no clip "Run"; it has ["Walk","Fall"]',
        "scatter.near = await stage.loadModel('model.glb')": 'near has no animation "Walk"',
    }.items():
        assert words in stage.run(f"try {{ {statement} }} catch (error) {{ return error.message }}")
